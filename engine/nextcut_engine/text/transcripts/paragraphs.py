"""Transcripts as plain text, with a time and perhaps a name at each paragraph.

- Premiere and Resolve: `00:00:01:05 - 00:00:04:10`, above the speaker and the text.
- Riverside, Teams, Zoom: `Ann (00:01.230)`, `Ann   0:01` or `[Ann] 10:00:01`, above the text.
- Descript: `[00:00:01] Ann: text`, with more times anywhere in the text.
- Whisper: `[00:01.000 --> 00:04.000] text`, or `[1.00s -> 4.00s] text`.
- YouTube: `0:01` before or above the text.
"""

import math
import re
from collections import Counter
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
        rf"(?:^ *\[?(?P<name>[^\n\[\]:]{{1,60}})\]?: *)?\[{_RANGE}\]",
        rf"^ *\(?{_RANGE}\)?[ \t]",
    )
)
_SECONDS = re.compile(r"\[(\d+\.\d+)s -> (\d+\.\d+)s\]")
# What YouTube's panel has for screen readers comes along when it is copied.
_PANEL_LABEL = re.compile(
    r"(?m)^((?:\d+:)?\d+:\d\d)(?:(?:\d+ (?:hour|minute|second)s?(?:, )?)+|"
    r"\n(?:\d+ (?:hour|minute|second)s?(?:, )?)+$)\n?"
)
_TEAMS_EVENT = re.compile(r"(?m)^.{1,60} (?:started|stopped) transcription$")
# Some times that start a line are said, and others stand in a heading.
_LEAST_IN_ORDER = 0.9


def from_text(text: str, rate: Fraction | None) -> list[Cue]:
    text = _SECONDS.sub(_as_clock, _PANEL_LABEL.sub(r"\1\n", _without_markdown(text)))
    text = _TEAMS_EVENT.sub("", text)
    stamps = max((_not_said(list(form.finditer(text))) for form in _FORMS), key=len)
    times = [time for stamp in stamps for time in (stamp["start"], stamp["end"]) if time]
    cues = with_ends(_cues(text, stamps, Clock(times, rate)))
    in_order = sum(one.start <= other.start for one, other in pairwise(cues))
    if not cues or in_order < _LEAST_IN_ORDER * (len(cues) - 1):
        return []
    return cues if len(cues) > 1 or stamps[0]["end"] or is_name(cues[0].speaker) else []


def _without_markdown(text: str) -> str:
    """As Descript writes it. What is struck out was cut."""
    is_markdown = re.search(r"\*\*[^*\n]+\*\*", text)
    text = re.sub(r"(?m)^#+ .*$|[^\n\]]+\n[-=]{3,}$", "", text)
    text = re.sub(r"\*\*([^*:\n]{1,60}):\*\*", r"[\1]:", re.sub(r"~~[^~\n]+~~", " ", text))
    return re.sub(r"(\*\*?)(?=\S)([^*\n]+)\1", r"\2", text) if is_markdown else text


def _as_clock(found: re.Match[str]) -> str:
    start, end = (f"{float(t) // 60:.0f}:{float(t) % 60:06.3f}" for t in found.groups())
    return f"[{start} --> {end}]"


def _not_said(stamps: list[re.Match[str]]) -> list[re.Match[str]]:
    """Leaves out lines such as `We meet at 10:30`."""
    names = [(stamp.groupdict().get("name") or "").strip() for stamp in stamps]
    counts = Counter(names)
    return [
        stamp
        for stamp, name in zip(stamps, names, strict=True)
        if stamp[0].strip() != f"{name} {stamp['start']}" or counts[name] > 1 or is_name(name)
    ]


def _cues(text: str, stamps: list[re.Match[str]], clock: Clock) -> Iterator[Cue]:
    ends = [stamp.start() for stamp in stamps[1:]] + [len(text)]
    bodies = [text[stamp.end() : end].strip() for stamp, end in zip(stamps, ends, strict=False)]
    # YouTube's panel has one line under each time, and then perhaps a chapter's title.
    if "\n\n" not in text.strip() and sum("\n" in body for body in bodies) <= len(bodies) / 4:
        is_panel = stamps and stamps[0].re is _FORMS[0] and not stamps[0]["end"]
        bodies = [body.partition("\n")[0] if is_panel else body for body in bodies]
    # Descript's first time may come a minute in.
    is_late = stamps and stamps[0].re is _FORMS[2] and clock.seconds(stamps[0]["start"]) >= 1
    if is_late and (opening := re.search(r"(?m)^[^\n:]{1,60}: \w", text[: stamps[0].start()])):
        yield Cue(0, math.nan, text[opening.start() : stamps[0].start()].strip())
    for stamp, body in zip(stamps, bodies, strict=True):
        end = clock.seconds(stamp["end"]) if stamp["end"] else math.nan
        name = (stamp.groupdict().get("name") or "").strip()
        if name and not is_name(name, is_sure=True):
            name, body = "", f"{name} {body}"
        yield Cue(clock.seconds(stamp["start"]), end, body, name)
