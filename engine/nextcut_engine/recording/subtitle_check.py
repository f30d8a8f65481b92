"""Measures how late subtitles are, by transcribing samples of speech and looking them up."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.text.words import Word

_SAMPLE_STEPS = 10 * STEPS_PER_SECOND
# Text is matched in n-grams of this many UTF-8 bytes, which is about three words in any script.
_NGRAM_BYTES = 12
_MIN_MATCHES = 20
_CLOSE_SECONDS = 30
# The error of a subtitle's own times and of a transcribed word's, together.
_ERROR_SECONDS = 0.75


@dataclass(frozen=True)
class SubtitleDelays:
    """The delays of subtitles at several points of a recording."""

    # For each sample that was found, how much later it is in the subtitles than in the audio.
    seconds: list[float]
    # The expected error in seconds. It grows with the subtitles' length, because the times of words
    # within one subtitle are estimates.
    tolerance: float
    # The least and the greatest delay at which all the samples' words lie within their subtitles.
    least: float
    greatest: float

    @property
    def correction(self) -> float:
        """The delay to take away, which is 0 if the subtitles fit as they are."""
        delay = float(np.median(self.seconds))
        fits = self.least <= _ERROR_SECONDS and self.greatest >= -_ERROR_SECONDS
        return 0 if fits or abs(delay) <= self.tolerance else delay

    @property
    def disagree(self) -> bool:
        """Whether no one delay fits all the samples.

        A subtitle may stay long after its last word. The estimates then differ, though it fits.
        """
        is_spread = np.ptp(self.seconds) > 1.5 * self.tolerance
        return bool(is_spread and self.least - self.greatest > _ERROR_SECONDS)


def measure_delays(
    words: Sequence[Word], audio: AudioFeatures, transcribe_sample: Callable[[Flags], list[Word]]
) -> SubtitleDelays:
    """Measures the delay at the subtitles' start, middle and end, and at both ends of the speech.

    Each sample is ten seconds of speech. `transcribe_sample` takes a mask of 20 ms steps.
    """
    speech_so_far = np.cumsum(audio.is_speech)

    def speech_steps_until(seconds: float) -> int:
        """Returns how many steps of speech there are up to a time."""
        return int(
            speech_so_far[np.clip(int(seconds * STEPS_PER_SECOND), 0, len(speech_so_far) - 1)]
        )

    first, last = speech_steps_until(words[0].start), speech_steps_until(words[-1].end)
    middle = (first + last + _SAMPLE_STEPS) // 2
    ends = _SAMPLE_STEPS, first + _SAMPLE_STEPS, middle, last, speech_so_far[-1]
    # Match each half of a sample separately, because an edit may lie within the sample.
    half = _SAMPLE_STEPS // 2
    halves = {end - back for end in ends for back in (0, half)}
    samples = [(speech_so_far > end - half) & (speech_so_far <= end) for end in halves]
    transcribed = transcribe_sample(np.logical_or.reduce(samples))
    subtitle_times: dict[bytes, list[Floats]] = defaultdict(list)
    word_times = _times_with_bounds(words)
    for ngram, index in _ngrams(words):
        subtitle_times[ngram].append(word_times[index])
    timed = [word.start for word in words if word.is_timed]
    length = float(np.median(np.diff([*timed, words[-1].end])) if timed else 0)
    tolerance = _ERROR_SECONDS + 0.15 * length
    delays, least, greatest = [], -np.inf, np.inf
    for sample in samples:
        sample_words = [
            w for w in transcribed if sample[min(int(w.start * STEPS_PER_SECOND), len(sample) - 1)]
        ]
        differences = [
            times - sample_words[index].start
            for ngram, index in _ngrams(sample_words)
            for times in subtitle_times[ngram]
        ]
        if len(agreeing := _consensus(np.reshape(differences, (-1, 3)), tolerance)):
            delays.append(float(np.median(agreeing[:, 0])))
            # A few words are always badly timed.
            least = max(least, float(np.quantile(agreeing[:, 1], 0.9)))
            greatest = min(greatest, float(np.quantile(agreeing[:, 2], 0.1)))
    return SubtitleDelays(delays, tolerance, least, greatest)


def _times_with_bounds(words: Sequence[Word]) -> Floats:
    """Returns a row for each word: its estimated start, and its subtitle's start and end."""
    firsts = [index for index, word in enumerate(words) if word.is_timed or not index]
    return np.array(
        [
            (word.start, words[first].start, words[end - 1].end)
            for first, end in pairwise([*firsts, len(words)])
            for word in words[first:end]
        ]
    )


def _consensus(differences: Floats, tolerance: float) -> Floats:
    """Returns the most rows that agree on the delay in their first column, or none if too few do.

    If a passage is said twice, the smaller delay wins.
    """
    differences = differences[differences[:, 0].argsort()]
    ordered = differences[:, 0]
    starts, ends = (
        np.searchsorted(ordered, ordered + offset) for offset in (-tolerance, tolerance)
    )
    # A common phrase is sure to occur somewhere in a long talk, but seldom close by, so nearby
    # matches count double.
    counts = (ends - starts) * np.where(np.abs(ordered) < _CLOSE_SECONDS, 2, 1)
    if (max_count := counts.max(initial=0)) < _MIN_MATCHES:
        return differences[:0]
    best = np.where(counts > 0.8 * max_count, np.abs(ordered), np.inf).argmin()
    return differences[starts[best] : ends[best]]


def _ngrams(words: Sequence[Word]) -> Iterator[tuple[bytes, int]]:
    """Yields each n-gram, without case, spaces or punctuation, and the index of its first word."""
    spellings = [re.sub(r"\W", "", word.text.casefold()).encode() for word in words]
    text = b"".join(spellings)
    indices = [index for index, spelling in enumerate(spellings) for _ in spelling]
    return ((text[i : i + _NGRAM_BYTES], indices[i]) for i in range(len(text) - _NGRAM_BYTES + 1))
