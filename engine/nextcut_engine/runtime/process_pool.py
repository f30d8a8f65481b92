"""A pool of worker processes that run generators and stream their items back.

A worker runs only a few items ahead of its reader, so memory stays bounded.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from nextcut_engine.runtime.task import Task
from nextcut_engine.runtime.worker_messages import (
    Call,
    CallEnded,
    Stop,
    YieldedItem,
    decode_counters,
)

Value = TypeVar("Value")

_MAX_QUEUED_ITEMS = 6
_POLL_SECONDS = 0.1
_STOP_TIMEOUT_SECONDS = 1
# Several workers run at once, so each limits its math libraries to one thread.
_SINGLE_THREAD_ENV = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class WorkerError(Exception):
    """A worker crashed, hung or raised an unexpected error.

    The message is a verb phrase, such as "crashed", to follow the name of what was running.
    """


class ProcessPool:
    """A pool that starts worker processes on demand, and keeps up to `max_idle` for reuse.

    A worker that sends neither an item nor a heartbeat for `timeout_seconds` counts as hung.
    """

    def __init__(self, max_idle: int, timeout_seconds: float = float("inf")) -> None:
        self.timeout_seconds = timeout_seconds
        self._max_idle = max_idle
        self._idle: list[_WorkerProcess] = []
        self._lock = threading.Lock()
        self._last_used = time.monotonic()

    def stream(
        self, task: Task, function: Callable[..., Iterable[Value]], *arguments: Any
    ) -> Iterator[Value]:
        """Yields the items of `function(*arguments)`, which runs in a worker process.

        The function, its arguments and its items must be picklable. A `NextcutError` in the worker
        is raised again here, and any other failure becomes a `WorkerError`. Cancelling the task
        kills the worker at once, whatever it is doing.
        """
        task.check()
        worker, end = self._acquire(), None
        try:
            worker.send(Call(function, arguments))
            while isinstance(message := worker.receive(task, self.timeout_seconds), YieldedItem):
                yield message.value
            end = message
        except GeneratorExit:
            end = worker.stop_call()
            raise
        finally:
            self._release(worker, end)
        if isinstance(end.error, RuntimeError):
            raise WorkerError(f"failed with {end.error}")
        if end.error is not None:
            raise end.error

    @property
    def has_idle_worker(self) -> bool:
        """Whether the next call would go to a worker that has run one before."""
        with self._lock:
            return any(worker.is_alive for worker in self._idle)

    def close_idle(self, idle_seconds: float, keep: int = 0) -> None:
        """Closes all but `keep` idle workers, if the pool has been unused for `idle_seconds`."""
        with self._lock:
            while len(self._idle) > keep and time.monotonic() - self._last_used >= idle_seconds:
                self._idle.pop().close()

    def _acquire(self) -> "_WorkerProcess":
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).is_alive:
                    return worker
                worker.close()
        return _WorkerProcess()

    def _release(self, worker: "_WorkerProcess", end: CallEnded | None) -> None:
        """Keeps a worker for reuse if its call has ended and there is room, or else kills it."""
        self._last_used = time.monotonic()
        # Taking the lock could deadlock: the garbage collector may close an abandoned stream, and
        # so call this, in a thread that already holds it.
        if end is not None and len(self._idle) < self._max_idle:
            self._idle.append(worker)
        else:
            worker.close()


class _WorkerProcess:
    """The engine's handle on one worker process, with a thread that reads its messages."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "nextcut_engine.runtime.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _SINGLE_THREAD_ENV,
        )
        self._inbox: queue.Queue[object] = queue.Queue(_MAX_QUEUED_ITEMS)
        self._is_closed = False
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin is not None
        # If the worker has died, the next `receive` reports it.
        with suppress(OSError):
            pickle.dump(message, self._process.stdin, protocol=5)
            self._process.stdin.flush()

    def receive(self, task: Task, timeout_seconds: float) -> YieldedItem | CallEnded:
        """Waits for the call's next item or its end. Each heartbeat restarts the timeout."""
        # The timeout counts polls, not clock time, so a suspended laptop does not look like a hang.
        polls = 0
        while polls * _POLL_SECONDS < timeout_seconds:
            task.check()
            try:
                message, polls = self._inbox.get(timeout=_POLL_SECONDS), 0
            except queue.Empty:
                polls += 1
                continue
            if message is None:
                raise WorkerError("crashed")
            if isinstance(message, YieldedItem | CallEnded):
                return message
        raise WorkerError(f"got no further for {timeout_seconds:.0f} s")

    def stop_call(self) -> CallEnded | None:
        """Asks the worker to abandon its call. Returns the call's end, or None if none came."""
        # During interpreter shutdown, the thread that would read the reply has already stopped.
        if sys.is_finalizing():
            return None
        self.send(Stop())
        with suppress(WorkerError):
            while isinstance(message := self.receive(Task(), _STOP_TIMEOUT_SECONDS), YieldedItem):
                pass
            return message
        return None

    def close(self) -> None:
        assert self._process.stdin is not None
        self._is_closed = True
        self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while not self._is_closed:
                message, frames = pickle.load(pipe)
                decode_counters.frames += frames
                self._deliver(message)
        self._deliver(None)
        self._process.wait()

    def _deliver(self, message: object) -> None:
        while not self._is_closed:
            with suppress(queue.Full):
                return self._inbox.put(message, timeout=_POLL_SECONDS)
