"""How well subtitles fit a recording's sound, and on which clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.soundscape import STEPS_PER_SECOND, Soundscape
from nextcut_engine.arrays import Floats
from nextcut_engine.text.words import Word

_RATE = 10
_HOUR = 3600
# Subtitles are often this early or late, and the edges of stories allow for it.
_SLACK_STEPS = 6
_WINDOW_STEPS = 45 * _RATE
# A correlation that chance does not give, and the lead that it needs over the plainer reading.
_CLEAR, _LEAD = 0.5, 0.25
# With fewer pauses than this, any rhythm fits somewhere.
_FEWEST_PAUSES = 8


@dataclass(frozen=True)
class Alignment:
    # Added to the subtitles' times.
    shift: float
    # For comparing: the correlation of words and voice, less what lies outside the recording.
    score: float
    # The sound shows that they are of another cut, or of another recording.
    is_misfit: bool = False


def align(
    words: Sequence[Word], sound: Soundscape | None, duration: Fraction, timecode: Fraction
) -> Alignment:
    """Tries the recording's own clock, its start timecode and whole hours, and then any other."""
    voice = _voice(sound, duration)
    # At 29.97, an hour of timecode lasts 3.6 s longer than the hour that it is written as.
    starts = (0.0, float(timecode), float(timecode) / 1.001, words[0].start // _HOUR * _HOUR)
    tried = [_at(-start, words, voice, duration) for start in dict.fromkeys(starts)]
    best = max(tried, key=lambda own: own.score - 0.02 * tried.index(own))
    if voice is None or _pauses(voice) < _FEWEST_PAUSES or best.score >= 1 - _LEAD:
        return best
    first = words[0].start
    said = _said(words, -first, round((min(words[-1].end - first, 24 * _HOUR)) * _RATE) + 1)
    lag = int(_products(voice, said).argmax()) - len(said) + 1
    moved = _at(lag / _RATE - first, words, voice, duration)
    if moved.score >= max(_CLEAR, best.score + _LEAD):
        best = moved
    is_misfit = _is_misfit(_said(words, best.shift, len(voice)), said, voice)
    return Alignment(best.shift, best.score, is_misfit)


def fit_of(words: Sequence[Word], sound: Soundscape | None, duration: Fraction) -> float:
    """The score of words that are on the recording's clock already."""
    return _at(0, words, _voice(sound, duration), duration).score


def _at(shift: float, words: Sequence[Word], voice: Floats | None, duration: Fraction) -> Alignment:
    outside = np.mean([not -1 <= word.start + shift < duration + 1 for word in words])
    fit = 0 if voice is None else _near_fit(_said(words, shift, len(voice)), voice)
    return Alignment(shift, float(fit - outside / 2))


def _is_misfit(placed: Floats, said: Floats, voice: Floats) -> bool:
    """Whether stretches of the sound fit other parts of the subtitles, or both pause apart."""
    elsewhere, here = 0, 0
    for window in _windows(voice):
        own = voice[window]
        if _pauses(own) < _FEWEST_PAUSES or len(said) < len(own):
            continue
        fit = _near_fit(placed[window], own)
        sums = np.append(0, np.cumsum(said))
        shares = (sums[len(own) :] - sums[: -len(own)]) / len(own)
        spread = np.sqrt(np.maximum(shares * (1 - shares), 0.02)) * own.std() * len(own)
        best = (_products(said, own)[len(own) - 1 : len(said)] / spread).max()
        here += fit >= _LEAD
        elsewhere += best >= max(_CLEAR + 0.2, fit + 2 * _LEAD)
    both_pause = min(_pauses(placed), _pauses(voice)) >= 3 * _FEWEST_PAUSES
    has_real_gaps = both_pause and 0.1 < np.mean(placed == 0) < 0.5
    return elsewhere > here / 10 or bool(has_real_gaps and _near_fit(placed, voice) < 0.1)


def _windows(voice: Floats) -> Iterator[slice]:
    count = max(1, len(voice) // _WINDOW_STEPS)
    edges = np.linspace(0, len(voice), count + 1).astype(int)
    # A few dozen tell as much as all.
    return (slice(*ends) for ends in list(pairwise(edges))[:: 1 + count // 40])


def _voice(sound: Soundscape | None, duration: Fraction) -> Floats | None:
    """For each tenth of a second, whether someone speaks. Subtitles run over shorter pauses."""
    if sound is None or not sound.has_speech:
        return None
    voice = np.ones(min(len(sound.speaking) * _RATE // STEPS_PER_SECOND, int(duration * _RATE)))
    for start, end in sound.pauses[np.diff(sound.pauses)[:, 0] >= 0.25]:
        voice[round(start * _RATE) : round(end * _RATE)] = 0
    return voice


def _said(words: Sequence[Word], shift: float, length: int) -> Floats:
    """Likewise for the words. Where a sentence ends with its cue, a breath is taken to follow."""
    said = np.zeros(length)
    for word, following in pairwise([*words, words[-1]]):
        breathes = following.is_timed and word.text.rstrip()[-1:] in ".?!\u3002\uff1f\uff01"
        end = (
            min(word.end, following.start - 0.3) if breathes and following is not word else word.end
        )
        first, last = (max(0, round((time + shift) * _RATE)) for time in (word.start, end))
        said[first:last] = 1
    return said


def _near_fit(said: Floats, voice: Floats) -> float:
    if not said.std() or not voice.std():
        return 0
    lags = range(-_SLACK_STEPS, _SLACK_STEPS + 1)
    return max(float(np.corrcoef(np.roll(said, lag), voice)[0, 1]) for lag in lags)


def _products(one: Floats, other: Floats) -> Floats:
    """Their covariance at each lag, from that at which only the end of `other` overlaps."""
    size = len(one) + len(other) - 1
    padded = 1 << size.bit_length()
    spectra = (np.fft.rfft(own - own.mean(), padded) for own in (one, other[::-1]))
    return np.fft.irfft(next(spectra) * next(spectra), padded)[:size]


def _pauses(flags: Floats) -> int:
    return int(np.sum(np.diff(flags) > 0))
