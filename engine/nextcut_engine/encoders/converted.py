"""Keeps converted copies of the pretrained models in the cache, and remakes a damaged one."""

import shutil
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from nextcut_engine.encoders.converted_names import is_superseded
from nextcut_engine.encoders.model_worker import free_model_worker
from nextcut_engine.runtime.process_pool import ProcessPool, WorkerError
from nextcut_engine.runtime.task import Task
from nextcut_proto.atomic import new_partial_path, remove_abandoned, retry_while_busy
from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder, log_file

_CHECKSUM_FILE = "seal"


def converted_folder(name: str, convert: Callable[[Path], None], task: Task) -> Path:
    """Returns the folder of that name. If need be, `convert` creates it in a worker process.

    The copies that an upgrade has superseded are deleted first, which makes room for it.
    """
    target = cache_folder() / "converted" / name
    if _is_intact(target):
        return target
    temporary = new_partial_path(target.parent)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(target.parent)
        for other in target.parent.iterdir():
            if is_superseded(other.name):
                shutil.rmtree(other, ignore_errors=True)
        free_model_worker()
        list(ProcessPool(max_idle=0).stream(task, _convert_and_seal, convert, temporary))
        # Another process may have finished the same conversion first.
        if not _is_intact(target):
            shutil.rmtree(target, ignore_errors=True)
            try:
                retry_while_busy(temporary.rename, target)
            except OSError:
                if not _is_intact(target):
                    raise
    except (OSError, WorkerError) as error:
        raise StorageError(
            f"a model could not be prepared there. Free some disk space and "
            f"memory; the details are in {log_file()}.",
            path=target.parent,
        ) from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
    return target


def _convert_and_seal(convert: Callable[[Path], None], target: Path) -> Iterator[None]:
    """Converts a model and writes its checksum. It is a generator so that a worker can run it."""
    convert(target)
    (target / _CHECKSUM_FILE).write_bytes(_checksum_of(target))
    yield


def _checksum_of(folder: Path) -> bytes:
    checksum = 0
    for path in sorted(set(folder.iterdir()) - {folder / _CHECKSUM_FILE}):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum.to_bytes(4)


@cache
def _cached_checksum(folder: Path, change_times: tuple[int, ...]) -> bytes:
    """Returns the folder's checksum, which is computed again only if `change_times` differ."""
    return _checksum_of(folder)


def _is_intact(folder: Path) -> bool:
    try:
        change_times = tuple(path.stat().st_ctime_ns for path in sorted(folder.iterdir()))
        return (folder / _CHECKSUM_FILE).read_bytes() == _cached_checksum(folder, change_times)
    except OSError:
        return False
