"""Tests `nextcut doctor --gpu`, with the CPU and stand-in networks in the place of a GPU."""

import gc
import json
import re
from dataclasses import replace
from itertools import chain, repeat
from types import SimpleNamespace

import numpy as np
import pytest
import typer
from safetensors import safe_open

from nextcut.cli import doctor
from nextcut_engine.encoders import gpu_process, gpu_worker
from nextcut_engine.jobs.gpu_check import comparison, decoding, findings, measuring
from nextcut_engine.jobs.gpu_check.networks import NetworkTrial, network_trials
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import CancelledError
from nextcut_proto.gpu_checks import GpuCheck, Verdict
from nextcut_proto.home import cache_folder
from nextcut_proto.values import DiagnoseResult
from nextcut_proto.wire import from_message, to_message


class PoolInThisProcess:
    has_idle_worker = False

    def __init__(self, **_):
        pass

    def stream(self, task, function, *arguments):
        task.check()
        return function(*arguments)

    def close_idle(self, _):
        # A worker's end would close the file that PyAV leaves open if a decoder cannot start.
        gc.collect()


@pytest.fixture
def compare(monkeypatch):
    """Returns a function that runs trials on some devices, and gives the checks and findings."""

    def run(trials, gpu="cpu", decoder=None, task=None):
        for module in (comparison, findings):
            monkeypatch.setattr(module, "listed_gpu", lambda: gpu)
        monkeypatch.setattr(comparison, "hardware_device", lambda: decoder)
        checks = comparison.compare_devices(trials, task or Task())
        assert not list(cache_folder().glob(".nextcut-*"))
        return checks, list(findings.gpu_findings(checks))

    for module in (comparison, gpu_worker):
        monkeypatch.setattr(module, "ProcessPool", PoolInThisProcess)
    small = replace(decoding.DECODER_TRIALS[0], size=(64, 64))
    monkeypatch.setattr(decoding, "DECODER_TRIALS", [small])
    monkeypatch.setattr(gpu_process, "_loaded", {})
    monkeypatch.setattr(comparison, "shared_gpu", lambda: gpu_worker.GpuWorker("cpu"))
    monkeypatch.setattr(comparison, "close_shared_gpu", lambda: None)
    monkeypatch.setattr(comparison, "driver_bytes", lambda: None)
    monkeypatch.setattr(measuring, "_TIMED_SECONDS", 0)
    return run


def nothing(*_):
    pass


def trial(error, folder=None, also=nothing):
    """Returns a trial whose batch on the GPU is twice the CPU's, with an error in its last row."""
    expected, has_left_gpu = np.array([[3.0, 4], [6, 8]]), []

    def run(*_):
        return expected if has_left_gpu else np.vstack([expected, [3, 4], [6, 8 + 10 * error]])

    source = SimpleNamespace(local_folder=lambda: folder, revision="1")
    return NetworkTrial(
        "Network", "rows", source, nothing, nothing, run, lambda *_: has_left_gpu.append(also())
    )


def fail():
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


def test_each_trial_gets_its_verdict(tmp_path, compare):
    trials = [trial(0, also=fail), trial(0.01, tmp_path), trial(0.2), trial(np.nan)]
    checks, found = compare(trials)
    assert [(check.verdict, check.difference, check.has_random_weights) for check in checks] == [
        ("same", 0, False),
        ("failed", None, True),
        ("same", pytest.approx(0.01), False),
        ("different", pytest.approx(0.2), True),
        ("different", 1, True),
    ]
    assert "2 of 5" in found[0].detail and "The CPU stood in" in found[0].detail
    assert "illegal memory access" in found[1].detail
    assert "NEXTCUT_DEVICE=cpu" in found[2].remedy


def test_without_a_gpu_it_says_so(compare):
    checks, (finding,) = compare([trial(0)], gpu=None)
    assert not checks and "no GPU" in finding.detail


