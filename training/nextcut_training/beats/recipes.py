"""Trains the shipped beat network from a folder that `scripts/gather_music.py` has filled."""

from pathlib import Path

import numpy as np
import torch

from nextcut_engine.models.beats.network import BeatNetwork
from nextcut_engine.runtime.task import Task
from nextcut_training.beats.examples import label_recordings, synthesise_examples
from nextcut_training.beats.fit import fit_beats

_STEPS = 5000


def train_beats(music: Path, seed: int, task: Task) -> BeatNetwork:
    """Trains on synthesised songs and on real recordings, in equal shares."""
    synthesised = synthesise_examples(music, np.random.default_rng(seed), task)
    recorded = label_recordings(sorted((music / "train").iterdir()), task)
    torch.manual_seed(seed)
    fit_beats(network := BeatNetwork(), [synthesised, recorded], _STEPS, seed, task)
    return network
