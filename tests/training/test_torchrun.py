"""Tests training in two processes under torchrun."""

import json
import subprocess
import sys

from nextcut.projects import models as user_models
from programmes import contrasting_shots, save_programmes, save_scenes


def torchrun(command, *words):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    environment = command.environment | {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"
    }
    done = subprocess.run(
        [*launch, *map(str, words)], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_two_processes_train_one_model(fresh_nextcut, tmp_path):
    folder = save_programmes(tmp_path / "mine", contrasting_shots, 4, 100)
    result = json.loads(
        torchrun(fresh_nextcut, "-m", "nextcut", "train", "next-shot", folder, "--json")
    )
    assert result["adopted"]
    assert result["recall_at_1"] > result["methods"]["shipped"]["recall_at_1"] + 20
    assert list(user_models.trained_models(user_models.NEXT_SHOT)) == ["next-shot-1"]


def test_two_processes_train_one_stories_model(fresh_nextcut, tmp_path):
    folder = save_scenes(tmp_path / "mine", 2)
    result = json.loads(
        torchrun(fresh_nextcut, "-m", "nextcut", "train", "stories", folder, "--json")
    )
    assert result["methods"]["new"]["f1_at_50"] > 70
    assert list(user_models.trained_models(user_models.STORIES)) == ["stories-1"]


def test_each_process_gets_the_mean_gradient(fresh_nextcut, tmp_path):
    (script := tmp_path / "mean.py").write_text(
        """from pathlib import Path
import torch
from nextcut_engine.runtime.task import Task
from nextcut_training.common import distributed
from nextcut_training.common.trainer import TrainConfig, train_loop
with distributed.process_group():
    both, one, none = model = torch.nn.ParameterList(torch.zeros(1) for _ in range(3))
    loss = lambda rank: both * 2 + one * 8 if rank else both * 4
    train_loop(model, lambda _: [distributed.rank()], loss, TrainConfig(max_grad_norm=99), Task())
    print(f"[{both.grad.item()} {one.grad.item()} {none.grad}]", end="")
assert not any("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))
"""
    )
    assert torchrun(fresh_nextcut, script) == "[3.0 4.0 None]" * 2
