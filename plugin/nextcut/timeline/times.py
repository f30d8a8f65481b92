"""Converts between OTIO's floating-point times and exact fractions of a second."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from opentimelineio import schema
from opentimelineio.core import Composable, Item
from opentimelineio.opentime import RationalTime, TimeRange

from nextcut.timeline.otio_access import listed
from nextcut_proto.time import DEFAULT_RATE, Span, exact_rate

ZERO, ONE = Fraction(0), Fraction(1)
_MAX_WIRE_SECONDS, _MAX_WIRE_DENOMINATOR = 10**7, 10**9
# Lower rates, such as OTIO's default of 1, are units and not frame rates.
_FRAME_RATE_LIMITS = (5, 250)


class FrameOrigin(Enum):
    """How an editor maps a file's frames to a timeline's when their frame rates differ."""

    # A clip starts a whole number of timeline frames after midnight, in the file's timecode.
    FROM_MIDNIGHT = auto()
    # A clip starts a whole number of timeline frames after the file's first frame.
    FROM_FILE_START = auto()
    # Counted from the file's first frame too, but the nearest frame shows rather than the latest.
    # This is what Kdenlive's MLT does.
    NEAREST = auto()


@dataclass(frozen=True)
class FrameGrid:
    """A timeline's frame rate and frame origin. It converts exact seconds to OTIO times."""

    rate: Fraction
    # The rate as the timeline writes it. Mixing 29.97 with 29.97002997 gives fractional frames.
    otio_rate: float
    origin: FrameOrigin = FrameOrigin.FROM_MIDNIGHT

    @classmethod
    def from_rate(
        cls, rate: Fraction, origin: FrameOrigin = FrameOrigin.FROM_MIDNIGHT
    ) -> "FrameGrid":
        """Returns the grid for a frame rate."""
        return cls(rate, float(rate), origin)

    @classmethod
    def from_timeline(cls, timeline: schema.Timeline) -> "FrameGrid | None":
        """Returns the grid of the first plausible frame rate in a timeline, or None."""
        for time in _times_in(timeline):
            if _FRAME_RATE_LIMITS[0] <= time.rate <= _FRAME_RATE_LIMITS[1]:
                return cls(exact_rate(time.rate), time.rate)
        return None

    @classmethod
    def from_timeline_or_default(cls, timeline: schema.Timeline) -> "FrameGrid":
        """Returns a timeline's grid, or that of the default rate if it has no frame rate."""
        return cls.from_timeline(timeline) or cls.from_rate(DEFAULT_RATE)

    def time(self, seconds: Fraction) -> RationalTime:
        """Converts seconds to an OTIO time at this rate, without rounding to a frame."""
        return self._time(*seconds.as_integer_ratio())

    def range(self, span: Span) -> TimeRange:
        """Converts a span to an OTIO range at this rate, without rounding to frames."""
        (a, b), (c, d) = span.start.as_integer_ratio(), span.end.as_integer_ratio()
        return TimeRange(self._time(a, b), self._time(c * b - a * d, b * d))

    def gap(self, seconds: Fraction) -> schema.Gap:
        """Builds an OTIO gap of this length."""
        return schema.Gap(source_range=self.range(Span(ZERO, seconds)))

    def _time(self, numerator: int, denominator: int) -> RationalTime:
        frames, seconds = self.rate.as_integer_ratio()
        return RationalTime(numerator * frames / (denominator * seconds), self.otio_rate)


def _times_in(timeline: schema.Timeline) -> Iterator[RationalTime]:
    """Yields the times that may reveal a timeline's frame rate, the most reliable first."""
    if timeline.global_start_time is not None:
        yield timeline.global_start_time
    for track in (*timeline.video_tracks(), timeline.tracks):
        for item in track.find_children(descended_from_type=Item):
            if item.source_range is not None:
                yield item.source_range.duration
            elif isinstance(item, schema.Clip) and item.media_reference.available_range:
                yield item.media_reference.available_range.duration


