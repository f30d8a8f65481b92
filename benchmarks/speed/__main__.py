"""Times whole commands, each as a ratio to a reference that is timed in the same run.

    python -m benchmarks.speed DATA WORK [--only PART ...] [--json FILE]

DATA holds `footage`, `talks`, `presenter` and `bin`. WORK keeps over 10 GB of encoded footage for
another run. It needs `ffmpeg` and `espeak-ng`.
"""

import argparse
import json
import os
import platform
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks.speed.bench import Bench

_PARTS = (
    "index",
    "stories",
    "speech",
    "shots",
    "long",
    "bins",
    "start",
    "interfaces",
    "edges",
    "turns",
    "early",
    "edits",
)


def main() -> None:
    """Prints the rows as a Markdown table, and writes them as JSON if asked to."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--json", type=Path, help="where to write the rows, for the chart")
    arguments = parser.parse_args()
    bench, rows = Bench(arguments.data.resolve(), arguments.work.resolve()), []
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print("| Work | nextcut | Yardstick | Ratio | Target |\n|---|---|---|---|---|")
    for part in arguments.only:
        for row in import_module(f"benchmarks.speed.{part}").measure(bench):
            rows.append(asdict(row))
            print(row, flush=True)
            # After each row, so that a part that fails does not lose the others.
            if arguments.json:
                run = {"machine": machine, "rows": rows}
                arguments.json.write_text(json.dumps(run, indent=1) + "\n")


if __name__ == "__main__":
    main()