def test_a_decoder_that_does_not_open_is_not_passed_off_by_the_cpu(compare):
    # FFmpeg knows this device, which has no decoder on any system.
    (check,), (summary, _) = compare([trial(0)], gpu=None, decoder="opencl")
    assert check.verdict == Verdict.FAILED and "no stream is compatible" in check.failure
    assert "only the decoder" in summary.detail


def test_it_ends_when_the_time_is_up_and_keeps_what_it_has(monkeypatch, compare):
    def timer(_, on_time):
        alarms.append(on_time)
        return SimpleNamespace(start=lambda: None, cancel=lambda: None)

    alarms = []
    monkeypatch.setattr(comparison, "Timer", timer)
    checks, _ = compare([trial(0, also=lambda: alarms[0]()), trial(0)])
    assert [(check.verdict, bool(check.gpu_per_second)) for check in checks] == [
        ("same", True),
        ("out_of_time", True),
        ("out_of_time", False),
    ]
    with pytest.raises(CancelledError):
        compare([trial(0, also=(task := Task()).cancel)], task=task)


def test_the_memory_of_other_programs_is_left_out(monkeypatch, compare):
    readings = chain([10**9] * 2, [42 * 10**8], repeat(15 * 10**8))
    monkeypatch.setattr(comparison, "driver_bytes", lambda: next(readings))
    monkeypatch.setattr(comparison, "_FREEING_SECONDS", 0)
    monkeypatch.delenv("NEXTCUT_GPU_MB", raising=False)
    checks, (_, finding) = compare([trial(0)])
    assert [check.driver_megabytes for check in checks] == [3200, 500]
    assert "3200 MB, over the limit" in finding.detail


def test_a_lost_or_changed_frame_counts():
    on_cpu = np.array([11, 12, 13, 14, 240])
    assert decoding.share_that_differs(np.array([11, 12, 13, 99, 240]), on_cpu) == 0.25
    assert decoding.share_that_differs(np.array([11, 12, 13, 14, 239]), on_cpu) == 1


@pytest.mark.parametrize(("verdict", "exit_code"), [(Verdict.SAME, 0), (Verdict.DIFFERENT, 1)])
def test_the_command_prints_the_checks(monkeypatch, capsys, verdict, exit_code):
    checks = (
        GpuCheck("ResNet-50", "images", verdict, True, 2500.4, 9.5, 0.0012, 610, 980),
        GpuCheck("Decoding", "frames", Verdict.FAILED, failure="no device"),
    )
    sent = from_message(to_message(DiagnoseResult((), checks)), DiagnoseResult)
    engine = SimpleNamespace(diagnose=lambda _, gpu: sent if gpu else None)
    monkeypatch.setattr(doctor, "Engine", lambda *_: engine)

    def output(as_json):
        with pytest.raises(typer.Exit) as caught:
            doctor.doctor(gpu=True, as_json=as_json)
        assert caught.value.exit_code == exit_code
        return capsys.readouterr().out

    row = f"ResNet-50 * {verdict} 0.12% 2500 9.50 images/s 610 980"
    assert row in " ".join(output(as_json=False).split())
    first, second = json.loads(output(as_json=True))["gpu_checks"]
    assert (first["verdict"], first["torch_megabytes"]) == (verdict, 610)
    assert second["difference"] is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ResNet-50", "Whisper tiny"])
def test_random_weights_have_the_real_shapes_and_load(tmp_path, name):
    def shapes_in(folder):
        with safe_open(folder / "model.safetensors", "numpy") as file:
            names = file.keys()
            return {name: file.get_slice(name).get_shape() for name in names}

    (chosen,) = (one for one in network_trials(["tiny"]) if one.name == name)
    chosen.write_random_weights(tmp_path)
    real, random = shapes_in(chosen.source.fetch(Task())), shapes_in(tmp_path)
    differing = {key for key in real | random if real.get(key) != random.get(key)}
    # There are fewer languages, and ResNet's classifier is not on the GPU.
    assert all(re.search(r"embed_tokens|^fc\.|num_batches_tracked", key) for key in differing)
    assert np.isfinite(chosen.run(chosen.load(tmp_path, "cpu"), "cpu")).all()
