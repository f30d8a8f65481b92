"""Times jobs that share the engine."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks import footage
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import time_nextcut
from nextcut.client.engine import status_of
from nextcut.client.launcher import ensure_engine


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `next` while another job runs, and how soon a cancelled job stops."""
    whole = footage.make_single_shot_takes(bench.films, bench.work)
    with bench.engine("--speech-model", "small"):
        edit = bench.edit(whole)
        alone = min(time_nextcut("next", edit, whole)[0] for _ in range(4))
        with _running("index", bench.film):
            beside = median(time_nextcut("next", edit, whole)[0] for _ in range(5))
        yield SpeedRow("`next` during an index", beside, "alone", alone, None)
        for job, video in (
            ("index", bench.film),
            ("shots", bench.film),
            ("stories", bench.spoken),
        ):
            with _running(job, video):
                start = time.perf_counter()
            while status_of(ensure_engine()).running_jobs:
                time.sleep(0.01)
            yield SpeedRow(f"cancelling `{job}`", time.perf_counter() - start, "limit", 2, 1)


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
