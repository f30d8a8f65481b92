"""Runs each trial on the GPU and on the CPU, in worker processes, within a time limit."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event, Timer
from typing import Any

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.device import listed_gpu
from nextcut_engine.encoders.gpu_process import GpuError, Network
from nextcut_engine.encoders.gpu_worker import GpuWorker, call_guarded, close_shared_gpu, shared_gpu
from nextcut_engine.jobs.gpu_check import decoding
from nextcut_engine.jobs.gpu_check.measuring import (
    Measurement,
    driver_bytes,
    relative_error,
    sampling,
)
from nextcut_engine.jobs.gpu_check.networks import NetworkTrial, measure_network
from nextcut_engine.media.hwaccel import hardware_device
from nextcut_engine.runtime.process_pool import ProcessPool
from nextcut_engine.runtime.task import Task
from nextcut_proto.atomic import new_partial_path
from nextcut_proto.errors import CancelledError
from nextcut_proto.gpu_checks import GpuCheck, Verdict
from nextcut_proto.home import cache_folder

# This leaves half a minute of the promised five for starting the engine.
_MAX_SECONDS = 270
# Rounding to half precision makes 0.2%, a CPU's bfloat16 1%, and another input 7% or more.
_MAX_NETWORK_ERROR = 0.03
_HUNG_SECONDS = 60
# The driver takes a moment to free the memory of a process that has ended.
_FREEING_SECONDS = 1


@dataclass(frozen=True)
class _Comparison:
    """One row of the result, and the steps that fill it in."""

    unfinished: GpuCheck
    prepare: Callable[[Task], object]
    on_gpu: Callable[[Task], Measurement]
    on_cpu: Callable[[Task], Measurement]
    difference: Callable[[Floats, Floats], float]
    max_difference: float


def compare_devices(trials: Sequence[NetworkTrial], task: Task) -> list[GpuCheck]:
    """Returns a check for the decoder's trials and these, leaving out any that have no GPU.

    It downloads nothing: a network that has not been downloaded gets random weights.
    """
    time_is_up = Event()
    with ExitStack() as stack:
        timer = Timer(_MAX_SECONDS, time_is_up.set)
        timer.start()
        stack.callback(timer.cancel)
        # If the engine is killed, the cache deletes this later.
        (folder := new_partial_path(cache_folder())).mkdir()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        # The workers end first, since Windows deletes no file that is open.
        pool, cpu = ProcessPool(max_idle=1, timeout_seconds=_HUNG_SECONDS), GpuWorker("cpu")
        for close in (partial(pool.close_idle, 0), cpu.close, close_shared_gpu):
            stack.callback(close)

        comparisons = [*_for_decoder(pool, folder), *_for_networks(trials, pool, cpu, folder)]
        idle_bytes = _bytes_without_nextcut()
        limited = replace(task.silent(), cancel_events=(*task.cancel_events, time_is_up))
        checks = []
        for number, comparison in enumerate(comparisons):
            checks.append(comparison.unfinished)
            task.progress(f"Checking the GPU: {checks[-1].name}", number / len(comparisons))
            try:
                for check in _steps(comparison, idle_bytes, limited):
                    checks[-1] = check
            except GpuError as error:
                checks[-1] = replace(checks[-1], verdict=Verdict.FAILED, failure=str(error))
            except CancelledError:
                # Unless the user has cancelled, the time is up.
                task.check()
        return checks


def _steps(comparison: _Comparison, idle_bytes: int | None, task: Task) -> Iterator[GpuCheck]:
    """Yields the check as it fills, so that the GPU's figures count even if the CPU is too slow."""
    comparison.prepare(task)
    with sampling(driver_bytes, 0.2) as readings:
        on_gpu = comparison.on_gpu(task)
    taken = max(0, max(readings) - idle_bytes) if readings and idle_bytes is not None else None
    check = replace(
        comparison.unfinished,
        gpu_per_second=on_gpu.per_second,
        torch_megabytes=_megabytes(on_gpu.torch_bytes),
        driver_megabytes=_megabytes(taken),
    )
    yield check
    on_cpu = comparison.on_cpu(task)
    difference = comparison.difference(on_gpu.output, on_cpu.output)
    verdict = Verdict.SAME if difference <= comparison.max_difference else Verdict.DIFFERENT
    yield replace(check, verdict=verdict, cpu_per_second=on_cpu.per_second, difference=difference)


def _for_decoder(pool: ProcessPool, folder: Path) -> Iterator[_Comparison]:
    device, path = hardware_device(), folder / "clip.mp4"
    has_stand_in = listed_gpu() == "cpu"
    for trial in decoding.DECODER_TRIALS if device or has_stand_in else ():
        yield _Comparison(
            GpuCheck(trial.name, "frames", Verdict.OUT_OF_TIME),
            _step(pool, decoding.write_clip, trial, path),
            _step(pool, decoding.measure_decoder, device, trial, path),
            _step(pool, decoding.measure_decoder, None, trial, path),
            decoding.share_that_differs,
            max_difference=0,
        )


def _for_networks(
    trials: Sequence[NetworkTrial], pool: ProcessPool, cpu: GpuWorker, folder: Path
) -> Iterator[_Comparison]:
    for trial in trials if listed_gpu() else ():
        downloaded = trial.source.local_folder()
        network = Network(downloaded or folder / trial.source.revision, trial.load)
        yield _Comparison(
            GpuCheck(trial.name, trial.unit, Verdict.OUT_OF_TIME, not downloaded),
            partial(_write_if_missing, pool, trial, network.folder),
            partial(_measure, shared_gpu(), network, trial, True),
            partial(_measure, cpu, network, trial, False),
            relative_error,
            _MAX_NETWORK_ERROR,
        )


def _step(
    pool: ProcessPool, function: Callable[..., Any], *arguments: Any
) -> Callable[[Task], Any]:
    return lambda task: call_guarded(pool, task, function, *arguments)


def _write_if_missing(pool: ProcessPool, trial: NetworkTrial, folder: Path, task: Task) -> None:
    if not folder.exists():
        folder.mkdir()
        call_guarded(pool, task, trial.write_random_weights, folder)


def _measure(
    worker: GpuWorker, network: Network, trial: NetworkTrial, is_under_test: bool, task: Task
) -> Measurement:
    return worker.run_alone(network, task, measure_network, trial, is_under_test)


def _bytes_without_nextcut() -> int | None:
    """Returns what other programs hold on an NVIDIA card, or None if there is none."""
    if driver_bytes() is None:
        return None
    close_shared_gpu()
    time.sleep(_FREEING_SECONDS)
    return driver_bytes()


def _megabytes(count: int | None) -> int | None:
    return None if count is None else round(count / 1e6)
