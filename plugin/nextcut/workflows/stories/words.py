"""The words of a recording, and the frames at which to cut beside them."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate

from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.transcripts import WordTimesResult
from nextcut_proto.values import Outline, TimedSentence, TimedWord

# The most of a pause that stays with the word before it, and with the word after it.
_TAIL_SECONDS, _LEAD_SECONDS = 0.2, 0.15
# In a longer pause, something may be shown. It is not cut along with the words beside it.
_LONG_PAUSE_SECONDS = 1.5
# A word is said at most this far from its estimated time.
_ESTIMATE_ERROR_SECONDS = 7
# The engine times half a minute of words together, so a correction may move any of those.
_CORRECTION_REACH_SECONDS = 60


class Words:
    """A transcript's words, which are named by their indices.

    Their times are estimates at first. The engine times a few by the sound when they are needed.

    Indices change with a correction. So words are stored as a mark: a span that holds the middles
    of their estimated times.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._words = [word for sentence in outline.sentences for word in sentence.words]
        milliseconds = (round(500 * (word.start + word.end)) for word in self._words)
        # Where each sentence's words start, and where the last one's end.
        self._starts = [0, *accumulate(len(sentence.words) for sentence in outline.sentences)]
        # Words of overlapping subtitles must stay in order, and each needs a time of its own.
        self._middles = list(accumulate(milliseconds, lambda last, next: max(last + 1, next)))
        self._times = [times for sentence in outline.sentences for times in _times_in(sentence)]
        self._timed: set[int] = set()
        # It rises whenever any times change.
        self.version = 0
        # Whether some words could not be matched to the sound.
        self.has_estimates = False

    def __len__(self) -> int:
        return len(self._words)

    def corrected(self, outline: Outline) -> "Words":
        """Returns the words of a newer outline, with the exact times that still hold."""
        newer = Words(outline)
        indices = {word: index for index, word in enumerate(newer._words)}
        changed = [word.start for word in indices.keys() ^ set(self._words)]
        for index in self._timed.copy():
            word = self._words[index]
            if all(abs(word.start - time) > _CORRECTION_REACH_SECONDS for time in changed):
                newer._times[indices[word]] = self._times[index]
                newer._timed.add(indices[word])
        return newer

    def same_runs(self, older: "Words", runs: Sequence[range]) -> list[range]:
        """Returns the words that a correction has made of some runs of older ones.

        Added words spread into the pauses, so an edge is found by an unchanged word beside it.
        """
        indices = {self._identity(index): index for index in range(len(self))}

        def edge(old: int) -> int:
            for index in older.beside(old):
                if (new := indices.get(older._identity(index))) is not None:
                    return new + old - index
            return self.marked(older.mark(range(old, old))).start

        return [range(edge(run.start), edge(run.stop)) for run in runs]

    def of_sentence(self, row: int) -> range:
        """Returns the words of the outline's sentence with this index."""
        return range(self._starts[row], self._starts[row + 1])

    def text(self, words: Iterable[int]) -> str:
        return "".join(self._words[index].text for index in words).strip()

    def estimated_time(self, index: int) -> Fraction:
        """Returns the time by which the engine knows a word."""
        return Fraction(self._middles[index], 1000)

    def frames(self, words: range) -> list[int]:
        """Returns the first frame that starts within each of some words."""
        rate = float(self.outline.rate)
        return [math.ceil(start * rate) for start, _ in self._times[words.start : words.stop]]

    def mark(self, words: range) -> Span:
        """Returns the mark of some words. It reaches halfway to their neighbours."""
        return Span(self._boundary_before(words.start), self._boundary_before(words.stop))

    def marked(self, mark: Span) -> range:
        """Returns the words of a mark."""
        edges = (math.ceil(1000 * time) for time in (mark.start, mark.end))
        return range(*(bisect_left(self._middles, edge) for edge in edges))

    def within(self, span: Span) -> range:
        """Returns the words whose middles lie in a span."""
        edges = 2 * float(span.start), 2 * float(span.end)
        return range(*(bisect_left(self._times, edge, key=sum) for edge in edges))

    def are_said_in(self, span: Span, struck: Sequence[range]) -> bool:
        """Returns whether any part of a word that is not struck lies in a span."""
        inside, start, end = self.within(span), float(span.start), float(span.end)
        near = range(max(0, inside.start - 1), min(inside.stop + 1, len(self)))
        kept = (self._times[index] for index in near if not any(index in run for run in struck))
        return any(first < end and last > start for first, last in kept)

    def spoken_span(self, words: range) -> Span:
        """Returns the time from the start of some words to their end, to the millisecond."""
        start, end = self._times[words.start][0], self._times[words.stop - 1][1]
        return Span(
            Fraction(round(1000 * start), 1000), Fraction(round(1000 * max(start, end)), 1000)
        )

    def clip(self, words: range) -> Span:
        """Returns the frames that hold all of some words, and a little of the pauses around."""
        start, end = self._in_point(words.start), self._out_point(words.stop - 1)
        start = min(start, self.outline.duration - 1 / self.outline.rate)
        return Span(start, max(end, start + 1 / self.outline.rate))

    def cut(self, words: range) -> Span | None:
        """Returns the frames to take out with some words. None holds any of another word.

        It is None if the words do not fill a frame.
        """
        first, stop = words.start, words.stop
        is_long = [self._pause_before(index) > _LONG_PAUSE_SECONDS for index in (first, stop)]
        start = self._in_point(first) if is_long[0] else self._out_point(first - 1)
        end = self._out_point(stop - 1) if is_long[1] else self._in_point(stop)
        return Span(start, end) if start < end else None

    def beside(self, index: int) -> range:
        """Returns the words on both sides of a cut that lies before the word with this index."""
        return range(max(0, index - 1), min(index + 1, len(self)))

    def are_timed(self, words: range) -> bool:
        return self._timed.issuperset(words)

    def span_to_time(self, words: range) -> Span:
        """Returns a span in which some words are sure to be said."""
        estimated = Span(self.estimated_time(words.start), self.estimated_time(words.stop - 1))
        return estimated.padded(Fraction(_ESTIMATE_ERROR_SECONDS))

    def take_times(self, words: range, result: WordTimesResult) -> None:
        """Takes in the engine's answer for `span_to_time(words)`."""
        for index, word in self.indexed(result):
            self._times[index] = word.start, word.end
            self._timed.add(index)
        self._timed.update(words)
        self.has_estimates |= result.is_estimated
        self.version += 1

    def indexed(self, result: WordTimesResult) -> list[tuple[int, TimedWord]]:
        """Returns the engine's words with their indices. It refuses another transcript's."""
        own = self._words[result.first : result.first + len(result.words)]
        # A word of a sentence may have lost a full stop.
        if [w.text.rstrip(".") for w in own] != [w.text.rstrip(".") for w in result.words]:
            raise BadRequestError("The subtitles have changed. Open the review again.")
        return list(enumerate(result.words, result.first))

    def _identity(self, index: int) -> tuple[int, float]:
        """Returns what a word keeps until a correction moves it."""
        return self._middles[index], self._words[index].start

    def _boundary_before(self, index: int) -> Fraction:
        before = self._middles[index - 1] if index else self._middles[0] - 1000
        after = self._middles[index] if index < len(self) else self._middles[-1] + 1000
        return Fraction((before + after + 1) // 2, 1000)

    def _pause_before(self, index: int) -> float:
        if index in (0, len(self)):
            return math.inf
        return max(0, self._times[index][0] - self._times[index - 1][1])

    def _in_point(self, index: int) -> Fraction:
        time = self._times[index][0] - min(_LEAD_SECONDS, self._pause_before(index) / 2)
        return self._time_of(math.floor(time * self.outline.rate + 1e-6))

    def _out_point(self, index: int) -> Fraction:
        time = self._times[index][1] + min(_TAIL_SECONDS, self._pause_before(index + 1) / 2)
        return self._time_of(math.ceil(time * self.outline.rate - 1e-6))

    def _time_of(self, frame: int) -> Fraction:
        return min(max(0, frame) / self.outline.rate, self.outline.duration)


def _times_in(sentence: TimedSentence) -> list[tuple[float, float]]:
    """Returns the words' times, squeezed into the sentence's span, which follows the sound."""
    words, span = sentence.words, sentence.span
    first, last = words[0].start, words[-1].end
    start, end = max(first, float(span.start)), min(last, float(span.end))
    if end <= start:
        start, end = float(span.start), float(span.end)
    scale = (end - start) / (last - first) if last > first else 0
    return [(start + (w.start - first) * scale, start + (w.end - first) * scale) for w in words]
