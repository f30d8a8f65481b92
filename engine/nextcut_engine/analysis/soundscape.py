"""What a file sounds like: a spectrum for each second, and a fine loudness curve."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.sound import SAMPLE_RATE
from nextcut_proto.time import Span

STEPS_PER_SECOND = 50
SILENCE_DB = -60
_WINDOW = SAMPLE_RATE // STEPS_PER_SECOND
_FLOOR_POWER = 1e-8
# Edges of mel-spaced bands, as bins of a 20 ms window.
_BAND_EDGES = np.unique(np.rint(700 * np.expm1(np.linspace(0.07, 2.5, 24)) / 50).astype(int))


@dataclass(frozen=True)
class Soundscape:
    # One row a second, in decibels below full scale.
    bands_db: Floats
    # One value for each 20 ms.
    loudness_db: Floats

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "Soundscape":
        bands, loudness = [np.zeros((0, len(_BAND_EDGES)), "f2")], [np.zeros(0, "f2")]
        for block in blocks:
            seconds = np.pad(block, (0, -len(block) % SAMPLE_RATE))
            windows = seconds.reshape(-1, STEPS_PER_SECOND, _WINDOW)
            power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW)) / _WINDOW) ** 2
            in_bands = np.add.reduceat(power.mean(axis=1), _BAND_EDGES, axis=1)
            bands.append(_decibels(in_bands))
            loudness.append(_decibels(np.mean(windows**2, axis=2).ravel()))
        return cls(np.concatenate(bands), np.concatenate(loudness))

    @property
    def is_silent(self) -> bool:
        return not np.any(self.loudness_db > SILENCE_DB)

    def quietest_in(self, span: Span) -> Fraction:
        """The middle of the quietest fifth of a second, preferring the span's own middle."""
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
