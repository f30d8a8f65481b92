"""Networks in CTranslate2's 8-bit form, which runs twice as fast as torch on a CPU, or more."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder


def converted(folder: Path) -> Path:
    """`folder` is a model from the hub, named by its revision. It is converted once."""
    import ctranslate2

    target = cache_folder() / "converted" / f"{folder.name}-{ctranslate2.__version__}"
    if (target / "model.bin").exists():
        return target
    converter = ctranslate2.converters.TransformersConverter(
        str(folder), copy_files=["tokenizer.json"]
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            made = Path(converter.convert(f"{scratch}/model", quantization="int8"))
            # Another process may have been quicker.
            with suppress(OSError):
                made.rename(target)
    except OSError as error:
        raise StorageError(
            f"{target.parent}: cannot be written ({error.strerror}). Free some space."
        ) from error
    return target


def thread_count() -> int:
    """CTranslate2 takes four by itself, whatever the computer has."""
    import torch

    return min(torch.get_num_threads(), os.cpu_count() or 1)
