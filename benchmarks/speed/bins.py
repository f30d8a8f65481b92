"""Times `index` and `next` on a large bin."""

from collections.abc import Iterator
from statistics import median

from benchmarks import footage
from benchmarks.speed.bench import Bench
from benchmarks.speed.edges import time_refinement
from benchmarks.speed.rows import SpeedRow, memory_rows
from benchmarks.stopwatch import import_seconds, time_nextcut


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures how `index` and `next` scale from 200 clips to 2,000."""
    few, many = (footage.make_many_clips(bench.films, count, bench.work) for count in (200, 2000))
    with bench.engine() as small_peak:
        small, _ = time_nextcut("index", few)
        time_nextcut("next", bench.edit(few), few)
    with bench.engine() as peak:
        yield SpeedRow(
            "`index`, 2,000 clips", time_nextcut("index", many)[0], "200 clips", small, 11
        )
        edit = bench.edit(many)
        first, _ = time_nextcut("next", edit, many)
        theirs = import_seconds()
        ours = median(time_nextcut("next", edit, many)[0] for _ in range(9))
        yield SpeedRow("`next`, 2,000 clips, shortlist exact", ours, "imports", theirs, 3)
        yield SpeedRow("`next`, the first since the index", first, "imports", theirs, None)
        yield from memory_rows("2,000 clips", peak, "200 clips", small_peak)
        yield time_refinement(bench, "2,000 clips of 4 s", many)
