"""Timed words from cues, without what is not speech, and with rolling captions read once."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.speakers import with_speakers
from nextcut_engine.text.words import UNSPACED, Word, spaced, split_words, spread, whole_words

_NOTE = r"\[(?=[^\]]*[^\W\d])[^\]\[\d=+*]{2,}\]"
_SOUNDS = (
    r"m[u\u00fa]si|ap+lau|laugh|chuckl|rire|risa|lach|inaud|unintell|crosstalk|cough|sigh|throat|"
    r"noise|silence|pause|__|\u043c\u0443\u0437\u044b\u043a|[\u97f3\u7b11\u62cd\uc74c\uc6c3\ubc15]"
)
# A note such as [Music] stands between sentences or names a sound, unlike `press [Enter]`.
_NOT_SPEECH = re.compile(
    rf"(?:^|(?<=[.?!>\-\u3002]))(?:[ \t]*{_NOTE})+(?![ \t]*[a-z]|[A-Z(.,])|"
    rf"(?<![A-Za-z\d_)])(?=\[[^\]]*(?i:{_SOUNDS})){_NOTE}|^\s*\((?:\S+ ){{0,3}}\S*[^\s.?!]\)\s*$|"
    r"\(\.\.\.\)|[\u266a\u266b]|(?:^|(?<=[.?!]))\s*>>+|^\s*-\s",
    re.MULTILINE,
)
_UNSPACED_BREAK = re.compile(rf"(?<=[{UNSPACED}\u3001\u3002])\n(?=[{UNSPACED}])")
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u2060\ufeff]")
# Whisper's own subtitles may break `l'OCDE` or `Moyen-Age` between two cues.
_SECOND_HALF = re.compile(r"['\u2019-][^\W\d]")
_FASTEST_LETTERS_A_SECOND = 15
# Captions stay up after the words are said. Nobody speaks more slowly than this.
_LONGEST_WORD_SECONDS = 1.2


def words_of(cues: Iterable[Cue]) -> list[Word]:
    """Empty for a camera's log of its settings, which drones save as subtitles."""
    named = with_speakers(_with_whole_words(sorted(dict.fromkeys(cues), key=lambda cue: cue.start)))
    spoken = [cue for own in named if (cue := replace(own, text=_spoken(own.text))).text]
    # A line break is no space in Japanese, but rolling captions repeat whole lines.
    pieces = [[word.lstrip("\n") for word in split_words(cue.text)] for cue in spoken]
    if _is_a_log(pieces):
        return []
    repeats = _repeats(spoken, pieces)
    spoken = _in_turn(spoken)
    fresh = [own for own in zip(spoken, pieces, repeats, strict=True) if own[2] < len(own[1])]
    words: list[Word] = []
    for index, (cue, texts, repeated) in enumerate(fresh):
        following = fresh[index + 1][0].start if index + 1 < len(fresh) else cue.end
        start = max(cue.start, words[-1].end if words else 0)
        # Two cues that start together share their time.
        end = min(cue.end, following) if following > start else (start + cue.end) / 2
        timed = _timed(texts, cue.tokens, repeated, start, max(start, end))
        words += (replace(word, speaker=word.speaker or cue.speaker) for word in timed)
    return whole_words(words)


def _spoken(text: str) -> str:
    text = _CONTROLS.sub("", unicodedata.normalize("NFC", text))
    lines = _UNSPACED_BREAK.split(_NOT_SPEECH.sub(" ", text))
    return spaced("\n".join(" ".join(line.split()) for line in lines))


def _is_a_log(pieces: Sequence[list[str]]) -> bool:
    """Its cues are full of numbers, and differ in little else."""
    numbers = sum(any(map(str.isdigit, piece)) for cue in pieces for piece in cue)
    forms = {re.sub(r"[\W\d]", "", "".join(cue)) for cue in pieces}
    are_alike = len(forms) <= max(1, len(pieces) / 5) < len(pieces)
    return are_alike and numbers > 0.3 * sum(map(len, pieces))


