"""Times the search for frame-accurate in and out points."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import footage
from benchmarks.footage import FULL_HD
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut
from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut_proto.home import cache_folder


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times how long `next` takes to find frame-accurate in and out points."""
    whole = footage.make_single_shot_takes(bench.films, bench.work)
    edited = footage.make_takes(bench.films, FULL_HD, bench.work)
    for name, folder in (("takes of one shot", whole), ("clips with cuts in them", edited)):
        with bench.engine():
            time_nextcut("index", folder)
            yield time_refinement(bench, name, folder)


def time_refinement(bench: Bench, name: str, folder: Path) -> SpeedRow:
    """Times the frame-accurate analysis of the suggestions, against decoding their ranges.

    It sums over three edits. For each, the edit's own shots are cached, but no candidate's
    range.
    """
    ours = theirs = 0.0
    count = len(list(folder.iterdir()))
    for first in (count // 4, count // 2, 3 * count // 4):
        edit = bench.edit(folder, first)
        _cache_only_edit_shots(edit, folder)
        cold, result = time_nextcut("next", edit, folder)
        ours += cold - time_nextcut("next", edit, folder)[0]
        for suggestion in result["suggestions"]:
            options = "-ss", suggestion["start"], "-t", suggestion["end"] - suggestion["start"]
            theirs += decoding_seconds(suggestion["path"], *options)
    return SpeedRow(f"exact edges, {name}", ours, "ffmpeg on the five", theirs, 1)


def _cache_only_edit_shots(edit: Path, folder: Path) -> None:
    """Deletes all frame-accurate analyses from the cache, and recomputes those of the edit."""
    for entry in cache_folder().glob("*.npz"):
        with np.load(entry) as arrays:
            is_exact = "flags" in arrays
        if is_exact:
            entry.unlink()
    job = NextShotJob(
        Document(edit, read_timeline(edit)), NextShotOptions(coarse_only=True), Engine()
    )
    job.suggest(gather_bin([folder], VISUAL_SUFFIXES))
