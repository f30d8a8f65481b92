"""Converts between SMPTE timecode and frame counts."""

import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{1,3})", re.ASCII)


def is_timecode(text: str) -> bool:
    """Whether a text has the form HH:MM:SS:FF, with colons or semicolons."""
    return _TIMECODE.fullmatch(text) is not None


def supports_drop_frame(rate: Fraction) -> bool:
    """Whether drop-frame timecode exists at a frame rate: one that rounds to a multiple of 30."""
    return _nominal_rate(rate) % 30 == 0


def frames_from_timecode(text: str, rate: Fraction) -> int:
    """Converts a timecode to frames since midnight. Raises ValueError if it is not valid.

    A `;` before the frames means drop-frame, even at exactly 30 frames per second.
    """
    match = _TIMECODE.fullmatch(text)
    if match is None:
        raise ValueError("it is not of the form HH:MM:SS:FF")
    hours, minutes, seconds, frames = map(int, match.group(1, 2, 3, 5))
    fps = _nominal_rate(rate)
    if minutes > 59 or seconds > 59:
        raise ValueError("minutes and seconds go up to 59")
    if frames >= fps:
        raise ValueError(f"frames go up to {fps - 1} at this rate")
    minutes += 60 * hours
    count = (minutes * 60 + seconds) * fps + frames
    if match[4] == ";" and supports_drop_frame(rate):
        dropped = fps // 15
        if minutes % 10 and seconds == 0 and frames < dropped:
            raise ValueError("drop-frame timecode skips that label")
        count -= dropped * (minutes - minutes // 10)
    return count


def timecode_from_frames(frames: int, rate: Fraction, drop_frame: bool = False) -> str:
    """Formats frames since midnight as timecode. `drop_frame` is ignored at rates without it."""
    fps, separator = _nominal_rate(rate), ":"
    if drop_frame and supports_drop_frame(rate):
        dropped, separator = fps // 15, ";"
        tens, rest = divmod(frames, 600 * fps - 9 * dropped)
        frames += dropped * (9 * tens + max(0, rest - dropped) // (60 * fps - dropped))
    seconds, frame = divmod(frames, fps)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frame:02}"


def _nominal_rate(rate: Fraction) -> int:
    """Returns how many frames timecode counts in a second, such as 30 at 29.97."""
    return max(1, round(rate.numerator / rate.denominator))
