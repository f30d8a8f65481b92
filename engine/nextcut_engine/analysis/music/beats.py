"""Finds the tempo of each second of a piece, and then its beats. Times are in steps.

The beats come from the beat network's activation, by Ellis's dynamic programme ("Beat Tracking by
Dynamic Programming", 2007) with a tempo that may change.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.music.click import repeating_part
from nextcut_engine.analysis.music.features import STEPS_PER_SECOND
from nextcut_engine.arrays import Flags, Floats, Ints, best_path, moving_average

# The lengths of a beat that are tried, from 200 to 50 beats a minute.
_PERIODS = STEPS_PER_SECOND * np.geomspace(0.3, 1.2, 180)
# People tap near 120 beats a minute. The spread is in octaves.
_USUAL_PERIOD, _PERIOD_SPREAD = 0.5 * STEPS_PER_SECOND, 1.0
# A true beat repeats after these multiples too, which a syncopation does not.
_MULTIPLES = (1, 2, 4)
# Where all quavers are alike, this makes a beat of two of them win over one of three.
_HALVES_WEIGHT = 0.25
_TEMPO_WINDOW = 12 * STEPS_PER_SECOND
# What a change of tempo costs for each octave, and at most, in seconds of a perfect pulse.
_CHANGE_COST, _MAX_CHANGE_COST = 30, 6
# How much a beat that is out of tempo costs, against an activation of up to 1.
_TIGHTNESS = 150
# A pulse can be heard where this many beats in a row have at least this mean salience.
_PULSE_BEATS, _MIN_SALIENCE = 21, 0.65


def find_beats(activation: Floats) -> tuple[Ints, Flags]:
    """Returns beats all through a piece, and for each step whether a steady pulse can be heard."""
    periods = find_periods((activation - activation.mean()) / (activation.std() + 1e-9))
    # Where the network is unsure or takes off-beats for beats, the rest of the piece outvotes it.
    salience = activation + repeating_part(activation, periods)
    beats = _track_beats(salience, periods)
    heard = moving_average(salience[beats], _PULSE_BEATS)
    return beats, np.interp(np.arange(len(salience)), beats, heard) >= _MIN_SALIENCE


def find_periods(onsets: Floats) -> Floats:
    """Returns the length of a beat at each step, given a curve of onsets with a spread of 1."""
    padded = np.pad(onsets, _TEMPO_WINDOW // 2)
    windows = sliding_window_view(padded, _TEMPO_WINDOW)[::STEPS_PER_SECOND]
    clarity, halves = np.stack([_repetition(window) for window in windows], axis=1)
    octaves = np.log2(_PERIODS / _USUAL_PERIOD)
    prior = np.exp(-0.5 * (octaves / _PERIOD_SPREAD) ** 2)
    costs = np.minimum(_CHANGE_COST * np.abs(octaves[:, None] - octaves), _MAX_CHANGE_COST)
    path = best_path((clarity + _HALVES_WEIGHT * np.maximum(halves, 0)) * prior, costs)
    seconds = np.minimum(np.rint(np.arange(len(onsets)) / STEPS_PER_SECOND), len(path) - 1)
    return np.asarray(_PERIODS[path][seconds.astype(int)])


def _track_beats(salience: Floats, period: Floats) -> Ints:
    """Returns the steps that best combine a high salience with intervals near the period."""
    totals, previous = salience.astype(float), np.full(len(salience), -1)
    known, gaps, costs = 0.0, np.zeros(0, int), np.zeros(0)
    for step, own in enumerate(period.tolist()):
        if own != known:
            known, gaps = own, np.arange(round(own / 2), round(2 * own))
            costs = _TIGHTNESS * np.log(gaps / own) ** 2
        # A beat before the piece's start has a total of 0.
        options = np.where(gaps <= step, totals[np.maximum(step - gaps, 0)], 0) - costs
        best = options.argmax()
        totals[step] += options[best]
        previous[step] = step - gaps[best]
    first_of_last = max(0, len(salience) - round(period[-1]))
    beats = [first_of_last + int(totals[first_of_last:].argmax())]
    while previous[beats[-1]] >= 0:
        beats.append(previous[beats[-1]])
    return np.array(beats[::-1])


def _repetition(window: Floats) -> Floats:
    """Returns two rows, up to 1: how well onsets repeat with each of `_PERIODS`, and with half."""
    spectrum = np.fft.rfft(window, 2 * len(window))
    lags = np.arange(len(window))
    correlation = np.fft.irfft(np.abs(spectrum) ** 2)[lags] / (len(window) - lags)
    # A passage with weak onsets has that much less say in the tempo.
    correlation /= max(correlation[0], 0.5)
    repeats = [np.interp(_PERIODS * multiple, lags, correlation) for multiple in _MULTIPLES]
    return np.array([np.mean(repeats, axis=0), np.interp(_PERIODS / 2, lags, correlation)], "f4")
