"""Runs the steps of one job in parallel threads."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.values import Skipped

Result = TypeVar("Result")
Other = TypeVar("Other")

# Each thread keeps a decoder process busy, and each of those takes about 100 MB.
MAX_THREADS = min(max(os.cpu_count() or 1, 2), 6)
# More threads join in once three steps or fewer finish within this time. Faster steps are cache
# hits, which threads would only slow down.
_SLOW_STEP_SECONDS = 0.03


def thread_map(
    count: int, step: Callable[[int, Task], Result], task: Task, max_threads: int = MAX_THREADS
) -> list[Result]:
    """Calls `step(index, task)` for each index below `count`, and returns the results in order.

    Only the earliest step that is still running reports progress. The first error cancels the other
    steps, and is raised once they have stopped.

    The calling thread runs the steps alone until they turn out to be slow. A `ThreadPoolExecutor`
    would hand every step to another thread, which for 2,000 cached files takes more than twice the
    CPU time.
    """
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    running: set[int] = set()
    pending, finished, failed = iter(range(count)), threading.Event(), threading.Event()
    step_task = replace(task, cancel_events=(*task.cancel_events, failed))

    def is_earliest(index: int) -> bool:
        return task.reports_progress() and index == min(running.copy(), default=index)

    def work() -> None:
        try:
            for index in pending:
                running.add(index)
                step_task.check()
                results[index] = step(index, step_task.reported_if(partial(is_earliest, index)))
                running.remove(index)
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            errors.append(error)
            failed.set()

    def work_once_steps_are_slow() -> None:
        done = 0
        while not finished.wait(_SLOW_STEP_SECONDS) and len(results) > done + 3:
            done = len(results)
        work()

    threads = [
        threading.Thread(target=work_once_steps_are_slow)
        for _ in range(min(max_threads, count) - 1)
    ]
    for thread in threads:
        thread.start()
    work()
    finished.set()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
    return [results[index] for index in range(count)]


def both(
    first: Callable[[Task], Result], second: Callable[[Task], Other], task: Task
) -> tuple[Result, Other]:
    """Runs two different steps as `thread_map` does, and returns both results."""
    steps: tuple[Callable[[Task], Any], ...] = first, second
    one, two = thread_map(2, lambda index, step_task: steps[index](step_task), task)
    return one, two


def map_files(
    paths: Sequence[Path],
    work: Callable[[Path, Task], Result],
    task: Task,
    max_threads: int = MAX_THREADS,
) -> tuple[list[Result], list[Skipped]]:
    """Calls `work(path, task)` for each file in parallel, skipping those that raise `FileError`.

    Returns the results of the usable files in order, and the skipped files with their reasons.
    """

    def step(index: int, step_task: Task) -> Result | Skipped:
        try:
            return work(paths[index], step_task.part(index, len(paths)))
        except FileError as error:
            return error.as_skipped(paths[index])

    outcomes = thread_map(len(paths), step, task, max_threads)
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    return [outcome for outcome in outcomes if not isinstance(outcome, Skipped)], skipped
