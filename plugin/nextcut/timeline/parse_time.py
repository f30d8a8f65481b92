"""Parses the times, lengths and frame rates that people type."""

import re
from fractions import Fraction

from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import exact_rate
from nextcut_proto.timecode import frames_from_timecode, is_timecode, timecode_from_frames

_CLOCK = re.compile(r"(\d{1,6}(?::[0-5]\d){0,2})(?:[.,](\d{1,9}))?\s*(s|sec|seconds?)?", re.ASCII)
_NUMBER = r"\s*(\d{1,6}(?:[.,]\d{1,9})?)\s*"
_UNITS = re.compile(
    rf"(?:{_NUMBER}h(?:ours?)?)?(?:{_NUMBER}m(?:in|ins|inutes?)?)?(?:{_NUMBER}s(?:ec|econds?)?)?"
    r"(?:\s*(\d{1,3})ms)?",
    re.ASCII,
)
_RATE = re.compile(r"(\d{1,6}(?:[.,]\d{1,12})?)(?:/([1-9]\d{0,5}))?\s*(?:fps|p)?", re.ASCII)
# A position further past the timeline's end is probably a typo, such as the wrong hour of timecode.
_MAX_SECONDS_PAST_END = 60


def parse_seconds(text: str) -> Fraction | None:
    """Parses `90`, `90s`, `1.5m`, `1m30s`, `1:30` or `0:01:30.5`. Other text gives None."""
    text = text.strip().lower()
    if match := _CLOCK.fullmatch(re.sub(r"(:[\d.,]+)\s*m(in)?$", r"\1", text)):
        parts, rest = match[1].split(":"), Fraction(f"0.{match[2] or 0}")
    elif text and (match := _UNITS.fullmatch(text)):
        *parts, milliseconds = (part.replace(",", ".") for part in match.groups("0"))
        rest = Fraction(milliseconds) / 1000
    else:
        return None
    return sum((Fraction(part) * 60**place for place, part in enumerate(reversed(parts))), rest)


def parse_duration(option: str, text: str, wanted: str = "one length") -> Fraction:
    """Parses one length of a second or more, such as `90s` or `1:30`."""
    if not (seconds := parse_seconds(text)) or seconds < 1:
        reason = f"give {wanted} of a second or more, such as 60s or 2:30."
        raise BadRequestError(reason, option=option, value=text)
    return seconds


def parse_fill(text: str) -> int | Fraction:
    """Parses a number of shots, such as `6`, or a time in seconds, such as `30s`."""
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", text):
        return int(text)
    return parse_duration("fill", text, "a number of shots, or a time")


def parse_length(text: str) -> tuple[Fraction, Fraction]:
    """Parses a range such as `30-90` or `2-8m` into a minimum and a maximum in seconds."""

    def refusal(reason: str) -> BadRequestError:
        return BadRequestError(reason, option="length", value=text)

    parts = re.split("[-\N{EN DASH}\N{EM DASH}]| to ", text)
    if any(is_timecode(part.strip()) for part in parts):
        raise refusal("a length has no frames. Give it as 1:30 or 90s.")
    # In `2-8m` the unit is meant for both.
    if len(parts) == 2 and re.fullmatch(r"[\d.,\s]+", parts[0]):
        parts[0] += "m" if re.fullmatch(r"[\d.,\s]+m[a-z]*\s*", parts[1].lower()) else ""
    bounds = [parse_seconds(part) for part in parts]
    if len(bounds) != 2 or bounds[0] is None or bounds[1] is None:
        raise refusal("give the shortest and the longest, as in 30-90.")
    if bounds[1] < bounds[0] + 1:
        raise refusal("the longest must be a second more at least.")
    return bounds[0], bounds[1]


def parse_rate(text: str) -> Fraction:
    """Parses a frame rate such as `25`, `29.97`, `29,97 fps` or `30000/1001`."""
    match = _RATE.fullmatch(text.strip().lower())
    rate = match and Fraction(match[1].replace(",", ".")) / int(match[2] or 1)
    if not rate or not 5 <= rate <= 250:
        raise BadRequestError(
            "give frames a second, such as 25 or 29.97.", option="rate", value=text
        )
    return exact_rate(rate)


def parse_position(text: str, rate: Fraction, start: Fraction, duration: Fraction) -> Fraction:
    """Parses a timecode or a time into seconds from the timeline's start, on a whole frame.

    A timecode is read as the editor shows it, so the timeline's start timecode, `start` seconds, is
    subtracted from it. A time such as `1:30` counts from the timeline's start.
    """
    text = text.strip()
    if is_timecode(text):
        try:
            position = frames_from_timecode(text, rate) / rate - start
        except ValueError as error:
            raise BadRequestError(f"{error}.", option="at", value=text) from None
    elif (seconds := parse_seconds(text)) is not None:
        position = round(seconds * rate) / rate
    else:
        raise BadRequestError(
            "give a timecode (01:00:10:00) or a time (10s, 1:30).", option="at", value=text
        )
    if not 0 <= position <= duration + _MAX_SECONDS_PAST_END:
        first, last = (
            timecode_from_frames(round(t * rate), rate) for t in (start, start + duration)
        )
        raise BadRequestError(
            f"is outside the timeline ({first} to {last}).", option="at", value=text
        )
    return position
