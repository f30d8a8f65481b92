"""Times a cached answer from an engine that must first be started."""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks import footage
from benchmarks.footage import SMALL
from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import time_command, time_nextcut, warm_engine
from nextcut.client.launcher import stop_engine

_RUNS = 3


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `next` and `stories`, as medians, against importing PyTorch."""
    folder, video = bench.data / "bin", footage.encode_film(bench.longest, SMALL, bench.work)
    with warm_engine(bench.home):
        commands = {
            "next": ("next", bench.edit(folder), folder),
            "stories": (*STORIES, video, "--transcript", bench.subtitles),
        }
        for name, arguments in commands.items():
            time_nextcut(*arguments)
            ours, theirs = [], []
            for _ in range(_RUNS):
                stop_engine()
                theirs.append(time_command(sys.executable, "-c", "import torch")[0])
                ours.append(time_nextcut(*arguments)[0])
            work = f"a cached `{name}` from a stopped engine"
            yield SpeedRow(work, median(ours), "importing torch", median(theirs), 1.5)