def to_seconds(time: RationalTime | None) -> Fraction:
    """Converts an OTIO time to exact seconds. A missing or invalid time gives 0.

    Resolve writes 3390.9999999999995 for frame 3391, and Kdenlive writes a rate of 0 for no time.
    """
    return _seconds(frames, time.rate) if time is not None and (frames := time.value) else ZERO


@lru_cache(maxsize=1 << 16)
def _seconds(frames: float, rate: float) -> Fraction:
    if not (0 < rate < math.inf and math.isfinite(frames)):
        return ZERO
    exact = int(frames) if frames.is_integer() else Fraction(frames).limit_denominator(100_000)
    return exact / exact_rate(rate)


def span_of(time_range: TimeRange) -> Span:
    """Converts an OTIO range to a span in seconds. A negative duration counts as 0."""
    start, duration = time_range.start_time, time_range.duration
    return _span(start.value, start.rate, duration.value, duration.rate)


# A clip's sound repeats its range, and so does each pass through a timeline.
@lru_cache(maxsize=1 << 16)
def _span(first: float, first_rate: float, count: float, count_rate: float) -> Span:
    start = _seconds(first, first_rate)
    return Span(start, start + _seconds(count, count_rate) if count > 0 else start)


def frame_span(first: int | Fraction, end: int | Fraction, rate: Fraction) -> Span:
    """Converts a range of frames to a span in seconds."""
    return _frame_span(first, end, *rate.as_integer_ratio())


@lru_cache(maxsize=1 << 16)
def _frame_span(first: int | Fraction, end: int | Fraction, frames: int, seconds: int) -> Span:
    return Span(Fraction(first * seconds, frames), Fraction(end * seconds, frames))


def _duration_of(time_range: TimeRange) -> Fraction:
    duration = time_range.duration
    return _seconds(frames, duration.rate) if (frames := duration.value) > 0 else ZERO


def clamp_for_wire(time: Fraction) -> Fraction:
    """Caps and rounds a time so that its numerator and denominator fit the engine's 64-bit fields.

    Nested speed changes can produce larger fractions.
    """
    numerator, denominator = time.as_integer_ratio()
    if numerator > _MAX_WIRE_SECONDS * denominator:
        return Fraction(_MAX_WIRE_SECONDS)
    is_small = denominator <= _MAX_WIRE_DENOMINATOR
    return time if is_small else time.limit_denominator(_MAX_WIRE_DENOMINATOR)


def clamp_span_for_wire(span: Span) -> Span:
    """Applies `clamp_for_wire` to both ends of a span."""
    start, end = clamp_for_wire(span.start), clamp_for_wire(span.end)
    return span if start is span.start and end is span.end else Span(start, end)


def trimmed_span(item: Composable) -> Span:
    """Returns the part of an item that plays, like OTIO's `trimmed_range`.

    A transition takes no time, so its span is empty.
    """
    stated = _stated_range(item)
    return Span(ZERO, content_duration(item)) if stated is None else span_of(stated)


def trimmed_start(item: Composable) -> Fraction:
    """Returns the start of `trimmed_span`, without adding up the children of a track."""
    stated = _stated_range(item)
    return ZERO if stated is None else to_seconds(stated.start_time)


def trimmed_duration(item: Composable) -> Fraction:
    """Returns the length of `trimmed_span`."""
    stated = _stated_range(item)
    return content_duration(item) if stated is None else _duration_of(stated)


def _stated_range(item: Composable) -> TimeRange | None:
    if not isinstance(item, Item):
        return None
    if (source_range := item.source_range) is None and isinstance(item, schema.Clip):
        return item.media_reference.available_range
    return source_range


def content_duration(item: Composable) -> Fraction:
    """Returns the untrimmed length of a track or a stack, or 0 for any other item."""
    return Slots(item).end if isinstance(item, schema.Track | schema.Stack) else ZERO


def children_with_spans(parent: schema.Track | schema.Stack) -> Iterator[tuple[Composable, Span]]:
    """Yields each child of a track or stack with its span there, like OTIO's `range_in_parent`."""
    return ((child, slot) for _, child, slot in Slots(parent))


