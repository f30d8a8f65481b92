"""Times whole commands, each as a ratio to a reference that is timed in the same run.

    python -m benchmarks.speed DATA WORK [--only PART ...] [--json FILE]

DATA holds `footage` and `talks`. WORK keeps 30 GB of encoded footage for another run. It needs
`ffmpeg` and `espeak-ng`.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np
import pysubs2

from benchmarks import footage
from benchmarks.films import read_films
from benchmarks.footage import FULL_HD, LONG_GOP, SMALL, ULTRA_HD
from benchmarks.stopwatch import (
    PeakMemory,
    decoding_seconds,
    import_seconds,
    time_command,
    time_nextcut,
    warm_engine,
    write_edit,
)
from nextcut.client.engine import Engine, status_of
from nextcut.client.launcher import ensure_engine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut_proto.home import cache_folder
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind

_SPOKEN_SECONDS = 300
_DETECT = "import sys, scenedetect as s; s.detect(sys.argv[1], s.AdaptiveDetector())"
_STORIES = "stories", "--titles", "none"
_PARTS = ("index", "stories", "speech", "shots", "long", "bins", "edges", "turns", "encodings")


@dataclass(frozen=True)
class SpeedRow:
    """One measurement beside its reference. The fields are the keys of the JSON file.

    `work` names what was measured, `yardstick` names the reference, and `theirs` is its value.
    """

    work: str
    measured: float
    yardstick: str
    theirs: float
    # The highest ratio allowed; None where it is only reported.
    target: float | None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.measured / self.theirs
        verdict = (
            f"{self.target:g}, {'met' if ratio <= self.target else 'missed'}" if self.target else ""
        )
        ours, theirs = (f"{value:.4g} {self.unit}" for value in (self.measured, self.theirs))
        return f"| {self.work} | {ours} | {self.yardstick}, {theirs} | {ratio:.2f} | {verdict} |"


class SpeedBenchmark:
    """The measurements. Each public method yields the rows of the `--only` part of its name."""

    def __init__(self, data: Path, work: Path) -> None:
        self._work, self._films = work, read_films(data / "footage")
        self._longest = max(self._films, key=lambda film: film.valid_until)
        self._film = footage.encode_film(self._longest, FULL_HD, work)
        talks = sorted((data / "talks").glob("*.srt"))
        self._subtitles = talks[0]
        first, second = (" ".join(c.plaintext for c in pysubs2.load(str(t))) for t in talks[:2])
        self._spoken = footage.add_voice_over(self._film, first[:6000], _SPOKEN_SECONDS)
        other = footage.encode_film(self._films[-1], SMALL, work)
        self._warm_up = footage.add_voice_over(other, second[:400], 20)
        self._warm_up_transcript = talks[1]

    def _engine(self, *options: object) -> AbstractContextManager[PeakMemory]:
        """Starts an engine with an empty cache, warmed up by a `stories` run with these options."""
        stories = (
            *_STORIES,
            self._warm_up,
            *(options or ("--transcript", self._warm_up_transcript)),
        )
        return warm_engine(self._work / "home", stories)

    def index(self) -> Iterator[SpeedRow]:
        """Times `index` on a folder of takes, against decoding them with `ffmpeg`."""
        folder = footage.make_takes(self._films, FULL_HD, self._work)
        theirs = sum(map(decoding_seconds, sorted(folder.iterdir())))
        with self._engine():
            yield SpeedRow("`index`", time_nextcut("index", folder)[0], "ffmpeg", theirs, 0.35)

    def stories(self) -> Iterator[SpeedRow]:
        """Times `stories` without transcription, against decoding the film."""
        theirs = decoding_seconds(self._film)
        for name, options in (("no speech", ()), ("subtitles", ("--transcript", self._subtitles))):
            with self._engine():
                ours, _ = time_nextcut(*_STORIES, self._film, *options)
            yield SpeedRow(f"`stories`, {name}", ours, "ffmpeg", theirs, 0.35)

    def encodings(self) -> Iterator[SpeedRow]:
        """Times `index` and `stories` on long-GOP and on 4K footage."""
        for encoding in (LONG_GOP, ULTRA_HD):
            video = footage.encode_film(self._longest, encoding, self._work)
            theirs = decoding_seconds(video)
            for job in (("index",), _STORIES):
                with self._engine():
                    ours, _ = time_nextcut(*job, video)
                yield SpeedRow(f"`{job[0]}`, {encoding.name}", ours, "ffmpeg", theirs, None)

    def speech(self) -> Iterator[SpeedRow]:
        """Times `stories` with each size of Whisper, and measures the memory of the largest."""
        theirs = decoding_seconds(self._spoken)
        for size in ("small", "base", "tiny"):
            with self._engine("--speech-model", size) as peak:
                ours, _ = time_nextcut(*_STORIES, self._spoken, "--speech-model", size)
            yield SpeedRow(f"`stories`, transcribing with {size}", ours, "ffmpeg", theirs, 1)
            if size == "small":
                yield SpeedRow("memory while transcribing", peak.megabytes, "limit", 2000, 1, "MB")

    def shots(self) -> Iterator[SpeedRow]:
        """Times `shots` against PySceneDetect."""
        videos = [footage.encode_film(film, FULL_HD, self._work) for film in self._films]
        videos[videos.index(self._film)] = footage.loop_video(self._film, 120)
        theirs = sum(time_command(sys.executable, "-c", _DETECT, video)[0] for video in videos)
        with self._engine():
            ours = sum(time_nextcut("shots", video)[0] for video in videos)
        yield SpeedRow("`shots`", ours, "PySceneDetect", theirs, 1)

    def long(self) -> Iterator[SpeedRow]:
        """Measures how `stories` scales to two hours, and how fast it answers from the cache."""
        short, long = (footage.loop_video(self._film, seconds) for seconds in (720, 7200))
        with self._engine() as small_peak:
            small, _ = time_nextcut(*_STORIES, short)
        with self._engine() as peak:
            yield SpeedRow("`stories`, 2 h", time_nextcut(*_STORIES, long)[0], "12 min", small, 11)
            yield from _memory_rows("2 h", peak, "12 min", small_peak)
            theirs = import_seconds()
            for name, options in (
                ("another `--length`, `--top 5`", ("--length", "20-40", "--top", 5)),
                ("another `--length`, every short", ("--length", "30-90")),
                ("a `--length` asked before", ("--length", "30-90")),
            ):
                yield SpeedRow(
                    f"{name}, 2 h",
                    time_nextcut(*_STORIES, long, *options)[0],
                    "imports",
                    theirs,
                    10,
                )
            start = time.perf_counter()
            lengths = Fraction(45), Fraction(120)
            Engine().find_stories(
                StoriesRequest(
                    StorySource(long), None, *lengths, coarse_only=True, titles=TitleKind.NONE
                )
            )
            ours = time.perf_counter() - start
            yield SpeedRow("another length in the review page, 2 h", ours, "imports", theirs, None)

    def bins(self) -> Iterator[SpeedRow]:
        """Measures how `index` and `next` scale from 200 clips to 2,000."""
        few, many = (
            footage.make_many_clips(self._films, count, self._work) for count in (200, 2000)
        )
        with self._engine() as small_peak:
            small, _ = time_nextcut("index", few)
            time_nextcut("next", self._edit(few), few)
        with self._engine() as peak:
            yield SpeedRow(
                "`index`, 2,000 clips", time_nextcut("index", many)[0], "200 clips", small, 11
            )
            edit = self._edit(many)
            first, _ = time_nextcut("next", edit, many)
            theirs = import_seconds()
            ours = median(time_nextcut("next", edit, many)[0] for _ in range(9))
            yield SpeedRow("`next`, 2,000 clips, shortlist exact", ours, "imports", theirs, 3)
            yield SpeedRow("`next`, the first since the index", first, "imports", theirs, None)
            yield from _memory_rows("2,000 clips", peak, "200 clips", small_peak)
            yield self._time_refinement("2,000 clips of 4 s", many)

    def edges(self) -> Iterator[SpeedRow]:
        """Times how long `next` takes to find frame-accurate in and out points."""
        whole = footage.make_single_shot_takes(self._films, self._work)
        edited = footage.make_takes(self._films, FULL_HD, self._work)
        for name, folder in (("takes of one shot", whole), ("clips with cuts in them", edited)):
            with self._engine():
                time_nextcut("index", folder)
                yield self._time_refinement(name, folder)

    def turns(self) -> Iterator[SpeedRow]:
        """Times `next` while another job runs, and how soon a cancelled job stops."""
        whole = footage.make_single_shot_takes(self._films, self._work)
        with self._engine("--speech-model", "small"):
            edit = self._edit(whole)
            alone = min(time_nextcut("next", edit, whole)[0] for _ in range(4))
            with _running("index", self._film):
                beside = median(time_nextcut("next", edit, whole)[0] for _ in range(5))
            yield SpeedRow("`next` during an index", beside, "alone", alone, None)
            for job, video in (
                ("index", self._film),
                ("shots", self._film),
                ("stories", self._spoken),
            ):
                with _running(job, video):
                    start = time.perf_counter()
                while status_of(ensure_engine()).running_jobs:
                    time.sleep(0.01)
                yield SpeedRow(f"cancelling `{job}`", time.perf_counter() - start, "limit", 2, 1)

    def _edit(self, folder: Path, first: int = 0) -> Path:
        """Writes a timeline of four consecutive clips of the folder, and returns its path."""
        return write_edit(sorted(folder.iterdir())[first : first + 4], self._work / "edit.otio")

    def _time_refinement(self, name: str, folder: Path) -> SpeedRow:
        """Times the frame-accurate analysis of the suggestions, against decoding their ranges.

        It sums over three edits. For each, the edit's own shots are cached, but no candidate's
        range.
        """
        ours = theirs = 0.0
        count = len(list(folder.iterdir()))
        for first in (count // 4, count // 2, 3 * count // 4):
            edit = self._edit(folder, first)
            _cache_only_edit_shots(edit, folder)
            cold, result = time_nextcut("next", edit, folder)
            ours += cold - time_nextcut("next", edit, folder)[0]
            for suggestion in result["suggestions"]:
                options = "-ss", suggestion["start"], "-t", suggestion["end"] - suggestion["start"]
                theirs += decoding_seconds(suggestion["path"], *options)
        return SpeedRow(f"exact edges, {name}", ours, "ffmpeg on the five", theirs, 1)


@contextmanager
def _running(job: str, video: Path) -> Iterator[None]:
    """Runs a command in the background, enters once it is well under way, and then kills it."""
    command = [sys.executable, "-m", "nextcut", job, str(video), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        time.sleep(8 if job == "stories" else 2)
        try:
            yield
            assert process.poll() is None, f"`{job}` ended before it could be cancelled"
        finally:
            process.kill()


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


def _memory_rows(
    name: str, peak: PeakMemory, smaller: str, small_peak: PeakMemory
) -> Iterator[SpeedRow]:
    """Yields the peak memory against the limit, and against that of a smaller job."""
    yield SpeedRow(f"memory, {name}", peak.megabytes, "limit", 2000, 1, "MB")
    yield SpeedRow(f"memory, {name}", peak.megabytes, smaller, small_peak.megabytes, None, "MB")


def main() -> None:
    """Prints the rows as a Markdown table, and writes them as JSON if asked to."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--json", type=Path, help="where to write the rows, for the chart")
    arguments = parser.parse_args()
    bench, rows = SpeedBenchmark(arguments.data.resolve(), arguments.work.resolve()), []
    print("| Work | nextcut | Yardstick | Ratio | Target |\n|---|---|---|---|---|")
    for part in arguments.only:
        for row in getattr(bench, part)():
            rows.append(asdict(row))
            print(row, flush=True)
    if arguments.json:
        machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
        arguments.json.write_text(json.dumps({"machine": machine, "rows": rows}, indent=1) + "\n")


if __name__ == "__main__":
    main()
