"""Transcripts as plain text, with a time and perhaps a name at each paragraph.

- Premiere and Resolve: `00:00:01:05 - 00:00:04:10`, above the speaker and the text.
- Riverside, Teams, Zoom: `Ann (00:01.230)`, `Ann   0:01` or `[Ann] 10:00:01`, above the text.
- Descript: `[00:00:01] Ann: text`, with more times anywhere in the text.
- Whisper and YouTube: `[00:01.000 --> 00:04.000] text`, or `0:01` before or above the text.
"""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.speakers import is_name
from nextcut_engine.text.transcripts.times import TIME, Clock, with_ends

_RANGE = rf"(?P<start>{TIME})(?: *(?:-+>?|\u2013|,) *(?P<end>{TIME}))?"
_FORMS = tuple(
    re.compile(form, re.MULTILINE)
    for form in (
        rf"^ *[\[(]?{_RANGE}[\])]? *$",
        rf"^ *\[?(?P<name>[^\n\[\]]{{1,60}}?)\]?:?(?: *\(| +){_RANGE}\)?:? *$",
        rf"(?:^ *(?P<name>[^\n\[\]:]{{1,60}}): *)?\[{_RANGE}\]",
        rf"^ *\(?{_RANGE}\)?[ \t]",
    )
)
# Some times that start a line are said, and others stand in a heading.
_LEAST_IN_ORDER = 0.9


def from_text(text: str, rate: Fraction | None) -> list[Cue]:
    # Markdown's headings and bold type, as Descript writes them.
    text = re.sub(r"(?m)^#+ .*$|\*\*(?=[^*\n]*\*\*)|(?<=[^*\s])\*\*", "", text)
    stamps = max((list(form.finditer(text)) for form in _FORMS), key=len)
    times = [time for stamp in stamps for time in (stamp["start"], stamp["end"]) if time]
    cues = with_ends(_cues(text, stamps, Clock(times, rate)))
    in_order = sum(one.start <= other.start for one, other in pairwise(cues))
    if not cues or in_order < _LEAST_IN_ORDER * (len(cues) - 1):
        return []
    return cues if len(cues) > 1 or stamps[0]["end"] else []


def _cues(text: str, stamps: list[re.Match[str]], clock: Clock) -> Iterator[Cue]:
    ends = [stamp.start() for stamp in stamps[1:]] + [len(text)]
    bodies = [text[stamp.end() : end].strip() for stamp, end in zip(stamps, ends, strict=False)]
    for stamp, body in zip(stamps, bodies, strict=True):
        end = clock.seconds(stamp["end"]) if stamp["end"] else math.nan
        name = (stamp.groupdict().get("name") or "").strip()
        if name and not is_name(name, is_sure=True):
            name, body = "", f"{name} {body}"
        yield Cue(clock.seconds(stamp["start"]), end, body, name)
