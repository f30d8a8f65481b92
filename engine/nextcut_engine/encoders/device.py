"""Finds the GPU for the networks, limits torch's memory on it, and detects one that is unused."""

import gc
import logging
import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from nextcut_engine.runtime.gpu_memory import network_bytes

# With this as `NEXTCUT_DEVICE`, the code for a GPU runs with the CPU in its place.
STAND_IN = "stand-in"
# What is always left free. When a card is full, Windows moves the editor's memory off it.
_SPARE_BYTES = 300 * 10**6
_log = logging.getLogger(__name__)


def is_switched_off() -> bool:
    """Whether the user's settings keep the networks off the GPU."""
    return not network_bytes() or os.environ.get("NEXTCUT_DEVICE") == "cpu"


@cache
def listed_gpu() -> str | None:
    """Returns "cuda" or "mps" if torch lists such a GPU and it may be used. It takes no memory."""
    if is_switched_off():
        return None
    if os.environ.get("NEXTCUT_DEVICE") == STAND_IN:
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def total_bytes(device: str) -> int:
    """Returns all the memory that a listed GPU has. Asking takes none, so it may be full."""
    import torch

    if device == "cuda":
        return int(torch.cuda.get_device_properties(0).total_memory)
    return torch.mps.recommended_max_memory() if device == "mps" else 0


def try_device(device: str) -> None:
    """Raises `RuntimeError` if a card is too old, or too new, for this build of torch."""
    import torch

    ones = torch.ones(1, 1, 1, 1, device=device)
    torch.nn.functional.conv2d(ones, ones).item()


@cache
def best_device() -> str:
    """Returns the listed GPU if it works in this process, and else "cpu".

    The driver then holds memory until the process ends, so the engine uses `gpu_worker` instead.
    """
    device = listed_gpu() or "cpu"
    try:
        try_device(device)
    except RuntimeError:
        _log.exception("%s is listed but does not work", device)
        return "cpu"
    return device


def limit_memory(device: str) -> None:
    """Has torch refuse to take more than the networks' share, or than other programs leave free."""
    if device == "cpu":
        return
    import torch

    if device == "cuda":
        free, total = torch.cuda.mem_get_info()
        available = max(0, torch.cuda.memory_reserved() + free - _SPARE_BYTES)
        torch.cuda.set_per_process_memory_fraction(min(network_bytes(), available) / total)
    else:
        share = network_bytes() / torch.mps.recommended_max_memory()
        torch.mps.set_per_process_memory_fraction(min(share, 1.0))


def free_unused_memory(device: str) -> None:
    """Hands the memory that torch keeps for later tensors back to the GPU's driver."""
    if device != "cpu":
        import torch

        gc.collect()
        torch.get_device_module(device).empty_cache()


def is_out_of_memory(error: Exception | str) -> bool:
    """Whether a GPU's memory ran out. CUDA has an error class for this, but MPS only a message."""
    return "out of memory" in str(error)


def prefers_bfloat16(device: str) -> bool:
    """Whether the device is a CPU that computes over twice as fast in bfloat16."""
    import torch

    # Older versions of PyTorch do not tell.
    has: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device == "cpu" and bool(has.get("avx512_bf16"))


def thread_count() -> int:
    """Returns the number of threads for the model worker, which is the number that torch uses.

    CTranslate2's own default is four, however many cores there are.
    """
    import torch

    return torch.get_num_threads()


def ask_nvidia_smi(field: str) -> list[str]:
    """Returns what NVIDIA's driver says of each card, or raises an error of `subprocess.run`."""
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True)
    return answer.stdout.splitlines()


def installed_gpu() -> str | None:
    """Describes the GPU that the system reports, whether or not torch can use it. None if none."""
    if sys.platform == "darwin":
        # Under Rosetta `platform.machine()` is x86_64, but the kernel's version still says ARM64.
        return "the Apple GPU" if "ARM64" in platform.version() else None
    if shutil.which("nvidia-smi"):
        try:
            return next(iter(ask_nvidia_smi("name")), None)
        except (subprocess.SubprocessError, OSError):
            return "an NVIDIA GPU whose driver does not answer"
    return "an AMD GPU" if Path("/dev/kfd").exists() else None
