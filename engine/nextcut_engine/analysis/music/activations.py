"""Runs the beat network on a piece."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextcut_engine.analysis.music.changes import harmony_change
from nextcut_engine.analysis.music.features import STEPS_PER_CHORD, STEPS_PER_FRAME, MusicFeatures
from nextcut_engine.arrays import Floats
from nextcut_engine.models.beats.inputs import HARMONY_REACHES, levels_of

if TYPE_CHECKING:
    from nextcut_engine.models.beats.network import BeatNetwork


@dataclass(frozen=True)
class Activations:
    """For each step, the probability that it is a beat, and that it starts a bar."""

    beat: Floats
    bar: Floats

    @classmethod
    def of(cls, features: MusicFeatures, network: "BeatNetwork") -> "Activations":
        """Runs a network on a piece's features."""
        by_frame = network.predict(levels_of(features.spectrogram), harmony_of(features))
        frames = np.arange(len(features.power)) / STEPS_PER_FRAME
        return cls(*(np.interp(frames, np.arange(len(own)), own) for own in by_frame.T))


def harmony_of(features: MusicFeatures) -> Floats:
    """Returns how much more than usual the harmony changes at each frame, for each reach."""
    rows = np.arange(len(features.chroma))
    frames = np.arange(len(features.spectrogram)) * STEPS_PER_FRAME / STEPS_PER_CHORD
    curves = [harmony_change(features.chroma, rows, reach) for reach in HARMONY_REACHES]
    scaled = [np.interp(frames, rows, curve) / (curve.mean() + 0.02) - 1 for curve in curves]
    return np.stack(scaled, axis=1, dtype=np.float32)
