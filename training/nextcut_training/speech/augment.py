"""Makes variations of a clip of speech, since there are few labelled fillers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.arrays import Floats, true_runs
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_training.speech.clips import SpeechClip

_SPLICES = 5
_MIN_SPLICE_SAMPLES, _FADE_SAMPLES = SAMPLE_RATE * 15 // 100, SAMPLE_RATE // 100
_MAX_SPEED_CHANGE = 0.17
_REVERB_PROBABILITY, _MUSIC_PROBABILITY = 0.3, 0.4
_NOISE_DEPTH_DB = (12, 45)


def splice_fillers(clip: SpeechClip, rng: np.random.Generator) -> SpeechClip:
    """Copies the clip's fillers in between its words, often cut short.

    Most labelled fillers have a pause on either side, which a classifier would come to rely on.
    """
    fillers = [clip.samples[first:end] for first, end in true_runs(clip.is_filler)]
    if not fillers or not clip.word_starts:
        return clip
    samples, is_filler = clip.samples, clip.is_filler
    for start in sorted(set(rng.choice(clip.word_starts, _SPLICES)), reverse=True):
        if is_filler[max(0, start - _MIN_SPLICE_SAMPLES) : start + _MIN_SPLICE_SAMPLES].any():
            continue
        filler = fillers[rng.integers(len(fillers))]
        filler = filler[: max(_MIN_SPLICE_SAMPLES, int(len(filler) * rng.uniform(0.4, 1.3)))]
        ramp = np.minimum(np.arange(len(filler)) / _FADE_SAMPLES, 1)
        samples = np.insert(samples, start, filler * ramp * ramp[::-1])
        is_filler = np.insert(is_filler, start, np.ones(len(filler), bool))
    return SpeechClip(clip.name, samples, is_filler)


def vary(clip: SpeechClip, music: Sequence[Floats], rng: np.random.Generator) -> SpeechClip:
    """Changes a clip's speed and pitch, where it starts, its room and its background."""
    speed = np.exp(rng.uniform(-_MAX_SPEED_CHANGE, _MAX_SPEED_CHANGE))
    places = np.arange(0, len(clip.samples) - 1, speed)
    places = np.roll(places, rng.integers(len(places)))
    samples: Floats = np.interp(places, np.arange(len(clip.samples)), clip.samples)
    # The differences leave out rumble.
    noise_level = 2 * np.diff(samples).std() * 10 ** (-rng.uniform(*_NOISE_DEPTH_DB) / 20)
    if rng.random() < _REVERB_PROBABILITY:
        samples = _reverberate(samples, rng)
    if rng.random() < _MUSIC_PROBABILITY:
        piece = music[int(rng.integers(len(music)))]
        noise = np.resize(np.roll(piece, rng.integers(len(piece))), len(samples))
    else:
        noise = rng.normal(size=len(samples))
    samples += noise / noise.std() * noise_level
    return replace(
        clip,
        samples=samples.astype(np.float32),
        is_filler=clip.is_filler[places.astype(int)],
        word_starts=(),
    )


def _reverberate(samples: Floats, rng: np.random.Generator) -> Floats:
    seconds = np.arange(0.4 * SAMPLE_RATE) / SAMPLE_RATE
    response = rng.normal(size=len(seconds)) * np.exp(-seconds / rng.uniform(0.02, 0.07))
    response *= 0.6 / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(samples) + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[: len(samples)]
