"""Times whole commands, against an engine that has its models loaded and an empty cache."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.client.launcher import ensure_engine, stop_engine
from nextcut.formats.otio.serialization import write_timeline
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.times import FrameGrid
from nextcut_proto.home import cache_folder
from nextcut_proto.time import Span


def time_command(*command: object) -> tuple[float, str]:
    """Runs a command, and returns the seconds that it took and its standard output."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - start, done.stdout


def time_nextcut(*arguments: object) -> tuple[float, Any]:
    """Runs `nextcut` with `--json` in a new process, and returns the seconds and the result."""
    seconds, printed = time_command(sys.executable, "-m", "nextcut", *arguments, "--json")
    return seconds, json.loads(printed)


def decoding_seconds(video: Path, *range_options: object) -> float:
    """Returns how long `ffmpeg` takes to decode a video, or the part that the options select."""
    return time_command(
        "ffmpeg", "-v", "error", "-nostdin", *range_options, "-i", video, "-f", "null", "-"
    )[0]


def import_seconds() -> float:
    """Returns how long Python takes to start and to import gRPC and OTIO, as a median."""
    return median(
        time_command(sys.executable, "-c", "import grpc, opentimelineio")[0] for _ in range(9)
    )


def write_edit(clips: Sequence[Path], path: Path, start: int = 0, rate: int = 30) -> Path:
    """Writes a timeline with four seconds of each clip, from second `start`, and returns `path`."""
    span, grid = Span(Fraction(start), Fraction(start + 4)), FrameGrid.from_rate(Fraction(rate))
    shots = [
        SourceRange.from_span(info, span, grid).video_clip(None)
        for info in Engine().probe(clips).files
    ]
    write_timeline(schema.Timeline(path.stem, [schema.Track(children=shots)]), path)
    return path


def cpu_seconds() -> float:
    """Returns the CPU time so far of the engine, its workers and the commands that were run."""
    engine = psutil.Process(ensure_engine().pid)
    processes = engine, *engine.children(recursive=True)
    finished = os.times().children_user + os.times().children_system
    return finished + sum(sum(process.cpu_times()[:4]) for process in processes)


class PeakMemory:
    """Tracks the peak resident memory of the engine and its workers together, in `megabytes`."""

    def __init__(self) -> None:
        self.megabytes, self._engine = 0.0, psutil.Process(ensure_engine().pid)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while self._engine.is_running():
            with suppress(psutil.Error):
                processes = [self._engine, *self._engine.children(recursive=True)]
                resident = sum(process.memory_info().rss for process in processes)
                self.megabytes = max(self.megabytes, resident / 1e6)
            time.sleep(0.5)


def empty_the_cache() -> None:
    """Deletes every cached analysis, and keeps the converted models."""
    for entry in cache_folder().glob("*.npz"):
        entry.unlink()


@contextmanager
def warm_engine(home: Path, *warm_ups: Sequence[object]) -> Iterator[PeakMemory]:
    """Starts an engine, runs the warm-up commands and empties its cache. Stops it afterwards."""
    os.environ["NEXTCUT_HOME"] = str(home)
    # As on a user's machine, where modules are compiled once.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        empty_the_cache()
        for arguments in warm_ups:
            time_nextcut(*arguments)
        empty_the_cache()
        yield PeakMemory()
    finally:
        stop_engine()
