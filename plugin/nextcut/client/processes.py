"""Finds the local engine's processes, which outlast its lock by a moment, and waits for them."""

import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from nextcut_proto.endpoint import live_endpoint

_MAX_WAIT_SECONDS = 30


def engine_processes() -> list[psutil.Process]:
    """Returns the running engine's process and its workers, if there is an engine."""
    with suppress(psutil.Error):
        if endpoint := live_endpoint():
            engine = psutil.Process(endpoint.pid)
            return [engine, *engine.children(recursive=True)]
    return []


def wait_until_ended(processes: Iterable[psutil.Process]) -> None:
    """Waits until the processes have ended, but not for ever."""
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    for process in processes:
        while is_running(process) and time.monotonic() < deadline:
            time.sleep(0.02)


def is_running(process: psutil.Process) -> bool:
    """Whether a process runs. Unlike psutil, this does not count one that awaits its parent."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
