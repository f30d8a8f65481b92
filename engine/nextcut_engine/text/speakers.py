"""Tells the speakers' names that a transcript puts before their words from the words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from nextcut_engine.text.cues import Cue

_BEFORE_A_COLON = re.compile(
    r"^[ \t]*(?:- ?|>> ?)?(?:\[([^\[\]\n]{1,60})\]:|\((speaker [\d?]+)\)|"
    r"([^\n:\uff1a]{1,60})(?::(?=\s|$)|\uff1a))",
    re.MULTILINE | re.IGNORECASE,
)
_ON_ITS_OWN_LINE = re.compile(r"\A([^\n]{1,60})\n(?=\s*\S)")
_NUMBERED = re.compile(r"(speaker|spk|unknown)[ _]?[\w?]{0,3}", re.IGNORECASE)
_PARTICLES = ("van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "bin", "al")
# Zoom names the speaker in every cue that it can.
_MOST_CUES = 0.7


def is_name(text: str, is_sure: bool = False) -> bool:
    """With `is_sure`, its place says that it is one, and people may call themselves anything."""
    words = re.sub(r"\(.*\)", "", text).split()
    if is_sure:
        return 0 < len(words) <= 8 and not re.search(r"[!?]$", text)
    is_capital = all(not word[0].islower() or word in _PARTICLES for word in words)
    return 0 < len(words) <= 4 and is_capital and not re.search(r"[!?,]|\w{3}\.$", text)


def with_speakers(cues: Sequence[Cue]) -> list[Cue]:
    """A name holds until the next. One that the cues have already is kept."""
    for pattern in (_BEFORE_A_COLON, _ON_ITS_OWN_LINE):
        if names := _names(cues, pattern):
            cues = [part for cue in cues for part in _turns(cue, pattern, names)]
            break
    named, speaker = [], ""
    for cue in cues:
        speaker = cue.speaker or speaker
        named.append(replace(cue, speaker=speaker) if speaker != cue.speaker else cue)
    return named


def _label(found: re.Match[str]) -> str:
    return next(filter(None, found.groups())).strip()


def _names(cues: Sequence[Cue], pattern: re.Pattern[str]) -> set[str]:
    """A word before a colon may as well be said, so the file as a whole decides."""
    spoken = [cue for cue in cues if cue.text.strip() and not cue.speaker]
    leading = [_label(found) for cue in spoken if (found := pattern.match(cue.text.strip()))]
    anywhere = [_label(found) for cue in spoken for found in pattern.finditer(cue.text.strip())]
    counts, is_colon = Counter(anywhere), pattern is _BEFORE_A_COLON
    numbered = set(filter(_NUMBERED.fullmatch, counts))
    if len(leading) >= max(2, _MOST_CUES * len(spoken)) and len(set(leading)) <= len(leading) / 2:
        names = {name for name in leading if is_name(name, is_sure=is_colon)}
        return names if is_colon or len(names) == len(set(leading)) else numbered
    if not is_colon:
        return numbered
    # Others name a speaker only where the turn changes, and so from the very first cue on.
    turns = [name for name in anywhere if is_name(name) and not re.search(r"\d$", name)]
    changes = sum(one != other for one, other in pairwise(turns))
    is_first = bool(spoken and pattern.match(spoken[0].text.strip()))
    are_full = len(turns) > 1 and all(" " in name and "The " not in name for name in turns)
    if is_first and (are_full or (len(set(turns)) < len(turns) and changes >= len(turns) / 2)):
        return numbered | {n for n in turns if counts[n] > 1 or " " in n or n == turns[0]}
    return numbered | {name for name in turns if name.isupper() and counts[name] > 1}


def _turns(cue: Cue, pattern: re.Pattern[str], names: set[str]) -> Iterator[Cue]:
    """Several speakers in one cue share its time by their lengths."""
    text = cue.text.strip()
    labels = [found for found in pattern.finditer(text) if _label(found) in names]
    starts = [(0, cue.speaker), *((found.end(), _label(found)) for found in labels)]
    ends = [*(found.start() for found in labels), len(text)]
    turns = [(name, text[first:end]) for (first, name), end in zip(starts, ends, strict=True)]
    turns = [turn for turn in turns if turn[1].strip()] or turns[-1:]
    if len(turns) == 1:
        yield replace(cue, speaker=turns[0][0], text=turns[0][1])
        return
    pace, start = (cue.end - cue.start) / sum(len(said) for _, said in turns), cue.start
    for name, said in turns:
        yield Cue(start, start := start + pace * len(said), said, name)
