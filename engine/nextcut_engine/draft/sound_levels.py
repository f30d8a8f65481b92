"""Measures how loud a part of a draft is, as a whole and on each of the draft's frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.analysis.catalog import SOUND_LEVELS
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Flags, Floats
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.rendering.loudness import measure
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import AudioBed, DraftShot
from nextcut_proto.time import Span

_SAMPLE_RATE = 48_000
_STEPS_PER_SECOND = 10


@dataclass(frozen=True)
class SoundLevels:
    """The sound of a shot or a bed, at its file's own level."""

    # The draft's frames in which it plays. Each array has a value for each of them.
    frames: slice
    # In LUFS.
    loudness: float
    # Its mean square, scaled so that the mean over the whole part is `loudness` in decibels.
    power: Floats
    # The largest sample in and around the frame.
    peaks: Floats
    is_speech: Flags


def measure_levels(
    store: AnalysisStore, part: DraftShot | AudioBed, has_speech: bool, rate: Fraction, task: Task
) -> SoundLevels:
    """Measures all the audio tracks of a part together. Speech is looked for if it `has_speech`."""
    media = store.open(part.media.path, task)
    mix = AudioMix.of_all_tracks(media, part.span)

    def compute() -> Arrays:
        whole = Span(Fraction(0), mix.duration)
        return _measure(mix.blocks(whole, task, _SAMPLE_RATE, stereo=True))

    entry = mix.get_or_compute(store, SOUND_LEVELS, compute, task)
    frames = slice(*(round(time * rate) for time in (part.at, part.at + part.span.duration)))
    middles = (np.arange(frames.stop - frames.start) + 0.5) / float(rate)
    steps, loudness = (middles * _STEPS_PER_SECOND).astype(int), float(entry["loudness"])
    power = entry["power"] / (entry["power"].mean() + 1e-12) * 10 ** (loudness / 10)
    peaks = np.max([entry["peaks"].take(steps + near, mode="clip") for near in (-1, 0, 1)], axis=0)
    is_speech = np.zeros(len(middles), bool)
    if has_speech and (features := AudioMix.of_file(store, media, task).features(store, task)):
        spoken_steps = ((float(part.span.start) + middles) * STEPS_PER_SECOND).astype(int)
        is_speech = features.is_speech.take(spoken_steps, mode="clip")
    return SoundLevels(frames, loudness, power.take(steps, mode="clip"), peaks, is_speech)


def _measure(blocks: Iterable[Floats]) -> Arrays:
    power, peaks, size = [], [], _SAMPLE_RATE // _STEPS_PER_SECOND

    def noting_each_step() -> Iterator[Floats]:
        for block in blocks:
            steps = np.pad(block, ((0, -len(block) % size), (0, 0))).reshape(-1, 2 * size)
            power.append(np.mean(steps**2, axis=1))
            peaks.append(np.abs(steps).max(axis=1))
            yield block

    loudness = measure(noting_each_step(), _SAMPLE_RATE).integrated
    return {"loudness": loudness, "power": np.concatenate(power), "peaks": np.concatenate(peaks)}
