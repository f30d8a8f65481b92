"""Chooses the torch device that runs the networks, and detects a GPU that torch cannot use."""

import logging
import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

_log = logging.getLogger(__name__)


@cache
def best_device() -> str:
    """Returns the first of "cuda", "mps" and "cpu" that works, unless `NEXTCUT_DEVICE` is "cpu"."""
    import torch

    if (requested := os.environ.get("NEXTCUT_DEVICE")) == "cpu":
        return requested
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    for device in filter(available.get, available):
        try:
            # A card can be listed and yet be too old, or too new, for this build of torch.
            ones = torch.ones(1, 1, 1, 1, device=device)
            torch.nn.functional.conv2d(ones, ones).item()
        except RuntimeError:
            _log.exception("%s is listed but does not work", device)
        else:
            return device
    return "cpu"


def prefers_bfloat16() -> bool:
    """Whether the networks run on a CPU that computes over twice as fast in bfloat16."""
    import torch

    # Older versions of PyTorch do not tell.
    has: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return best_device() == "cpu" and bool(has.get("avx512_bf16"))


def gpu_gigabytes() -> float:
    """Returns how much memory the networks may use on the GPU, or 0 if they run on the CPU."""
    import torch

    if (device := best_device()) == "cuda":
        return float(torch.cuda.get_device_properties(0).total_memory / 1e9)
    return torch.mps.recommended_max_memory() / 1e9 if device == "mps" else 0


def thread_count() -> int:
    """Returns the number of threads for the model worker, which is the number that torch uses.

    CTranslate2's own default is four, however many cores there are.
    """
    import torch

    return torch.get_num_threads()


def installed_gpu() -> str | None:
    """Describes the GPU that the system reports, whether or not torch can use it. None if none."""
    if sys.platform == "darwin":
        # Under Rosetta `platform.machine()` is x86_64, but the kernel's version still says ARM64.
        return "the Apple GPU" if "ARM64" in platform.version() else None
    if tool := shutil.which("nvidia-smi"):
        try:
            query = [tool, "--query-gpu=name", "--format=csv,noheader"]
            names = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True)
            return next(iter(names.stdout.splitlines()), None)
        except (subprocess.SubprocessError, OSError):
            return "an NVIDIA GPU whose driver does not answer"
    return "an AMD GPU" if Path("/dev/kfd").exists() else None
