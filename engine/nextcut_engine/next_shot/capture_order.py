"""Favours candidates that were filmed next, as far as the edit has followed the filming order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints

# In a chronological edit, this fraction of the cuts go forward in time.
_FORWARD_PROBABILITY = 0.92
BACKWARD_LOG_ODDS = float(np.log(1 / _FORWARD_PROBABILITY - 1))
_MAX_CONFIDENCE = 0.9
# The probability of skipping one more take on the way to the next shot.
_SKIP_PROBABILITY = 0.55
# Files further apart than this were not stamped by one running clock.
_MAX_GAP_SECONDS = 30 * 86400


@dataclass(frozen=True)
class CaptureTimes:
    """When and by which camera some shots were filmed. Every field has one entry for each shot."""

    # Any number that identifies the camera.
    cameras: Ints
    # Unix time, or the time within the file if the file has no date.
    seconds: Floats
    # How many takes each counts as. The candidates of one file divide its count among them.
    takes: Floats

    def __len__(self) -> int:
        return len(self.seconds)

    def take(self, rows: Ints) -> "CaptureTimes":
        """Returns the entries in these rows."""
        return CaptureTimes(self.cameras[rows], self.seconds[rows], self.takes[rows])

    def clocks(self) -> Ints:
        """Numbers each entry's clock, which is one camera's run of times without a long gap."""
        order = np.lexsort((self.seconds, self.cameras))
        is_new = np.diff(self.cameras[order]) != 0
        is_new |= np.diff(self.seconds[order]) > _MAX_GAP_SECONDS
        clocks = np.zeros(len(self), int)
        clocks[order[1:]] = np.cumsum(is_new)
        return clocks

    def is_earlier(self) -> Flags:
        """Returns whether each entry (row) is known to be filmed before each other one (column)."""
        clocks = self.clocks()
        return np.asarray((clocks[:, None] == clocks) & (self.seconds[:, None] < self.seconds))

    @classmethod
    def concatenate(cls, parts: Sequence["CaptureTimes"]) -> "CaptureTimes":
        """Concatenates any number of them, including none."""
        return cls(
            np.concatenate([np.zeros(0, np.int64), *(part.cameras for part in parts)]),
            np.concatenate([np.zeros(0), *(part.seconds for part in parts)]),
            np.concatenate([np.zeros(0), *(part.takes for part in parts)]),
        )


class CaptureOrder:
    """Computes the "order" term of the score. Its methods take rows of the capture times.

    Times are compared only within a clock, so shots from a camera whose clock is wrong neither gain
    nor lose.
    """

    def __init__(self, times: CaptureTimes) -> None:
        self._seconds, self._takes, self._clocks = times.seconds, times.takes, times.clocks()

    def confidence(self, edit: Sequence[int]) -> float:
        """Returns how sure it is that the edit follows the filming order, from 0 to 0.9.

        It grows with each cut that goes forward in time, and falls with each that goes back.
        """
        odds = 1.0
        for clock in set(self._clocks[list(edit)].tolist()):
            times = [self._seconds[row] for row in edit if self._clocks[row] == clock]
            for before, after in pairwise(times):
                if after != before:
                    odds *= 2 * (
                        _FORWARD_PROBABILITY if after > before else 1 - _FORWARD_PROBABILITY
                    )
        return min(max(0, (odds - 1) / (odds + 1)), _MAX_CONFIDENCE)

    def term(self, edit: Sequence[int], candidates: Ints, confidence: float) -> Floats:
        """Returns the log of how much likelier each candidate is than the average on its clock.

        The likeliest is the first one filmed after the edit's latest shot from that clock.
        """
        term = np.zeros(len(candidates))
        for clock, last in {int(self._clocks[row]): row for row in edit}.items():
            on_clock = self._clocks[candidates] == clock
            seconds, takes = self._seconds[candidates[on_clock]], self._takes[candidates[on_clock]]
            later = seconds > self._seconds[last]
            if later.any():
                order = np.argsort(seconds, kind="stable")
                skipped = np.append(0, np.cumsum((takes * later)[order]))
                probabilities = (
                    later * _SKIP_PROBABILITY ** skipped[np.searchsorted(seconds[order], seconds)]
                )
                ratio = probabilities / np.average(probabilities, weights=takes)
                term[on_clock] = np.log(1 - confidence + confidence * ratio)
        return term
