"""Lays a piece of music under a draft: where it plays, the pace that it sets, and how it ends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.catalog import MUSIC_STRUCTURE
from nextcut_engine.analysis.music.metre import Stress
from nextcut_engine.analysis.music.structure import MusicStructure
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays
from nextcut_engine.draft.beat_cuts import OWN_ENDING, Beats
from nextcut_engine.draft.rhythm import TYPICAL_SECONDS
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import AudioBed, BedKind
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import GainKeyframe, MediaInfo

_MIN_SECONDS = 2
_MAX_STEP_SECONDS = 1.2
# Shots are this many times shorter where the music is most intense, and longer where it is calmest.
_PACE_RANGE = 1.6
# The music starts again only if it would then play for this long.
_MIN_REPEAT_SECONDS = 6
# A phrase's last notes only need to be let go of. Anywhere else, the music must fade away.
_PHRASE_FADE_SECONDS, _FADE_SECONDS = 0.5, 2.5
_MAX_FADE_FRACTION = 0.25


@dataclass(frozen=True)
class Music:
    """A piece of music, without the silence at its ends."""

    media: MediaInfo
    structure: MusicStructure

    @classmethod
    def load(cls, store: AnalysisStore, path: Path, task: Task) -> "Music":
        """Analyses a file, or raises an error if it holds nothing to cut to."""
        media = store.open(path, task)
        mix = AudioMix.of_all_tracks(media, media.info.span)

        def compute() -> Arrays:
            return vars(MusicStructure.of(mix.blocks_with_progress(task)))

        structure = MusicStructure(**mix.get_or_compute(store, MUSIC_STRUCTURE, compute, task))
        music = cls(media.info, structure)
        if music.seconds < _MIN_SECONDS:
            amount = f"under {_MIN_SECONDS} seconds of" if music.seconds else "no"
            raise NothingFoundError(f"has {amount} sound, so it cannot be the music.", path=path)
        return music

    @property
    def seconds(self) -> Fraction:
        """How long it sounds."""
        return self._sound.duration

    @property
    def _sound(self) -> Span:
        start, end = (Fraction(time).limit_denominator(1000) for time in self.structure.sound)
        return Span(min(start, self.media.duration), min(end, self.media.duration))

    @property
    def step(self) -> float:
        """The usual seconds from one time to cut on to the next, or 0 if there are few such."""
        gaps = np.diff(self.structure.times)
        between_notes = float(np.median(gaps)) if len(gaps) else 0
        return self.structure.beat_seconds or between_notes * (between_notes <= _MAX_STEP_SECONDS)

    def pace(self, at: float) -> float:
        """Returns the usual length of a shot that starts at a time in the draft."""
        second = round(self._sound.start + at % float(self.seconds))
        ahead = self.structure.intensity[second : second + round(TYPICAL_SECONDS)]
        return float(TYPICAL_SECONDS / _PACE_RANGE ** (ahead.mean() if len(ahead) else 0))

    def passes(self, seconds: Fraction, rate: Fraction) -> list[AudioBed]:
        """Returns the whole piece, on frames, as often as a draft of about this length needs it."""
        first, end = (math.floor(time * rate) for time in (self._sound.start, self._sound.end))
        span = Span(first / rate, end / rate)
        count = 1 + max(0, math.floor((seconds - _MIN_REPEAT_SECONDS) / span.duration))
        return [AudioBed(BedKind.MUSIC, self.media, span, n * span.duration) for n in range(count)]

    def beats(self, passes: Sequence[AudioBed], rate: Fraction) -> Beats:
        """Returns the draft's frames that are nearest to a beat or to the piece's ending."""
        beats: dict[int, int] = {}
        for bed in passes:
            frames = np.rint((self.structure.times + float(bed.at - bed.span.start)) * float(rate))
            own = dict(
                zip(frames.astype(int).tolist(), self.structure.stresses.tolist(), strict=True)
            )
            end = round((bed.at + bed.span.duration) * rate)
            beats |= {frame: stress for frame, stress in own.items() if frame < end}
        return beats | {end: OWN_ENDING}

    def beds(self, passes: Sequence[AudioBed], end: Fraction, rate: Fraction) -> list[AudioBed]:
        """Returns the passes up to a draft's end, where the music fades if it is not over."""
        *whole, last = (bed for bed in passes if bed.at < end)
        if (seconds := end - last.at) >= last.span.duration:
            return [*whole, last]
        is_phrase = self.beats(passes, rate).get(round(end * rate)) == Stress.PHRASE
        fade = _PHRASE_FADE_SECONDS if is_phrase else _FADE_SECONDS
        frames = math.ceil(min(fade, _MAX_FADE_FRACTION * seconds) * rate)
        gain = GainKeyframe(float(end - frames / rate), 1), GainKeyframe(float(end), 0)
        span = Span(last.span.start, last.span.start + seconds)
        return [*whole, AudioBed(BedKind.MUSIC, self.media, span, last.at, gain)]

    def notes(self, beds: Sequence[AudioBed], end: Fraction) -> list[str]:
        """Tells the user what the music lacks for a draft with these beds of it."""
        name, notes = self.media.path.name, []
        if not self.structure.beat_seconds:
            notes.append(f"{name} has no steady pulse, so cuts fall on its clearest notes, if any.")
        if len(beds) > 1:
            notes.append(f"{name} is too short, so it starts again at {format_clock(beds[1].at)}.")
        if (silence := end - beds[-1].at - beds[-1].span.duration) > 1:
            notes.append(f"The music ends {float(silence):.0f} seconds before the draft does.")
        return notes
