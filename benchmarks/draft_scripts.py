"""Measures how well `nextcut draft --script` finds the shot for each line.

    python -m benchmarks.draft_scripts DATA PHOTOS [--tuning]

The scripts are the talks of `benchmarks.cutaways`, which also describes the arguments.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.command import run_json, scratch_folder
from benchmarks.cutaways import bin_files, read_talks

_LANGUAGES = "English", "German"
_SECONDS_A_LINE = 3


def main() -> None:
    """Drafts each talk as a written script, and prints what its kinds of line opened on."""
    data, photos = (Path(name).resolve() for name in sys.argv[1:3])
    name = "cutaway_tuning_talks.txt" if "--tuning" in sys.argv else "cutaway_talks.txt"
    counts: dict[tuple[str, str], list[str]] = defaultdict(list)
    with scratch_folder() as folder:
        for _, patterns, language, lines in read_talks(Path(__file__).with_name(name)):
            if language not in _LANGUAGES:
                continue
            texts = [re.sub(r"[][]", "", line.text) for line in lines]
            (script := folder / "script.txt").write_text("\n".join(texts), encoding="utf-8")
            length = _SECONDS_A_LINE * sum(bool(line.footage) for line in lines) or 10
            files = bin_files(patterns, data, photos, folder)
            shots = run_json("draft", *files, "--script", script, "--length", length)["shots"]
            for line, text in zip(lines, texts, strict=True):
                first = next((shot for shot in shots if shot["line"] == text), None)
                outcome = "none" if not first else "right" if line.is_shown_by(first) else "wrong"
                counts[language, "shown" if line.footage else line.kind].append(outcome)
                if outcome != ("right" if line.footage else "none"):
                    print(f"{outcome}: {text} {first and (first['path'], first['start'])}")
    for (language, kind), outcomes in sorted(counts.items()):
        tally = ", ".join(f"{outcomes.count(o)} {o}" for o in ("right", "wrong", "none"))
        print(f"{language}, {kind}: {tally}")


if __name__ == "__main__":
    main()
