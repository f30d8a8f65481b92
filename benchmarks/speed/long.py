"""Times `stories` on a long recording."""

import time
from collections.abc import Iterator
from fractions import Fraction

from benchmarks import footage
from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow, memory_rows
from benchmarks.stopwatch import import_seconds, time_nextcut
from nextcut.client.engine import Engine
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures how `stories` scales to two hours, and how fast it answers from the cache."""
    short, long = (footage.loop_video(bench.film, seconds) for seconds in (720, 7200))
    with bench.engine() as small_peak:
        small, _ = time_nextcut(*STORIES, short)
    with bench.engine() as peak:
        yield SpeedRow("`stories`, 2 h", time_nextcut(*STORIES, long)[0], "12 min", small, 11)
        yield from memory_rows("2 h", peak, "12 min", small_peak)
        theirs = import_seconds()
        for name, options in (
            ("another `--length`, `--top 5`", ("--length", "20-40", "--top", 5)),
            ("another `--length`, every short", ("--length", "30-90")),
            ("a `--length` asked before", ("--length", "30-90")),
        ):
            yield SpeedRow(
                f"{name}, 2 h",
                time_nextcut(*STORIES, long, *options)[0],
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
