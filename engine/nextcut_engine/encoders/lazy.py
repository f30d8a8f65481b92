"""A network that is fetched and loaded on first use, and used by one job at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.task import Task

Loaded = TypeVar("Loaded")


class LazyModel(Generic[Loaded]):
    def __init__(self, source: HubModel, load: Callable[[Path], Loaded]) -> None:
        self._source, self._load = source, load
        self._lock = threading.Lock()
        self._loaded: Loaded | None = None

    @contextmanager
    def in_use(self, task: Task) -> Iterator[Loaded]:
        with task.holding(self._lock):
            if self._loaded is None:
                folder = self._source.fetch(task)
                task.aside().progress(f"Loading the {self._source.title}")
                self._loaded = self._load(folder)
            yield self._loaded
