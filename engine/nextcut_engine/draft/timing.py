"""Turns the lengths that shots would like to have into the times of the cuts between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats

_MAX_FACTOR = 1e6
_BISECTIONS = 70


@dataclass(frozen=True)
class Length:
    """The seconds that suit a shot best, and how far it can be shortened and stretched."""

    shortest: float
    preferred: float
    longest: float

    @classmethod
    def fixed(cls, seconds: Fraction) -> "Length":
        """Returns a length that cannot change."""
        return cls(float(seconds), float(seconds), float(seconds))

    def frames(self, rate: Fraction) -> tuple[int, int]:
        """Returns the fewest and the most whole frames that it can last."""
        most = max(1, math.floor(self.longest * rate + 1e-6))
        return min(math.ceil(self.shortest * rate - 1e-6), most), most


def fit_cuts(
    lengths: Sequence[Length], start: Fraction, end: Fraction, rate: Fraction
) -> list[Fraction]:
    """Returns the time at which each shot ends, on a frame, if the first starts at `start`.

    The last one is `end`, or as near to it as the lengths allow. All shots are stretched by the
    same factor until they reach their limits, which keeps their rhythm.
    """
    fewest, most = np.array([length.frames(rate) for length in lengths]).T
    preferred = np.array([length.preferred for length in lengths]) * float(rate)
    fitted = scale_to_total(preferred, fewest, most, round((end - start) * rate))
    return [start + int(frames) / rate for frames in np.floor(np.cumsum(fitted) + 0.5)]


def scale_to_total(values: Floats, least: Floats, most: Floats, total: float) -> Floats:
    """Multiplies values by one factor, within their limits, so that they add up to `total`."""
    low, high = 0.0, _MAX_FACTOR
    for _ in range(_BISECTIONS):
        factor = (low + high) / 2
        is_short = np.clip(factor * values, least, most).sum() < total
        low, high = (factor, high) if is_short else (low, factor)
    return np.asarray(np.clip(high * values, least, most))
