"""Times the search for frame-accurate in and out points, in `next` and in a draft."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import footage
from benchmarks.footage import FULL_HD
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut, warm_engine
from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut_proto.home import cache_folder

_DRAFT_CLIPS, _DRAFT_SECONDS = 90, 45


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `next` and `draft` on indexed footage, against decoding the ranges that they choose."""
    whole = footage.make_single_shot_takes(bench.films, bench.work)
    edited = footage.make_takes(bench.films, FULL_HD, bench.work)
    many = footage.make_many_clips(bench.films, _DRAFT_CLIPS, bench.work)
    output = bench.home / "draft.otio"
    warm_up = "draft", *sorted(whole.iterdir())[-3:], "--length", "6s", "-o", output
    with warm_engine(bench.home, warm_up) as peak:
        for name, folder in (("takes of one shot", whole), ("clips with cuts in them", edited)):
            time_nextcut("index", folder)
            yield time_refinement(bench, name, folder)
        time_nextcut("index", many)
        yield from time_draft(many, _DRAFT_SECONDS, output)
        yield SpeedRow("memory, that draft", peak.megabytes, "limit", 2500, 1, "MB")


def time_refinement(bench: Bench, name: str, folder: Path) -> SpeedRow:
    """Times the frame-accurate analysis of the suggestions, against decoding their ranges.

    It sums over three edits. For each, the edit's own shots are cached, but no candidate's
    range.
    """
    ours = theirs = 0.0
    count = len(list(folder.iterdir()))
    for first in (count // 4, count // 2, 3 * count // 4):
        edit = bench.edit(folder, first)
        document, options = Document(edit, read_timeline(edit)), NextShotOptions(coarse_only=True)
        NextShotJob(document, options, Engine()).suggest(gather_bin([folder], VISUAL_SUFFIXES))
        entries = set(cache_folder().iterdir())
        cold, result = time_nextcut("next", edit, folder)
        ours += cold - time_nextcut("next", edit, folder)[0]
        theirs += _decoding_seconds(result["suggestions"])
        for entry in set(cache_folder().iterdir()) - entries:
            entry.unlink()
    return SpeedRow(f"exact edges, {name}", ours, "ffmpeg on the five", theirs, 1)


def time_draft(folder: Path, seconds: int, output: Path) -> Iterator[SpeedRow]:
    """Times the first draft from an indexed folder, and the same again."""
    command = "draft", folder, "--length", f"{seconds}s", "-o", output
    first, draft = time_nextcut(*command)
    again, _ = time_nextcut(*command)
    theirs, clips = _decoding_seconds(draft["shots"]), len(list(folder.iterdir()))
    name = f"`draft` of {seconds} s, {clips} indexed clips"
    yield SpeedRow(name, first, "ffmpeg on its shots", theirs, 2)
    yield SpeedRow("the same draft again", again, "ffmpeg on its shots", theirs, None)


def _decoding_seconds(shots: list[Any]) -> float:
    return sum(decoding_seconds(s["path"], "-ss", s["start"], "-to", s["end"]) for s in shots)
