"""Measures `nextcut draft --music`: how many cuts are on a beat, and how near the wish it ends.

    python -m benchmarks.music MUSIC BIN ... [--lengths 20 30 45 60] [--sequenced]

MUSIC holds `.ogg` files. One with a `.json` of its name has its true `beats` there, in seconds, and
perhaps its `downbeats`. With `--sequenced`, the pieces are labelled by their constant tempo and
their file's start, and those that cannot be are left out. Each BIN is a folder of footage.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.command import run_json, scratch_folder
from nextcut_engine.analysis.music.metre import Stress
from nextcut_engine.analysis.music.structure import MusicStructure
from nextcut_engine.arrays import Floats
from nextcut_training.beats.examples import read_features
from nextcut_training.beats.grid import Grid, fit_grid

_TOLERANCE_SECONDS = 0.07


def near(times: Floats, truth: Floats) -> list[bool]:
    """Returns whether each time is within the tolerance of a true one."""
    return [bool(np.abs(truth - time).min() <= _TOLERANCE_SECONDS) for time in times]


def on_beats(draft: Any, beats: Floats) -> list[bool]:
    """Returns whether each cut in the music's first pass is on a beat."""
    cuts = np.array([shot["at"] for shot in draft["shots"][1:]]) + draft["music"]["start"]
    return near(cuts[cuts < draft["music"]["end"]], beats)


def stored_grid(piece: Path) -> Grid | None:
    """Returns the labels beside a piece, if it has any."""
    if not (path := piece.with_suffix(".json")).exists():
        return None
    labels = json.loads(path.read_bytes())
    bars = labels.get("downbeats")
    return Grid(np.array(labels["beats"]), np.array(bars) if bars else None)


def measure_tracking(folder: Path, is_sequenced: bool) -> dict[Path, Grid | None]:
    """Prints how many found beats and bar starts are true, and returns the pieces' labels."""
    grids, beats, bars = {}, [], []
    for piece in sorted(folder.glob("*.ogg")):
        features = read_features(piece)
        grid = fit_grid(features) if is_sequenced else stored_grid(piece)
        if grid or not is_sequenced:
            grids[piece] = grid
        if grid:
            found = MusicStructure.of_features(features)
            beats.append(np.mean(near(found.times, grid.beats) or [False]))
            print(f"{piece.stem}: {beats[-1]:.1%} of the found beats are true")
            if grid.bars is not None:
                starts = found.times[found.stresses >= Stress.BAR]
                bars.append(np.mean(near(starts, grid.bars) or [False]))
    for name, shares in (("beats", beats), ("bar starts", bars)):
        print(f"found {name} that are true: {np.mean(shares):.1%}, over {len(shares)} pieces")
    return grids


def measure_drafts(
    pieces: Mapping[Path, Grid | None], bins: Sequence[Path], lengths: Sequence[int], out: Path
) -> None:
    """Drafts each bin to each piece at each length, and prints the figures."""
    hits: dict[str, list[bool]] = defaultdict(list)
    chances, misses, short = [], [], 0
    for piece, footage, length in product(pieces, bins, lengths):
        draft = run_json("draft", footage, "--length", f"{length}s", "--music", piece, "-o", out)
        own = []
        if grid := pieces[piece]:
            hits[piece.stem] += (own := on_beats(draft, grid.beats))
            chances += [2 * _TOLERANCE_SECONDS / np.median(np.diff(grid.beats))] * len(own)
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
    parser.add_argument("--sequenced", action="store_true")
    arguments = parser.parse_args()
    pieces = measure_tracking(arguments.music, arguments.sequenced)
    with scratch_folder() as scratch:
        measure_drafts(pieces, arguments.bins, arguments.lengths, scratch / "draft.otio")


if __name__ == "__main__":
    main()
