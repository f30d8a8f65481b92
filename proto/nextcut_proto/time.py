"""Represents time exactly: seconds are fractions, and spans exclude their end."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

# The frame rate for audio files, and for timelines without one. The engine and the plugin must
# round to the same frames, so both use it.
DEFAULT_RATE = Fraction(25)
_NTSC_RATES = tuple(Fraction(base * 1000, 1001) for base in (24, 30, 48, 60, 120, 240))
# Containers round timestamps (Matroska to a millisecond), and phones' frames jitter.
_FRAME_TOLERANCE = Fraction(1, 4)


@dataclass(frozen=True, order=True)
class Span:
    """A range of seconds from `start` up to, but not including, `end`."""

    start: Fraction
    end: Fraction

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"a span ends at {self.end}, before its start at {self.start}")

    @property
    def duration(self) -> Fraction:
        return self.end - self.start

    @property
    def middle(self) -> Fraction:
        return (self.start + self.end) / 2

    def __contains__(self, seconds: Fraction) -> bool:
        return self.start <= seconds < self.end

    def overlap(self, other: "Span") -> "Span | None":
        """Returns the part that both spans cover, or None if they share no time."""
        start, end = max(self.start, other.start), min(self.end, other.end)
        if end <= start:
            return None
        return self if start is self.start and end is self.end else Span(start, end)

    def shifted(self, seconds: Fraction) -> "Span":
        """Returns the span moved later by `seconds`."""
        return Span(self.start + seconds, self.end + seconds) if seconds else self

    def scaled(self, factor: Fraction) -> "Span":
        """Returns the span between its two ends, each multiplied by `factor`."""
        return self if factor == 1 else Span(*sorted((self.start * factor, self.end * factor)))

    def padded(self, seconds: Fraction) -> "Span":
        """Returns the span extended by `seconds` at each end."""
        return Span(self.start - seconds, self.end + seconds)

    def without(self, holes: Iterable["Span"]) -> list["Span"]:
        """Returns the parts of the span that no hole covers, in order."""
        parts = []
        start = self.start
        for hole in sorted(filter(self.overlap, holes)):
            if hole.start > start:
                parts.append(Span(start, hole.start))
            start = max(start, hole.end)
        return [*parts, Span(start, self.end)] if start < self.end else parts


@lru_cache
def exact_rate(rate: float | Fraction) -> Fraction:
    """Returns the exact frame rate for a rounded one: 29.97 is 30000/1001, and 59.999 is 60."""
    given = Fraction(rate)
    nearest = min((*_NTSC_RATES, Fraction(max(1, round(given)))), key=lambda r: abs(r - given))
    if abs(nearest - given) <= nearest / 2000:
        return nearest
    return given.limit_denominator(1001)


def first_frame_from(seconds: Fraction, rate: Fraction) -> int:
    """Returns the index of the first frame that starts at or after a time, at a constant rate.

    A frame that starts up to a quarter of a frame early counts too.
    """
    return math.ceil(seconds * rate - _FRAME_TOLERANCE)


def nearest_frame(seconds: Fraction, rate: Fraction) -> int:
    """Returns `round(seconds * rate)`, in a third of the time."""
    (a, b), (c, d) = seconds.as_integer_ratio(), rate.as_integer_ratio()
    frames, rest = divmod(a * c, b * d)
    return frames + (2 * rest + frames % 2 > b * d)


def frame_seconds(frames: int | Fraction, rate: Fraction) -> Fraction:
    """Returns `frames / rate`, in half the time."""
    numerator, denominator = rate.as_integer_ratio()
    return Fraction(frames * denominator, numerator)


def format_clock(seconds: Fraction, decimals: int = 0, *, with_hours: bool = False) -> str:
    """Formats seconds for the user as `1:05` or `2:01:05`, rounded to `decimals` places.

    With `with_hours`, a time under an hour shows its hours too: `0:01:05`.
    """
    whole, part = divmod(round(seconds * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    lead = f"{hours}:{minutes:02}" if hours or with_hours else minutes
    text = f"{lead}:{whole % 60:02}"
    return f"{text}.{part:0{decimals}}" if decimals else text


def format_span(span: Span) -> str:
    """Returns `1:05 to 2:30`, which is also the title of a story without words."""
    # Rounded down, as a player's clock and a chapter list are.
    start, end = (format_clock(Fraction(math.floor(time))) for time in (span.start, span.end))
    return f"{start} to {end}"
