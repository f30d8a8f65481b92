"""Networks in CTranslate2's 8-bit form, which runs twice as fast as torch on a CPU, or more."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder, log_file


def converted(folder: Path) -> Path:
    """`folder` is a model from the hub, named by its revision. It is converted once."""
    target = cache_folder() / "converted" / f"{folder.name}-{version('ctranslate2')}"
    if target.exists():
        return target
    # Converting takes gigabytes, which only a process of its own would give back.
    command = [sys.executable, "-P", "-m", "ctranslate2.converters.transformers"]
    command += ["--model", str(folder), "--quantization", "int8", "--copy_files", "tokenizer.json"]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            made = Path(scratch, "model")
            subprocess.run([*command, "--output_dir", made], stdin=subprocess.DEVNULL, check=True)
            # Another process may have been quicker.
            with suppress(OSError):
                made.rename(target)
    except (OSError, subprocess.CalledProcessError) as error:
        raise StorageError(
            f"{target.parent}: a model could not be prepared there. Free some disk space and "
            f"memory; the details are in {log_file()}."
        ) from error
    return target


def thread_count() -> int:
    """CTranslate2 takes four by itself, whatever the computer has."""
    import torch

    return torch.get_num_threads()
