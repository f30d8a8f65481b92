"""Tests the limit on the GPU's memory, with stand-ins for torch's answers about a GPU."""

import pytest
import torch

from nextcut_engine.encoders import device
from nextcut_engine.runtime import gpu_memory
from nextcut_proto.errors import BadRequestError

GB = 10**9


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("NEXTCUT_GPU_MB", "NEXTCUT_DEVICE"):
        monkeypatch.delenv(name, raising=False)


def test_the_default_shares_leave_the_driver_room_within_three_gigabytes():
    assert (gpu_memory.network_bytes(), gpu_memory.decoder_bytes()) == (2 * GB, 0.6 * GB)


@pytest.mark.parametrize(
    ("setting", "free", "held", "allowed"),
    [("", 7, 0, 2), ("6000", 7, 0, 4.4), ("99000", 7, 0, 6.7), ("", 0.5, 1, 1.2), ("", 0.1, 0, 0)],
)
def test_cuda_gets_its_share_or_what_the_editor_leaves(monkeypatch, setting, free, held, allowed):
    fractions = []
    monkeypatch.setenv("NEXTCUT_GPU_MB", setting)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (int(free * GB), 8 * GB))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: held * GB)
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", fractions.append)
    device.limit_memory("cuda")
    assert fractions == [pytest.approx(allowed / 8)]
    assert isinstance(fractions[0], float)


@pytest.mark.parametrize(("setting", "fraction"), [("", 0.2), ("99000", 1.0)])
def test_apples_gpu_gets_its_share(monkeypatch, setting, fraction):
    fractions = []
    monkeypatch.setenv("NEXTCUT_GPU_MB", setting)
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 10 * GB)
    monkeypatch.setattr(torch.mps, "set_per_process_memory_fraction", fractions.append)
    device.limit_memory("mps")
    assert fractions == [fraction]
    assert isinstance(fractions[0], float)


@pytest.mark.parametrize(
    ("name", "value", "listed"),
    [
        ("NEXTCUT_GPU_MB", "1000", "cuda"),
        # To Apple's GPU, a share of nothing would mean no limit.
        ("NEXTCUT_GPU_MB", "500", None),
        ("NEXTCUT_DEVICE", "cpu", None),
        ("NEXTCUT_DEVICE", "stand-in", "cpu"),
    ],
)
def test_the_settings_say_whether_the_gpu_is_used(monkeypatch, name, value, listed):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv(name, value)
    assert device.listed_gpu.__wrapped__() == listed


@pytest.mark.parametrize("value", ["3GB", "-1", "2.5"])
def test_a_bad_limit_is_refused(monkeypatch, value):
    monkeypatch.setenv("NEXTCUT_GPU_MB", value)
    with pytest.raises(BadRequestError, match=r"NEXTCUT_GPU_MB is .* Give a whole number"):
        device.listed_gpu.__wrapped__()
