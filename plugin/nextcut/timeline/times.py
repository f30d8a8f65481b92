"""OTIO's floating times, to and from exact ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache

from opentimelineio import schema
from opentimelineio.core import Composable, Item
from opentimelineio.opentime import RationalTime, TimeRange

from nextcut_proto.time import DEFAULT_RATE, Span, exact_rate

ZERO = Fraction(0)
# Lower rates, such as OTIO's default of 1, are units and not frame rates.
_FRAME_RATES = (5, 250)


class Counting(Enum):
    """How an editor lays a file's frames on a timeline's, where their rates differ."""

    # A clip starts a whole number of timeline frames after midnight, in the file's timecode.
    FROM_MIDNIGHT = auto()
    # The same after the file's first picture.
    FROM_HEAD = auto()
    # From the head too, but MLT shows the nearest picture and not the latest.
    NEAREST = auto()


@dataclass(frozen=True)
class Grid:
    """A timeline's frames."""

    rate: Fraction
    # The rate as the file spells it. Mixing 29.97 with 29.97002997 would make frames fractional.
    spelled_rate: float
    counting: Counting = Counting.FROM_MIDNIGHT

    @classmethod
    def at(cls, rate: Fraction, counting: Counting = Counting.FROM_MIDNIGHT) -> "Grid":
        return cls(rate, float(rate), counting)

    @classmethod
    def of(cls, timeline: schema.Timeline) -> "Grid | None":
        for time in _times_in(timeline):
            if _FRAME_RATES[0] <= time.rate <= _FRAME_RATES[1]:
                return cls(exact_rate(time.rate), time.rate)
        return None

    @classmethod
    def or_default(cls, timeline: schema.Timeline) -> "Grid":
        return cls.of(timeline) or cls.at(DEFAULT_RATE)

    def time(self, seconds: Fraction) -> RationalTime:
        return RationalTime(float(seconds * self.rate), self.spelled_rate)

    def range(self, span: Span) -> TimeRange:
        return TimeRange(self.time(span.start), self.time(span.duration))

    def gap(self, seconds: Fraction) -> schema.Gap:
        return schema.Gap(source_range=self.range(Span(ZERO, seconds)))


def _times_in(timeline: schema.Timeline) -> Iterator[RationalTime]:
    if timeline.global_start_time is not None:
        yield timeline.global_start_time
    for track in (*timeline.video_tracks(), timeline.tracks):
        for item in track.find_children(descended_from_type=Item):
            if item.source_range is not None:
                yield item.source_range.duration
            elif isinstance(item, schema.Clip) and item.media_reference.available_range:
                yield item.media_reference.available_range.duration


def seconds(time: RationalTime | None) -> Fraction:
    """Resolve writes 3390.9999999999995 for 3391, and Kdenlive a rate of 0 for no time."""
    if time is None or not (0 < time.rate < math.inf and math.isfinite(time.value)):
        return ZERO
    return _seconds(time.value, time.rate)


@lru_cache(maxsize=1 << 16)
def _seconds(frames: float, rate: float) -> Fraction:
    return Fraction(frames).limit_denominator(100_000) / exact_rate(rate)


def span_of(time_range: TimeRange) -> Span:
    start = seconds(time_range.start_time)
    return Span(start, start + max(ZERO, seconds(time_range.duration)))


def sendable(time: Fraction) -> Fraction:
    """Nested speed changes can give a fraction too long for 64 bits."""
    return min(time, Fraction(10**7)).limit_denominator(10**9)


def sendable_span(span: Span) -> Span:
    return Span(sendable(span.start), sendable(span.end))


def trimmed_span(item: Composable) -> Span:
    """The part of an item that plays, on its own clock. A transition takes no time."""
    if not isinstance(item, Item):
        return Span(ZERO, ZERO)
    if item.source_range is not None:
        return span_of(item.source_range)
    if isinstance(item, schema.Clip) and item.media_reference.available_range is not None:
        return span_of(item.media_reference.available_range)
    return Span(ZERO, content_duration(item))


def content_duration(item: Item) -> Fraction:
    if isinstance(item, schema.Track):
        return sum((trimmed_span(child).duration for child in item), ZERO)
    if isinstance(item, schema.Stack):
        return max((trimmed_span(child).duration for child in item), default=ZERO)
    return ZERO


def laid_out(parent: schema.Track | schema.Stack) -> Iterator[tuple[Composable, Span]]:
    """Each child with its place on the parent's clock."""
    start = ZERO
    for child in parent:
        end = start + trimmed_span(child).duration
        yield child, Span(start, end)
        start = end if isinstance(parent, schema.Track) else ZERO


def is_ramp(effect: schema.Effect) -> bool:
    """A constant speed is one of `TimeEffect`'s subclasses."""
    return type(effect) is schema.TimeEffect


def speed_of(item: Item) -> Fraction:
    """Negative in reverse and 0 for a freeze. It is 1 for a speed ramp, which has a time map."""
    warps = (e for e in item.effects if isinstance(e, schema.LinearTimeWarp) and e.enabled)
    speed = math.prod(warp.time_scalar for warp in warps)
    return Fraction(speed).limit_denominator(10_000) if math.isfinite(speed) else Fraction(1)
