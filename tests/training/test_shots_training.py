"""Tests the made-up edits that the shot detector learns from, and its training."""

from itertools import islice

import numpy as np
import pytest

from clips import scene, solid_frames, take
from nextcut_engine.analysis.shot_detection.network import FrameClass, class_logits
from nextcut_engine.runtime.task import Task
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.edits import UNSURE, edit
from nextcut_training.shots.fit import fit_detector, make_examples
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


@pytest.mark.slow
def test_the_weights_that_training_gives_run_on_numpy_and_fit_the_examples():
    examples = make_examples(VIDEOS, PHOTOS, 0, Task(), count=10)
    weights = fit_detector(examples, 0, Task(), steps=60)
    logits = [class_logits(weights, example.features.astype("f4")) for example in examples]
    found = np.concatenate(logits).argmax(axis=1)
    labels = np.concatenate([example.labels for example in examples])
    is_transition = ~np.isin(labels, (FrameClass.SAME_SHOT, UNSURE))
    assert np.mean(found[is_transition] == labels[is_transition]) > 0.8
    assert np.mean(found[labels == FrameClass.SAME_SHOT] == FrameClass.SAME_SHOT) > 0.9
