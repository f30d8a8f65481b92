"""Finds the time shift that aligns subtitles with a recording's audio, and scores the match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.recording.subtitle_check import measure_delays
from nextcut_engine.text.words import Word

# Speech and subtitles are compared as masks of 0 and 1, with this many values a second.
_MASK_RATE = 10
_HOUR = 3600
# Subtitles are often this many mask values early or late, and story boundaries allow for that.
_MAX_LAG = 6
# The last subtitle may end this long before the speech does, or this long after it.
_MAX_EARLY_SECONDS, _MAX_LATE_SECONDS = 1.5, 3
# A score too high to be chance, and the gain that an arbitrary shift needs over a standard one.
_GOOD_SCORE, _MIN_SCORE_GAIN = 0.5, 0.25
_CHANCE_SCORE = 0.25
# With fewer pauses than this, any subtitles match somewhere.
_MIN_PAUSES = 8


@dataclass(frozen=True)
class Alignment:
    """The shift that best aligns subtitles with a recording, and how well they then match."""

    # The seconds to add to the subtitles' times.
    shift: float
    # The correlation of words and speech, minus a penalty for words outside the recording. Higher
    # is better.
    score: float
    # Whether the audio shows that the subtitles belong to another edit or another recording.
    is_mismatch: bool = False


def align(
    words: Sequence[Word],
    audio: AudioFeatures | None,
    duration: Fraction,
    timecode: Fraction,
    transcribe_sample: Callable[[Flags], list[Word]],
) -> Alignment:
    """Aligns subtitles by matching their pauses with the pauses in the speech.

    If that leaves a doubt, samples of the speech are transcribed and looked up in the subtitles.
    `transcribe_sample` takes a mask of the 20 ms steps to transcribe. `timecode` is the recording's
    start timecode in seconds, and `audio` is None for a silent recording.
    """
    speech = _speech_mask(audio, duration)
    standard = _best_standard_shift(words, speech, duration, timecode)
    if audio is None or speech is None or not speech.any():
        return standard
    best = _search_shifts(words, speech, duration, standard)
    covered = _word_mask(words, best.shift, len(speech))
    # Some programs let each subtitle last until the next, which leaves no pauses to compare.
    both_have_pauses = (
        min(_count_pauses(covered), _count_pauses(speech)) >= _MIN_PAUSES
        and np.mean(covered == 0) > 0.1
    )
    # Subtitles made for another edit end where that edit ends.
    early = np.flatnonzero(speech)[-1] / _MASK_RATE - (words[-1].end + best.shift)
    ends_match = -_MAX_LATE_SECONDS < early < _MAX_EARLY_SECONDS
    pauses_match = not both_have_pauses or (
        best.score >= _GOOD_SCORE and _matches_throughout(covered, speech)
    )
    if best is standard and ends_match and pauses_match:
        return best
    delays = measure_delays([word.shifted(best.shift) for word in words], audio, transcribe_sample)
    if not delays.seconds:
        # No words matched. A translation shares no words with the speech, but has the same pauses.
        return replace(best, is_mismatch=bool(both_have_pauses and best.score < _CHANCE_SCORE))
    if delay := delays.correction:
        best = _score_shift(best.shift - delay, words, speech, duration)
    return replace(best, is_mismatch=delays.disagree)


def _best_standard_shift(
    words: Sequence[Word], speech: Floats | None, duration: Fraction, timecode: Fraction
) -> Alignment:
    """Returns the best of the usual time origins: zero, the start timecode or a whole hour."""
    # At 29.97 fps, an hour of non-drop-frame timecode lasts 3.6 seconds longer than an hour.
    origins = (0.0, float(timecode), float(timecode) / 1.001, words[0].start // _HOUR * _HOUR)
    candidates = [
        _score_shift(-origin, words, speech, duration) for origin in dict.fromkeys(origins)
    ]
    return max(
        candidates, key=lambda alignment: alignment.score - 0.02 * candidates.index(alignment)
    )


def _search_shifts(
    words: Sequence[Word], speech: Floats, duration: Fraction, best: Alignment
) -> Alignment:
    """Searches all shifts by cross-correlation, and keeps `best` unless one is clearly better."""
    if _count_pauses(speech) < _MIN_PAUSES or best.score >= 1 - _MIN_SCORE_GAIN:
        return best
    first = words[0].start
    covered = _word_mask(
        words, -first, round((min(words[-1].end - first, 24 * _HOUR)) * _MASK_RATE) + 1
    )
    lag = int(_cross_covariance(speech, covered).argmax()) - len(covered) + 1
    candidate = _score_shift(lag / _MASK_RATE - first, words, speech, duration)
    return candidate if candidate.score >= max(_GOOD_SCORE, best.score + _MIN_SCORE_GAIN) else best


def alignment_score(
    words: Sequence[Word], audio: AudioFeatures | None, duration: Fraction
) -> float:
    """Returns the `Alignment.score` of words that are already on the recording's clock."""
    return _score_shift(0, words, _speech_mask(audio, duration), duration).score


