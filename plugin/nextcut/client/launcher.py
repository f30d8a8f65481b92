"""Finds the local engine, and starts, replaces or stops it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
from filelock import FileLock

from nextcut.client.remote import CERTIFICATE_VARIABLE, TOKEN_FILE_VARIABLE, RemoteEngine
from nextcut_proto import engine_pb2, engine_pb2_grpc
from nextcut_proto.endpoint import (
    CHANNEL_OPTIONS,
    Endpoint,
    engine_is_alive,
    live_endpoint,
    published_endpoint,
)
from nextcut_proto.errors import BadRequestError, EngineUnavailableError, StorageError
from nextcut_proto.home import log_file, run_folder
from nextcut_proto.version import recorded_version

_DEFAULT_IDLE_SECONDS = "900"
# The first start compiles every module, and a virus scanner may slow that down.
_START_TIMEOUT_SECONDS = 120
_STOP_TIMEOUT_SECONDS = 5
_MAX_LOG_BYTES = 1 << 20
_MIN_FREE_BYTES = 1 << 16


def engine_command(*arguments: str) -> list[str]:
    """Returns the command line that runs the engine with this Python."""
    # -P keeps files in the working folder from being imported.
    return [sys.executable, "-P", "-m", "nextcut_engine", *arguments]


def open_channel(endpoint: Endpoint | RemoteEngine) -> grpc.Channel:
    """Opens a gRPC channel to the local engine or to a remote one."""
    if isinstance(endpoint, RemoteEngine):
        return endpoint.channel()
    return grpc.insecure_channel(endpoint.address, CHANNEL_OPTIONS)


def ensure_engine() -> Endpoint:
    """Returns the endpoint of a local engine of this version, starting one if needed.

    An engine of another version is replaced. Commands that race here all get the same engine.
    """
    # A review makes many calls at once, which must not queue for the lock.
    if (endpoint := published_endpoint()) and _is_usable(endpoint):
        return endpoint
    with FileLock(run_folder() / "start.lock"):
        endpoint = _wait_for_stable_endpoint()
        if endpoint is not None and endpoint.version == recorded_version():
            return endpoint
        if endpoint is not None:
            _stop(endpoint, finish_jobs=True)
        return _start()


def _is_usable(endpoint: Endpoint) -> bool:
    """Whether a published endpoint belongs to a running engine of this version."""
    if endpoint.version != recorded_version():
        return False
    if sys.platform == "win32":
        return engine_is_alive()
    try:
        os.kill(endpoint.pid, 0)
    except OSError:
        return False
    # Its process exists, so a held lock is the engine's, and there is no need to wait for a client.
    return engine_is_alive(0)


def stop_engine() -> bool:
    """Stops the local engine, cancelling its jobs. Returns whether one was running."""
    with FileLock(run_folder() / "start.lock"):
        endpoint = _wait_for_stable_endpoint()
        if endpoint is not None:
            _stop(endpoint, finish_jobs=False)
        return endpoint is not None


def _wait_for_stable_endpoint() -> Endpoint | None:
    """Returns the engine's endpoint or None, after waiting for one that is starting or exiting."""
    deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
    while (endpoint := live_endpoint()) is None and engine_is_alive():
        if time.monotonic() > deadline:
            raise EngineUnavailableError(
                f"An engine holds its lock in {run_folder()}, but does not answer. "
                "End the process `nextcut_engine`, and try again."
            )
    return endpoint


def _start() -> Endpoint:
    """Starts an engine in the background, and waits until it has published its endpoint."""
    idle_seconds = os.environ.get("NEXTCUT_IDLE_SECONDS") or _DEFAULT_IDLE_SECONDS
    if not idle_seconds.isdecimal() or int(idle_seconds) == 0:
        raise BadRequestError(f"NEXTCUT_IDLE_SECONDS is {idle_seconds!r}. Give a number above 0.")
    _check_free_space(run_folder())
    log = log_file()
    is_too_large = log.exists() and log.stat().st_size > _MAX_LOG_BYTES
    with log.open("wb" if is_too_large else "ab") as output:
        log_offset = output.tell()
        process = subprocess.Popen(
            engine_command("--idle", idle_seconds),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # It outlives this command, so it must not keep the user's folder or drive busy.
            cwd=run_folder().anchor,
            env=engine_environment(),
            **_detach_options(),
        )
    deadline = time.monotonic() + _START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        has_ended = process.poll() is not None
        # If ours has ended, one started by `engine serve` may have won the lock.
        if endpoint := live_endpoint():
            return endpoint
        if has_ended:
            break
        time.sleep(0.03)
    process.kill()
    _check_free_space(run_folder())
    with log.open("rb") as logged:
        logged.seek(log_offset)
        last_line = logged.read().decode(errors="replace").strip().rpartition("\n")[2]
    code = process.wait()
    cause = last_line or (f"it ended with code {code}" if has_ended else "it took too long")
    raise EngineUnavailableError(f"The engine did not start ({cause}). See {log}.")


def _check_free_space(folder: Path) -> None:
    """Raises an error if the disk is full, since the engine could not even log that failure."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(_MIN_FREE_BYTES))
            file.write(b"\0")
    except OSError as error:
        raise StorageError(
            f"cannot be written ({error.strerror}). Free some space there, or set "
            "NEXTCUT_HOME to another folder.",
            path=folder,
        ) from error


def engine_environment() -> dict[str, str]:
    """Returns the environment variables for a new engine process."""
    # By default glibc keeps freed memory in one arena for each thread, which wastes hundreds of MB.
    return {"MALLOC_ARENA_MAX": "1", **os.environ, **path_settings()}


def path_settings() -> dict[str, str]:
    """Returns the environment's path settings as absolute paths, for a process in another
    folder.
    """
    names = ("NEXTCUT_HOME", "HF_HOME", "HF_HUB_CACHE", TOKEN_FILE_VARIABLE, CERTIFICATE_VARIABLE)
    folders = {name: Path(os.environ[name]) for name in names if os.environ.get(name)}
    return {name: str(path.expanduser().absolute()) for name, path in folders.items()}


def _detach_options() -> dict[str, Any]:
    """Returns the Popen options that keep the engine alive after Ctrl+C or a closed terminal."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def _stop(endpoint: Endpoint, finish_jobs: bool) -> None:
    """Asks an engine to stop, and kills it if it does not."""
    with open_channel(endpoint) as channel, suppress(grpc.RpcError):
        request = engine_pb2.StopRequest(finish_jobs=finish_jobs)
        engine_pb2_grpc.EngineStub(channel).Stop(request, _STOP_TIMEOUT_SECONDS, endpoint.metadata)
    if _wait_until_gone(endpoint):
        return
    # It still holds the lock, so the process id is still its own.
    if sys.platform == "win32":
        os.kill(endpoint.pid, signal.SIGTERM)
    else:
        os.kill(endpoint.pid, signal.SIGKILL)
    if not _wait_until_gone(endpoint):
        raise EngineUnavailableError(f"The engine will not stop. End process {endpoint.pid}.")


def _wait_until_gone(endpoint: Endpoint) -> bool:
    """Waits a few seconds for an engine to release its lock, and returns whether it did."""
    deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
    while engine_is_alive() and live_endpoint() in (endpoint, None):
        if time.monotonic() > deadline:
            return False
    return True
