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
from nextcut_engine.text.words import Word, spaced, split_words, spread, whole_words

# A note such as [Music], unlike `items[0]` or `[1, 2]`, stands alone and holds only words.
_NOT_SPEECH = re.compile(
    r"(?<![A-Za-z\d_\])])\[(?=[^\]]*[^\W\d])[^\]\[\d=+*]{2,}\](?![A-Za-z(\[])|^\s*\([^)]*\)\s*$|"
    r"\(\.\.\.\)|[\u266a\u266b]|(?:^|(?<=[.?!]))\s*>>+|^\s*-\s",
    re.MULTILINE,
)
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u2060\ufeff]")
# Whisper's own subtitles may break `l'OCDE` or `Moyen-Age` between two cues.
_SECOND_HALF = re.compile(r" ['\u2019-][^\W\d]")
# Captions stay up after the words are said. Nobody speaks more slowly than this.
_LONGEST_WORD_SECONDS = 1.2


def words_of(cues: Iterable[Cue]) -> list[Word]:
    """Empty for a camera's log of its settings, which drones save as subtitles."""
    named = with_speakers(sorted(dict.fromkeys(cues), key=lambda cue: cue.start))
    spoken = [cue for own in named if (cue := replace(own, text=_spoken(own.text))).text]
    pieces = [split_words(cue.text) for cue in spoken]
    if sum(any(map(str.isdigit, p)) for cue in pieces for p in cue) > 0.3 * sum(map(len, pieces)):
        return []
    repeats = _repeats(spoken, pieces)
    fresh = [own for own in zip(spoken, pieces, repeats, strict=True) if own[2] < len(own[1])]
    words: list[Word] = []
    for index, (cue, texts, repeated) in enumerate(fresh):
        following = fresh[index + 1][0].start if index + 1 < len(fresh) else cue.end
        start = max(cue.start, words[-1].end if words else 0)
        # Two cues that start together share their time.
        end = min(cue.end, following) if following > start else (start + cue.end) / 2
        if words and _goes_on(words[-1], texts[repeated], start):
            texts = [*texts[:repeated], texts[repeated][1:], *texts[repeated + 1 :]]
        timed = _timed(texts, cue.tokens, repeated, start, max(start, end))
        words += (replace(word, speaker=cue.speaker) if cue.speaker else word for word in timed)
    return whole_words(words)


def _spoken(text: str) -> str:
    text = _CONTROLS.sub("", unicodedata.normalize("NFC", text))
    return spaced(" ".join(_NOT_SPEECH.sub(" ", text).split()))


def _goes_on(before: Word, text: str, start: float) -> bool:
    return bool(
        before.text[-1:].isalpha() and start - before.end < 0.1 and _SECOND_HALF.match(text)
    )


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
    paired = list(zip(texts, _tokens_of(texts, tokens), strict=True))[skipped:]
    runs = [(own, [text for text, _ in run]) for own, run in groupby(paired, lambda pair: pair[1])]
    for (own, said), (following, _) in pairwise([*runs, (None, [])]):
        limit = min(end, max(start, tokens[following[0]].start)) if following else end
        first = min(max(start, tokens[own[0]].start), limit) if own else start
        last = tokens[own[1]].end if own else limit
        # Where a token just lasts until the next, the pause after it is part of it.
        if math.isnan(last) or (last >= limit and _is_gapless(tokens)):
            last = min(limit, first + len(said) * _LONGEST_WORD_SECONDS / 2)
        start = min(max(first, last), limit)
        yield from spread(said, first, start)


def _is_gapless(tokens: Sequence[Word]) -> bool:
    return all(one.end == other.start for one, other in pairwise(tokens))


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
