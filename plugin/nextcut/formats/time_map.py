"""Maps the times of a retimed clip to those of its media."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from nextcut.timeline.times import ONE, ZERO
from nextcut_proto.time import Span


@dataclass(frozen=True)
class TimeMap:
    """A constant speed, at which clip time 0 is media time `origin`, unless there are `points`.

    Those are (clip time, media time) in order, and are joined by straight lines. The first and the
    last line go on beyond them. All times are in seconds.
    """

    speed: Fraction = ONE
    origin: Fraction = ZERO
    points: Sequence[tuple[Fraction, Fraction]] = ()

    def source_time(self, time: Fraction) -> Fraction:
        """Converts clip time to media time."""
        segments = [(one, other) for one, other in pairwise(self.points) if one[0] < other[0]]
        for number, ((start, first), (end, last)) in enumerate(segments, 1):
            if time <= end or number == len(segments):
                return first + (time - start) * (last - first) / (end - start)
        return self.origin + self.speed * time

    def source_span(self, clip_span: Span) -> Span:
        """Returns the range of media time that a span of clip time covers."""
        if not self.points:
            return clip_span.scaled(self.speed).shifted(self.origin)
        bends = (time for time, _ in self.points if time in clip_span)
        values = [self.source_time(time) for time in (clip_span.start, clip_span.end, *bends)]
        return Span(min(values), max(values))

    def shifted(self, seconds: Fraction) -> "TimeMap":
        """Returns the map with every media time later by `seconds`."""
        if not seconds:
            return self
        points = tuple((time, value + seconds) for time, value in self.points)
        return TimeMap(self.speed, self.origin if points else self.origin + seconds, points)

    def straightened(self, clip_span: Span, rate: Fraction) -> "TimeMap | None":
        """Returns the constant speed that plays the same frames in a span, or None if none does.

        It may differ by a quarter of a frame.
        """
        if not self.points:
            return self
        first, last = self.source_time(clip_span.start), self.source_time(clip_span.end)
        speed = (last - first) / clip_span.duration if clip_span.duration else ONE
        line = TimeMap(speed, first - speed * clip_span.start)
        bends = (point for point in self.points if clip_span.start < point[0] < clip_span.end)
        is_bent = any(abs(line.source_time(time) - value) * rate > 0.25 for time, value in bends)
        return None if is_bent else line


NORMAL_SPEED = TimeMap()
