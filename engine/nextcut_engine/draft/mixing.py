"""Sets a draft's levels: speech on top, the music under it, and the shots' own sound lowest.

Changes of level are in decibels, and gains are factors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats, fill_gaps, true_runs
from nextcut_engine.draft.sound_levels import SoundLevels, measure_levels
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import AudioBed, BedKind, DraftShot
from nextcut_proto.values import GainKeyframe

# In LUFS.
_SPEECH_LOUDNESS = -16
# In LU: how far music alone is under speech, and how far while someone speaks.
_MUSIC_UNDER_SPEECH, _DUCKED_UNDER_SPEECH = 2, 15
_LEAST_DUCK = 6
_AMBIENCE_UNDER_MUSIC, _AMBIENCE_UNDER_VOICE = 10, 18
# Final Cut's fader goes no higher.
_MAX_GAIN = 12
# In dBFS, for one sound and for their sum.
_MAX_OWN_PEAK, _MAX_PEAK = -3, -1
# In seconds, from the start or the end of speech: when the music starts and stops moving.
_ATTACK, _RELEASE = (-0.6, -0.1), (0.2, 1.2)
# In a shorter pause, or this near the draft's end, the music would only swell to fall again.
_MIN_PAUSE_SECONDS, _MIN_ENDING_SECONDS = 2.5, 4


@dataclass
class _Sound:
    """A shot's or a bed's sound, and the gain that it has been given so far."""

    levels: SoundLevels
    # One value for the start of each of its frames, and one for its end.
    gain: Floats

    @classmethod
    def of(cls, part: DraftShot | AudioBed, levels: SoundLevels, rate: Fraction) -> "_Sound":
        """Starts from the part's own keyframes, such as those of a fade."""
        times = np.arange(levels.frames.start, levels.frames.stop + 1) / float(rate)
        keys = part.gain or (GainKeyframe(0, 1),)
        return cls(levels, np.interp(times, [k.seconds for k in keys], [k.gain for k in keys]))

    def amplify(self, decibels: Floats | float) -> None:
        self.gain = self.gain * 10 ** (decibels / 20)

    def bring_to(self, loudness: float) -> float:
        """Amplifies it to a loudness, or as near as its peaks allow, and returns what it has."""
        headroom = _MAX_OWN_PEAK - _decibels(self.levels.peaks.max() ** 2)
        decibels = min(loudness - self.levels.loudness, headroom, _MAX_GAIN)
        self.amplify(decibels)
        return self.levels.loudness + decibels

    def keyframes(self, rate: Fraction) -> tuple[GainKeyframe, ...]:
        """Returns keyframes at the frames where the gain bends, or one if it is constant."""
        slopes = np.diff(self.gain, prepend=self.gain[0], append=self.gain[-1])
        bends = np.flatnonzero(np.abs(np.diff(slopes)) > 1e-9).tolist() or [0]
        first = self.levels.frames.start
        return tuple(GainKeyframe(float((first + n) / rate), float(self.gain[n])) for n in bends)


def mix(
    store: AnalysisStore,
    shots: Sequence[DraftShot],
    have_speech: Sequence[bool],
    beds: Sequence[AudioBed],
    rate: Fraction,
    task: Task,
) -> tuple[list[DraftShot], list[AudioBed]]:
    """Returns the shots and the beds with their gains. `have_speech` has a flag for each shot.

    Without a bed, there is nothing to balance, and the shots keep their own levels.
    """
    if not beds:
        return list(shots), []
    task.progress("Setting the levels")

    def sound_of(part: DraftShot | AudioBed, has_speech: bool) -> _Sound:
        return _Sound.of(part, measure_levels(store, part, has_speech, rate, task), rate)

    # A shot whose sound the user has left on is not switched off for a voice-over.
    has_voice = any(bed.kind is BedKind.VOICE_OVER for bed in beds)
    own = {
        shot: sound_of(shot, has_speech and not (has_voice and shot.is_pinned))
        for shot, has_speech in zip(shots, have_speech, strict=True)
        if shot.media.audio_tracks and not shot.is_muted
    }
    under = {bed: sound_of(bed, bed.kind is BedKind.VOICE_OVER) for bed in beds}
    voices, music = (
        [sound for bed, sound in under.items() if bed.kind is kind]
        for kind in (BedKind.VOICE_OVER, BedKind.MUSIC)
    )
    _balance(list(own.values()), voices, music, round(shots[-1].position.end * rate), float(rate))
    return (
        [replace(shot, gain=own[shot].keyframes(rate)) if shot in own else shot for shot in shots],
        [replace(bed, gain=sound.keyframes(rate)) for bed, sound in under.items()],
    )


