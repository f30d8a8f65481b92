"""The times in a transcript, and the ends that many leave out."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut_engine.text.cues import Cue
from nextcut_proto.timecode import frames_from_timecode

TIMECODE = r"\d\d?[:;]\d\d[:;]\d\d[:;]\d\d"
TIME = rf"(?:{TIMECODE}(?!\d)|\d{{1,4}}(?::\d\d?){{1,2}}(?:[.,:]\d{{1,7}})?)"
_USUAL_RATES = (24, 25, 30, 50, 60)
# For the last cue, which has no next one to end at.
_LETTERS_A_SECOND = 14


class Clock:
    """Reads the times of one file, which all have one form."""

    def __init__(self, times: Sequence[str], rate: Fraction | None) -> None:
        frames = max((int(t[-2:]) for t in times if re.fullmatch(TIMECODE, t)), default=0)
        if rate is None or frames >= round(rate):
            rate = Fraction(next((own for own in _USUAL_RATES if frames < own), 120))
        self._rate = rate
        # Teams pads nothing, so that its 0:0:5.50 is 50 milliseconds past the second.
        is_unpadded = any(re.search(r":\d\b", time) for time in times)
        self._counts_milliseconds = is_unpadded and any(re.search(r"\.\d{3}$", t) for t in times)

    def seconds(self, time: str) -> float:
        if re.fullmatch(TIMECODE, time):
            *parts, frames = re.split("[:;]", time)
            label = f"{':'.join(parts).zfill(8)}{';' if ';' in time else ':'}{frames}"
            # Only 29.97 and its double drop frames.
            is_wrong = ";" in time and round(self._rate) % 30
            rate = Fraction(30_000 * (1 + (int(frames) > 29)), 1001) if is_wrong else self._rate
            return float(frames_from_timecode(label, rate) / rate)
        found = re.fullmatch(r"(\d+(?::\d\d?){0,2})(?:[.,:](\d+))?", time)
        if found is None:
            raise ValueError(f"{time!r} is no time")
        whole: int = sum(int(part) * 60**n for n, part in enumerate(found[1].split(":")[::-1]))
        part = found[2] or "0"
        return whole + (int(part) / 1000 if self._counts_milliseconds else float(f"0.{part}"))


def number(value: object) -> float:
    if not isinstance(value, int | float | str) or not math.isfinite(found := float(value)):
        raise ValueError(f"{value!r} is no time")
    return found


def with_ends(cues: Iterable[Cue]) -> list[Cue]:
    """A cue whose end is NaN lasts until the next, or for as long as it takes to say."""
    listed = list(cues)
    for index, cue in enumerate(listed):
        if math.isnan(cue.end):
            later = (own.start for own in listed[index + 1 : index + 9] if own.start > cue.start)
            said = cue.start + max(1, len(cue.text) / _LETTERS_A_SECOND)
            listed[index] = replace(cue, end=next(later, said))
    return listed
