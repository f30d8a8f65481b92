"""Loads networks on first use, and unloads them once they have been idle for a while."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from nextcut_engine.encoders.gpu_process import GpuError
from nextcut_engine.encoders.gpu_worker import shared_gpu
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.large_models import make_room_for
from nextcut_engine.runtime.process_pool import Value
from nextcut_engine.runtime.task import JobLock, Task

Loaded = TypeVar("Loaded")


class LazyModel(Generic[Loaded]):
    """A network that is downloaded and loaded on first use, and used by one job at a time.

    `load` gets the folder of the downloaded files, and the torch device. On the CPU, a network that
    `is_large` takes the place of the other large models.
    """

    def __init__(
        self, source: HubModel, load: Callable[[Path, str], Loaded], is_large: bool = False
    ) -> None:
        self._source, self._load, self._is_large = source, load, is_large
        self._lock = JobLock()
        self._loaded: Loaded | None = None
        self._last_used = 0.0
        _MODELS.add(self)

    def run(self, task: Task, function: Callable[..., Value], *arguments: Any) -> Value:
        """Returns `function(network, device, *arguments)`: from the GPU, or else from the CPU.

        The GPU has a process of its own, so the function, its arguments and its result must be
        picklable.
        """
        with suppress(GpuError):
            return shared_gpu().run(self._source, self._load, task, function, *arguments)
        with self._on_cpu(task) as network:
            return function(network, "cpu", *arguments)

    @contextmanager
    def _on_cpu(self, task: Task) -> Iterator[Loaded]:
        """Locks the network for the length of a `with` block, loading it first if need be."""
        with task.holding(self._lock):
            if self._is_large:
                make_room_for(self.unload_if_idle, task)
            if self._loaded is None:
                folder = self._source.fetch(task)
                task.always_reported().progress(f"Loading the {self._source.title}")
                self._loaded = self._load(folder, "cpu")
            yield self._loaded
            self._last_used = time.monotonic()

    def unload_if_idle(self, idle_seconds: float = 0) -> None:
        """Frees the network, unless it is in use or was used within the last `idle_seconds`."""
        if self._lock.lock.acquire(blocking=False):
            if time.monotonic() - self._last_used >= idle_seconds:
                self._loaded = None
            self._lock.lock.release()


_MODELS: WeakSet[LazyModel[Any]] = WeakSet()


def unload_idle_models(idle_seconds: float) -> None:
    """Frees every network that has not been used within the last `idle_seconds`."""
    for model in list(_MODELS):
        model.unload_if_idle(idle_seconds)