def _score_shift(
    shift: float, words: Sequence[Word], speech: Floats | None, duration: Fraction
) -> Alignment:
    outside = np.mean([not -1 <= word.start + shift < duration + 1 for word in words])
    correlation = (
        0 if speech is None else _peak_correlation(_word_mask(words, shift, len(speech)), speech)
    )
    return Alignment(shift, float(correlation - outside / 2))


def _speech_mask(audio: AudioFeatures | None, duration: Fraction) -> Floats | None:
    """Returns 1 for each tenth of a second in which someone speaks, or None if nobody ever does.

    Pauses under a quarter of a second count as speech, because subtitles run over them.
    """
    if audio is None or not audio.has_speech:
        return None
    speech = np.ones(
        min(len(audio.is_speech) * _MASK_RATE // STEPS_PER_SECOND, int(duration * _MASK_RATE))
    )
    for start, end in audio.pauses[np.diff(audio.pauses)[:, 0] >= 0.25]:
        speech[round(start * _MASK_RATE) : round(end * _MASK_RATE)] = 0
    return speech


def _word_mask(words: Sequence[Word], shift: float, length: int) -> Floats:
    """Returns 1 for each tenth of a second that the shifted words cover.

    Where a sentence ends together with its subtitle, a short pause for breath is assumed.
    """
    covered = np.zeros(length)
    for word, following in pairwise([*words, words[-1]]):
        ends_sentence = following.is_timed and word.text.rstrip()[-1:] in ".?!\u3002\uff1f\uff01"
        end = (
            min(word.end, following.start - 0.3)
            if ends_sentence and following is not word
            else word.end
        )
        first, last = (max(0, round((time + shift) * _MASK_RATE)) for time in (word.start, end))
        covered[first:last] = 1
    return covered


def _matches_throughout(covered: Floats, speech: Floats) -> bool:
    """Whether the masks match in each of up to four parts, and not just on average."""
    count = min(4, max(1, _count_pauses(speech) // 4))
    parts = zip(np.array_split(covered, count), np.array_split(speech, count), strict=True)
    return all(
        _peak_correlation(*masks) >= _GOOD_SCORE for masks in parts if _count_pauses(masks[1]) > 1
    )


def _peak_correlation(covered: Floats, speech: Floats) -> float:
    """Returns the masks' highest correlation at any small lag, or 0 if either is constant."""
    if not covered.std() or not speech.std():
        return 0
    lags = range(-_MAX_LAG, _MAX_LAG + 1)
    return max(float(np.corrcoef(np.roll(covered, lag), speech)[0, 1]) for lag in lags)


def _cross_covariance(one: Floats, other: Floats) -> Floats:
    """Returns the cross-covariance at each lag, from that at which only `other`'s end overlaps."""
    size = len(one) + len(other) - 1
    padded = 1 << size.bit_length()
    spectra = (np.fft.rfft(signal - signal.mean(), padded) for signal in (one, other[::-1]))
    return np.fft.irfft(next(spectra) * next(spectra), padded)[:size]


def _count_pauses(mask: Floats) -> int:
    return int(np.sum(np.diff(mask) > 0))
