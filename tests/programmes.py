"""Generated programmes: a row of features for each shot."""

import hashlib

import numpy as np

from nextcut_engine.models.shots import Shots
from nextcut_training.next_shot.windows import Recording


def _features(path):
    hue = np.exp(path[:, 64:])
    return {"picture": np.exp(path[:, :64] / 2), "hue": hue / hue.sum(axis=1, keepdims=True)}


def _walk(seed, count, pulls):
    steps = np.random.default_rng(seed).standard_normal((count, 96))
    for index in range(len(pulls), count):
        steps[index] += pulls @ steps[index - len(pulls) : index]
    return steps / steps.std()


def drifting(seed, count):
    """Each shot resembles the one before, as in most edits."""
    return _features(_walk(seed, count, np.array([0.7])))


def contrary(seed, count):
    """A style that the shipped model does not know: each shot avoids the four before it."""
    return _features(_walk(seed, count, np.full(4, -0.35)))


def recording(arrays):
    picture, hue = (arrays[name].astype(np.float32) for name in ("picture", "hue"))
    digest = hashlib.sha256(picture.tobytes()).hexdigest()
    shots = Shots(picture, hue, np.zeros((len(hue), 5), np.float32))
    return Recording(digest, frozenset([digest]), shots, len(shots))


def save_programmes(folder, style, count, shots):
    folder.mkdir()
    for seed in range(count):
        np.savez(folder / f"{seed}.npz", **style(seed, shots))
    return folder
