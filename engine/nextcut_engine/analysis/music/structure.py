"""Puts together what is known about a piece of music, in seconds of its file."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.audio_features import SILENCE_DB
from nextcut_engine.analysis.music.activations import Activations
from nextcut_engine.analysis.music.beats import find_beats
from nextcut_engine.analysis.music.features import STEPS_PER_SECOND, MusicFeatures
from nextcut_engine.analysis.music.metre import Stress, stresses_of
from nextcut_engine.analysis.music.onsets import find_accents, onset_strength
from nextcut_engine.arrays import Flags, Floats, Ints, fill_gaps, moving_average, true_runs
from nextcut_engine.checkpoints import load_beat_network

# Anything this far below the piece's loud moments is silence.
_SILENCE_DEPTH_DB = 40
# A shorter sound that stands alone for this long is a click, and not the piece's start or end.
_MIN_SOUND_STEPS, _MAX_REST_STEPS = STEPS_PER_SECOND // 4, 2 * STEPS_PER_SECOND
# Intensity is 1 where the power is this much over the piece's usual, and the flux this many times.
_INTENSE_DB, _INTENSE_FLUX = 6, 1.6
_INTENSITY_SECONDS = 3


@dataclass(frozen=True)
class MusicStructure:
    """A piece's times to cut on, and how intense it is."""

    # The start and the end of its sound. They are equal if it has none.
    sound: Floats
    # The beats where it has a steady pulse, and elsewhere the notes that stand out.
    times: Floats
    # The `Stress` of each of those times.
    stresses: Ints
    # Whether each is a beat of a steady pulse.
    is_beat: Flags
    # For each second, from -1 for calm to 1 for intense. The piece's usual is 0.
    intensity: Floats

    @classmethod
    def of(cls, blocks: Iterable[Floats]) -> "MusicStructure":
        """Analyses consecutive blocks of 16 kHz samples."""
        return cls.of_features(MusicFeatures.of(blocks))

    @classmethod
    def of_features(cls, features: MusicFeatures) -> "MusicStructure":
        """Analyses a piece that has been measured."""
        first, end = sounding_steps(features.power)
        activations = Activations.of(features, load_beat_network())
        beats, has_pulse = find_beats(activations.beat)
        accents = find_accents(onset_strength(features.flux, features.timbre))
        # A note's onset can come a little before its power.
        beats = beats[(first - 5 <= beats) & (beats < end)]
        stresses = stresses_of(beats, activations, features) if len(beats) else beats
        is_steady, accents = has_pulse[beats], accents[~has_pulse[accents]]
        steps = np.concatenate([beats[is_steady], accents])
        stresses = np.append(stresses[is_steady], np.full(len(accents), Stress.BEAT))
        order = np.argsort(steps)
        return cls(
            sound=np.array([first, end]) / STEPS_PER_SECOND,
            times=steps[order] / STEPS_PER_SECOND,
            stresses=stresses[order],
            is_beat=order < is_steady.sum(),
            intensity=_intensity(features, first, end),
        )

    @property
    def beat_seconds(self) -> float:
        """The usual length of a beat, or 0 if there is no steady pulse in most of the piece."""
        gaps = np.diff(self.times)[self.is_beat[1:] & self.is_beat[:-1]]
        if gaps.sum() <= (self.sound[1] - self.sound[0]) / 2:
            return 0
        # Beats lie on steps, so the mean of the usual gaps is finer than their median.
        median = np.quantile(gaps, 0.5, method="lower")
        return float(gaps[np.abs(gaps / median - 1) < 0.1].mean())


def sounding_steps(power: Floats) -> tuple[int, int]:
    """Returns the steps at which the sound starts and ends."""
    decibels = 10 * np.log10(power + 1e-12)
    threshold = max(SILENCE_DB, float(np.percentile(decibels, 99.5)) - _SILENCE_DEPTH_DB)
    runs = true_runs(fill_gaps(decibels > threshold, _MAX_REST_STEPS))
    runs = [(start, end) for start, end in runs if end - start >= _MIN_SOUND_STEPS]
    return (runs[0][0], runs[-1][1]) if runs else (0, 0)


def _intensity(features: MusicFeatures, first: int, end: int) -> Floats:
    """Returns how much louder and busier than usual each second is."""

    def log_of_usual(curve: Floats) -> Floats:
        smooth = np.log(moving_average(curve, _INTENSITY_SECONDS * STEPS_PER_SECOND) + 1e-12)
        return np.asarray(smooth[::STEPS_PER_SECOND] - np.median(smooth[first : end + 1]))

    louder = log_of_usual(features.power) / np.log(10 ** (_INTENSE_DB / 10))
    busier = log_of_usual(features.flux.sum(axis=1)) / np.log(_INTENSE_FLUX)
    return np.asarray(np.clip((louder + busier) / 2, -1, 1))
