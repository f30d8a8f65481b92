"""Measures the level, the speech, the pitch and the sustained tones of audio, every 20 ms."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.encoders.speech import at_usual_level
from nextcut_engine.encoders.vad import VAD_WINDOW_SAMPLES, speech_probability
from nextcut_engine.media.audio import SAMPLE_RATE

STEP_SAMPLES = SAMPLE_RATE // STEPS_PER_SECOND
# Wind and rumble lie below this, and can be louder than the voice.
_MIN_HERTZ = 150
_FLOOR_POWER = 1e-12
_PITCH_HERTZ = (70, 400)
_MIN_PERIODICITY = 0.6
# Such a window resolves the partials of a note. Two that lie this many steps apart do not overlap.
_TONE_SAMPLES, _TONE_LAG_STEPS = 2048, 6
_TONE_HERTZ = (100, 4000)


def power_spectra(samples: Floats, window: int, padding: int = 0) -> tuple[Floats, Floats]:
    """Returns the spectrum around the middle of each step, and the frequencies of its bins."""
    margin = (window - STEP_SAMPLES) // 2
    frames = sliding_window_view(np.pad(samples, margin), window)[::STEP_SAMPLES]
    spectra = np.fft.rfft(frames * np.hanning(window).astype(np.float32), window + padding)
    return np.abs(spectra / window) ** 2 + _FLOOR_POWER / window, np.fft.rfftfreq(
        window + padding, 1 / SAMPLE_RATE
    )


def level_db(samples: Floats) -> Floats:
    """Returns each step's level in the band of speech."""
    power, hertz = power_spectra(samples, 512)
    return np.asarray(10 * np.log10(power[:, hertz > _MIN_HERTZ].sum(1)))


def voice_probability(samples: Floats) -> Floats:
    """Returns each step's probability of speech, without the rumble that hides a soft voice."""
    spectrum = np.fft.rfft(samples)
    spectrum[: _MIN_HERTZ * len(samples) // SAMPLE_RATE] = 0
    probabilities = speech_probability(at_usual_level(np.fft.irfft(spectrum).astype(np.float32)))
    return probabilities[
        np.arange(STEP_SAMPLES // 2, len(samples), STEP_SAMPLES) // VAD_WINDOW_SAMPLES
    ]


def pitch_hertz(samples: Floats) -> Floats:
    """Returns each step's pitch by autocorrelation, or 0 where the sound has none."""
    window = 768
    power, hertz = power_spectra(samples, window, padding=256)
    shortest, longest = (SAMPLE_RATE // pitch for pitch in reversed(_PITCH_HERTZ))
    correlation = np.fft.irfft(power * ((hertz > _PITCH_HERTZ[0]) & (hertz < 2000)))[:, :longest]
    taper = np.correlate(np.hanning(window), np.hanning(window), "full")[window - 1 :][:longest]
    periodicity = (correlation / correlation[:, :1] / taper * taper[0])[:, shortest:]
    # Twice the period fits as well as the period itself, so shorter ones get a bonus.
    best = np.argmax(periodicity - 0.1 * np.log2(np.arange(shortest, longest)), axis=1)
    return np.where(periodicity.max(1) > _MIN_PERIODICITY, SAMPLE_RATE / (shortest + best), 0)


def tonality(samples: Floats) -> Floats:
    """Returns how well the fine peaks of each step's spectrum last: 0 for noise, more for notes.

    The peaks that all the quietest moments share are hum, and do not count.
    """
    power, hertz = power_spectra(samples, _TONE_SAMPLES)
    levels = np.log(power[:, (hertz > _TONE_HERTZ[0]) & (hertz < _TONE_HERTZ[1])])
    peaks = levels - cv2.blur(levels, (15, 1))
    # Digital silence has no peaks, and says nothing of the room.
    loudness = np.where(peaks.std(1) > 0.1, levels.mean(1), np.inf)
    hum = l2_normalize(peaks[loudness.argsort()[: 1 + len(peaks) // 7]].mean(0))
    peaks = l2_normalize(peaks - np.outer(peaks @ hum, hum))
    before, after = (np.roll(peaks, shift // 2, 0) for shift in (_TONE_LAG_STEPS, -_TONE_LAG_STEPS))
    return np.asarray(np.sum(before * after, axis=1))
