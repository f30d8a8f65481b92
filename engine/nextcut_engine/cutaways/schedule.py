"""Decides when each cutaway starts and ends, so that the speaker comes back between them.

Times are seconds on the recording's clock.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut_proto.time import Span

# This leaves two seconds after rounding to the frames of the file and of the timeline.
MIN_SECONDS = 2.1
MAX_SECONDS = 5
# The speaker shows for at least this long between two cutaways, which is 1.5 s after rounding.
MIN_RETURN_SECONDS = 1.55
# A cutaway comes late rather than leave less than this.
_SHORT_RETURN_SECONDS = 2.05
_USUAL_SECONDS, _USUAL_RETURN_SECONDS = 3.0, 3.0
# It outlasts its sentence rather than be shorter than this.
_SHORT_SECONDS = 2.5
# The picture comes a moment before its word, and stays a moment after its sentence.
_LEAD_SECONDS, _TAIL_SECONDS = 0.4, 0.2
# A cutaway goes this far past a cut that it hides.
_OVERLAP_SECONDS = 0.3
# It is stretched over a cut this near, which would else leave a flash of a shot.
_NEAR_CUT_SECONDS = 1.2


@dataclass(frozen=True, order=True)
class Slot:
    """When a cutaway may play, and when it would best play."""

    earliest_start: float
    latest_start: float
    ideal_start: float
    ideal_end: float
    latest_end: float = math.inf
    # The length of its footage.
    longest: float = MAX_SECONDS

    @classmethod
    def on_words(cls, words: tuple[float, float], sentence: tuple[float, float]) -> "Slot":
        """Returns a slot that is on screen as the words start, and stays within their sentence."""
        earliest = max(sentence[0], words[0] - MIN_SECONDS + 2 * _OVERLAP_SECONDS)
        end = sentence[1] + _TAIL_SECONDS
        start = max(earliest, min(words[0] - _LEAD_SECONDS, end - _USUAL_SECONDS))
        if end - start > MAX_SECONDS:
            end = start + (_USUAL_SECONDS + MAX_SECONDS) / 2
        # Any later, it would seem to belong to the next sentence.
        latest = min(words[1], words[0] + _OVERLAP_SECONDS, sentence[1] - _SHORT_SECONDS / 2)
        return cls(earliest, max(earliest, latest), start, end)

    @classmethod
    def on_cut(cls, at: float) -> "Slot":
        """Returns a slot that hides a cut."""
        earliest, latest = at + _OVERLAP_SECONDS - MIN_SECONDS, at - _OVERLAP_SECONDS
        return cls(earliest, latest, at - _USUAL_SECONDS / 2, at + _USUAL_SECONDS / 2)

    @property
    def reach(self) -> Span:
        """The span in which a cut can change when it plays."""
        end = max(self.ideal_end, self.ideal_start + _SHORT_SECONDS) + _NEAR_CUT_SECONDS
        return Span(Fraction(min(self.earliest_start, self.ideal_start)), Fraction(end))

    def within(self, free: Sequence[Span]) -> "Slot | None":
        """Returns the slot limited to the first of these spans that has room for it, if any has."""
        for span in free:
            earliest = max(self.earliest_start, float(span.start))
            latest = min(self.latest_start, float(span.end) - MIN_SECONDS)
            if earliest <= latest:
                return replace(
                    self, earliest_start=earliest, latest_start=latest, latest_end=float(span.end)
                )
        return None


class Schedule:
    """Slots that all fit, if each is as short as it must be."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []

    def has_room(self, slot: Slot) -> bool:
        """Whether one more slot would leave room for all the others."""
        start = -math.inf
        for other in sorted([*self.slots, slot]):
            start = max(other.earliest_start, start + MIN_SECONDS + MIN_RETURN_SECONDS)
            if start > other.latest_start:
                return False
        return True

    def add(self, slot: Slot) -> None:
        """Adds a slot that there is room for."""
        insort(self.slots, slot)

    def times(self, cuts: Sequence[float]) -> Iterator[tuple[float, float]]:
        """Yields the start and the end of each slot, as near to its ideal as the others allow.

        `cuts` are those of the talk itself, in order, with its start and its end.
        """
        ideals = [_ideal(slot, cuts) for slot in self.slots] + [(math.inf, math.inf)]
        latest = [math.inf]
        for slot in reversed(self.slots):
            latest.insert(0, min(slot.latest_start, latest[0] - MIN_RETURN_SECONDS - MIN_SECONDS))
        end = -math.inf
        for number, slot in enumerate(self.slots):
            start, ideal_end = ideals[number]
            start = max(start, slot.earliest_start, end + _SHORT_RETURN_SECONDS)
            start = min(start, latest[number])
            wanted = min(ideal_end, ideals[number + 1][0] - _USUAL_RETURN_SECONDS)
            limit = min(slot.latest_end, latest[number + 1] - MIN_RETURN_SECONDS)
            end = max(start + MIN_SECONDS, min(wanted, limit, start + slot.longest))
            yield start, end


def _ideal(slot: Slot, cuts: Sequence[float]) -> tuple[float, float]:
    """Returns a slot's ideal start and end, moved over any cuts that are near them."""
    start = slot.ideal_start
    end = min(max(slot.ideal_end, start + _SHORT_SECONDS), start + slot.longest)
    first = bisect_left(cuts, start - _NEAR_CUT_SECONDS)
    for cut in cuts[first : bisect_right(cuts, end + _NEAR_CUT_SECONDS)]:
        before, after = cut - _OVERLAP_SECONDS, cut + _OVERLAP_SECONDS
        if before < start and slot.earliest_start <= cut:
            start = before
        elif after > end and after - slot.longest <= slot.latest_start:
            start, end = max(start, after - slot.longest), after
    return start, end
