"""Tests that training keeps to nextcut's share of the GPU, and goes on without it."""

import threading

import pytest
import torch

from nextcut_training.common import trainer


@pytest.fixture
def limited(monkeypatch):
    devices = []
    monkeypatch.setattr(trainer, "best_device", lambda: "cuda")
    monkeypatch.setattr(trainer, "limit_memory", devices.append)
    monkeypatch.setattr(trainer, "free_unused_memory", lambda _: None)
    monkeypatch.setattr(trainer, "_gpu_has_failed", threading.Event())
    return devices


def fail_on_gpu():
    if trainer.training_device() != "cpu":
        raise torch.OutOfMemoryError("CUDA out of memory.")
    return "trained"


def test_the_cpu_trains_if_the_gpu_is_full(limited):
    assert trainer.within_gpu_limit(trainer.training_device) == "cuda"
    assert limited == ["cuda"]
    assert trainer.within_gpu_limit(fail_on_gpu) == "trained"


def test_one_of_several_processes_does_not_start_again_alone(limited, monkeypatch):
    monkeypatch.setattr(trainer.distributed, "world_size", lambda: 2)
    with pytest.raises(torch.OutOfMemoryError):
        trainer.within_gpu_limit(fail_on_gpu)
