"""Turns the lengths that shots would like to have into the times of the cuts between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

_MAX_STRETCH = 64
_BISECTIONS = 50


@dataclass(frozen=True)
class Length:
    """The seconds that suit a shot best, and how far it can be shortened and stretched."""

    shortest: float
    preferred: float
    longest: float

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
    wanted = round((end - start) * rate)
    low, high = 0.0, float(_MAX_STRETCH)
    for _ in range(_BISECTIONS):
        factor = (low + high) / 2
        is_short = np.clip(factor * preferred, fewest, most).sum() < wanted
        low, high = (factor, high) if is_short else (low, factor)
    ends = np.floor(np.cumsum(np.clip(high * preferred, fewest, most)) + 0.5)
    return [start + int(frames) / rate for frames in ends]
