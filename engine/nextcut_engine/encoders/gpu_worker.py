"""Runs every network that uses the GPU in one worker process, one call at a time.

With one process there is one memory limit, and Apple's GPU is never used by two threads at once.
The driver's own memory is freed only when a process ends. And a driver that crashes, hangs or is
left in a bad state takes only the worker with it.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from nextcut_engine.encoders import gpu_process
from nextcut_engine.encoders.device import is_out_of_memory, listed_gpu, total_bytes
from nextcut_engine.encoders.gpu_process import GpuError, GpuInfo, Network
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.runtime.process_pool import ProcessPool, Value, WorkerError
from nextcut_engine.runtime.task import JobLock, Task

# The networks go first. The process stays longer, since starting it takes seconds.
_UNLOAD_SECONDS, _CLOSE_SECONDS = 15, 120
# After a failure, the CPU does the work for this long.
_RETRY_SECONDS = 300
# This allows for importing torch and loading the largest model from a slow disk.
_HUNG_SECONDS = 180
_log = logging.getLogger(__name__)


class GpuWorker:
    """The handle on a process that runs networks on one torch device. It starts on first use."""

    def __init__(self, device: str, clock: Callable[[], float] = time.monotonic) -> None:
        self.device, self._clock = device, clock
        self.last_failure = ""
        self._pool = ProcessPool(max_idle=1, timeout_seconds=_HUNG_SECONDS)
        self._lock = JobLock()
        self._info: GpuInfo | None = None
        self._loaded: set[HubModel] = set()
        self._last_used = clock()
        # When each model last failed. None stands for the GPU as a whole.
        self._failed_at: dict[HubModel | None, float] = {}

    @property
    def is_faulty(self) -> bool:
        """Whether the GPU has been tried, and has never worked. A full one is only busy."""
        return (
            not self._info and bool(self.last_failure) and not is_out_of_memory(self.last_failure)
        )

    def describe(self, task: Task) -> GpuInfo:
        """Returns the GPU's name and size, or raises `GpuError` if it does not work."""
        if self._info is None:
            with task.holding(self._lock), self._unless_failed(None):
                self._info = self._info or self._call(task, gpu_process.describe)
        return self._info

    def run(
        self,
        source: HubModel,
        load: Callable[[Path, str], object],
        task: Task,
        function: Callable[..., Value],
        *arguments: Any,
    ) -> Value:
        """Returns `function(load(folder, device), device, *arguments)`, and keeps what was loaded.

        All of it must be picklable. If it fails in any way, this raises `GpuError`, and for a few
        minutes does so at once for the same model.
        """
        self.describe(task)
        network = Network(source.fetch(task), load)
        with task.holding(self._lock), self._unless_failed(source):
            if not self._pool.has_idle_worker:
                self._loaded.clear()
            if source not in self._loaded:
                self._loaded.add(source)
                task.always_reported().progress(f"Loading the {source.title}")
            result: Value = self._call(task, gpu_process.run_network, network, function, *arguments)
            return result

    def run_alone(
        self, network: Network, task: Task, function: Callable[..., Value], *arguments: Any
    ) -> Value:
        """Works like `run`, but with no other network loaded, and whatever has failed before."""
        with task.holding(self._lock):
            self._unload(task)
            result: Value = self._call(task, gpu_process.run_network, network, function, *arguments)
            return result

    def hand_back(self) -> None:
        """Frees the memory of the networks, and later the driver's, if the GPU is not in use."""
        if not self._lock.lock.acquire(blocking=False):
            return
        try:
            last_used = self._last_used
            if self._clock() - last_used > _CLOSE_SECONDS:
                self.close()
            elif self._clock() - last_used > _UNLOAD_SECONDS and self._loaded:
                with suppress(GpuError):
                    self._unload(Task())
                self._last_used = last_used
        finally:
            self._lock.lock.release()

    def close(self) -> None:
        """Ends the process, unless it is in a call."""
        self._pool.close_idle(0)

    def _unload(self, task: Task) -> None:
        self._loaded.clear()
        if self._pool.has_idle_worker:
            self._call(task, gpu_process.unload)

    def _call(self, task: Task, function: Callable[..., object], *arguments: Any) -> Any:
        try:
            return call_guarded(self._pool, task, function, self.device, *arguments)
        finally:
            self._last_used = self._clock()

    @contextmanager
    def _unless_failed(self, source: HubModel | None) -> Iterator[None]:
        """Raises `GpuError` if the model failed a short while ago, and records a new failure."""
        if self._clock() - self._failed_at.get(source, -float("inf")) < _RETRY_SECONDS:
            raise GpuError(self.last_failure)
        try:
            yield
        except GpuError as error:
            self._failed_at[source], self.last_failure = self._clock(), str(error)
            _log.warning("The CPU takes over %s. %s", source.repository if source else "", error)
            raise


def call_guarded(
    pool: ProcessPool, task: Task, function: Callable[..., object], *arguments: Any
) -> Any:
    """Returns `function(*arguments)` from a worker. Any failure ends it, and raises `GpuError`."""
    try:
        (result,) = pool.stream(task, gpu_process.answer, function, *arguments)
    except WorkerError as error:
        result = GpuError(f"Its process {error}")
    if isinstance(result, GpuError):
        # After most of CUDA's errors, every later call in that process fails too.
        pool.close_idle(0)
        raise result
    return result


_creating = threading.Lock()


def shared_gpu() -> GpuWorker:
    """Returns the worker that all jobs share, or raises `GpuError` if there is no GPU to use."""
    if (device := listed_gpu()) is None:
        raise GpuError("torch does not list it")
    with _creating:
        return _worker_for(device)


@cache
def _worker_for(device: str) -> GpuWorker:
    worker = GpuWorker(device)

    # A thread of its own, since training and Ray's tasks have no server to do this for them.
    def watch() -> None:
        while True:
            time.sleep(1)
            worker.hand_back()

    threading.Thread(target=watch, daemon=True).start()
    return worker


def close_shared_gpu() -> None:
    """Hands all the shared worker's memory back at once, unless it is in a call."""
    with suppress(GpuError):
        shared_gpu().close()


def try_gpu(task: Task) -> None:
    """Starts the shared worker if need be, after which `gpu_gigabytes` knows whether it works."""
    with suppress(GpuError):
        shared_gpu().describe(task)


def gpu_gigabytes() -> float:
    """Returns all the GPU's memory, or 0 if there is none or it is faulty. It starts nothing."""
    try:
        gpu = shared_gpu()
        return 0 if gpu.is_faulty else total_bytes(gpu.device) / 1e9
    # A driver may list a card, and then fail to describe it.
    except (GpuError, RuntimeError):
        return 0
