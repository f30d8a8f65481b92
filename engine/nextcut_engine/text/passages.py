"""Splits a sentence into passages that are short enough to be about one picture."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nextcut_engine.text.word_spans import word_spans

# In Latin letters. SigLIP reads no more than this of Russian or Chinese.
_MAX_LENGTH = 120
# What a character counts for, by its bytes in UTF-8. SigLIP takes a token for each of three.
_LENGTHS = {1: 1, 2: 2, 3: 6, 4: 8}
# A break at punctuation wins against the middle if it is at most this share of the text away.
_PUNCTUATION_BONUS = 0.3
_MAX_COMPOUND_CHARACTERS = 4

TextSpan = tuple[int, int]


def passage_spans(text: str) -> list[TextSpan]:
    """Returns the start and end of each passage. A text without any word has none."""
    words = list(word_spans(text))
    return list(_split(text, words, 0, len(text))) if words else []


def _split(text: str, words: Sequence[TextSpan], start: int, end: int) -> Iterator[TextSpan]:
    length = sum(_LENGTHS[len(char.encode(errors="replace"))] for char in text[start:end])
    if length <= _MAX_LENGTH or len(words) == 1:
        yield start, start + len(text[start:end].rstrip())
        return

    def cost(index: int) -> float:
        has_mark = bool(text[words[index - 1][1] : words[index][0]].strip())
        return abs((words[index][0] - start) / (end - start) - 0.5) - _PUNCTUATION_BONUS * has_mark

    best = min(range(1, len(words)), key=cost)
    yield from _split(text, words[:best], start, words[best][0])
    yield from _split(text, words[best:], words[best][0], end)


def naming_spans(passage: str) -> list[TextSpan]:
    """Returns the parts of a passage that could name a thing: its words, and short touching pairs.

    The pairs are for scripts without spaces, whose compounds may have been cut up.
    """
    words = list(word_spans(passage))
    pairs = [
        (start, end)
        for (start, middle), (next_start, end) in pairwise(words)
        if middle == next_start and end - start <= _MAX_COMPOUND_CHARACTERS
    ]
    return sorted(words + pairs) or [(0, len(passage))]
