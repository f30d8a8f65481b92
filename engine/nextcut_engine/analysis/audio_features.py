"""Computes audio features: a spectrum for each second, and loudness and speech every 20 ms."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Flags, Floats, fill_gaps, true_runs
from nextcut_engine.encoders.vad import VAD_WINDOW_SAMPLES, speech_probability
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_proto.time import Span

STEPS_PER_SECOND = 50
SILENCE_DB = -60
_WINDOW_SAMPLES = SAMPLE_RATE // STEPS_PER_SECOND
_FLOOR_POWER = 1e-8
_MAX_APPLAUSE_SECONDS = 45
_SPEECH_THRESHOLD, _CLEAR_SPEECH_THRESHOLD = 0.35, 0.9
_MIN_WORD_STEPS = 8
# A pause is this much quieter than speech, and longer than the silence before a p, t or k.
_PAUSE_DEPTH_DB = 28
_MIN_PAUSE_STEPS = 6
# The edges of mel-spaced bands, as FFT bins of a 20 ms window.
_BAND_EDGES = np.unique(np.rint(700 * np.expm1(np.linspace(0.07, 2.5, 24)) / 50).astype(int))
BANDS = len(_BAND_EDGES)


@dataclass(frozen=True)
class AudioFeatures:
    """The features of a mono audio signal, padded with silence to a whole number of seconds.

    A step is 20 ms (see `STEPS_PER_SECOND`).
    """

    # Shape (seconds, BANDS): the power in each band, in decibels relative to full scale.
    bands_db: Floats
    # The mean power of each step, in decibels relative to full scale.
    loudness_db: Floats
    # The probability that someone speaks in each step.
    speech_probability: Floats

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "AudioFeatures":
        """Measures consecutive blocks of 16 kHz samples. All but the last must be whole seconds."""
        bands, loudness, probabilities = (
            [np.zeros((0, BANDS), "f2")],
            [np.zeros(0, "f2")],
            [np.zeros(0, "f2")],
        )
        # The voice activity detector is unreliable on its first samples, so each block is preceded
        # by the end of the one before.
        warm_up = np.zeros(32 * VAD_WINDOW_SAMPLES, np.float32)
        for block in blocks:
            samples = np.pad(block, (0, -len(block) % SAMPLE_RATE))
            windows = samples.reshape(-1, STEPS_PER_SECOND, _WINDOW_SAMPLES)
            power = (
                np.abs(np.fft.rfft(windows * np.hanning(_WINDOW_SAMPLES)) / _WINDOW_SAMPLES) ** 2
            )
            band_power = np.add.reduceat(power.mean(axis=1), _BAND_EDGES, axis=1)
            bands.append(_decibels(band_power))
            loudness.append(_decibels(np.mean(windows**2, axis=2).ravel()))
            middles = len(warm_up) + np.arange(_WINDOW_SAMPLES // 2, len(samples), _WINDOW_SAMPLES)
            steps, warmed_up = middles // VAD_WINDOW_SAMPLES, np.concatenate([warm_up, samples])
            warm_up = warmed_up[-len(warm_up) :]
            is_audible = loudness[-1].max() > SILENCE_DB
            probabilities.append(
                (speech_probability(warmed_up)[steps] if is_audible else 0 * steps).astype("f2")
            )
        return cls(np.concatenate(bands), np.concatenate(loudness), np.concatenate(probabilities))

    @property
    def is_silent(self) -> bool:
        """Whether no step is louder than `SILENCE_DB`."""
        return not np.any(self.loudness_db > SILENCE_DB)

    @cached_property
    def is_speech(self) -> Flags:
        """Whether someone speaks in each step. Anything shorter than a word counts as noise."""
        speaking = fill_gaps(self.speech_probability > _SPEECH_THRESHOLD, _MIN_WORD_STEPS)
        for start, end in true_runs(speaking):
            speaking[start:end] = (
                end - start >= _MIN_WORD_STEPS and self.speech_probability[start:end].max() > 0.6
            )
        return speaking

    @cached_property
    def has_speech(self) -> bool:
        """Whether there is real speech, beyond the odd grunt or cry that any long film has."""
        sums = np.append(0, np.cumsum(self.speech_probability > _CLEAR_SPEECH_THRESHOLD))
        # Count within a ten-minute window, or the grunts of a long film would add up to speech.
        window = min(len(self.speech_probability), 600 * STEPS_PER_SECOND)
        clear_steps = np.max(sums[window:] - sums[: len(sums) - window])
        return bool(clear_steps >= min(3 * STEPS_PER_SECOND, 0.03 * len(self.speech_probability)))

    def clear_speech_seconds(self, start: float, end: float) -> float:
        """Returns how many seconds between `start` and `end` are almost certainly speech."""
        probabilities = self.speech_probability[
            int(start * STEPS_PER_SECOND) : int(end * STEPS_PER_SECOND)
        ]
        return float(np.sum(probabilities > _CLEAR_SPEECH_THRESHOLD) / STEPS_PER_SECOND)

    @cached_property
    def pause_threshold_db(self) -> float:
        """The loudness below which nobody speaks. In steady noise, it is just above the noise."""
        levels = self.loudness_db.astype(np.float32)
        speech_db = np.percentile(levels[self.is_speech] if self.is_speech.any() else levels, 85)
        return float(max(speech_db - _PAUSE_DEPTH_DB, np.percentile(levels, 3) + 2))

    def is_quiet(self, start: float, end: float) -> bool:
        """Whether most of the time from `start` to `end` is about as quiet as a pause."""
        levels = self.loudness_db[int(start * STEPS_PER_SECOND) : int(end * STEPS_PER_SECOND) + 1]
        return bool(np.sum(levels < self.pause_threshold_db + 6) >= 0.8 * len(levels))

    @cached_property
    def is_pause(self) -> Flags:
        """Whether each step lies in a pause in speech."""
        # The detector reports speech a little late and for a little too long.
        near_speech = np.convolve(self.is_speech, np.ones(9), "same") > 0
        quiet = ~near_speech | (self.loudness_db < self.pause_threshold_db)
        for start, end in true_runs(quiet):
            quiet[start:end] = end - start >= _MIN_PAUSE_STEPS
        return quiet

    @cached_property
    def pauses(self) -> Floats:
        """The pauses in speech, with shape (count, 2): each one's start and end in seconds."""
        return np.asarray(np.reshape(true_runs(self.is_pause), (-1, 2)) / STEPS_PER_SECOND)

    @cached_property
    def applause(self) -> Flags:
        """Whether each second is applause: brief, loud, flat noise without bass or speech."""
        density = self.bands_db - 10 * np.log10(
            np.diff(_BAND_EDGES, append=_WINDOW_SAMPLES // 2 + 1)
        )
        bass, middle = density[:, :3].mean(1), density[:, 5:20]
        is_flat = np.sqrt(np.mean(np.diff(middle, 2) ** 2, axis=1)) < 2
        shape = (len(density), STEPS_PER_SECOND)
        levels = np.median(self.loudness_db.reshape(shape).astype(np.float32), axis=1)
        is_loud = levels > max(float(np.percentile(levels, 85)) - 18, -50)
        is_spoken = self.is_speech.reshape(shape).mean(1) > 0.3
        clapping = fill_gaps(is_flat & is_loud & ~is_spoken & (middle.mean(1) > bass - 8), 1)
        for start, end in true_runs(clapping):
            clapping[start:end] = 2 <= end - start <= _MAX_APPLAUSE_SECONDS
        return clapping

    def quietest_time_in(self, span: Span) -> Fraction:
        """Returns the middle of the span's quietest 0.2 seconds, preferring central times."""
        first = max(0, int(span.start * STEPS_PER_SECOND))
        curve = self.loudness_db[first : int(span.end * STEPS_PER_SECOND)].astype(np.float32)
        width = STEPS_PER_SECOND // 5
        if len(curve) < width:
            return span.middle
        smooth = np.convolve(curve, np.ones(width) / width, mode="valid")
        smooth += 3 * np.abs(np.linspace(-1, 1, len(smooth)))
        return Fraction(first + int(smooth.argmin()) + width // 2, STEPS_PER_SECOND)


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + _FLOOR_POWER), np.float16)
