"""Tracks the engine's running jobs, so that urgent ones go first and an idle engine can exit."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

from nextcut_engine.runtime.task import Task

# A call cannot know beforehand whether it will have to analyse a bin or download a model.
INTERACTIVE_SECONDS = 3


class Priority(IntEnum):
    """A job's priority. A job pauses while one with a higher priority is running."""

    BACKGROUND = 1
    LONG_RUNNING = 2
    # It lasts for `INTERACTIVE_SECONDS`, and then the job counts as long-running.
    INTERACTIVE = 3


@dataclass(frozen=True, eq=False)
class _Job:
    task: Task
    first_priority: Priority
    started: float

    def priority_at(self, now: float) -> Priority:
        if now - self.started < INTERACTIVE_SECONDS:
            return self.first_priority
        return min(self.first_priority, Priority.LONG_RUNNING)


class Scheduler:
    """Keeps the list of running jobs, and preempts those below the highest running priority."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        # It is replaced and never changed, so that a job's every check need not take the lock.
        self._jobs: tuple[_Job, ...] = ()
        self._last_busy = clock()

    @contextmanager
    def running(self, task: Task, priority: Priority) -> Iterator[None]:
        """Registers a job as running for the length of a `with` block."""
        job = _Job(task, priority, self._clock())
        task.preemption.is_preempted = lambda: self._is_outranked(job)
        with self._lock:
            self._jobs += (job,)
        try:
            yield
        finally:
            with self._lock:
                self._jobs = tuple(other for other in self._jobs if other is not job)
                self._last_busy = self._clock()

    @property
    def job_count(self) -> int:
        """The number of running jobs, including those that are paused."""
        return len(self._jobs)

    def idle_seconds(self) -> float:
        """Returns how long the engine has been without a job, which is 0 while one is running."""
        with self._lock:
            return 0 if self._jobs else self._clock() - self._last_busy

    def cancel_all(self) -> None:
        """Cancels every running job."""
        for job in self._jobs:
            job.task.cancel()

    def _is_outranked(self, job: _Job) -> bool:
        now = self._clock()
        own = job.priority_at(now)
        return any(other.priority_at(now) > own for other in self._jobs if other is not job)
