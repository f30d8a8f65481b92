"""Words as captions, and captions as an SRT file."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.line_breaks import unbroken_parts
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.words import Word, joined

_LINGER_SECONDS = 0.3
_PAUSE_SECONDS = 1.0


def captions_of(words: Sequence[Word], start: float, end: float, most_letters: int) -> list[Cue]:
    """Those said between two times, timed from the first."""
    inside = [word for word in words if start <= word.middle < end]
    has_word_times = sum(word.is_timed for word in words) > 0.6 * len(words)
    # A subtitle may end inside a Japanese word, but not if a pause follows.
    edges = sorted({0, *_pauses(inside), len(inside)})
    parts = [part for first, last in pairwise(edges) for part in _unbroken(inside[first:last])]
    groups = [g for own in _phrases(parts, has_word_times) for g in _evenly(own, most_letters)]
    cues = []
    for index, group in enumerate(groups):
        following = groups[index + 1][0].start if index + 1 < len(groups) else end
        last = min(group[-1].end + _LINGER_SECONDS * has_word_times, following, end)
        cues.append(Cue(max(group[0].start - start, 0), last - start, joined(group)))
    return [cue for cue in cues if cue.end > cue.start]


def _unbroken(words: list[Word]) -> list[Word]:
    """The same text, in the parts that no caption may divide, each timed by its letters."""
    firsts = np.cumsum([0, *(len(word.text) for word in words)]).tolist()

    def at(letter: int, is_end: bool) -> tuple[float, Word]:
        index = bisect_right(firsts, letter - is_end) - 1
        word = words[index]
        return word.start + (word.end - word.start) * (letter - firsts[index]) / len(
            word.text
        ), word

    parts, first = [], 0
    for text in unbroken_parts("".join(word.text for word in words)):
        (start, word), (end, _) = at(first, False), at(first + len(text), True)
        starting = words[bisect_left(firsts, first) : bisect_left(firsts, first + len(text))]
        is_timed = any(own.is_timed for own in starting)
        parts.append(replace(word, start=start, end=end, text=text, is_timed=is_timed))
        first += len(text)
    return parts


def _phrases(words: list[Word], has_word_times: bool) -> list[list[Word]]:
    """Subtitles keep their own cues. Words that are timed one by one go by sentence and pause."""
    if has_word_times:
        ends = set(np.cumsum([len(sentence.words) for sentence in sentences_of(words)]).tolist())
        ends |= _pauses(words)
    else:
        ends = {index for index, word in enumerate(words) if word.is_timed}
    return [words[first:end] for first, end in pairwise(sorted({0, *ends, len(words)}))]


def _pauses(words: Sequence[Word]) -> set[int]:
    return {i for i, (a, b) in enumerate(pairwise(words), 1) if b.start - a.end > _PAUSE_SECONDS}


def _evenly(words: list[Word], most_letters: int) -> Iterator[list[Word]]:
    # A character that needs three bytes is about twice as wide as a letter.
    widths = np.cumsum([(len(w.text) + len(w.text.encode())) // 2 for w in words])
    count = math.ceil(widths[-1] / most_letters)
    ends = np.searchsorted(widths, widths[-1] * np.arange(1, count) / count, "right")
    return (words[a:b] for a, b in pairwise(sorted({0, *ends.tolist(), len(words)})))


def as_srt(cues: Sequence[Cue]) -> str:
    return "".join(
        f"{number}\n{_stamp(cue.start)} --> {_stamp(cue.end)}\n{_as_text(cue.text)}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return (
        f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
    )


def _as_text(text: str) -> str:
    """SRT has no escapes, so an invisible joiner keeps players from seeing a tag or a timing."""
    return re.sub(r"<(?=[\w/])|\{(?=\\)|--(?=>)|&(?=#?\w+;)", "\\g<0>\u2060", text)
