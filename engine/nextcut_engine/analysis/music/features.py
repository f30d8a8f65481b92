"""Reduces music to what its rhythm is read from: a spectrogram, onsets, harmony and timbre."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.models.beats.inputs import BANDS

STEPS_PER_SECOND = 100
# Harmony and timbre are measured once in this many steps.
STEPS_PER_CHORD = 10
# The spectrogram has a frame for each this many steps.
STEPS_PER_FRAME = 2
_HOP = SAMPLE_RATE // STEPS_PER_SECOND
# A short window tells when a note starts, and a long one which note it is.
_SHORT_WINDOW, _SPECTROGRAM_WINDOW, _LONG_WINDOW = 512, 1024, 4096


def _mel_edges(bands: int, window: int) -> Ints:
    """Returns the lower edges of mel-spaced bands, as FFT bins of a window."""
    hertz = 700 * np.expm1(np.linspace(0.04, 2.45, bands))
    return np.unique(np.rint(hertz * window / SAMPLE_RATE).astype(int))


_BAND_EDGES = _mel_edges(40, _SHORT_WINDOW)
_SPECTROGRAM_EDGES = _mel_edges(BANDS, _SPECTROGRAM_WINDOW)
# The first bands of the bass, the middle and the treble.
_REGISTERS = np.searchsorted(_BAND_EDGES * SAMPLE_RATE / _SHORT_WINDOW, [0, 200, 2500])
# A band's rise is measured from its peak in the steps before, which ignores vibrato and beating.
_RISE_STEPS = 4
_PITCH_RANGE_HZ = 80, 2000


@dataclass(frozen=True)
class MusicFeatures:
    """The curves of a piece. Step `n` is centred on `n / STEPS_PER_SECOND` seconds."""

    # Shape (steps, 3): the spectral flux of the bass, the middle and the treble.
    flux: Floats
    # The mean square of the samples in each step.
    power: Floats
    # Shape (steps / STEPS_PER_CHORD, 12): the strength of each pitch class.
    chroma: Floats
    # Shape (steps / STEPS_PER_CHORD, bands): the strength of each band.
    timbre: Floats
    # Shape (steps / STEPS_PER_FRAME, BANDS): the power in each band.
    spectrogram: Floats

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "MusicFeatures":
        """Measures consecutive blocks of 16 kHz samples, and holds only one of them at a time."""
        parts = []
        before: Floats = np.zeros((_RISE_STEPS, len(_BAND_EDGES)), np.float32)
        for windows in _windows(blocks):
            short = _centres(windows, _SHORT_WINDOW)
            # The fourth root of power lets loud notes count for more, at any volume of the file.
            bands = np.add.reduceat(_magnitudes(short) ** 2, _BAND_EDGES, axis=1) ** 0.25
            history, before = np.concatenate([before, bands]), bands[-_RISE_STEPS:]
            peaks = sliding_window_view(history[:-2], _RISE_STEPS - 1, axis=0).max(axis=2)
            flux = np.add.reduceat(np.maximum(bands - peaks, 0), _REGISTERS, axis=1)
            power = np.mean(_centres(windows, _HOP) ** 2, axis=1)
            chroma = (
                _magnitudes(windows[STEPS_PER_CHORD // 2 :: STEPS_PER_CHORD]) @ _pitch_classes()
            )
            timbre = bands.reshape(-1, STEPS_PER_CHORD, bands.shape[1]).mean(axis=1)
            frames = _centres(windows[::STEPS_PER_FRAME], _SPECTROGRAM_WINDOW)
            spectrogram = np.add.reduceat(_magnitudes(frames) ** 2, _SPECTROGRAM_EDGES, axis=1)
            parts.append((flux, power, chroma, timbre, spectrogram))
        return cls(*(np.concatenate(curve) for curve in zip(*parts, strict=True)))


def _windows(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Yields views with a long window for each step, a multiple of `STEPS_PER_CHORD` at a time."""
    chord = _HOP * STEPS_PER_CHORD

    def padded() -> Iterator[Floats]:
        yield from blocks
        yield np.zeros(_LONG_WINDOW + chord, np.float32)

    samples = np.zeros(_LONG_WINDOW // 2, np.float32)
    for block in padded():
        samples = np.concatenate([samples, block], dtype=np.float32)
        if (used := (len(samples) - _LONG_WINDOW) // chord * chord) > 0:
            yield sliding_window_view(samples, _LONG_WINDOW)[:used:_HOP]
            samples = samples[used:]


def _centres(windows: Floats, width: int) -> Floats:
    return windows[:, (_LONG_WINDOW - width) // 2 : (_LONG_WINDOW + width) // 2]


def _magnitudes(windows: Floats) -> Floats:
    return np.abs(np.fft.rfft(windows * np.hanning(windows.shape[1]).astype(np.float32)))


def _pitch_classes() -> Floats:
    """Returns the matrix that sums the bins of the long window into 12 pitch classes."""
    hertz = np.fft.rfftfreq(_LONG_WINDOW, 1 / SAMPLE_RATE)
    classes = np.rint(12 * np.log2(np.maximum(hertz, 1) / 440)).astype(int) % 12
    is_pitched = (_PITCH_RANGE_HZ[0] <= hertz) & (hertz <= _PITCH_RANGE_HZ[1])
    return np.asarray(np.eye(12)[classes] * is_pitched[:, None], np.float32)
