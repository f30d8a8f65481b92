"""Converts models to CTranslate2's 8-bit format, which is at least twice as fast on a CPU."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nextcut_engine.encoders.adapters import Adapter
from nextcut_engine.runtime.process_pool import ProcessPool, WorkerError
from nextcut_engine.runtime.task import Task
from nextcut_proto.atomic import new_partial_path, remove_abandoned
from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder, log_file

_CHECKSUM_FILE = "seal"


def convert_to_ct2(folder: Path, task: Task, adapter: Adapter | None = None) -> Path:
    """Returns the folder of a model's CTranslate2 version, converting it if need be.

    `folder` holds a model from the Hugging Face hub, and is named after its revision. An `adapter`
    is merged into its weights.
    """
    revision = adapter.revision if adapter else folder.name
    target = cache_folder() / "converted" / f"{revision}-{version('ctranslate2')}"
    if _is_intact(target):
        return target
    temporary = new_partial_path(target.parent)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(target.parent)
        # Converting takes gigabytes of memory, which is freed only when the process exits.
        list(ProcessPool(max_idle=0).stream(task, _convert, folder, temporary, adapter))
        # Another process may have finished the same conversion first.
        if not _is_intact(target):
            shutil.rmtree(target, ignore_errors=True)
            with suppress(OSError):
                temporary.rename(target)
    except (OSError, WorkerError) as error:
        raise StorageError(
            f"a model could not be prepared there. Free some disk space and "
            f"memory; the details are in {log_file()}.",
            path=target.parent,
        ) from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
    return target


def _convert(folder: Path, target: Path, adapter: Adapter | None) -> Iterator[None]:
    """Converts a model and writes its checksum. It is a generator so that a worker can run it."""
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            options["config"].update(adapter.config if adapter else {})
            model = super().load_model(model_class, path, **options)
            if adapter:
                adapter.merge_into(model)
            return model

    converter = Converter(str(folder), copy_files=["tokenizer.json"])
    converter.convert(str(target), quantization="int8")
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


def thread_count() -> int:
    """Returns the number of threads to give CTranslate2, which is the number that torch uses.

    CTranslate2's own default is four, however many cores there are.
    """
    import torch

    return torch.get_num_threads()
