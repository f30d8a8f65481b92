"""Tests that the CPU takes over from a GPU that is full or fails, and that memory is handed back.

The worker is a real process, with the CPU as its device.
"""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import gpu_networks
from gpu_networks import StandInModel, double, load, loaded_names
from nextcut_engine.encoders import lazy
from nextcut_engine.encoders.gpu_process import GpuError
from nextcut_engine.encoders.gpu_worker import GpuWorker
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task


class Model(lazy.LazyModel):
    # The fast tests refuse this method, since it usually loads a pretrained model.
    _on_cpu = lazy.LazyModel._on_cpu


@pytest.fixture
def clock():
    return SimpleNamespace(now=0)


@pytest.fixture
def gpu(monkeypatch, clock):
    monkeypatch.setenv("PYTHONPATH", str(Path(gpu_networks.__file__).parent), prepend=os.pathsep)
    monkeypatch.setenv("TEST_PROCESS", str(os.getpid()))
    worker = GpuWorker("cpu", lambda: clock.now)
    monkeypatch.setattr(lazy, "shared_gpu", lambda: worker)
    yield worker
    worker.close()


@pytest.fixture
def new_model(tmp_path, gpu):
    def make(name, fault=""):
        (tmp_path / name).mkdir()
        (tmp_path / name / "fault").write_text(fault)
        return Model(StandInModel(tmp_path / name), load)

    return make


def process_of(model):
    result, process = model.run(Task(), double, 21)
    assert result == 42
    return process


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("full at loading", "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB."),
        ("error", "RuntimeError: CUDA error: an illegal memory access was encountered"),
        ("crash", "Its process crashed"),
    ],
)
def test_the_cpu_takes_over_one_model_for_a_while(tmp_path, gpu, clock, new_model, fault, reason):
    sound, failing = new_model("sound"), new_model("failing", fault)
    first_worker = process_of(sound)
    assert process_of(failing) == os.getpid()
    assert gpu.last_failure == reason
    assert process_of(sound) not in (first_worker, os.getpid())

    (tmp_path / "failing/fault").unlink()
    clock.now = 290
    assert process_of(failing) == os.getpid()
    clock.now = 310
    assert process_of(failing) != os.getpid()


def test_a_gpu_that_does_not_start_is_not_tried_for_each_model(monkeypatch, gpu, new_model):
    calls = []

    def fail(*_):
        calls.append(1)
        raise GpuError("no kernel image is available")

    monkeypatch.setattr(gpu, "_call", fail)
    assert [process_of(new_model(name)) for name in "ab"] == [os.getpid()] * 2
    assert len(calls) == 1


def test_all_models_share_one_process_and_make_room_for_each_other(new_model):
    models = [new_model(name) for name in "abc"]
    processes = thread_map(30, lambda number, _: process_of(models[number % 3]), Task())
    assert len(set(processes) - {os.getpid()}) == len(set(processes)) == 1
    assert models[0].run(Task(), loaded_names) == set("abc")
    assert new_model("large", "needs all the room").run(Task(), loaded_names) == {"large"}
    assert process_of(models[0]) == processes[0]


def test_the_networks_are_handed_back_first_and_then_the_process(gpu, clock, new_model):
    first, second = new_model("first"), new_model("second")
    process = process_of(first)

    def wait(*seconds):
        for step in seconds:
            clock.now += step
            gpu.hand_back()

    wait(14)
    assert second.run(Task(), loaded_names) == {"first", "second"}
    wait(16)
    assert second.run(Task(), loaded_names) == {"second"}
    wait(119)
    assert process_of(first) == process
    wait(16, 105)
    assert process_of(first) != process
