"""Groups words into sentences: by punctuation, and by pauses where there is none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nextcut_engine.text.words import Word, joined

_QUESTION_MARKS = "?\uff1f\u061f\u037e"
_STOPS = f".!\u2026\u3002\uff01\u0964\u06d4\u0589\u1362{_QUESTION_MARKS}"
_CLOSERS = "\"')]\u201d\u2019\u00bb\u300d\u300f"
_ABBREVIATION = re.compile(
    r"(mr|mrs|ms|dr|prof|st|vs|hon|mt|sr|sra|jr|mme|nr|bzw|[b-hj-z]|(\w\.)+\w)\.", re.IGNORECASE
)
# These end in a question mark, but wait for no answer.
_TAG = re.compile(
    r"(^|, ?)(right|okay|ok|all right|you know|yeah|huh|eh|no|oder|ja)\W+$", re.IGNORECASE
)
_LONG_PAUSE_SECONDS = 3
_MOST_WORDS = 50
_MOST_UNPUNCTUATED_WORDS = 24
_FEWEST_WORDS = 4


@dataclass(frozen=True)
class Sentence:
    words: tuple[Word, ...]
    # False if only a pause or its length ended it, so that it may go on in the next.
    is_closed: bool

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @cached_property
    def text(self) -> str:
        return joined(self.words)

    @property
    def speaker(self) -> str:
        return self.words[0].speaker

    @property
    def asks(self) -> bool:
        text = self.text.rstrip(f"{_CLOSERS}!")
        return text.endswith(tuple(_QUESTION_MARKS)) and not _TAG.search(text)


def sentences_of(words: Sequence[Word]) -> list[Sentence]:
    stops = [i for i, word in enumerate(words[:-1]) if _has_stop(word)]
    # Subtitlers end each line with a stop, and only the next one's small letter shows the truth.
    has_capitals = sum(not _starts_small(words[i + 1]) for i in stops) > 0.2 * len(stops)
    most = _MOST_WORDS if len(stops) > len(words) / 100 else _MOST_UNPUNCTUATED_WORDS
    sentences: list[Sentence] = []
    first = 0
    for end in range(1, len(words) + 1):
        is_last = end == len(words)
        is_closed = is_last or (
            _has_stop(words[end - 1]) and not (has_capitals and _starts_small(words[end]))
        )
        if is_closed or _is_broken_off(words[end - 1], words[end]):
            said = [*map(_without_false_stop, words[first : end - 1]), words[end - 1]]
            sentences += _parts(said, is_closed, most)
            first = end
    return sentences


def _is_broken_off(word: Word, following: Word) -> bool:
    return following.start - word.end >= _LONG_PAUSE_SECONDS or following.speaker != word.speaker


def _has_stop(word: Word) -> bool:
    text = word.text.strip().rstrip(_CLOSERS)
    return text.endswith(tuple(_STOPS)) and not _ABBREVIATION.fullmatch(text)


def _without_false_stop(word: Word) -> Word:
    is_false = _has_stop(word) and word.text.endswith(".") and not word.text.endswith("..")
    return replace(word, text=word.text[:-1]) if is_false else word


def _starts_small(word: Word) -> bool:
    return next((letter for letter in word.text if letter.isalnum()), "").islower()


def _parts(words: Sequence[Word], is_closed: bool, most: int) -> Iterator[Sentence]:
    first = 0
    while len(words) - first > most:
        places = range(first + _FEWEST_WORDS, min(first + most, len(words) - _FEWEST_WORDS) + 1)
        end = max(reversed(places), key=lambda place: _breath(words[place - 1], words[place]))
        yield Sentence(tuple(words[first:end]), is_closed=False)
        first = end
    yield Sentence(tuple(words[first:]), is_closed)


def _breath(before: Word, after: Word) -> float:
    has_mark = not before.text[-1:].isalnum()
    return after.start - before.end + 0.3 * has_mark + 0.1 * after.is_timed