class Slots:
    """Where the children of a track or a stack play. Each is given with its index and its span."""

    def __init__(self, parent: schema.Track | schema.Stack) -> None:
        self._is_track, self._inner = isinstance(parent, schema.Track), dict[Composable, Slots]()
        self._children: list[Composable] = []
        # Times are whole numbers of a common unit, which add up ten times as fast as fractions.
        self._unit, self._starts, self._ends = 1, list[int](), list[int]()
        self.note_replaced(slice(0, 0), listed(parent))

    def note_replaced(self, old: slice, new: Sequence[Composable]) -> None:
        """Follows a change to the parent's children, which must not move any later child."""
        ratios = [self._duration_of(child).as_integer_ratio() for child in new]
        if (unit := math.lcm(self._unit, *{denominator for _, denominator in ratios})) > self._unit:
            for times in (self._starts, self._ends):
                times[:] = [time * (unit // self._unit) for time in times]
        lengths = [numerator * (unit // denominator) for numerator, denominator in ratios]
        if self._is_track:
            edges = list(accumulate(lengths, initial=self._ends[old.start - 1] if old.start else 0))
            self._starts[old], self._ends[old] = edges[:-1], edges[1:]
        else:
            self._starts[old], self._ends[old] = [0] * len(lengths), lengths
        self._children[old], self._unit = new, unit

    @property
    def end(self) -> Fraction:
        """The parent's untrimmed length."""
        ends = self._ends[-1:] if self._is_track else self._ends
        return Fraction(max(ends, default=0), self._unit)

    def __iter__(self) -> Iterator[tuple[int, Composable, Span]]:
        return self._between(0, len(self._children))

    def touching(self, span: Span) -> Iterator[tuple[int, Composable, Span]]:
        """Yields a track's children that overlap a span, or that touch one of its ends."""
        first = bisect_left(self._ends, span.start * self._unit)
        return self._between(first, bisect_right(self._starts, span.end * self._unit))

    def onwards(self, time: Fraction) -> Iterator[tuple[int, Composable, Span]]:
        """Yields a track's children from the last one that ends before a time."""
        first = max(0, bisect_left(self._ends, time * self._unit) - 1)
        return self._between(first, len(self._children))

    def within(self, child: schema.Track | schema.Stack) -> "Slots":
        """Returns the slots of a child's own children, which are measured only once."""
        if child not in self._inner:
            self._inner[child] = Slots(child)
        return self._inner[child]

    def _duration_of(self, child: Composable) -> Fraction:
        if (stated := _stated_range(child)) is not None:
            return _duration_of(stated)
        return self.within(child).end if isinstance(child, schema.Track | schema.Stack) else ZERO

    def _between(self, first: int, end: int) -> Iterator[tuple[int, Composable, Span]]:
        ticks, time = 0, ZERO
        for index in range(first, end):
            start = (
                time if self._starts[index] == ticks else Fraction(self._starts[index], self._unit)
            )
            time = Fraction(ticks := self._ends[index], self._unit)
            yield index, self._children[index], Span(start, time)


def is_ramp(effect: schema.Effect) -> bool:
    """Whether an effect is a speed ramp. Constant speeds are subclasses of `TimeEffect` instead."""
    return type(effect) is schema.TimeEffect


def speed_of(item: Item) -> Fraction:
    """Returns an item's constant speed: negative in reverse, and 0 for a freeze frame.

    A speed ramp gives 1, and is described by `Effects.time_map` instead.
    """
    if not (effects := listed(item.effects)):
        return ONE
    warps = (e for e in effects if isinstance(e, schema.LinearTimeWarp) and e.enabled)
    return _exact_speed(math.prod(warp.time_scalar for warp in warps))


@lru_cache(maxsize=256)
def _exact_speed(speed: float) -> Fraction:
    return Fraction(speed).limit_denominator(10_000) if math.isfinite(speed) else ONE
