"""Estimates the times of the words within each subtitle, so that a cut keeps the right words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.arrays import Floats
from nextcut_engine.text.words import Word

_MIN_PAUSE_SECONDS = 0.2
# With less speech than this for each word, the voice activity detector has missed some.
_MIN_WORD_SECONDS = 0.1
_SENTENCE_ENDS = ".?!\u3002\uff1f\uff01"


def fit_words_to_speech(words: Sequence[Word], audio: AudioFeatures | None) -> list[Word]:
    """Spreads each subtitle's words over the times at which someone speaks, skipping pauses.

    The words are unchanged if the audio has no speech.
    """
    if audio is None or not audio.has_speech:
        return list(words)
    pauses = audio.pauses[np.diff(audio.pauses)[:, 0] >= _MIN_PAUSE_SECONDS]
    return [word for cue in cue_slices(words) for word in _fit_subtitle(words[cue], pauses)]


def cue_slices(words: Sequence[Word]) -> list[slice]:
    """Splits words before each that has a time of its own: into cues, or into single words."""
    edges = sorted({0, *(index for index, word in enumerate(words) if word.is_timed), len(words)})
    return [slice(first, end) for first, end in pairwise(edges)]


def _fit_subtitle(words: Sequence[Word], pauses: Floats) -> Sequence[Word]:
    """Spreads one subtitle's words over its speech, and moves sentence ends to nearby pauses."""
    start, end = words[0].start, words[-1].end
    near = pauses[np.searchsorted(pauses[:, 1], start) : np.searchsorted(pauses[:, 0], end)]
    if len(words) < 2 or not len(near):
        return words
    speech = np.concatenate([[start], near.ravel().clip(start, end), [end]]).reshape(-1, 2)
    speech = speech[np.diff(speech)[:, 0] > 0]
    # From here on, times are on a clock that runs only during speech.
    elapsed = np.append(0, np.cumsum(np.diff(speech)))
    if elapsed[-1] < _MIN_WORD_SECONDS * len(words):
        return words
    boundaries = (
        (np.array([*(word.start for word in words), end]) - start) / (end - start) * elapsed[-1]
    )
    estimated, observed = [0.0], [0.0]
    for word, boundary in zip(words[:-1], boundaries[1:], strict=False):
        expected = observed[-1] + boundary - estimated[-1]
        pause = elapsed[np.abs(elapsed - expected).argmin()]
        is_near = abs(pause - expected) < 0.4 + 0.25 * (boundary - estimated[-1])
        if word.text[-1:] in _SENTENCE_ENDS and is_near and observed[-1] < pause < elapsed[-1]:
            estimated.append(boundary)
            observed.append(pause)
    boundaries = np.interp(boundaries, [*estimated, elapsed[-1]], [*observed, elapsed[-1]])
    starts, ends = (
        on_speech_clock
        + (speech[:, 0] - elapsed[:-1])[np.searchsorted(elapsed[1:-1], on_speech_clock + nudge)]
        for on_speech_clock, nudge in ((boundaries[:-1], 1e-6), (boundaries[1:], -1e-6))
    )
    times = zip(words, starts.tolist(), ends.tolist(), strict=True)
    return [replace(word, start=first, end=last) for word, first, last in times]
