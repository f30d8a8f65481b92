"""Reads the times in a spreadsheet's cells, which the spreadsheet may have written anew."""

import re
from fractions import Fraction

from nextcut.timeline.parse_time import parse_seconds

# A duration in the format for a time of day, as in `12:01:05 AM` or `1899-12-30 00:01:05`.
_TIME_OF_DAY = re.compile(
    r"(?:(?:1899-12-3[01]|12/3[01]/(?:18)?99|3[01][./]12[./](?:18)?99|1/0/1900|00[./]01[./]1900) )?"
    r"(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:([ap])\.? ?m\.?)?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"([1-9]\d{0,2})([.,'\u2019 ])(\d{3})([.,]\d+)?")
_WHOLE_MINUTES = re.compile(r"(\d+:\d\d):00(?:[.,]0+)?")


def readings_of(cell: str, decimal_mark: str) -> list[Fraction]:
    """Returns the seconds that a cell may mean: none, one, or two for a number such as 1,234."""
    text = _without_time_of_day(cell)
    texts = [f"0{text}" if text.startswith((".", ",")) else text]
    if (match := _THOUSANDS.fullmatch(text)) and (match[4] or match[2] != decimal_mark):
        texts.append(match[1] + match[3] + (match[4] or ""))
    return [seconds for seconds in map(parse_seconds, texts) if seconds is not None]


def has_hours(cell: str) -> bool:
    """Whether a cell is of the form h:mm:ss."""
    return _without_time_of_day(cell).count(":") == 2


def as_typed(cell: str) -> str | None:
    """Returns `1:30` for `1:30:00`, which is what a spreadsheet makes of it. Else None."""
    match = _WHOLE_MINUTES.fullmatch(_without_time_of_day(cell))
    return match[1] if match else None


def _without_time_of_day(cell: str) -> str:
    match = _TIME_OF_DAY.fullmatch(cell)
    if match is None:
        return cell
    hours, minutes, seconds, half = match.groups("")
    if half:
        hours, seconds = str(int(hours) % 12 + 12 * (half.lower() == "p")), seconds or ":00"
    return f"{hours}:{minutes}{seconds}"
