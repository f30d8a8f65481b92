"""FCPXML's notation for times."""

import re
from fractions import Fraction
from functools import lru_cache

from nextcut.formats.xml_text import Element
from nextcut_proto.time import Span

_TIME = re.compile(r"(-?\d+)(?:/(\d+)|\.(\d+))?s?")


def read_time(element: Element, name: str) -> Fraction:
    """Returns a time attribute such as "1001/30000s" in seconds, or 0 if it is absent."""
    return _parse_time(element.get(name, "0s"))


def read_span(element: Element, start: str | None) -> Span:
    """Returns the span that lasts an element's `duration`, from a time that is 0 if absent."""
    return _parse_span("0s" if start is None else start, element.get("duration", "0s"))


@lru_cache(maxsize=1 << 12)
def _parse_span(start: str, duration: str) -> Span:
    first = _parse_time(start)
    return Span(first, first + _parse_time(duration))


@lru_cache(maxsize=1 << 12)
def _parse_time(text: str) -> Fraction:
    if (found := _TIME.fullmatch(text)) is None:
        raise ValueError(f"{text} is not a time")
    whole, denominator, decimals = found.groups("")
    return Fraction(int(whole + decimals), int(denominator) if denominator else 10 ** len(decimals))


def format_time(seconds: Fraction) -> str:
    """Formats seconds as an FCPXML time, such as "1001/30000s"."""
    return f"{seconds!s}s"
