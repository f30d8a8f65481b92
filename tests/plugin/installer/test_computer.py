"""Tests which systems the installer refuses, and which build of torch it chooses."""

import platform
import sys
import sysconfig

import pytest

from nextcut.installer import computer
from requirements import posix_only


@posix_only
@pytest.mark.parametrize(
    ("system", "programs", "build"),
    [
        ("linux", {}, "cpu"),
        ("win32", {}, "default"),
        ("darwin", {}, "default"),
        ("linux", {"nvidia-smi": "echo 8.9"}, "auto"),
        ("win32", {"nvidia-smi": "echo 12.0"}, "auto"),
        ("win32", {"nvidia-smi": "echo 7.5"}, "auto"),
        ("win32", {"nvidia-smi": r"printf '6.1\r\n'"}, "cu126"),
        ("linux", {"nvidia-smi": "echo 6.1; echo 8.6"}, "auto"),
        ("linux", {"nvidia-smi": "echo 3.5"}, "cpu"),
        ("linux", {"nvidia-smi": "echo [N/A]"}, "cpu"),
        ("linux", {"nvidia-smi": "echo NVML library version: 580.95; exit 18"}, "cpu"),
        ("linux", {"rocm_agent_enumerator": "echo gfx1100"}, "auto"),
    ],
)
def test_torch_is_chosen_for_the_gpu(tmp_path, monkeypatch, system, programs, build):
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", system)
    assert computer.torch_build() == build


@pytest.mark.parametrize(
    ("system", "machine", "release", "python", "is_refused"),
    [
        ("darwin", "arm64", "14.0", "macosx-11.0-arm64", False),
        ("darwin", "arm64", "26.1", "macosx-11.0-arm64", False),
        ("darwin", "arm64", "13.7.1", "macosx-11.0-arm64", True),
        ("darwin", "x86_64", "15.0", "macosx-10.15-x86_64", True),
        ("win32", "AMD64", "", "win-amd64", False),
        ("win32", "AMD64", "", "win32", True),
        ("win32", "ARM64", "", "win-arm64", True),
        ("linux", "x86_64", "", "linux-x86_64", False),
    ],
)
def test_systems_without_wheels_are_refused(
    monkeypatch, system, machine, release, python, is_refused
):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (release,))
    monkeypatch.setattr(sysconfig, "get_platform", lambda: python)
    assert bool(computer.unsupported_system()) == is_refused
