"""Tests that large models take each other's place in memory, in the engine and in its worker."""

from types import SimpleNamespace

import pytest

from gpu_networks import StandInModel
from nextcut_engine.encoders import large_models, lazy, model_worker
from nextcut_engine.encoders.hub import MINILM, PARAKEET, HubModel
from nextcut_engine.runtime.task import Task


class Model(lazy.LazyModel):
    # The fast tests refuse this method, since it usually loads a pretrained model.
    on_cpu = lazy.LazyModel._on_cpu


class Fetched(HubModel):
    def fetch(self, task):
        return None


@pytest.fixture
def loads(monkeypatch, tmp_path):
    """Uses some models for a task, and returns the names of those that had to be loaded."""
    loaded, pool = [], SimpleNamespace(has_idle_worker=False)
    in_worker = {"parakeet": Fetched(**vars(PARAKEET)), "minilm": Fetched(**vars(MINILM))}

    def stream(task, function, folder, name):
        if not pool.has_idle_worker:
            loaded.append(name)
        pool.has_idle_worker = True
        return []

    def model(name):
        return Model(StandInModel(tmp_path), lambda *_: loaded.append(name) or 1, name != "small")

    def use(task, *names):
        loaded.clear()
        for name in names:
            if name in in_worker:
                model_worker.run_in_model_worker(in_worker[name], lambda *_: None, task, list, name)
            else:
                with in_engine[name].on_cpu(task.silent()):
                    pass
        return loaded.copy()

    in_engine = {name: model(name) for name in ("images", "texts", "small")}
    pool.stream, pool.close_idle = stream, lambda _: setattr(pool, "has_idle_worker", False)
    monkeypatch.setattr(model_worker, "_POOL", pool)
    monkeypatch.setattr(model_worker, "_loaded_models", set())
    monkeypatch.setattr(large_models, "_users", {})
    return use


@pytest.mark.parametrize("names", [["images", "texts"], ["images", "parakeet"]])
def test_a_job_holds_one_large_model_at_a_time(loads, names):
    assert loads(Task(), *names, *names, names[-1]) == names * 2


def test_small_models_stay_beside_a_large_one(loads):
    names = ["parakeet", "minilm", "small", "images"]
    assert loads(Task(), *names, *names[1:]) == names


def test_a_model_stays_for_another_job_until_that_has_ended(loads):
    first, second = Task(), Task()
    loads(first, "parakeet")
    loads(second, "images")
    assert loads(first, "parakeet") == loads(second, "images") == []
    first.cancel()
    loads(second, "images")
    assert loads(Task(), "parakeet") == ["parakeet"]
