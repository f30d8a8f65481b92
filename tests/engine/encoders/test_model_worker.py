"""Tests that the model worker reports each start of a model, and no other."""

import os
from pathlib import Path

from nextcut_engine.encoders.hub import MINILM, HubModel
from nextcut_engine.encoders.model_worker import free_model_worker, run_in_model_worker
from nextcut_engine.runtime.task import Task


def test_a_freed_model_is_started_again(monkeypatch, tmp_path):
    stages = []
    monkeypatch.setattr(Task, "progress", lambda _, stage, **__: stages.append(stage))

    def starts_so_far():
        run_in_model_worker(MINILM, lambda folder, _: Path(folder), Task(), os.listdir)
        return stages.count("Starting the text model")

    # Undone after the test, this patch would bring back the fast tests' refusal to fetch.
    with monkeypatch.context() as patch:
        patch.setattr(HubModel, "fetch", lambda *_: tmp_path)
        free_model_worker()
        assert [starts_so_far(), starts_so_far()] == [1, 1]
        free_model_worker()
        assert starts_so_far() == 2
        free_model_worker()