def _with_whole_words(cues: Sequence[Cue]) -> list[Cue]:
    """Gives the end of a word that was broken between two cues back to the first."""
    # whisper.cpp starts a cue with a space, unless it goes on with a word.
    marks_words = sum(cue.text[:1] == " " for cue in cues) > len(cues) / 4
    whole = list(cues[:1])
    for cue in cues[1:]:
        before, rest = whole[-1], re.match(rf"[^\s{UNSPACED}]+", cue.text)
        is_half = marks_words or (before.text[-1:].isalpha() and _SECOND_HALF.match(cue.text))
        if not (rest and is_half and cue.start - before.end < 0.1):
            whole.append(cue)
        elif left := cue.text[rest.end() :].rstrip():
            whole[-1:] = replace(before, text=before.text + rest[0]), replace(cue, text=left)
        else:
            whole[-1] = replace(before, text=before.text + rest[0], end=cue.end)
    return whole


def _in_turn(cues: Sequence[Cue]) -> list[Cue]:
    """Where two speak at once, the one who cuts in waits until the other has had time to finish."""
    turns = list(cues[:1])
    for cue in cues[1:]:
        first = turns[-1]
        if first.speaker and cue.start < first.end and (cue.speaker != first.speaker):
            end, own = max(first.end, cue.end), len(first.text)
            share = first.start + (end - first.start) * own / (own + len(cue.text))
            start = max(cue.start, min(share, first.end))
            needed = start + len(cue.text) / _FASTEST_LETTERS_A_SECOND
            cue = replace(cue, start=start, end=max(cue.end, min(end, needed)))
        turns.append(cue)
    return turns


def _repeats(cues: Sequence[Cue], pieces: Sequence[list[str]]) -> list[int]:
    """How many of each cue's words were already on screen, if these captions roll."""
    bare = [[piece.strip() for piece in cue] for cue in pieces]
    repeats = [0] * len(cues[:1])
    for (earlier, before), (later, now) in pairwise(zip(cues, bare, strict=True)):
        sizes = (
            range(min(len(before), len(now), 100), 0, -1) if later.start - earlier.end < 1 else ()
        )
        repeats.append(next((size for size in sizes if before[-size:] == now[:size]), 0))
    return repeats if sum(size > 1 for size in repeats) > 0.3 * len(cues) else [0] * len(cues)


def _timed(
    texts: Sequence[str], tokens: Sequence[Word], skipped: int, start: float, end: float
) -> Iterator[Word]:
    """Words that no token times share the time between those that one does."""
    if not tokens:
        longest = 4 + (len(texts) - skipped) * _LONGEST_WORD_SECONDS
        yield from spread(texts[skipped:], start, min(end, start + longest))
        return
    is_gapless = all(one.end == other.start for one, other in pairwise(tokens))
    paired = list(zip(texts, _tokens_of(texts, tokens), strict=True))[skipped:]
    runs = [(own, [text for text, _ in run]) for own, run in groupby(paired, lambda pair: pair[1])]
    for (own, said), (following, _) in pairwise([*runs, (None, [])]):
        limit = min(end, max(start, tokens[following[0]].start)) if following else end
        first = min(max(start, tokens[own[0]].start), limit) if own else start
        last = tokens[own[1]].end if own else limit
        # Where a token just lasts until the next, the pause after it is part of it.
        if math.isnan(last) or (last >= limit and is_gapless):
            last = min(limit, first + len(said) * _LONGEST_WORD_SECONDS / 2)
        start = min(max(first, last), limit)
        speaker = tokens[own[0]].speaker if own else ""
        yield from (replace(word, speaker=speaker) for word in spread(said, first, start))


def _tokens_of(texts: Sequence[str], tokens: Sequence[Word]) -> list[tuple[int, int] | None]:
    """For each word, the first and the last token that spell its letters."""
    letters, spelt = (
        [(index, letter) for index, text in enumerate(own) for letter in text if letter.isalnum()]
        for own in (texts, [token.text for token in tokens])
    )
    one, other = ("".join(letter for _, letter in own) for own in (letters, spelt))
    blocks = [(0, 0, len(one))]
    if one != other:
        blocks = list(
            SequenceMatcher(None, one, other, autojunk=len(one) > 2000).get_matching_blocks()
        )
    found: list[tuple[int, int] | None] = [None] * len(texts)
    for first, first_spelt, size in blocks:
        for offset in range(size):
            word, token = letters[first + offset][0], spelt[first_spelt + offset][0]
            found[word] = (found[word] or (token, token))[0], token
    return found
