"""Writes files atomically, so that each appears complete or not at all."""

import os
import platform
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

Result = TypeVar("Result")

PARTIAL_SUFFIX = ".partial"
# Part of a partial file's name, since a folder on a network drive may hold those of other machines.
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_ABANDONED_AFTER_SECONDS = 3600
_RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 1) if sys.platform == "win32" else ()


def new_partial_path(folder: Path) -> Path:
    """Returns a unique temporary path in a folder, for a file that is still being written.

    The name holds the machine and the process id, so that `remove_abandoned` can clean up after a
    killed process.
    """
    return folder / f".nextcut-{_MACHINE}-{os.getpid()}-{os.urandom(6).hex()}{PARTIAL_SUFFIX}"


def remove_abandoned(folder: Path) -> None:
    """Deletes the partial files that dead processes on this machine have left in a folder."""
    for path in folder.glob(f".nextcut-{_MACHINE}-*{PARTIAL_SUFFIX}"):
        with suppress(OSError, ValueError):
            if not _may_be_writing(int(path.name.split("-")[2]), path):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _may_be_writing(pid: int, path: Path) -> bool:
    if sys.platform == "win32":
        # On Windows, `os.kill` would end the process, so the file's age has to decide.
        return time.time() - path.stat().st_mtime < _ABANDONED_AFTER_SECONDS
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def atomic_file(
    path: Path, mode: int = 0o666, before_replace: Callable[[Path, Path], None] = lambda *_: None
) -> Iterator[BinaryIO]:
    """Opens a temporary file that replaces `path` if the block ends without an error.

    `before_replace` is called with `path` and the finished temporary file, just before the rename.
    """
    partial = new_partial_path(path.parent)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        before_replace(path, partial)
        retry_while_busy(partial.replace, path)
    finally:
        delete_file(partial)


def retry_while_busy(operation: Callable[..., Result], *arguments: object) -> Result:
    """Calls a file operation, again and again for a while if Windows refuses it.

    Windows refuses to replace, rename or delete a file that anyone is reading, as a virus scanner
    does with every new one, and to open a file that is being replaced.
    """
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            return operation(*arguments)
        time.sleep(seconds)
    return operation(*arguments)


def delete_file(path: Path) -> None:
    """Deletes a file, if it exists, once its readers have let go."""
    with suppress(FileNotFoundError):
        retry_while_busy(path.unlink)


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Replaces a file with `data`, so that no reader ever sees a part of it."""
    with atomic_file(path, mode) as file:
        file.write(data)
