"""Opens a draft's music and voice-over, and lays them under shots whose cuts are fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from nextcut_engine.analysis.music.metre import Stress
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.draft.beat_cuts import OWN_ENDING
from nextcut_engine.draft.mixing import mix
from nextcut_engine.draft.music import Music
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import AudioBed, BedKind, DraftRequest, DraftResult, DraftShot
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.frame_format import commonest_size
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import MediaInfo


@dataclass(frozen=True)
class Soundtrack:
    """What plays under a draft's shots."""

    music: Music | None
    voice: MediaInfo | None

    @classmethod
    def load(cls, store: AnalysisStore, request: DraftRequest, task: Task) -> "Soundtrack":
        """Opens the request's files, or raises an error if one has too little sound."""
        voice = store.probe(request.voice_over.path, task).info if request.voice_over else None
        if voice and (not voice.audio_tracks or voice.duration < MIN_SHOT_SECONDS):
            raise NothingFoundError("has too little sound to be a voice-over.", path=voice.path)
        return cls(Music.load(store, request.music, task) if request.music else None, voice)

    def lay_under(
        self,
        store: AnalysisStore,
        shots: Sequence[DraftShot],
        have_speech: Sequence[bool],
        rate: Fraction,
        task: Task,
    ) -> DraftResult:
        """Returns the draft of these shots, with its beds, levels and beats, and notes on them."""
        end, music, voice = shots[-1].position.end, self.music, self.voice
        beds: list[AudioBed] = []
        notes: list[str] = []
        stresses: dict[Fraction, int] = {}
        if music:
            passes = music.passes(end, rate)
            beds = music.beds(passes, end, rate)
            notes = music.notes(beds, end)
            beats = sorted(music.beats(passes, rate).items())
            stresses = {f / rate: s for f, s in beats if 0 <= f <= end * rate and s != OWN_ENDING}
        if voice:
            heard = Span(Fraction(0), min(voice.duration, end))
            beds.append(AudioBed(BedKind.VOICE_OVER, voice, heard))
            if end < voice.duration - Fraction(1, 2):
                notes.append(
                    f"The voice-over is cut off at {format_clock(end)}, where the draft ends."
                )
        shots, beds = mix(store, shots, have_speech, beds, rate, task)
        size = commonest_size((shot.media, float(shot.span.duration)) for shot in shots)
        bars = tuple(time for time, stress in stresses.items() if stress >= Stress.BAR)
        return DraftResult(
            rate, *size, tuple(shots), tuple(beds), tuple(notes), beats=tuple(stresses), bars=bars
        )
