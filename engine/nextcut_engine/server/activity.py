"""The engine's running jobs, and how long it has had none."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from nextcut_engine.task import Task


class Activity:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tasks: list[Task] = []
        self._last_busy = time.monotonic()

    @contextmanager
    def running(self, task: Task) -> Iterator[None]:
        with self._lock:
            self._tasks.append(task)
        try:
            yield
        finally:
            with self._lock:
                self._tasks.remove(task)
                self._last_busy = time.monotonic()

    @property
    def job_count(self) -> int:
        return len(self._tasks)

    def idle_seconds(self) -> float:
        with self._lock:
            return 0 if self._tasks else time.monotonic() - self._last_busy

    def cancel_all(self) -> None:
        with self._lock:
            for task in self._tasks:
                task.cancelled.set()
