"""FCPXML's notation for times, and Final Cut's rule for conforming frame rates."""

import re
from fractions import Fraction
from functools import lru_cache

from nextcut.formats.xml_text import Element

_TIME = re.compile(r"(-?\d+)(?:/(\d+)|\.(\d+))?s?")


def read_time(element: Element, name: str) -> Fraction:
    """Returns a time attribute such as "1001/30000s" in seconds, or 0 if it is absent."""
    return _parse_time(element.get(name, "0s"))


@lru_cache(maxsize=1 << 12)
def _parse_time(text: str) -> Fraction:
    if (found := _TIME.fullmatch(text)) is None:
        raise ValueError(f"{text} is not a time")
    whole, denominator, decimals = found.groups("")
    return Fraction(int(whole + decimals), int(denominator) if denominator else 10 ** len(decimals))


def format_time(seconds: Fraction) -> str:
    """Formats seconds as an FCPXML time, such as "1001/30000s"."""
    return f"{seconds!s}s"


def conform_speed(media_rate: Fraction, timeline_rate: Fraction) -> Fraction:
    """Returns the speed at which Final Cut plays media in a timeline of another frame rate.

    It plays a close rate frame for frame: 25 as 24, 30 as 29.97, or 50 as twice 24. For other rates
    the speed is 1.
    """
    speeds = (timeline_rate * factor / media_rate for factor in (1, 2, Fraction(1, 2)))
    return next((speed for speed in speeds if abs(speed - 1) < Fraction(1, 20)), Fraction(1))
