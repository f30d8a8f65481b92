"""Times `index` and `next` on large bins, and on a tenth of each."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow, memory_rows
from benchmarks.stopwatch import PeakMemory, import_seconds, time_nextcut, warm_engine, write_edit
from nextcut_engine.analysis.catalog import COARSE_TIER
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.media.isolated import DECODERS
from nextcut_engine.runtime.task import Task
from nextcut_proto.home import cache_folder

_INDEXED = 100


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures how `index` scales from 10 clips to 100, and `next` from 200 to 2,000."""
    clips = sorted(bench.large_bin.iterdir())
    with _engine(bench) as small_peak:
        small, _ = time_nextcut("index", *clips[:_INDEXED:10])
    with _engine(bench) as peak:
        large, _ = time_nextcut("index", *clips[:_INDEXED])
        yield SpeedRow("`index`, 100 clips of 360p", large, "10 clips", small, 11)
        yield from memory_rows("`index` of 100 clips", peak, "10 clips", small_peak)
        _index_copies(clips, len(bench.films))
        index = {entry.name: entry.read_bytes() for entry in cache_folder().glob("*.npz")}

    def time_next(*bin: Path) -> tuple[float, float, PeakMemory]:
        with _engine(bench) as peak:
            for name, entry in index.items():
                (cache_folder() / name).write_bytes(entry)
            edit = write_edit(clips[10:14], bench.home / "edit.otio", rate=24)
            first, *again = (time_nextcut("next", edit, *bin)[0] for _ in range(6))
            return first, median(again), peak

    small, _, small_peak = time_next(*clips[:200])
    first, again, peak = time_next(bench.large_bin)
    name, imports = "the first `next` on 2,000 indexed clips of 360p", import_seconds()
    yield SpeedRow(name, first, "imports", imports, 15)
    yield SpeedRow(name, first, "200 clips", small, 11)
    yield SpeedRow("the same `next` again", again, "imports", imports, 3)
    yield from memory_rows("`next` on 2,000 clips", peak, "200 clips", small_peak)


def _engine(bench: Bench) -> AbstractContextManager[PeakMemory]:
    """Starts an engine with an empty cache, warmed up by a `next` on other footage."""
    (folder := bench.home / "warm-up").mkdir(parents=True, exist_ok=True)
    for clip in sorted((bench.data / "bin").iterdir())[:2]:
        shutil.copyfile(clip, folder / clip.name)
    return warm_engine(bench.home, ("next", folder, "--top", 1))


def _index_copies(clips: Sequence[Path], film_count: int) -> None:
    """Fills the cache for the bin's video, and analyses only once what the bin repeats."""
    # As `make_large_bin` names them, the number of a film's turn comes first.
    originals = [c.with_name(f"{int(c.name[:3]) % film_count:03}{c.name[3:]}") for c in clips]
    time_nextcut("index", *dict.fromkeys(originals))
    store, task = AnalysisStore.for_user(), Task()
    for clip, original in zip(clips, originals, strict=True):
        entry = store.coarse_tier(store.open(original, task), task)
        store.get_or_compute(COARSE_TIER, [store.open(clip, task)], entry.copy, task)
    DECODERS.close_idle(0)
