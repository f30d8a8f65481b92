"""Times `stories` on a long recording."""

import time
from collections.abc import Iterator
from copy import copy
from fractions import Fraction

from benchmarks import footage
from benchmarks.footage import SMALL_RECORDING
from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow, memory_rows
from benchmarks.stopwatch import empty_the_cache, import_seconds, time_nextcut
from nextcut.client.engine import Engine
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures how `stories` scales to two hours of talk, and how fast it answers again."""
    call = footage.make_call(bench.data / "presenter", bench.work, SMALL_RECORDING)
    (short, few_words), (long, words) = (bench.talk(call, seconds) for seconds in (720, 7200))
    command = *STORIES, long, "--transcript", words
    with bench.engine() as peak:
        small, _ = time_nextcut(*STORIES, short, "--transcript", few_words)
        small_peak = copy(peak)
        empty_the_cache()
        yield SpeedRow("`stories`, 2 h", time_nextcut(*command)[0], "12 min", small, 11)
        yield from memory_rows("2 h", peak, "12 min", small_peak)
        theirs = import_seconds()
        for name, options, target in (
            ("the first `--length`, `--top 5`", ("--length", "15-30", "--top", 5), None),
            ("another `--length`, `--top 5`", ("--length", "20-40", "--top", 5), 10),
            # Few of these passages stand alone, so this asks for as many as a podcast may have.
            ("another `--length`, 60 shorts", ("--length", "30-90", "--top", 60), 20),
            ("a `--length` asked before", ("--length", "30-90", "--top", 60), 10),
        ):
            ours, _ = time_nextcut(*command, *options)
            yield SpeedRow(f"{name}, 2 h", ours, "imports", theirs, target)
        source, lengths = StorySource(long, transcript=words), (Fraction(45), Fraction(120))
        start = time.perf_counter()
        Engine().find_stories(
            StoriesRequest(source, None, *lengths, coarse_only=True, titles=TitleKind.NONE)
        )
        ours = time.perf_counter() - start
        yield SpeedRow("another length in the review page, 2 h", ours, "imports", theirs, None)
        yield SpeedRow("memory, 2 h with shorts", peak.megabytes, "limit", 2500, 1, "MB")
