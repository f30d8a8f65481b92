"""Finds fillers, such as "um" and "uh", by their sound and by the transcript."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Flags, Floats, fill_gaps, true_runs
from nextcut_engine.text.filler_words import is_filler_word, may_be_english, sounds_like_filler
from nextcut_engine.text.words import Word, join_words
from nextcut_engine.tightening.removals import Unwanted
from nextcut_engine.tightening.sound import Sound
from nextcut_proto.tightening import RemovalKind

_SMOOTHING_STEPS, _MAX_GAP_STEPS = 5, 3
# The log odds within a filler, and those below which a step is surely a part of a word.
_INSIDE_LOGIT, _WORD_LOGIT = -0.5, -3.0
# The log odds that a filler must reach. It needs more where a word has been timed, though words are
# often timed on the filler before them. It needs most if it may be that word, or a word's last
# vowel, drawn out.
_PEAK_LOGIT, _PEAK_ON_WORD_LOGIT, _PEAK_IN_DOUBT_LOGIT = 0.7, 1.8, 3.0
# A filler starts afresh if the level just before it is this much lower.
_ONSET_DB, _ONSET_STEPS = 8, 4
_MIN_STEPS, _MAX_STEPS = 6, 100
# The hum of "um" may go on for this long after the classifier has lost it.
_MAX_TAIL_STEPS = 25
# A grunt or a sigh that is this far from any word is no hesitation.
_MAX_SECONDS_FROM_WORDS = 4


@dataclass(frozen=True)
class FillerFinder:
    """Finds the fillers in a sound. The arrays have one value for each of its steps."""

    sound: Sound
    words: Sequence[Word]
    # The classifier's log odds of a filler.
    logits: Floats
    is_english: Flags

    def find(self) -> list[Unwanted]:
        """Returns the fillers in order, but for those over music."""
        is_filler = np.zeros(len(self.sound), bool)
        for steps in self._heard():
            is_filler[steps] = True
        # The classifier learnt from English, and may not know the fillers of other languages.
        for word in filter(self._is_filler, self.words):
            if word.is_timed and not is_filler[steps := self.sound.steps_of(word)].any():
                is_filler[steps] = fill_gaps(self.sound.is_audible[steps], _MAX_GAP_STEPS)
        return [
            Unwanted(first, end, RemovalKind.FILLER, self._text(first, end))
            for first, end in true_runs(is_filler)
            if _MIN_STEPS <= end - first <= _MAX_STEPS and not self.sound.is_music[first:end].any()
        ]

    @cached_property
    def _smooth_logits(self) -> Floats:
        padded = np.pad(self.logits, _SMOOTHING_STEPS // 2, "edge")
        return np.convolve(padded, np.ones(_SMOOTHING_STEPS) / _SMOOTHING_STEPS, "valid")

    def _heard(self) -> Iterator[slice]:
        """Yields the steps of each filler that the classifier is sure enough of."""
        is_inside = np.minimum(self._smooth_logits, self.logits) > _INSIDE_LOGIT
        for first, end in true_runs(fill_gaps(is_inside, _MAX_GAP_STEPS)):
            is_audible = self.sound.is_audible[first:end]
            if is_audible.sum() >= _MIN_STEPS / 2 and (
                self._smooth_logits[first:end].max() > self._needed_logit(first, end)
            ):
                yield slice(first + int(is_audible.argmax()), self._end_of_sound(end))

    def _needed_logit(self, first: int, end: int) -> float:
        """Returns the log odds that a candidate must reach, given what else it may be."""
        if not (near := self._words_near(first, end, _MAX_SECONDS_FROM_WORDS)):
            return math.inf
        needed = [_PEAK_LOGIT]
        for word in near:
            steps = self.sound.steps_of(word)
            shared = min(end, steps.stop) - max(first, steps.start)
            if self._is_filler(word):
                if shared > 0:
                    return _PEAK_LOGIT
            elif 2 * shared >= min(steps.stop - steps.start, end - first):
                if sounds_like_filler(word.text):
                    needed.append(_PEAK_IN_DOUBT_LOGIT if self._is_english(word) else math.inf)
                else:
                    needed.append(_PEAK_ON_WORD_LOGIT)
        onset_db = self.sound.level_db[max(0, first - _ONSET_STEPS) : first + _ONSET_STEPS].min()
        if onset_db > self.sound.level_db[first:end].max() - _ONSET_DB:
            needed.append(_PEAK_IN_DOUBT_LOGIT)
        return max(needed)

    def _end_of_sound(self, end: int) -> int:
        """Returns where a filler's sound dies away, or its quietest step before the next word."""
        steps = slice(end - 1, end + _MAX_TAIL_STEPS)
        excess_db = self.sound.excess_db[steps]
        is_over = (excess_db <= 0) | (self._smooth_logits[steps] < _WORD_LOGIT)
        if is_over.any():
            excess_db = excess_db[: is_over.argmax() + 1]
        is_clear = excess_db.min() < max(0, excess_db[0] - _ONSET_DB)
        return end + int(excess_db.argmin()) * bool(is_clear)

    def _words_near(self, first: int, end: int, seconds: float = 0) -> Sequence[Word]:
        start, stop = self.sound.seconds_at(first) - seconds, self.sound.seconds_at(end) + seconds
        earliest = bisect_right(self.words, start, key=lambda word: word.end)
        return self.words[earliest : bisect_left(self.words, stop, key=lambda word: word.start)]

    def _text(self, first: int, end: int) -> str:
        return join_words(filter(self._is_filler, self._words_near(first, end)))

    def _is_filler(self, word: Word) -> bool:
        return is_filler_word(word.text, self._is_english(word))

    def _is_english(self, word: Word) -> bool:
        step = min(self.sound.step_at(word.start), len(self.sound) - 1)
        return bool(self.is_english[step]) and word not in self._foreign_words

    @cached_property
    def _foreign_words(self) -> set[Word]:
        verdicts = zip(self.words, may_be_english(self.words), strict=True)
        return {word for word, is_english in verdicts if not is_english}
