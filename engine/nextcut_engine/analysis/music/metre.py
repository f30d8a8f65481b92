"""Groups beats into bars by the beat network, and bars into phrases by where the music changes."""

from enum import IntEnum

import numpy as np

from nextcut_engine.analysis.music.activations import Activations
from nextcut_engine.analysis.music.changes import harmony_change, sound_change
from nextcut_engine.analysis.music.features import STEPS_PER_CHORD, MusicFeatures
from nextcut_engine.arrays import Floats, Ints, best_path

_BARS_PER_PHRASE = 4
# Three beats to a bar must fit this much better than four, which is far more common.
_TRIPLE_MARGIN = 1.2
# What it costs to break the count, in standard deviations of the evidence.
_BAR_BREAK_COST, _PHRASE_BREAK_COST = 10, 2.5


class Stress(IntEnum):
    """How strong a beat is."""

    BEAT = 0
    HALF_BAR = 1
    BAR = 2
    PHRASE = 3


def stresses_of(beats: Ints, activations: Activations, features: MusicFeatures) -> Ints:
    """Returns the `Stress` of each beat. The beats are steps, one after another in tempo."""
    rows = (beats + STEPS_PER_CHORD // 2) // STEPS_PER_CHORD
    chance = np.clip(activations.bar[beats] / (activations.beat[beats] + 1e-6), 0.01, 0.99)
    evidence = _standardise(np.log(chance / (1 - chance)))
    duple, triple = (_count(evidence, length, _BAR_BREAK_COST) for length in (4, 3))
    is_triple = _fit(evidence, triple, 3) > _TRIPLE_MARGIN * _fit(evidence, duple, 4)
    stresses = np.where((duple == 2) & (not is_triple), Stress.HALF_BAR, Stress.BEAT)
    bars = np.flatnonzero((triple if is_triple else duple) == 0)
    if len(bars):
        change = _standardise(sound_change(features.timbre, rows[bars], 2))
        change += _standardise(harmony_change(features.chroma, rows[bars], 2)) / 2
        # Nothing is known of the last bar. The first starts a phrase, unless the rest say not.
        change[-1], change[0] = 0, _PHRASE_BREAK_COST / 2
        stresses[bars] = Stress.BAR
        stresses[bars[_count(change, _BARS_PER_PHRASE, _PHRASE_BREAK_COST) == 0]] = Stress.PHRASE
    return stresses


def _count(evidence: Floats, length: int, break_cost: float) -> Ints:
    """Counts from 0 to `length` - 1 over and over, so that the zeros have the most evidence."""
    scores = evidence[:, None] * (np.arange(length) == 0)
    return best_path(scores, break_cost * (1 - np.roll(np.eye(length), 1, axis=1)))


def _fit(evidence: Floats, counts: Ints, length: int) -> float:
    """Returns how well the evidence agrees with a count's zeros, on one scale for any length."""
    return float(evidence @ (counts == 0) * length / np.sqrt(length - 1))


def _standardise(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
