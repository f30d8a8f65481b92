"""Tests the dataset, loss and training of the stories model, and what the shipped one finds."""

import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nextcut_engine.checkpoints import (
    load_stories_model,
)
from nextcut_engine.models.trunet.ff_lstm import ProposalOutputs
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.inputs import Streams, VideoStream
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import CancelledError
from nextcut_proto.home import cache_folder
from nextcut_proto.values import TrainingRequest
from nextcut_training.stories import metrics, recipes
from nextcut_training.stories.dataset import BANDataset
from nextcut_training.stories.examples import Example
from nextcut_training.stories.fit import paper_loss
from nextcut_training.stories.train import train
from programmes import scene_example

SHIPPED = load_stories_model("shipped").network


def f1_at_50(model, example):
    return metrics.f1(StoryDetector(model, example.streams).detect().spans, example.stories)[0]


def test_windows_are_drawn_at_the_papers_ratio():
    example = scene_example(0)
    lessons = BANDataset([replace(example, stories=example.stories[::2])], "relations")
    windows, classes = lessons.sample_batch(5, np.random.default_rng(0))
    assert np.bincount(classes).tolist() == [30, 30, 5, 5]
    assert windows.features["picture"].shape[:2] == (70, 7)
    starts_here = windows.features["picture"][:, 3, -3]
    assert starts_here[classes == 2].all()


def test_the_papers_loss_moves_only_positives_and_ignores_the_unclear():
    def loss(overlaps, story, shift):
        verdicts = ProposalOutputs(torch.tensor(story), torch.tensor(shift), *torch.zeros(2, 3))
        return float(paper_loss(verdicts, torch.tensor(overlaps), torch.zeros(3, 2)))

    still = [[0.0, 0.0]] * 3
    assert loss([0.9, 0.5, 0.1], [20.0, 9, -20], [[0, 0], [3, 3], [3.0, 3]]) == pytest.approx(
        0, abs=1e-6
    )
    assert loss([0.9, 0.5, 0.1], [20.0, 0, -20], [[2.0, 0], *still[1:]]) == pytest.approx(
        5 * 1.5 / 4
    )
    assert loss([0.9, 0.5, 0.1], [20.0, 0, 0], still) == pytest.approx(np.log(2) * 3 / 4)


def test_the_shipped_model_finds_scenes_whatever_the_backbone():
    examples = [scene_example(seed) for seed in range(4)]
    assert np.mean([f1_at_50(SHIPPED, example) for example in examples]) > 0.8
    shots = examples[0].streams.picture
    turned = shots.embeddings @ np.linalg.qr(np.random.default_rng(0).standard_normal((64, 64)))[0]
    other = replace(examples[0].streams, picture=replace(shots, embeddings=turned))
    curves = [
        StoryDetector(SHIPPED, s).boundary_scores.boundary for s in (examples[0].streams, other)
    ]
    assert curves[1] == pytest.approx(curves[0], abs=0.02)


def test_shuffled_shots_have_no_boundaries_to_find():
    aps = []
    for seed in range(6):
        example = scene_example(seed)
        shots = example.streams.picture
        order = np.random.default_rng(seed).permutation(len(shots.starts))
        shuffled = VideoStream(shots.starts, shots.embeddings[order], shots.hue[order])
        boundary = StoryDetector(
            SHIPPED, replace(example.streams, picture=shuffled)
        ).boundary_scores.boundary
        aps.append(metrics.boundary_ap(boundary, shots.starts[1:], example.stories))
    assert np.mean(aps) < 0.25


@pytest.mark.slow
def test_raw_features_learn_what_relations_cannot_see():
    def one_view_is_wanted(seed):
        example = scene_example(seed)
        shots, wanted = example.streams.picture, example.stories[seed % 2 :: 2]
        inside = np.searchsorted(wanted.ravel(), shots.starts, "right") % 2
        image = shots.embeddings + np.outer(2 * inside - 1, np.arange(64) < 8) * 3
        streams = replace(example.streams, picture=replace(shots, embeddings=image))
        return replace(example, streams=streams, stories=wanted)

    model = recipes.train_on_raw_features(
        [one_view_is_wanted(seed) for seed in range(8)], 0, Task()
    )
    assert np.mean([f1_at_50(model, one_view_is_wanted(seed)) for seed in (20, 21)]) > 0.85


@pytest.mark.slow
def test_the_same_seed_teaches_the_same_model_and_leaves_the_start_alone():
    before = copy.deepcopy(SHIPPED.state_dict())
    first, second = (recipes.fine_tune(SHIPPED, [scene_example(1)], 3, Task()) for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(SHIPPED.state_dict(), before, rtol=0, atol=0)
    assert not torch.equal(first.judge.heads.weight, SHIPPED.judge.heads.weight)


@pytest.mark.slow
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    examples = [scene_example(seed) for seed in range(2)]

    def trained_weights(name, task):
        train(examples, TrainingRequest((), output=tmp_path / name), task)
        return load_stories_model(str(tmp_path / name)).network.state_dict()

    def checkpoints():
        return list(cache_folder().glob("*.checkpoint"))

    def task_that_reports(report):
        """Unlike the real reporter, this one passes on every step."""
        return Task(SimpleNamespace(report=report))

    all_steps, later_steps = [], []
    straight = trained_weights("straight", task_that_reports(all_steps.append))
    # The duration prior and two of the three BANs are finished.
    task = task_that_reports(lambda _: len(checkpoints()) == 3 and task.cancel())
    with pytest.raises(CancelledError):
        trained_weights("resumed", task)
    resumed = trained_weights("resumed", task_that_reports(later_steps.append))

    torch.testing.assert_close(resumed, straight)
    assert next(step for step in all_steps if step.stage == "Training").fraction < 0.01
    assert next(step for step in later_steps if step.stage == "Training").fraction > 0.5
    assert not checkpoints()


def test_a_pause_between_stories_is_no_background():
    stories = np.array([[1.0, 98], [100, 200], [260, 399]])
    example = Example("", frozenset(), Streams(400), stories)
    assert example.target_intervals().tolist() == [[0, 100], [100, 200], [260, 400]]
    assert np.bincount(example.class_labels()).tolist() == [60, 336, 2, 2]
