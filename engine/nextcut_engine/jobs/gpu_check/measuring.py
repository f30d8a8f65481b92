"""Measures the speed and the peak memory of some work, and compares two devices' results."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.device import ask_nvidia_smi

_TIMED_SECONDS = 0.5
# On the CPU, a first run that is this long has next to no start-up in it.
_LONG_SECONDS = 2


@dataclass(frozen=True)
class Measurement:
    """The result of some work on one device, its speed, and torch's peak memory if on a GPU."""

    output: Floats
    per_second: float
    torch_bytes: int | None = None


def time_runs(run: Callable[[], Floats], device: str) -> tuple[Floats, float]:
    """Returns what `run` gives, and the seconds that it takes once the device has warmed up."""
    start = time.perf_counter()
    output = run()
    if (seconds := time.perf_counter() - start) > _LONG_SECONDS and device == "cpu":
        return output, seconds
    start, runs = time.perf_counter(), 0
    while not runs or time.perf_counter() - start < _TIMED_SECONDS:
        output, runs = run(), runs + 1
    return output, (time.perf_counter() - start) / runs


@contextmanager
def sampling(read: Callable[[], int | None], every_seconds: float) -> Iterator[list[int]]:
    """Gives a list, which a thread fills with readings until the `with` block has ended."""
    readings: list[int] = []
    ended = threading.Event()

    def sample() -> None:
        is_last = False
        while (reading := read()) is not None:
            readings.append(reading)
            if is_last:
                return
            is_last = ended.wait(every_seconds)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield readings
    finally:
        ended.set()
        thread.join()


def torch_memory_reader(device: str) -> Callable[[], int | None]:
    """Returns a function for `sampling`, whose largest reading is torch's peak from now on."""
    if device == "cpu":
        return lambda: None
    import torch

    if device == "mps":
        return torch.mps.driver_allocated_memory
    torch.cuda.reset_peak_memory_stats()
    return torch.cuda.max_memory_reserved


def driver_bytes() -> int | None:
    """Returns what all programs hold on the NVIDIA cards, or None if no driver says."""
    try:
        return sum(map(int, ask_nvidia_smi("memory.used"))) * 2**20
    except (subprocess.SubprocessError, OSError, ValueError):
        return None


def relative_error(on_gpu: Floats, on_cpu: Floats) -> float:
    """Returns the largest error of a row, as a share of that row's norm.

    The GPU's batch may be larger, and then repeats the CPU's inputs.
    """
    expected = np.resize(on_cpu, on_gpu.shape).reshape(len(on_gpu), -1).astype(np.float64)
    errors = np.linalg.norm(on_gpu.reshape(expected.shape) - expected, axis=1)
    # JSON has no NaN.
    return float(np.nan_to_num(errors / np.linalg.norm(expected, axis=1), nan=1, posinf=1).max())
