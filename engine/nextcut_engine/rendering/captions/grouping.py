"""Groups spoken words into captions of a few words, which end where a phrase does."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from nextcut_engine.rendering.captions.phrases import Phrase
from nextcut_engine.rendering.captions.placement import Band
from nextcut_engine.rendering.captions.styles import Look
from nextcut_engine.rendering.captions.typesetting import Typesetter
from nextcut_engine.text.words import Word, distribute_words

# A caption stays this long after its last word, and up to twice as long if that spares a blink.
_LINGER_SECONDS = 0.4
# A caption that is shown for less than this is hard to read, and for more than this, dull.
_BRIEF_SECONDS, _LONG_SECONDS = 0.7, 3.0
# A word that is glued to the one before, as in Chinese, counts as this much of a word.
_UNSPACED_WORD = 0.6
# A full stop stays after a digit or a single letter, as in `3.` and `U.S.`, and in an ellipsis.
_FINAL_STOP = re.compile(r"(?<=[^\s.][^\s.\d])\.$|(?<=\S)[,\u060c\u0964]$")
# Chinese and Japanese subtitles leave these out in any style.
_FINAL_HAN_STOP = re.compile("(?<=.)[\u3001\u3002\uff0c]$")


@dataclass(frozen=True, slots=True)
class Caption:
    """The words that are shown together from `start` to `end`, in seconds."""

    start: float
    end: float
    lines: tuple[tuple[str, ...], ...]
    # When each word is spoken, in the order of the lines.
    word_starts: tuple[float, ...]
    right_to_left: bool
    band: Band


def group_words(
    phrases: Sequence[Phrase], typesetter: Typesetter, look: Look, bands: Sequence[Band]
) -> list[Caption]:
    """Returns captions in order. None runs over a phrase's end or a change of band."""
    captions: list[Caption] = []
    for phrase in phrases:
        scored = [pair for word, score in phrase.words for pair in _fit(word, score, typesetter)]
        for index, group in groupby(scored, lambda pair: _band_index(bands, pair[0].middle)):
            band, pairs = bands[index], list(group)
            for chosen, lines in _best_groups(pairs, typesetter, look.max_words, band.lines):
                texts = [word.text for word in chosen]
                texts[-1] = _FINAL_HAN_STOP.sub("", texts[-1])
                if not look.keeps_stops:
                    texts[-1] = _FINAL_STOP.sub("", texts[-1])
                starts = tuple(accumulate((word.start for word in chosen), max))
                line_texts = tuple(tuple(texts[first:end]) for first, end in lines)
                # The caption before ends at a cut that moves the band, so this starts there.
                start = band.start if starts[0] < band.start + _LINGER_SECONDS else starts[0]
                if captions and captions[-1].band is band:
                    start = max(starts[0], captions[-1].start)
                captions.append(
                    Caption(start, chosen[-1].end, line_texts, starts, phrase.right_to_left, band)
                )
    return list(_linger(captions))


def _band_index(bands: Sequence[Band], seconds: float) -> int:
    return bisect_right(bands, seconds, key=lambda band: band.start) - 1


def _fit(word: Word, score: float, typesetter: Typesetter) -> list[tuple[Word, float]]:
    """Returns a word, in pieces if it is too wide, each with the score of the break after it."""
    *pieces, last = distribute_words(typesetter.split_wide(word.text), word.start, word.end)
    return [*((piece, -1.0) for piece in pieces), (last, score)]


def _best_groups(
    scored: Sequence[tuple[Word, float]], typesetter: Typesetter, max_words: int, max_lines: int
) -> list[tuple[list[Word], list[tuple[int, int]]]]:
    """Returns the groups with the least total cost, each with its lines, by dynamic programming."""
    words, scores = [word for word, _ in scored], [score for _, score in scored]
    texts = [word.text for word in words]
    # For each end: the least cost of the words before it, and the last group's start and lines.
    best: list[tuple[float, int, list[tuple[int, int]]]] = [(0, 0, [])]
    for end in range(1, len(words) + 1):
        choices, count = [], 0.0
        for first in range(end - 1, -1, -1):
            count += 1 if texts[first].startswith(" ") else _UNSPACED_WORD
            inner = scores[first : end - 1]
            # One word too many is allowed, at a cost, for the sake of a better break.
            if count > max_words + 1 or not (
                lines := typesetter.wrap(texts[first:end], inner, max_lines)
            ):
                break
            until = words[end].start if end < len(words) else words[-1].end
            cost = _group_cost(count / max_words, until - words[first].start, inner, lines)
            cost -= scores[end - 1] if end < len(words) else 0
            choices.append((best[first][0] + cost, first, lines))
        best.append(min(choices))
    groups, end = [], len(words)
    while end:
        _, first, lines = best[end]
        groups.append((words[first:end], lines))
        end = first
    return groups[::-1]


def _group_cost(
    fullness: float, seconds: float, scores: Sequence[float], lines: Sequence[tuple[int, int]]
) -> float:
    """Returns the cost of one caption, on the scale of the scores of the breaks within it.

    `fullness` is its number of words, as a fraction of the style's limit.
    """
    # The constant favours fewer captions.
    size = 0.6 + 2 * (fullness - 0.75) ** 2 + 0.5 * (fullness > 1)
    pace = 1.5 * max(0, 1 - seconds / _BRIEF_SECONDS) + max(0, seconds - _LONG_SECONDS)
    # A comma or a pause may lie between two lines, but better not within one.
    commas = sum(score > 0.9 for first, end in lines for score in scores[first : end - 1])
    bad_line_breaks = sum(max(0, -scores[end - 1]) for _, end in lines[:-1])
    return size + pace + 0.5 * commas + 0.25 * bad_line_breaks


def _linger(captions: Sequence[Caption]) -> Iterator[Caption]:
    """Lets each caption stay a moment after its last word, or until the next if that is soon."""
    starts = [*(caption.start for caption in captions), math.inf]
    for caption, following in zip(captions, starts[1:], strict=True):
        is_soon = following - caption.end < 2 * _LINGER_SECONDS
        end = following if is_soon else caption.end + _LINGER_SECONDS
        yield replace(caption, end=min(end, caption.band.end))
