"""SMPTE timecode labels, to and from frame counts."""

import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{1,3})", re.ASCII)


def is_timecode(text: str) -> bool:
    return _TIMECODE.fullmatch(text) is not None


def has_drop_frame(rate: Fraction) -> bool:
    return _labels_per_second(rate) % 30 == 0


def frames_from_timecode(text: str, rate: Fraction) -> int:
    """Frames since midnight. A `;` before the frames means drop-frame, even at a true 30."""
    match = _TIMECODE.fullmatch(text)
    if match is None:
        raise ValueError("it is not of the form HH:MM:SS:FF")
    hours, minutes, seconds, frames = (int(match[group]) for group in (1, 2, 3, 5))
    labels = _labels_per_second(rate)
    if minutes > 59 or seconds > 59:
        raise ValueError("minutes and seconds go up to 59")
    if frames >= labels:
        raise ValueError(f"frames go up to {labels - 1} at this rate")
    minutes += 60 * hours
    count = (minutes * 60 + seconds) * labels + frames
    if match[4] == ";" and has_drop_frame(rate):
        dropped = labels // 15
        if minutes % 10 and seconds == 0 and frames < dropped:
            raise ValueError("drop-frame timecode skips that label")
        count -= dropped * (minutes - minutes // 10)
    return count


def timecode_from_frames(frames: int, rate: Fraction, drop_frame: bool = False) -> str:
    labels, mark = _labels_per_second(rate), ":"
    if drop_frame and has_drop_frame(rate):
        dropped, mark = labels // 15, ";"
        tens, rest = divmod(frames, 600 * labels - 9 * dropped)
        frames += dropped * (9 * tens + max(0, rest - dropped) // (60 * labels - dropped))
    seconds, frame = divmod(frames, labels)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{mark}{frame:02}"


def _labels_per_second(rate: Fraction) -> int:
    return max(1, round(rate))
