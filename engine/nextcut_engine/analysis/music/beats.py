"""Finds the tempo of each second of a piece, and then its beats. Times are in steps.

The beats come from Ellis's dynamic programme ("Beat Tracking by Dynamic Programming", 2007), with a
tempo that may change.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.music.changes import harmony_change, held_rise
from nextcut_engine.analysis.music.features import (
    REGISTERS,
    STEPS_PER_CHORD,
    STEPS_PER_SECOND,
    MusicFeatures,
)
from nextcut_engine.arrays import Flags, Floats, Ints, best_path, moving_average

# For the bass, the middle and the treble. Cymbals often play between the beats.
_REGISTER_WEIGHTS = np.array([1, 1, 0.4])
# A register with less flux than this fraction of the strongest one's is not brought up any further.
_FAINT_REGISTER = 0.25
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
_CHANGE_COST, _MAX_CHANGE_COST = 12, 2
# Their ratios come from a regression that tells the beats of MIDI songs from the times between.
_ONSET_WEIGHT, _HELD_WEIGHT, _CHORD_WEIGHT = 0.55, 0.3, 0.35
# How much a beat that is out of tempo costs, against a salience whose spread is about 1.
_TIGHTNESS = 300
# The mean autocorrelation at `_MULTIPLES` from which a pulse can be heard.
_MIN_CLARITY = 0.2
# Without a pulse, a note counts if it stands out this far, and is the strongest for this long.
_MIN_ACCENT, _ACCENT_WINDOW = 2.5, STEPS_PER_SECOND // 2 + 1
# Less flux than this fraction of the bands' strength is the flutter of a held sound.
_FLUTTER = 0.02


@dataclass(frozen=True)
class Tempo:
    """The pulse of a piece, with a value for each step."""

    period: Floats
    is_steady: Flags


def onset_strength(flux: Floats, timbre: Floats) -> Floats:
    """Returns how clearly a note starts in each step, compared with the seconds around it."""
    spreads = flux.std(axis=0)
    spreads = np.maximum(spreads, _FAINT_REGISTER * spreads.max() + 1e-9)
    weights = _REGISTER_WEIGHTS * spreads.max() / spreads
    onsets = np.convolve(flux @ weights, np.hanning(7) / 3, "same")
    return _against_neighbours(onsets, _FLUTTER * timbre.sum(axis=1).mean())


def beat_salience(onsets: Floats, features: MusicFeatures) -> Floats:
    """Returns how much each step sounds like a beat.

    Notes between the beats can be the louder ones, but long notes and new chords start on them.
    """
    steps, rows = np.arange(len(onsets)), np.arange(len(features.timbre))
    # The bass is left out, since it often holds notes between the drum's.
    signs = (
        held_rise(features.timbre[:, REGISTERS[1] :], rows, 4),
        harmony_change(features.chroma, rows, 2) + harmony_change(features.chroma, rows, 4),
    )
    held, chords = (
        _against_neighbours(np.interp(steps, rows * STEPS_PER_CHORD, sign)) for sign in signs
    )
    return np.asarray(_ONSET_WEIGHT * onsets + _HELD_WEIGHT * held + _CHORD_WEIGHT * chords)


def find_tempo(onsets: Floats) -> Tempo:
    """Returns the tempo that best explains the onsets, and changes least."""
    padded = np.pad(onsets, _TEMPO_WINDOW // 2)
    windows = sliding_window_view(padded, _TEMPO_WINDOW)[::STEPS_PER_SECOND]
    clarity, halves = np.stack([_repetition(window) for window in windows], axis=1)
    octaves = np.log2(_PERIODS / _USUAL_PERIOD)
    prior = np.exp(-0.5 * (octaves / _PERIOD_SPREAD) ** 2)
    costs = np.minimum(_CHANGE_COST * np.abs(octaves[:, None] - octaves), _MAX_CHANGE_COST)
    path = best_path((clarity + _HALVES_WEIGHT * np.maximum(halves, 0)) * prior, costs)
    heard = moving_average(clarity[np.arange(len(path)), path], 9)
    seconds = np.minimum(np.rint(np.arange(len(onsets)) / STEPS_PER_SECOND), len(path) - 1)
    rows = seconds.astype(int)
    return Tempo(_PERIODS[path][rows], heard[rows] >= _MIN_CLARITY)


def track_beats(salience: Floats, period: Floats) -> Ints:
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


def find_accents(onsets: Floats) -> Ints:
    """Returns the steps at which a note stands out from those around it."""
    around = sliding_window_view(np.pad(onsets, _ACCENT_WINDOW // 2), _ACCENT_WINDOW)
    return np.flatnonzero((onsets >= _MIN_ACCENT) & (onsets == around.max(axis=1)))


def _repetition(window: Floats) -> Floats:
    """Returns two rows, up to 1: how well onsets repeat with each of `_PERIODS`, and with half."""
    spectrum = np.fft.rfft(window, 2 * len(window))
    lags = np.arange(len(window))
    correlation = np.fft.irfft(np.abs(spectrum) ** 2)[lags] / (len(window) - lags)
    # Onsets that are too weak to reach a spread of 1 make a pulse that is as much fainter.
    correlation /= max(correlation[0], 0.5)
    repeats = [np.interp(_PERIODS * multiple, lags, correlation) for multiple in _MULTIPLES]
    return np.array([np.mean(repeats, axis=0), np.interp(_PERIODS / 2, lags, correlation)], "f4")


def _against_neighbours(curve: Floats, floor: float = 0) -> Floats:
    """Returns how far each value stands out, in standard deviations of the seconds around it."""
    curve = curve - moving_average(curve, STEPS_PER_SECOND)
    local = np.sqrt(moving_average(curve**2, 4 * STEPS_PER_SECOND))
    return np.asarray(curve / np.maximum(local, 0.2 * curve.std() + floor + 1e-9))
