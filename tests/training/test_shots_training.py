"""Tests the made-up edits that the shot detector learns from, and its training."""

from itertools import islice

import numpy as np
import pytest

from clips import scene, solid_frames, take
from nextcut_engine.analysis.shot_detection.network import FrameClass, class_probabilities
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_training.shots import examples as examples_module
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.edits import UNSURE, edit
from nextcut_training.shots.examples import filmed_examples, made_up_examples
from nextcut_training.shots.fit import fit_detector
from nextcut_training.shots.footage import Take
from nextcut_training.shots.scenes import Scene
from nextcut_training.shots.transitions import dip, dissolve, slide, whip_pan, wipe

VIDEOS = [Take(take(seed, 20), is_talk=True) for seed in range(4)]
PHOTOS = [Take([scene(seed)]) for seed in range(4, 8)]


@pytest.mark.parametrize("make", [dissolve, dip, wipe, slide, whip_pan])
@pytest.mark.parametrize("seed", range(5))
def test_a_transition_leads_from_one_image_to_the_other(make, seed):
    (before,), (after,) = solid_frames(60, 1), solid_frames(180, 1)
    mix = make(before.shape[1::-1], Chance(seed))
    assert mix(before, after, 0).mean() == pytest.approx(60, abs=2)
    assert mix(before, after, 1).mean() == pytest.approx(180, abs=2)


def test_a_labelled_cut_is_where_the_image_changes():
    chance = Chance(0)
    images, labels = zip(*islice(edit(Scene(VIDEOS, PHOTOS, chance), chance), 300), strict=True)
    changes = np.abs(np.diff(np.array(images, np.int16)[:, ::8, ::8], axis=0)).mean(axis=(1, 2, 3))
    is_cut = np.array(labels[1:]) == FrameClass.CUT
    assert np.median(changes[is_cut]) > 3 * np.median(changes[~is_cut])


def test_takes_as_filmed_have_a_cut_where_each_begins():
    (example,) = filmed_examples([Take(take(seed, 43)) for seed in range(3)])
    assert np.flatnonzero(example.labels == FrameClass.CUT).tolist() == [43, 86]
    assert len(example.features) == len(example.labels)


@pytest.fixture
def store(tmp_path):
    return AnalysisStore(Cache(tmp_path, 10**9))


def test_edits_are_made_up_again_only_from_other_footage(store, monkeypatch):
    measured = []
    monkeypatch.setattr(examples_module, "_EDIT_LENGTHS", {4: 1})
    monkeypatch.setattr(
        examples_module, "frame_features", lambda f: measured.append(f) or np.eye(4)
    )
    for videos, runs in ((VIDEOS, 1), (VIDEOS, 1), (VIDEOS[1:], 2)):
        made_up_examples(store, videos, PHOTOS, Task(), count=1)
        assert len(measured) == runs


@pytest.mark.slow
def test_the_weights_that_training_gives_run_on_numpy_and_fit_the_examples(store):
    examples = made_up_examples(store, VIDEOS, PHOTOS, Task(), count=10)
    weights = fit_detector(examples, 0, Task(), steps=30)
    rows = [class_probabilities(weights, example.features.astype("f4")) for example in examples]
    found = np.concatenate(rows).argmax(axis=1)
    labels = np.concatenate([example.labels for example in examples])
    is_transition = ~np.isin(labels, (FrameClass.SAME_SHOT, UNSURE))
    assert np.mean(found[is_transition] == labels[is_transition]) > 0.8
    assert np.mean(found[labels == FrameClass.SAME_SHOT] == FrameClass.SAME_SHOT) > 0.9
