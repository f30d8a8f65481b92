"""The order in which things were filmed, as far as the edit has been following it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.arrays import Floats, Ints

# Of an edit that tells things in order, this share of the cuts go forward in time.
_FORWARD_WHEN_IN_ORDER = 0.92
_GREATEST_TRUST = 0.9
# The chance of passing over one more take on the way to the next shot.
_PASS_OVER = 0.55
# Files further apart than this were not stamped by one running clock.
_LONGEST_PAUSE_SECONDS = 30 * 86400


@dataclass(frozen=True)
class Moment:
    camera: str
    seconds: float
    # How many takes this stands for: parts of one file share its count.
    takes: float = 1.0


class CaptureOrder:
    """Times are compared within one clock only, so a wrong clock neither gains nor loses."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        self._seconds = np.array([moment.seconds for moment in moments])
        self._takes = np.array([moment.takes for moment in moments])
        self._clocks = np.zeros(len(moments), int)
        order = sorted(range(len(moments)), key=lambda i: (moments[i].camera, moments[i].seconds))
        for before, after in pairwise(order):
            is_new = (
                moments[after].camera != moments[before].camera
                or moments[after].seconds - moments[before].seconds > _LONGEST_PAUSE_SECONDS
            )
            self._clocks[after] = self._clocks[before] + is_new

    def trust(self, edit: Sequence[int]) -> float:
        """0 unless the edit's cuts speak for an order; it grows with each that goes forward."""
        odds = 1.0
        for clock in set(self._clocks[list(edit)].tolist()):
            times = [self._seconds[row] for row in edit if self._clocks[row] == clock]
            for before, after in pairwise(times):
                if after != before:
                    odds *= 2 * (
                        _FORWARD_WHEN_IN_ORDER if after > before else 1 - _FORWARD_WHEN_IN_ORDER
                    )
        return min(max(0, (odds - 1) / (odds + 1)), _GREATEST_TRUST)

    def term(self, edit: Sequence[int], candidates: Ints, trust: float) -> Floats:
        """The logarithm of how much likelier than the rest of its clock each candidate is."""
        term = np.zeros(len(candidates))
        for clock, last in {int(self._clocks[row]): row for row in edit}.items():
            own = self._clocks[candidates] == clock
            seconds, takes = self._seconds[candidates[own]], self._takes[candidates[own]]
            later = seconds > self._seconds[last]
            if later.any():
                order = np.argsort(seconds, kind="stable")
                passed = np.append(0, np.cumsum((takes * later)[order]))
                chances = later * _PASS_OVER ** passed[np.searchsorted(seconds[order], seconds)]
                ratio = chances / np.average(chances, weights=takes)
                term[own] = np.log(1 - trust + trust * ratio)
        return term
