"""Tells speech, quiet and music apart in a part of a recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.arrays import Flags, Floats, true_runs
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_engine.tightening.tiles import TILE_STEPS, Tiles

_SPEECH_PROBABILITY = 0.5
_CONSONANT_STEPS = 8
# Quiet is this far below speech, or just above a room's noise, but never close to speech.
_QUIET_DEPTH_DB, _ABOVE_NOISE_DB, _MIN_QUIET_DEPTH_DB = 30, 4, 8
# The clips of a timeline differ in their levels, so these are measured over so many steps.
_LEVEL_STEPS = 30 * STEPS_PER_SECOND
# Room noise measures up to about 0.05, and music from 0.08.
_MUSIC_TONALITY = 0.07
_INAUDIBLE_MUSIC_DEPTH_DB = 45
# The voice rings on for this many steps at either end of a gap, and music is judged over this many.
_RINGING_STEPS, _MIN_GAP_STEPS, _MUSIC_STEPS = 6, 8, 75


@dataclass(frozen=True)
class Sound:
    """The sound of some consecutive tiles. Each array has one value for each 20 ms step."""

    # The step of the recording at which the arrays start.
    origin: int
    level_db: Floats
    # 0 where the sound has no pitch.
    pitch_hertz: Floats
    tonality: Floats
    is_speech: Flags
    is_applause: Flags

    @classmethod
    def of(cls, tiles: Tiles, audio: AudioFeatures, numbers: range, task: Task) -> "Sound":
        """Measures the tiles with these numbers."""
        entries = []
        for done, number in enumerate(numbers):
            task.progress(f"Finding the pauses in {tiles.mix.name}", done / len(numbers))
            entries.append(tiles.acoustics(number))
        arrays = {
            name: np.concatenate([e[name] for e in entries], dtype="f4") for name in entries[0]
        }
        origin = numbers.start * TILE_STEPS
        steps = origin + np.arange(len(arrays["level_db"]))
        voice = arrays.pop("voice_probability"), audio.speech_probability.take(steps, mode="clip")
        return cls(
            origin=origin,
            is_speech=np.maximum(*voice) > _SPEECH_PROBABILITY,
            is_applause=audio.applause.take(steps // STEPS_PER_SECOND, mode="clip"),
            **arrays,
        )

    def __len__(self) -> int:
        return len(self.level_db)

    def step_at(self, seconds: float) -> int:
        """Returns the step that starts nearest to a time in the recording, within the arrays."""
        return min(max(round(seconds * STEPS_PER_SECOND) - self.origin, 0), len(self))

    def seconds_at(self, step: int) -> float:
        """Returns the time in the recording at which a step starts."""
        return (self.origin + step) / STEPS_PER_SECOND

    def steps_of(self, word: Word) -> slice:
        """Returns the steps of a word."""
        return slice(self.step_at(word.start), self.step_at(word.end))

    @cached_property
    def speech_db(self) -> Floats:
        """The level of the speech around each step."""
        return self._level_around(self.is_speech, 85)

    @cached_property
    def excess_db(self) -> Floats:
        """How far each step is above the loudest that counts as quiet."""
        above_noise = self._level_around(~self.is_speech, 20) + _ABOVE_NOISE_DB
        bounds = self.speech_db - _QUIET_DEPTH_DB, self.speech_db - _MIN_QUIET_DEPTH_DB
        return np.asarray(self.level_db - np.clip(above_noise, *bounds))

    def _level_around(self, is_counted: Flags, percentile: int) -> Floats:
        """Returns a percentile of the counted steps' levels around each step."""
        levels = {}
        for middle in range(0, len(self), _LEVEL_STEPS // 4):
            near = slice(max(0, middle - _LEVEL_STEPS // 2), middle + _LEVEL_STEPS // 2)
            if is_counted[near].any():
                levels[middle] = np.percentile(self.level_db[near][is_counted[near]], percentile)
        levels = levels or {0: self.level_db.min()}
        return np.interp(np.arange(len(self)), list(levels), list(levels.values())).astype("f4")

    @cached_property
    def is_audible(self) -> Flags:
        """Whether each step is louder than quiet."""
        return self.excess_db > 0

    @cached_property
    def is_spoken(self) -> Flags:
        """Whether each step is audible speech, with the consonants that the detector misses."""
        is_spoken = self.is_speech & self.is_audible
        for first, end in true_runs(self.is_audible):
            if len(speech := first + np.flatnonzero(self.is_speech[first:end])):
                start, stop = speech[0] - _CONSONANT_STEPS, speech[-1] + _CONSONANT_STEPS
                is_spoken[max(first, start) : min(end, stop)] = True
        return is_spoken

    @cached_property
    def is_music(self) -> Flags:
        """Whether music plays in each step. Under speech, it does if it does before and after."""
        is_heard = self.level_db > self.speech_db - _INAUDIBLE_MUSIC_DEPTH_DB
        is_tonal = (self.tonality > _MUSIC_TONALITY) & is_heard
        is_music, is_known = np.zeros(len(self), bool), np.zeros(len(self), bool)
        for start, stop in true_runs(~self.is_speech):
            gap = np.arange(start + _RINGING_STEPS, stop - _RINGING_STEPS)
            if len(gap) >= _MIN_GAP_STEPS:
                for part in np.array_split(gap, max(1, len(gap) // _MUSIC_STEPS)):
                    is_music[part], is_known[part] = is_tonal[part].mean() > 0.5, True
        for start, stop in true_runs(~is_known):
            sides = [step for step in (start - 1, stop) if 0 <= step < len(self)]
            is_music[start:stop] = bool(sides) and is_music[sides].all()
        return is_music
