"""Groups timed words into captions, and formats captions as SRT."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pysubs2

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.line_breaks import split_at_break_points
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.words import Word, join_words

# Two lines of a subtitle file.
SUBTITLE_LETTERS = 84
_LINGER_SECONDS = 0.3
_PAUSE_SECONDS = 1.0
# pysubs2 reads any text as ASS: it turns `\h`, `\n` and `\N` into whitespace, and drops a cue with
# `\p1` in braces as a drawing. A NUL after each backslash hides these from it while it writes.
_MASKED_BACKSLASH = "\\\0"


def captions_of(words: Sequence[Word], start: float, end: float, max_letters: int) -> list[Cue]:
    """Returns captions for the words between `start` and `end`, timed in seconds from `start`.

    A longer phrase is split into captions of similar width, each of about `max_letters` or fewer.
    """
    inside = [word for word in words if start <= word.middle < end]
    has_word_times = sum(word.is_timed for word in words) > 0.6 * len(words)
    parts = split_into_parts(inside)
    if has_word_times:
        phrases = split_at_sentences_and_pauses(parts)
    else:
        phrases = _split_at(parts, {index for index, part in enumerate(parts) if part.is_timed})
    groups = [group for phrase in phrases for group in _split_evenly(phrase, max_letters)]
    cues = []
    for index, group in enumerate(groups):
        next_start = groups[index + 1][0].start if index + 1 < len(groups) else end
        last = min(group[-1].end + _LINGER_SECONDS * has_word_times, next_start, end)
        cues.append(Cue(max(group[0].start - start, 0), last - start, join_words(group)))
    return [cue for cue in cues if cue.end > cue.start]


def split_into_parts(words: list[Word]) -> list[Word]:
    """Splits the words' text afresh into the parts that a caption must keep whole.

    A subtitle or a recogniser may end a word inside a Japanese one. A pause is always a break.
    """
    runs = _split_at(words, _pause_indices(words))
    return [part for run in runs for part in _split_at_break_points(run)]


def split_at_sentences_and_pauses(words: list[Word]) -> list[list[Word]]:
    """Splits timed words into phrases, at each sentence's end and at each pause."""
    ends = np.cumsum([len(sentence.words) for sentence in sentences_of(words)]).tolist()
    return _split_at(words, {*ends, *_pause_indices(words)})


def _split_at_break_points(words: list[Word]) -> list[Word]:
    """Returns the parts of a run of words, timed by the positions of their letters in the words."""
    offsets = np.cumsum([0, *(len(word.text) for word in words)]).tolist()

    def locate(letter: int, is_end: bool) -> tuple[float, Word]:
        index = bisect_right(offsets, letter - is_end) - 1
        word = words[index]
        return word.start + (word.end - word.start) * (letter - offsets[index]) / len(
            word.text
        ), word

    parts, first = [], 0
    for text in split_at_break_points("".join(word.text for word in words)):
        (start, word), (end, _) = locate(first, False), locate(first + len(text), True)
        starting = words[bisect_left(offsets, first) : bisect_left(offsets, first + len(text))]
        is_timed = any(other.is_timed for other in starting)
        parts.append(replace(word, start=start, end=end, text=text, is_timed=is_timed))
        first += len(text)
    return parts


def _split_at(words: list[Word], indices: Iterable[int]) -> list[list[Word]]:
    return [words[first:end] for first, end in pairwise(sorted({0, *indices, len(words)}))]


def _pause_indices(words: Sequence[Word]) -> set[int]:
    """Returns the index of each word that follows a pause."""
    return {i for i, (a, b) in enumerate(pairwise(words), 1) if b.start - a.end > _PAUSE_SECONDS}


def _split_evenly(words: list[Word], max_letters: int) -> list[list[Word]]:
    """Splits a phrase into groups of similar width, as few as `max_letters` allows."""
    # A character of three bytes in UTF-8, such as a Chinese one, is about as wide as two letters.
    widths = np.cumsum([(len(w.text) + len(w.text.encode())) // 2 for w in words])
    count = math.ceil(widths[-1] / max_letters)
    ends = np.searchsorted(widths, widths[-1] * np.arange(1, count) / count, "right")
    return _split_at(words, ends.tolist())


def format_srt(cues: Sequence[Cue]) -> str:
    """Returns the text of an SRT file that holds the cues."""
    subtitles = pysubs2.SSAFile()
    for cue in cues:
        start, end = pysubs2.make_time(s=cue.start), pysubs2.make_time(s=cue.end)
        text = _escape(cue.text).replace("\\", _MASKED_BACKSLASH)
        subtitles.append(pysubs2.SSAEvent(start, end, text))
    # Without `keep_ssa_tags`, pysubs2 removes everything in braces.
    return subtitles.to_string("srt", keep_ssa_tags=True).replace(_MASKED_BACKSLASH, "\\")


def _escape(text: str) -> str:
    """Inserts an invisible word joiner into whatever looks like a tag, an entity or a timing.

    SRT has no escape syntax, and players would act on these.
    """
    return re.sub(r"<(?=[\w/])|\{(?=\\)|--(?=>)|&(?=#?\w+;)", "\\g<0>\u2060", text)
