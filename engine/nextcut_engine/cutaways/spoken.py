"""Tells when a talk's words are said, aligning only the sentences that are asked about."""

from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot.mentions import Mention
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.words import Word, join_words
from nextcut_proto.time import Span

# A word is seldom further than this from its estimated time.
_MARGIN_SECONDS = Fraction(3)


class SpokenText:
    """A talk's sentences, whose times are estimates until `times_of` has been asked about them."""

    def __init__(self, store: AnalysisStore, audio: AudioAnalysis, task: Task) -> None:
        self._store, self._audio, self._task = store, audio, task
        self._words = list(audio.transcript.words)
        self.sentences = sentences_of(self._words)
        self._firsts = [0, *accumulate(len(sentence.words) for sentence in self.sentences)]

    def times_of(self, mention: Mention) -> tuple[tuple[float, float], tuple[float, float]]:
        """Returns the start and end of a mention's words, and those of its sentence."""
        words, sentence = self._aligned(mention.sentence), self.sentences[mention.sentence]
        indent = len(sentence.words[0].text) - len(sentence.words[0].text.lstrip())
        ends = list(accumulate(len(word.text) for word in sentence.words))
        first, last = (bisect_left(ends, indent + at) for at in (mention.start + 1, mention.end))
        return (words[first].start, words[last].end), (words[0].start, words[-1].end)

    def said_in(self, span: Span) -> str:
        """Returns the words that are said during a span."""
        start, end = float(span.start), float(span.end)
        return join_words(word for word in self._words if start <= word.middle < end)

    def _aligned(self, number: int) -> list[Word]:
        """Times a sentence's words by the sound, and keeps those times."""
        rows = slice(*self._firsts[number : number + 2])
        estimated = self._words[rows]
        span = Span(Fraction(estimated[0].start), Fraction(max(w.end for w in estimated)))
        timed = timed_words(self._store, self._audio, span.padded(_MARGIN_SECONDS), self._task)
        runs = (timed[first : first + len(estimated)] for first in range(len(timed)))
        same = (run for run in runs if join_words(run) == join_words(estimated))
        self._words[rows] = min(
            (run for run in same if len(run) == len(estimated)),
            key=lambda run: abs(run[0].start - estimated[0].start),
            default=estimated,
        )
        return self._words[rows]