def _balance(
    shots: Sequence[_Sound],
    voices: Sequence[_Sound],
    music: Sequence[_Sound],
    frame_count: int,
    rate: float,
) -> None:
    spoken = [shot for shot in shots if shot.levels.is_speech.any()]
    # The loudness of whoever is heard on each frame.
    speech, reached = np.full(frame_count, np.inf), []
    for sound in voices or spoken:
        reached.append(sound.bring_to(_SPEECH_LOUDNESS))
        speech[sound.levels.frames][sound.levels.is_speech] = reached[-1]
    usual = float(np.mean(reached or _SPEECH_LOUDNESS))
    fades = np.ones(frame_count + 1)
    for sound in music:
        fades[_edges(sound)] = sound.gain
        sound.bring_to(usual - _MUSIC_UNDER_SPEECH)
    ducking = _ducking(speech, _power_of(music, frame_count), rate)
    for sound in music:
        sound.amplify(ducking[_edges(sound)])
    power = _power_of(music, frame_count)
    for shot in shots:
        if not shot.levels.is_speech.any():
            # Where the music has ended, the shots stay as quiet as they were under it.
            heard = power[shot.levels.frames].mean() or power.mean()
            limits = [_decibels(heard) - _AMBIENCE_UNDER_MUSIC] if music else []
            limits += [usual - _AMBIENCE_UNDER_VOICE] if voices else []
            shot.bring_to(min(shot.levels.loudness, *limits))
            shot.gain *= fades[_edges(shot)]
        elif voices:
            shot.gain *= 0
    _prevent_clipping([*shots, *voices, *music], frame_count)


def _ducking(speech: Floats, music_power: Floats, rate: float) -> Floats:
    """Returns the music's gain at the start of each frame, and at the draft's end."""
    count, pause = len(speech), round(_MIN_PAUSE_SECONDS * rate)
    gain, frames = np.zeros(count + 1), np.arange(count + 1)
    for start, end in true_runs(fill_gaps(np.isfinite(speech), pause)):
        excess = _decibels(music_power[start:end].mean()) - speech[start:end].min()
        depth = max(excess + _DUCKED_UNDER_SPEECH, _LEAST_DUCK)
        attack = start + np.rint(np.multiply(_ATTACK, rate))
        release = end + np.rint(np.multiply(_RELEASE, rate))
        before, after = start < pause / 2, count - end < _MIN_ENDING_SECONDS * rate
        gain = np.minimum(
            gain, -depth * np.interp(frames, [*attack, *release], [before, 1, 1, after])
        )
    return gain


def _prevent_clipping(sounds: Sequence[_Sound], frame_count: int) -> None:
    """Turns everything down, if the sounds would be too loud where their peaks happen to meet."""
    peaks = np.zeros(frame_count)
    for sound in sounds:
        gain = np.maximum(sound.gain[:-1], sound.gain[1:])
        peaks[sound.levels.frames] += gain * sound.levels.peaks
    for sound in sounds:
        sound.amplify(min(0, _MAX_PEAK - _decibels(peaks.max() ** 2)))


def _power_of(sounds: Sequence[_Sound], frame_count: int) -> Floats:
    power = np.zeros(frame_count)
    for sound in sounds:
        power[sound.levels.frames] += sound.gain[:-1] ** 2 * sound.levels.power
    return power


def _edges(sound: _Sound) -> slice:
    return slice(sound.levels.frames.start, sound.levels.frames.stop + 1)


def _decibels(power: float) -> float:
    return float(10 * np.log10(power + 1e-12))
