"""Finds where notes start, for music that has no steady pulse. Times are in steps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.music.features import STEPS_PER_SECOND
from nextcut_engine.arrays import Floats, Ints, moving_average

# For the bass, the middle and the treble. Cymbals often play between the beats.
_REGISTER_WEIGHTS = np.array([1, 1, 0.4])
# A register with less flux than this fraction of the strongest one's is not brought up any further.
_FAINT_REGISTER = 0.25
# A note counts if it stands out this far, and is the strongest for this long.
_MIN_ACCENT, _ACCENT_WINDOW = 2.5, STEPS_PER_SECOND // 2 + 1
# Less flux than this fraction of the bands' strength is the flutter of a held sound.
_FLUTTER = 0.02


def onset_strength(flux: Floats, timbre: Floats) -> Floats:
    """Returns how clearly a note starts in each step, in standard deviations of those around."""
    spreads = flux.std(axis=0)
    spreads = np.maximum(spreads, _FAINT_REGISTER * spreads.max() + 1e-9)
    weights = _REGISTER_WEIGHTS * spreads.max() / spreads
    onsets = np.convolve(flux @ weights, np.hanning(7) / 3, "same")
    onsets -= moving_average(onsets, STEPS_PER_SECOND)
    local = np.sqrt(moving_average(onsets**2, 4 * STEPS_PER_SECOND))
    floor = 0.2 * onsets.std() + _FLUTTER * timbre.sum(axis=1).mean() + 1e-9
    return np.asarray(onsets / np.maximum(local, floor))


def find_accents(onsets: Floats) -> Ints:
    """Returns the steps at which a note stands out from those around it."""
    around = sliding_window_view(np.pad(onsets, _ACCENT_WINDOW // 2), _ACCENT_WINDOW)
    return np.flatnonzero((onsets >= _MIN_ACCENT) & (onsets == around.max(axis=1)))
