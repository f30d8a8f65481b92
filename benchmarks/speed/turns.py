"""Times jobs that share the engine, and how soon a cancelled one stops."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from statistics import median

from benchmarks import footage
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import empty_the_cache, time_nextcut
from nextcut.client.engine import Engine, status_of
from nextcut.client.launcher import ensure_engine
from nextcut_engine.server.scheduler import INTERACTIVE_SECONDS
from nextcut_proto.errors import CancelledError
from nextcut_proto.values import NextRequest, Progress, StoriesRequest, StorySource

_Job = Callable[[Engine], object]


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times quick commands while a long job runs, and then the cancelling of long jobs."""
    takes = bench.data / "bin"
    new_bin = tuple(sorted(bench.large_bin.iterdir()))
    talk = footage.loop_video(bench.call, 180)
    next_request = NextRequest((), (), new_bin, 5, Fraction(3))

    def index(engine: Engine) -> object:
        return engine.index(new_bin)

    with bench.engine("--language", "en"):
        quick, take = ("next", bench.edit(takes), takes), min(takes.iterdir())
        alone = min(time_nextcut(*quick)[0] for _ in range(4))
        with _running(index):
            beside = median(time_nextcut(*quick)[0] for _ in range(5))
        yield SpeedRow("`next` during an index", beside, "alone", alone, None)

        empty_the_cache()
        alone, _ = time_nextcut("shots", take)
        empty_the_cache()
        with _running(lambda engine: engine.suggest_next(next_request)):
            held_up, _ = time_nextcut("shots", take)
        # The `next` goes first for a while, and then the two share the processor.
        name = "`shots`, as a `next` begins on 2,000 new clips"
        yield SpeedRow(name, held_up, "3 s more than alone", alone + INTERACTIVE_SECONDS, 2)

        yield _cancelling("index", index)
        yield _cancelling("shots", lambda engine: engine.find_shots(bench.film))
        request = StoriesRequest(StorySource(talk))
        yield _cancelling("stories", lambda engine: engine.find_stories(request), "Transcribing")


def _cancelling(name: str, job: _Job, stage: str = "") -> SpeedRow:
    with _running(job, stage):
        time.sleep(1)
        start = time.perf_counter()
    while status_of(ensure_engine()).running_jobs:
        time.sleep(0.01)
    return SpeedRow(f"cancelling `{name}`", time.perf_counter() - start, "limit", 2, 1)


@contextmanager
def _running(job: _Job, stage: str = "") -> Iterator[None]:
    """Runs a job in the background, enters once a stage is under way, and then cancels it."""
    is_under_way = threading.Event()

    def on_progress(progress: Progress) -> None:
        if progress.stage.startswith(stage):
            is_under_way.set()

    def run() -> None:
        with suppress(CancelledError):
            job(engine)

    engine, thread = Engine(on_progress), threading.Thread(target=run)
    thread.start()
    try:
        while thread.is_alive() and not is_under_way.wait(0.01):
            pass
        yield
        assert thread.is_alive(), "a job ended before it could be cancelled"
    finally:
        engine.cancel()
        thread.join()
