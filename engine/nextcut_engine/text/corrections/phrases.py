"""Finds a phrase in timed words, and replaces it. A place is a range of their joined text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from nextcut_engine.text.words import (
    UNSPACED_SCRIPTS,
    Word,
    add_leading_space,
    distribute_words,
    split_words,
)

Place = tuple[int, int]

# `\w` will not do for a letter, since it leaves out the vowel signs of Indic scripts.
_NOT_LETTERS = (
    r"\s!-/:-@\[-`{-~\xa1\xab\xbb\xbf\u060c\u061b\u061f\u06d4\u0964\u0965\u2010-\u205e"
    r"\u3001-\u3004\u3008-\u3020\uff01-\uff0f\uff1a-\uff20"
)
_LETTER = f"[^{_NOT_LETTERS}{UNSPACED_SCRIPTS}]"
_APOSTROPHE = "['\u2019]"
# A word, or one character of a script without spaces.
_UNIT = re.compile(f"[{UNSPACED_SCRIPTS}]|{_LETTER}+")
# A name may follow the French `l'` and come before `'s`. But `can` is not a word in `can't`.
_NO_WORD_END = re.compile(
    f"(?<={_LETTER})(?:{_LETTER}|{_APOSTROPHE}(?!s(?!{_LETTER})){_LETTER})", re.IGNORECASE
)
_NO_WORD_START = re.compile(
    f"(?<={_LETTER})(?={_LETTER})|(?<={_LETTER}{_APOSTROPHE})(?:[stdm]|ll|re|ve)(?!{_LETTER})"
)
_STOPS = re.compile(r"[.,!?;:\u2026\u3001\u3002\uff01\uff0c\uff1f]*")
# An added word takes this long from the pauses beside it, where there are any.
_ADDED_WORD_SECONDS = 0.35


def units_of(text: str) -> list[str]:
    """Returns a text's words without punctuation, or characters where a script has no spaces."""
    return _UNIT.findall(text)


def _edges(phrase: str) -> tuple[str, str]:
    """Returns the punctuation before a phrase's first letter, and that after its last."""
    units = list(_UNIT.finditer(phrase))
    return (phrase[: units[0].start()], phrase[units[-1].end() :]) if units else ("", "")


class Passage:
    """Some consecutive words, with their joined text."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.text = "".join(word.text for word in words)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each word starts in the text, and where the last one ends."""
        return [0, *accumulate(len(word.text) for word in self.words)]

    def find(self, phrase: str) -> list[Place]:
        """Returns a phrase's places, first letter to last, whatever its case and punctuation."""
        if not (units := units_of(phrase)):
            return []
        # The exact classes of letters are too slow to compile for each phrase.
        roughly, text = re.compile(r"[\W_]*".join(map(re.escape, units)), re.IGNORECASE), self.text
        places, start = [], 0
        while match := roughly.search(text, start):
            first, end = match.span()
            is_whole = not (_NO_WORD_START.match(text, first) or _NO_WORD_END.match(text, end))
            if is_found := is_whole and list(map(len, units_of(match[0]))) == list(map(len, units)):
                places.append((first, end))
            start = end if is_found else first + 1
        return places

    def find_with_edges(self, phrase: str) -> list[Place]:
        """Returns only the places that have the phrase's outer punctuation too, as in `.NET`."""
        leading, trailing = _edges(phrase)
        return [
            (first, end)
            for first, end in self.find(phrase)
            if self.text.endswith(leading, 0, first) and self.text.startswith(trailing, end)
        ]

    def neighbours(self, place: Place) -> tuple[str, str]:
        """Returns the word before a place and the word after it. Either may be empty."""
        first, end = place
        before, after = (
            units_of(self.text[max(0, first - 80) : first]),
            _UNIT.search(self.text, end),
        )
        return "".join(before[-1:]), after[0] if after else ""

    def time_of(self, place: Place) -> float:
        """Returns the middle of the first word of a place."""
        return self.words[self._index_at(place[0])].middle

    def replaced(self, places: Sequence[Place], heard: str, written: str) -> list[Word]:
        """Returns the words with `written` at each of some places, which are in order.

        Punctuation around a place stays, unless `heard` or `written` has its own there.
        """
        words = list(self.words)
        # From the end, so that the offsets of the places still to come stay right.
        for place in reversed(places):
            first, end = self._with_punctuation(place, heard, written)
            indices = slice(self._index_at(first), self._index_at(end - 1) + 1)
            text, offset = "".join(w.text for w in words[indices]), self.offsets[indices.start]
            before, after = text[: first - offset], text[end - offset :]
            is_capitalised = self.text[first].isupper() and heard.islower() and written.islower()
            new = written[:1].upper() + written[1:] if is_capitalised else written
            _rewrite(words, indices, before + new + after)
        return words

    def _index_at(self, offset: int) -> int:
        return min(bisect_right(self.offsets, offset), len(self.words)) - 1

    def _with_punctuation(self, place: Place, heard: str, written: str) -> Place:
        first, end = place
        leading, trailing = zip(_edges(heard), _edges(written), strict=True)
        first -= max(len(marks) * self.text.endswith(marks, 0, first) for marks in leading)
        lengths = [len(marks) * self.text.startswith(marks, end) for marks in trailing]
        if (
            trailing[1]
            and _STOPS.fullmatch(trailing[1])
            and (stops := _STOPS.match(self.text, end))
        ):
            lengths.append(len(stops[0]))
        return first, end + max(lengths)


def _rewrite(words: list[Word], indices: slice, text: str) -> None:
    """Replaces some words with those of a text, which share their time."""
    old, texts = words[indices], split_words(text)
    if not text.strip(" ,\uff0c\u3001") or _STOPS.fullmatch(text.strip()):
        _delete(words, indices, text.strip(" ,\uff0c\u3001"))
    elif len(texts) == len(old):
        words[indices] = (replace(word, text=new) for word, new in zip(old, texts, strict=True))
    else:
        wanted = _ADDED_WORD_SECONDS * max(0, len(texts) - len(old))
        latest = words[indices.stop].start if indices.stop < len(words) else old[-1].end
        earliest = words[indices.start - 1].end if indices.start else 0
        end = max(old[-1].end, min(old[-1].end + wanted, latest))
        start = min(old[0].start, max(old[0].start - wanted + end - old[-1].end, earliest))
        words[indices] = (
            replace(word, is_timed=word.is_timed and old[0].is_timed, speaker=old[0].speaker)
            for word in distribute_words(texts, start, end)
        )


def _delete(words: list[Word], indices: slice, stop: str) -> None:
    """Deletes words. Their full stop goes to the word before, and a cue's start to the next."""
    first, starts_cue = indices.start, any(word.is_timed for word in words[indices])
    del words[indices]
    if first and stop and not _edges(before := words[first - 1].text.rstrip(","))[1]:
        words[first - 1] = replace(words[first - 1], text=before + stop)
    if first < len(words):
        text, is_timed = words[first].text, words[first].is_timed or starts_cue
        words[first] = replace(
            words[first], text=add_leading_space(text.lstrip()), is_timed=is_timed
        )
