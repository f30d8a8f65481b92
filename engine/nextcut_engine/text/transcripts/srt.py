"""SRT, WebVTT and YouTube's SBV: blocks of text, each under a line with its two times."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.transcripts.times import TIME, Clock
from nextcut_engine.text.words import Word

_TIMING = re.compile(
    rf"^[ \t]*({TIME})(?:[ \t]*(?:-{{1,2}}|[\u2013\u2014]) ?>[ \t]*({TIME}).*|"
    r",(\d+:\d\d:\d\d\.\d+)[ \t]*)$",
    re.MULTILINE,
)
_VTT_EXTRAS = re.compile(r"(?<=\n\n)(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
# Only the tags that players know are markup. Anything else in brackets was said.
_TAG = re.compile(
    r"</?(?:[biusv]|c|lang|ruby|em|strong)(?:\.[\w.-]+)?>|<(?:v|lang)(?:\.[\w.-]+)? [^<>]*>|"
    r"</?(?:font|span)\b(?: [^<>]*=[^<>]*)?>|<rt>.*?</rt>|"
    r"\{\\(?:an?\d|[bius][01]|k[fo]?\d|fs\d|(?:pos|move|fade?)\(|\d?c&|alpha&|fn|r\})[^{}]*\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]*)>")
_WORD_TIME = re.compile(r"<((?:\d{1,4}:)?\d\d:\d\d\.\d{3})>")
_HIGHLIGHT = re.compile(r"<(u|font)\b[^<>]*>(.*?)</\1>", re.DOTALL)


def from_blocks(text: str, rate: Fraction | None) -> list[Cue]:
    is_vtt = text.lstrip().startswith("WEBVTT")
    text = _VTT_EXTRAS.sub("", text) if is_vtt else text
    timings = list(_TIMING.finditer(text))
    clock = Clock([time for own in timings for time in own.groups() if time], rate)
    _check_each_is_read(text)
    cues = []
    for timing, following in pairwise([*timings, None]):
        assert timing is not None
        body = text[timing.end() : following.start() if following else None]
        start, end = clock.seconds(timing[1]), clock.seconds(timing[2] or timing[3])
        body = _without_next_name(body, is_vtt) if following else body
        # A space before the first word is kept, since it tells that this is a whole one.
        cues.append(Cue(start, end, re.sub(r"\A\s*\n", "", body).rstrip()))
    return [part for cue in _without_highlights(cues) for part in _by_voice(cue, clock)]


def plain(text: str) -> str:

    def unless_said(tag: re.Match[str]) -> str:
        """As in `the <b> tag`, which closes nowhere."""
        stands_alone = re.search(rf"\w {re.escape(tag[0])} \w", text) and "</" not in text
        return tag[0] if stands_alone else ""

    text = _TAG.sub(unless_said, _BREAK.sub("\n", text))
    # Without its semicolon, `&copy` is what was said.
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _check_each_is_read(text: str) -> None:
    """A cue whose times cannot be read would pass for the words of the one before."""
    lines = re.finditer(r"(?m)^[ \t]*-?\d[\d:.,; ]* ?--> ?-?\d[\d:.,;]*.*$", text)
    if bad := next((line for line in lines if not _TIMING.fullmatch(line[0])), None):
        raise ValueError(f"line {text.count(chr(10), 0, bad.start()) + 1} has no valid times")


def _without_next_name(body: str, is_vtt: bool) -> str:
    """The line above the next times is that cue's number or name, if it has one."""
    *lines, last = body.rstrip(" \t").removesuffix("\n").split("\n")
    stands_apart = len(lines) > 1 and not (lines[-1] if is_vtt else lines[-1].strip())
    is_number = last.strip(" \t\ufeff").isdecimal() and any(line.strip() for line in lines)
    return "\n".join(lines if is_number or stands_apart else [*lines, last])


def _without_highlights(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Whisper can repeat a cue for each of its words, with that word marked."""
    for _, same in groupby(cues, lambda cue: plain(cue.text).split()):
        run = list(same)
        marked = [(cue, found) for cue in run if (found := _HIGHLIGHT.search(cue.text))]
        if len({found.start() for _, found in marked}) < 2:
            yield from run
        else:
            tokens = tuple(Word(cue.start, cue.end, plain(found[2])) for cue, found in marked)
            yield replace(run[0], end=run[-1].end, tokens=tokens)


def _by_voice(cue: Cue, clock: Clock) -> Iterator[Cue]:
    """Several voices in one cue share its time by their lengths."""
    first, *rest = _VOICE.split(cue.text)
    turns = [
        (n, t) for n, t in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True) if t.strip()
    ]
    pace, start = (cue.end - cue.start) / max(1, sum(len(text) for _, text in turns)), cue.start
    for number, (name, text) in enumerate(turns, 1):
        end = cue.end if number == len(turns) else start + pace * len(text)
        parts = _WORD_TIME.split(text)
        times = [start, *(min(max(clock.seconds(t), start), end) for t in parts[1::2]), end]
        said = [plain(part) for part in parts[::2]]
        timed = tuple(Word(a, b, own) for (a, b), own in zip(pairwise(times), said, strict=True))
        tokens = timed if len(timed) > 1 else cue.tokens
        yield Cue(start, end, "".join(said), plain(name).strip(), tokens)
        start = end
