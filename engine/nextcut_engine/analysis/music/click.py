"""Finds what repeats with each beat in a piece that was made to a click. Times are in steps."""

import numpy as np

from nextcut_engine.arrays import Floats

# A beat is divided into this many places.
PLACES = 48
_HARMONICS = np.arange(1, 5)


def exact_period(curve: Floats, periods: Floats) -> float:
    """Returns the period, near the median of some rough ones, with the strongest harmonics."""
    # Over a longer piece, a smaller error adds up to a beat.
    size = 16 << len(curve).bit_length()
    usual = np.quantile(periods, 0.5, method="lower")
    tried = usual * np.linspace(0.98, 1.02, max(2001, len(curve) // 10))
    spectrum = np.abs(np.fft.rfft(curve - curve.mean(), size))
    strengths = np.interp(size * _HARMONICS[:, None] / tried, np.arange(len(spectrum)), spectrum)
    return float(tried[strengths.sum(axis=0).argmax()])


def mean_beat(curve: Floats, beats: Floats) -> Floats:
    """Returns a curve's mean at each of the `PLACES`. `beats` are its values' times, in beats."""
    places = (beats % 1 * PLACES).astype(int)
    counts = np.bincount(places, minlength=PLACES)
    centres = np.flatnonzero(counts)
    means = np.bincount(places, curve, PLACES)[centres] / counts[centres]
    return np.asarray(np.interp(np.arange(PLACES), centres, means, period=PLACES))


def repeating_part(curve: Floats, periods: Floats) -> Floats:
    """Returns the curve's mean beat, over and over. It is flat unless the tempo is constant."""
    beats = np.arange(len(curve)) / exact_period(curve, periods)
    centres = (np.arange(PLACES) + 0.5) / PLACES
    return np.asarray(np.interp(beats, centres, mean_beat(curve, beats), period=1))
