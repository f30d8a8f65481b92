"""An on-disk cache of NumPy arrays that has a size limit and can be shared between processes."""

import hashlib
import io
import os
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from nextcut_engine.arrays import Arrays
from nextcut_engine.runtime.npz import read_npz
from nextcut_engine.runtime.task import JobLock, Task
from nextcut_proto.atomic import remove_abandoned, write_atomically
from nextcut_proto.errors import BadRequestError, StorageError
from nextcut_proto.home import cache_folder

_DEFAULT_MEGABYTES = "5000"
_CHECKSUM_BYTES = 4


class Cache:
    """A folder of `.npz` entries. Above `limit_bytes`, the least recently used ones are evicted."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder = folder
        self.limit_bytes = limit_bytes
        self._lock = threading.Lock()
        self._entry_locks: WeakValueDictionary[str, JobLock] = WeakValueDictionary()
        self._estimated_bytes: int | None = None

    @classmethod
    def for_user(cls) -> "Cache":
        """Returns the user's cache, whose size limit is set by `NEXTCUT_CACHE_MB`."""
        megabytes = os.environ.get("NEXTCUT_CACHE_MB") or _DEFAULT_MEGABYTES
        if not megabytes.isdecimal():
            raise BadRequestError(f"NEXTCUT_CACHE_MB is {megabytes!r}. Give a whole number.")
        return cls(cache_folder(), int(megabytes) * 10**6)

    def get(self, key: str, compute: Callable[[], Arrays], task: Task) -> Arrays:
        """Returns the entry for `key`, computing and storing it if it is missing or damaged."""
        if (arrays := self.peek(key)) is not None:
            return arrays
        with self._lock:
            entry_lock = self._entry_locks.setdefault(key, JobLock())
        # A second request for the same entry waits for the first instead of decoding too.
        with task.holding(entry_lock):
            if (arrays := self.peek(key)) is None:
                arrays = as_stored(compute())
                self._store(self.folder / _name_of(key), arrays)
            return arrays

    def peek(self, key: str) -> Arrays | None:
        """Returns the entry for `key` without computing it, or None if it is missing or damaged."""
        # For a small entry, making a `Path` and a buffer would take longer than reading it.
        path = f"{self.folder}{os.sep}{(name := _name_of(key))}"
        try:
            with io.FileIO(path) as file:
                contents = file.readall()
        except OSError:
            return None
        data, checksum = contents[:-_CHECKSUM_BYTES], contents[-_CHECKSUM_BYTES:]
        if not data or checksum != _checksum(name, data):
            return None
        # This marks it as recently used.
        with suppress(OSError):
            os.utime(path)
        return read_npz(data)

    def size_bytes(self) -> int:
        """Returns the total size of the entries and training checkpoints in the folder."""
        return sum(stat.st_size for _, stat in self._entries())

    def _store(self, path: Path, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        buffer.write(_checksum(path.name, buffer.getvalue()))
        if buffer.tell() > self.limit_bytes:
            return
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, buffer.getvalue())
        except OSError as error:
            raise StorageError(
                f"the cache cannot be written ({error.strerror}). "
                "Free some space, or set NEXTCUT_HOME to a folder on another drive.",
                path=self.folder,
            ) from error
        with self._lock:
            if self._estimated_bytes is not None:
                self._estimated_bytes += buffer.tell()
            if self._estimated_bytes is None or self._estimated_bytes > self.limit_bytes:
                self._estimated_bytes = self._evict(keep=path)

    def _evict(self, keep: Path) -> int:
        """Deletes the least recently used entries if the cache is too big, and returns its size.

        It frees space down to 90% of the limit, so that it seldom needs to run.
        """
        remove_abandoned(self.folder)
        entries = sorted(self._entries(), key=lambda entry: entry[1].st_mtime_ns)
        total = sum(stat.st_size for _, stat in entries)
        target = self.limit_bytes * 0.9 if total > self.limit_bytes else total
        for path, stat in entries:
            if total > target and path != keep:
                # Windows cannot delete a file while another process is reading it.
                with suppress(OSError):
                    path.unlink()
                    total -= stat.st_size
        return total

    def _entries(self) -> list[tuple[Path, os.stat_result]]:
        entries = []
        for path in self.folder.glob("*"):
            if path.suffix in (".npz", ".checkpoint"):
                with suppress(FileNotFoundError):
                    entries.append((path, path.stat()))
        return entries


def as_stored(values: Arrays) -> Arrays:
    """Converts each value to an array, which is how it would be read back from the cache."""
    return {name: np.asarray(value) for name, value in values.items()}


def _name_of(key: str) -> str:
    return f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.npz"


def _checksum(name: str, data: bytes) -> bytes:
    """Returns the CRC-32 of an entry's file name and contents.

    The zip format's own checksums do not cover its list of arrays.
    """
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)
