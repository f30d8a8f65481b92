"""Runs decoding in worker processes, so that a file that crashes or hangs FFmpeg fails alone."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from nextcut_engine.media.container import unreadable_error
from nextcut_engine.media.hwaccel import hardware_device, without_hardware
from nextcut_engine.runtime.process_pool import ProcessPool, Value, WorkerError
from nextcut_engine.runtime.task import Task

# Mixing a timeline's audio needs a worker for each track that plays at the same time.
DECODERS = ProcessPool(max_idle=32, timeout_seconds=45)
# Set once the CPU has decoded what crashed or hung a worker. It lasts until the engine exits.
_hardware_is_faulty = threading.Event()
_log = logging.getLogger(__name__)


def stream_decoded(
    task: Task, function: Callable[..., Iterable[Value]], *arguments: Any
) -> Iterator[Value]:
    """Yields the items of `function(*arguments)`, which decodes media in a worker process.

    If the worker fails, the GPU's driver may be to blame. The function then runs again without the
    hardware decoder, which changes no frame, and the items that were already yielded are skipped.
    """
    if not hardware_device():
        yield from DECODERS.stream(task, function, *arguments)
        return
    done = 0
    if not _hardware_is_faulty.is_set():
        try:
            for item in DECODERS.stream(task, function, *arguments):
                done += 1
                yield item
            return
        except WorkerError as error:
            _log.warning("A decoder %s, and starts again without the GPU", error)
    yield from islice(DECODERS.stream(task, without_hardware, function, *arguments), done, None)
    _hardware_is_faulty.set()


def iter_in_worker(
    task: Task, path: Path, function: Callable[..., Iterable[Value]], *arguments: Any
) -> Iterator[Value]:
    """Yields the items of `function(*arguments)`, which decodes `path` in a worker process.

    If the worker crashes or hangs, it raises a `FileError` for that path.
    """
    try:
        yield from stream_decoded(task, function, *arguments)
    except WorkerError as error:
        raise unreadable_error(path, f"its decoder {error}") from error


def call_in_worker(
    task: Task, path: Path, function: Callable[..., Value], *arguments: Any
) -> Value:
    """Returns `function(*arguments)`, which decodes `path` in a worker process."""
    results: list[Value] = list(iter_in_worker(task, path, _yield_result, function, *arguments))
    return results[0]


def _yield_result(function: Callable[..., Value], *arguments: Any) -> Iterator[Value]:
    yield function(*arguments)
