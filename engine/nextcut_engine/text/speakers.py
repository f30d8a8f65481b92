"""Tells the speakers' names that a transcript puts before their words from the words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nextcut_engine.text.cues import Cue

_BEFORE_A_COLON = re.compile(
    r"^[ \t]*(?:- ?|>> ?)?(?:\[([^\[\]\n]{1,60})\]:|\(((?i:speaker) [\d?]+)\)|\[\[(\w+)\]\]|"
    r"([^\n:\uff1a.?!]{1,60}|(?:\w{1,4}\. ?)+[^\n:]{0,40}|\S{1,60})(?::(?=\s|$)|\uff1a))|"
    r"(?<=[.?!] )(?<!Dr\. )((?:\w+ ){0,2}\w+):(?=\s)",
    re.MULTILINE,
)
_ON_ITS_OWN_LINE = re.compile(r"\A([^\n]{1,60})\n(?=\s*\S)")
_NUMBERED = re.compile(r"(speaker|spk|unknown)[ _]?[\w?]{0,3}", re.IGNORECASE)
_PARTICLES = ("van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "bin", "al")
# What a speaker says before a colon, in English and in Chinese.
_SAID = re.compile(
    r"^(the|step|part|chapter|tip|rule|note|number|question|answer|example|warning)\b|"
    r"[\u8bf4\u8aaa\u9053\u95ee\u662f]$",
    re.IGNORECASE,
)
# Zoom names the speaker in every cue that it can.
_MOST_CUES = 0.5
# A note on the music, or a cold open, may come before the first name.
_OPENING_CUES = 3


def is_name(text: str, is_sure: bool = False) -> bool:
    """With `is_sure`, its place says that it is one, and people may call themselves anything."""
    words = re.sub(r"\(.*\)", "", text).split()
    if is_sure:
        return 0 < len(words) <= 8 and not re.search(r"[!?]$", text)
    is_capital = all(not word[0].islower() or word in _PARTICLES for word in words)
    is_said = re.search(r"[!?]|\w{3}\.$|,$|^\d", text) or _SAID.search(text)
    return 0 < len(words) <= 5 and is_capital and not is_said


def with_speakers(cues: Sequence[Cue]) -> list[Cue]:
    """A name holds until the next. One that the cues have already is kept."""
    # Under one name and time there may be several paragraphs, with more names.
    texts = [
        f"{cue.speaker}: {text}" if cue.speaker else text
        for cue in cues
        if (text := cue.text.strip()) and (not cue.speaker or "\n\n" in text)
    ]
    for pattern, find in ((_BEFORE_A_COLON, _before_colons), (_ON_ITS_OWN_LINE, _on_own_lines)):
        if names := find(texts):
            cues = [part for cue in cues for part in _turns(cue, pattern, names)]
            break
    named, speaker = [], ""
    for cue in cues:
        speaker = cue.speaker or speaker
        named.append(replace(cue, speaker=speaker) if speaker != cue.speaker else cue)
    return named


def _label(found: re.Match[str]) -> str:
    return next(filter(None, found.groups())).strip()


def _opens_a_sentence(found: re.Match[str]) -> bool:
    return not found.string[found.end() :].lstrip()[:1].islower()


def _before_colons(texts: Sequence[str]) -> set[str]:
    """A word before a colon may as well be said, so the file as a whole decides."""
    found = [list(_BEFORE_A_COLON.finditer(text)) for text in texts]
    labels = [(one, _label(one)) for own in found for one in own]
    names = {
        name for one, name in labels if _NUMBERED.fullmatch(name) or (one[1] and is_name(name))
    }
    leading = [name for one, name in labels if one.start() == 0 and not _SAID.search(name)]
    if len(leading) > _MOST_CUES * len(texts) and len(set(leading)) <= len(leading) / 2:
        names |= {name for name in leading if is_name(name, is_sure=True)}
    # Others name a speaker only where the turn changes, and a turn starts a sentence.
    turns = [[_label(one) for one in own if _opens_a_sentence(one)] for own in found]
    counts = Counter(name for own in turns for name in own)
    likely = {n for n in counts if is_name(n) or (counts[n] > 2 and re.fullmatch(r"[\w.@]+", n))}
    likely = {name for name in likely if not _SAID.search(name)}
    opening = likely.intersection(name for own in turns[:_OPENING_CUES] for name in own)
    recurring = {name for name in likely if counts[name] > 1}
    is_labelled = opening and (len(likely) > 1 or recurring or " " in min(opening))
    if names or is_labelled or sum(counts[name] > 2 for name in likely) > 1:
        return names | likely
    return {name for name in recurring if name.isupper()}


def _on_own_lines(texts: Sequence[str]) -> set[str]:
    found = [own for own in map(_ON_ITS_OWN_LINE.match, texts) if own]
    counts = Counter(map(_label, found))
    likely = sum(count for name, count in counts.items() if is_name(name) or name.isalnum())
    recur = len(counts) <= len(found) / 2 or (
        len(counts) < len(found) == sum(map(_opens_a_sentence, found)) == likely == len(texts)
    )
    if recur and len(found) >= 0.7 * len(texts) and likely > len(found) / 2:
        return {name for name in counts if is_name(name, is_sure=True)}
    return set(filter(_NUMBERED.fullmatch, counts))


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
