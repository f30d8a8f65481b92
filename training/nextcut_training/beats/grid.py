"""Labels the beats of recordings that were made in a sequencer, without any trained model.

Such a piece keeps one tempo exactly, and its file starts with a bar. So only the tempo has to be
measured, and not which of the notes are the beats. A piece that does not fit this is left out.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.music.beats import find_periods
from nextcut_engine.analysis.music.click import PLACES, exact_period, mean_beat
from nextcut_engine.analysis.music.features import STEPS_PER_SECOND, MusicFeatures
from nextcut_engine.analysis.music.onsets import onset_strength
from nextcut_engine.analysis.music.structure import sounding_steps
from nextcut_engine.arrays import Floats

# How far from a whole or half number of beats a minute a sequencer's tempo seems to be.
_TEMPO_TOLERANCE = 0.04
# The least correlation between the pattern of a beat in a quarter of the piece and in the rest.
_MIN_CONSTANCY = 0.6
# In steps: how late the notes of a beat may peak, and how far from one the sound may start.
_MAX_DELAY, _START_TOLERANCE = 5, 7


@dataclass(frozen=True)
class Grid:
    """A piece's beats and bar starts, in seconds."""

    beats: Floats
    # None unless the piece plainly has four beats to a bar.
    bars: Floats | None


def fit_grid(features: MusicFeatures) -> Grid | None:
    """Returns the beats of a piece, or None if they cannot be told from its file's start."""
    onsets = onset_strength(features.flux, features.timbre)
    period = exact_period(onsets, find_periods(onsets))
    tempo = 60 * STEPS_PER_SECOND / period
    quarters = np.array_split(np.arange(len(onsets)), 4)
    patterns = np.array([mean_beat(onsets[steps], steps / period) for steps in quarters])
    pattern = patterns.mean(axis=0)
    constancy = min(np.corrcoef(own, 4 * pattern - own)[0, 1] for own in patterns)
    on_beat = pattern[: int(_MAX_DELAY / period * PLACES) + 1]
    first, end = sounding_steps(features.power)
    first_beat = round(first / period)
    if not (
        constancy >= _MIN_CONSTANCY
        and abs(tempo - round(2 * tempo) / 2) <= _TEMPO_TOLERANCE
        and on_beat.max() >= 0.3 * pattern.max()
        and abs(first - first_beat * period) <= _START_TOLERANCE
    ):
        return None
    # Onsets peak about a step after their notes start.
    delay = (on_beat.argmax() + 0.5) / PLACES * period - 1
    beats = (np.arange(first_beat * period, end, period) + delay) / STEPS_PER_SECOND
    has_bars = first_beat % 4 == 0 and _repeats_in_fours(onsets, period)
    return Grid(beats, beats[::4] if has_bars else None)


def _repeats_in_fours(onsets: Floats, period: float) -> bool:
    def likeness(*beats: int) -> float:
        lags = [round(count * period) for count in beats]
        return sum(float(np.mean(onsets[lag:] * onsets[:-lag])) for lag in lags)

    return likeness(4, 8, 16) > 1.1 * max(likeness(3, 6, 18), likeness(5, 7, 14))
