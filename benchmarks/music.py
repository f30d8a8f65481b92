"""Measures `nextcut draft --music`: how many cuts are on a beat, and how near the wish it ends.

    python -m benchmarks.music MUSIC BIN ... [--lengths 20 30 45 60]

MUSIC holds `.ogg` files. One with a `.json` of its name has its true `beats` there, in seconds.
Each BIN is a folder of footage.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.command import run_json, scratch_folder

_TOLERANCE_SECONDS = 0.07


def on_beats(draft: Any, beats: Sequence[float]) -> list[bool]:
    """Returns whether each cut of a draft is within the tolerance of a beat of its music."""
    heard = np.array(beats) - draft["music"]["start"]
    cuts = (shot["at"] for shot in draft["shots"][1:])
    return [bool(np.abs(heard - cut).min() <= _TOLERANCE_SECONDS) for cut in cuts]


def measure(
    pieces: Sequence[Path], bins: Sequence[Path], lengths: Sequence[int], out: Path
) -> None:
    """Drafts each bin to each piece at each length, and prints the figures."""
    hits: dict[str, list[bool]] = defaultdict(list)
    chances, misses, short = [], [], 0
    for piece, footage, length in product(pieces, bins, lengths):
        draft = run_json("draft", footage, "--length", f"{length}s", "--music", piece, "-o", out)
        own = []
        if (labels := piece.with_suffix(".json")).exists():
            beats = json.loads(labels.read_bytes())["beats"]
            hits[piece.stem] += (own := on_beats(draft, beats))
            chances += [2 * _TOLERANCE_SECONDS / np.median(np.diff(beats))] * len(own)
        misses.append(abs(draft["duration"] - length))
        short += any("no more footage" in note for note in draft["notes"])
        counted = f"{sum(own)} of {len(own)} cuts on a beat." if own else ""
        print(f"{piece.stem}, {footage.name}: {draft['duration']:.2f} of {length} s.", counted)
    hits["all"] = [hit for own in hits.values() for hit in own]
    for name, own in hits.items():
        print(f"{name}: {sum(own)} of {len(own)} cuts on a beat, {np.mean(own):.1%}")
    print(f"by chance: {np.mean(chances):.1%}")
    within = sum(miss <= 1 for miss in misses)
    print(f"length within 1 s: {within} of {len(misses)}; out of footage: {short}")


def main() -> None:
    """Runs the measurement."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("music", type=Path)
    parser.add_argument("bins", type=Path, nargs="+")
    parser.add_argument("--lengths", type=int, nargs="+", default=[20, 30, 45, 60])
    arguments = parser.parse_args()
    with scratch_folder() as scratch:
        pieces = sorted(arguments.music.glob("*.ogg"))
        measure(pieces, arguments.bins, arguments.lengths, scratch / "draft.otio")


if __name__ == "__main__":
    main()
