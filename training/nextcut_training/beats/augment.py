"""Cuts excerpts out of the examples, and changes their tempo, pitch, tone and room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.music.activations import harmony_of
from nextcut_engine.analysis.music.features import STEPS_PER_FRAME, STEPS_PER_SECOND
from nextcut_engine.arrays import Floats, moving_average
from nextcut_engine.models.beats.inputs import BANDS, levels_of
from nextcut_training.beats.examples import Example

_FRAMES_PER_SECOND = STEPS_PER_SECOND // STEPS_PER_FRAME
_FRAMES = 10 * _FRAMES_PER_SECOND
# The spread of a beat's target, in frames.
_TARGET_SPREAD = 1.2


@dataclass(frozen=True)
class Excerpt:
    """The network's inputs and targets, with a row for each frame."""

    levels: Floats
    harmony: Floats
    # The columns are for beats and for bar starts.
    targets: Floats
    # 0 where a target is not known.
    weights: Floats


class ExcerptSampler:
    """Draws excerpts at random from some examples."""

    def __init__(self, examples: Sequence[Example], rng: np.random.Generator) -> None:
        self._examples, self._rng = examples, rng
        self._harmonies = [harmony_of(example.features) for example in examples]

    def draw(self) -> Excerpt:
        """Returns ten seconds of one example."""
        index, other_index = self._rng.integers(len(self._examples), size=2).tolist()
        example = self._examples[index]
        power, frames = self._stretched(example)
        if self._rng.random() < 0.25:
            # Sound that ignores the beat, as a voice or an effect does, must not mislead.
            other = self._stretched(self._examples[other_index])[0]
            power = power + other[::-1] * 10 ** self._rng.uniform(-2, -0.7)
        times = example.beats, np.zeros(0) if example.bars is None else example.bars
        return Excerpt(
            levels_of(self._produced(power), 10 ** self._rng.normal(0, 0.2)),
            _rows_at(self._harmonies[index], frames),
            np.stack([_target(own, frames) for own in times], axis=1),
            np.array([[1, example.bars is not None]], np.float32),
        )

    def _stretched(self, example: Example) -> tuple[Floats, Floats]:
        """Returns an excerpt's power at another tempo and pitch, and the frames that it shows."""
        spectrogram, speed = example.features.spectrogram, np.exp(self._rng.uniform(-0.22, 0.22))
        start = self._rng.uniform(0, max(0, len(spectrogram) - _FRAMES * speed))
        frames = start + speed * np.arange(_FRAMES)
        bands = np.arange(BANDS) * self._rng.uniform(0.92, 1.08) + self._rng.uniform(-1, 1)
        power = _rows_at(_rows_at(spectrogram, frames).T, bands).T
        return power / (power.mean() + 1e-9), frames

    def _produced(self, power: Floats) -> Floats:
        """Applies an equaliser, and perhaps reverberation, a compressor and hiss."""
        rng = self._rng
        decibels = np.interp(range(BANDS), [0, 3, 8, 18, 32, 48, BANDS], rng.normal(0, 5, 7))
        power = power * 10 ** (decibels / 10).astype(np.float32)
        if rng.random() < 0.5:
            tail = np.exp(-np.arange(_FRAMES_PER_SECOND) / rng.uniform(2, 12))
            tail[0], size = 0, 2 * _FRAMES
            spectrum = np.fft.rfft(power, size, 0) * np.fft.rfft(tail / tail.sum(), size)[:, None]
            echo = np.abs(np.fft.irfft(spectrum, size, 0)[:_FRAMES]) * rng.uniform(0.1, 1.5)
            power = power + echo * rng.standard_exponential(power.shape, np.float32) ** 0.5
        if rng.random() < 0.4:
            envelope = moving_average(power.mean(axis=1), int(rng.integers(3, 15)))
            power = power / (envelope[:, None] + 0.05 * power.mean() + 1e-9) ** rng.uniform(
                0.2, 0.8
            )
        if rng.random() < 0.2:
            hiss = power.mean() * 10 ** rng.uniform(-5, -2.5)
            power = power + hiss * rng.standard_exponential(power.shape, np.float32)
        return power


def _rows_at(rows: Floats, positions: Floats) -> Floats:
    """Interpolates between rows. Beyond the ends, their values are repeated."""
    positions = np.clip(positions, 0, len(rows) - 1.001)
    before = positions.astype(int)
    fraction = (positions - before).astype(np.float32)[:, None]
    return np.asarray(rows[before] * (1 - fraction) + rows[before + 1] * fraction)


def _target(seconds: Floats, frames: Floats) -> Floats:
    """Returns a curve that rises to 1 at each of some times of the example."""
    places = (seconds * _FRAMES_PER_SECOND - frames[0]) / (frames[1] - frames[0])
    places = places[(places > -5) & (places < _FRAMES + 5)]
    distances = np.abs(np.arange(_FRAMES)[:, None] - places).min(axis=1, initial=_FRAMES)
    return np.asarray(np.exp(-0.5 * (np.minimum(distances / _TARGET_SPREAD, 8)) ** 2), np.float32)
