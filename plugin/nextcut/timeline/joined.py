"""Converts between a recording's times and positions in spans of it that play end to end."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate

from nextcut.timeline.times import ZERO
from nextcut_proto.time import Span


class JoinedSpans:
    """Spans of a recording, in time order, that play end to end from the position `start`."""

    def __init__(self, spans: Sequence[Span], start: Fraction = ZERO) -> None:
        self._spans = spans
        *self._starts, self.end = accumulate((span.duration for span in spans), initial=start)

    def __iter__(self) -> Iterator[tuple[Fraction, Span]]:
        """Yields each span after the position at which it starts."""
        return zip(self._starts, self._spans, strict=True)

    def position_of(self, time: Fraction) -> Fraction:
        """Returns where a time plays. For one that does not, it is the cut that leaves it out."""
        index = max(0, bisect_right(self._spans, time, key=lambda span: span.start) - 1)
        span = self._spans[index]
        return self._starts[index] + min(max(ZERO, time - span.start), span.duration)

    def time_at(self, position: Fraction) -> Fraction:
        """Returns the recording's time that plays at a position."""
        index = max(0, bisect_right(self._starts, position) - 1)
        return self._spans[index].start + position - self._starts[index]
