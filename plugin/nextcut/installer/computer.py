"""Says whether nextcut can run on this computer, and which build of torch suits its GPU."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig

# The build on the usual package index: for CUDA on Linux, Apple's GPU on a Mac, the CPU on Windows.
DEFAULT_BUILD = "default"
_OLDEST_MACOS = 14
# NVIDIA's compute capabilities. CUDA 13 begins at the GTX 16 and RTX 20 series.
_OLDEST_FOR_CUDA_12, _OLDEST_FOR_CUDA_13 = 5.0, 7.5


def unsupported_system() -> str | None:
    """Names this system if some of nextcut's libraries have no wheels for it."""
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return "an Intel Mac, or a Python for one"
    if sys.platform == "darwin" and int(platform.mac_ver()[0].split(".")[0]) < _OLDEST_MACOS:
        return f"a macOS before {_OLDEST_MACOS}"
    if sysconfig.get_platform() in ("win32", "win-arm64"):
        return "Windows on ARM, or a 32-bit Python"
    return None


def torch_build() -> str:
    """Returns a value for uv's `--torch-backend`, or `DEFAULT_BUILD`.

    uv's `auto` goes by the driver alone. It gives an old NVIDIA card a build that has dropped it,
    and any Intel graphics a large build that nextcut does not use.
    """
    capability = _nvidia_capability()
    if capability >= _OLDEST_FOR_CUDA_13:
        return "auto"
    if capability >= _OLDEST_FOR_CUDA_12:
        return "cu126"
    if sys.platform == "linux":
        return "auto" if shutil.which("rocm_agent_enumerator") else "cpu"
    return DEFAULT_BUILD


def _nvidia_capability() -> float:
    """Returns the compute capability of the best NVIDIA card, or 0 if no driver names one."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, timeout=60, check=True).stdout
    except (subprocess.SubprocessError, OSError):
        return 0
    return max(map(float, re.findall(rb"\d+\.\d+", answer)), default=0)
