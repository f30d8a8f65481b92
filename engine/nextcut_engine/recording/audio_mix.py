"""Mixes the audio of all the clips in a recording."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.analysis.catalog import AUDIO_FEATURES, Analysis
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Arrays, Flags, Floats
from nextcut_engine.media.audio import SAMPLE_RATE, audio_blocks
from nextcut_engine.media.isolated import iter_in_worker
from nextcut_engine.recording.composition import Clip, Composition, trim_clips
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource

_BLOCK_SECONDS = 30
# Clips at other speeds, or in reverse, are left out: nobody could follow their speech.
_AUDIBLE_SPEEDS = Span(Fraction(1, 4), Fraction(4))
# A second microphone has at least this fraction of its speech at times when the tracks already
# chosen have none. A dub or a copy does not.
_MIN_UNIQUE_SPEECH_FRACTION = 0.4
_MIN_SPEECH_FRACTION = 0.02


@dataclass(frozen=True)
class AudioMix:
    """The audio clips of a recording, which are decoded and summed on demand."""

    # The recording's file name, for progress messages.
    name: str
    duration: Fraction
    # Each clip has exactly one audio track.
    clips: Sequence[Clip]

    @classmethod
    def of(cls, store: AnalysisStore, recording: Composition, task: Task) -> "AudioMix":
        """Chooses the tracks that each audio clip plays.

        These are the tracks that the clip names, or else those of its file that carry speech.
        """
        clips = []
        for clip in recording.audio_clips:
            available = {track.index for track in clip.media.info.audio_tracks}
            tracks = tuple(sorted(available.intersection(clip.audio_tracks)))
            tracks = tracks or _choose_speech_tracks(store, clip.media, task)
            if clip.speed in _AUDIBLE_SPEEDS:
                clips += [replace(clip, audio_tracks=(track,)) for track in tracks]
        return cls(recording.source.path.name, recording.duration, list(dict.fromkeys(clips)))

    @classmethod
    def of_file(cls, store: AnalysisStore, media: Media, task: Task) -> "AudioMix":
        """Returns the mix of one whole file."""
        whole = Composition(
            StorySource(media.path), media.info.duration, audio_clips=[Clip.whole(media)]
        )
        return cls.of(store, whole, task)

    @classmethod
    def of_track(cls, media: Media, track: int) -> "AudioMix":
        """Returns the mix of one track of a whole file."""
        return cls(media.path.name, media.info.duration, [Clip.whole(media, (track,))])

    @classmethod
    def of_all_tracks(cls, media: Media, span: Span) -> "AudioMix":
        """Returns the sum of a file's tracks in a span, as a timeline with them all plays it."""
        position, tracks = span.shifted(-span.start), media.info.audio_tracks
        clips = [Clip(media, span, position, audio_tracks=(track.index,)) for track in tracks]
        return cls(media.path.name, span.duration, clips)

    def has_cached_features(self, store: AnalysisStore) -> bool:
        """Whether `features` would return without decoding."""
        return not self.clips or store.is_cached(AUDIO_FEATURES, self._files, [self._digest])

    def get_or_compute(
        self,
        store: AnalysisStore,
        analysis: Analysis,
        compute: Callable[[], Arrays],
        task: Task,
        parameters: Sequence[object] = (),
    ) -> Arrays:
        """Works like `AnalysisStore.get_or_compute`, for an analysis of this mix."""
        return store.get_or_compute(
            analysis, self._files, compute, task, [self._digest, *parameters]
        )

    @property
    def _files(self) -> list[Media]:
        return [clip.media for clip in self.clips]

    @property
    def _digest(self) -> str:
        """A digest of everything besides its files that decides what the mix sounds like."""
        placements = [(c.span, c.position, c.audio_tracks, c.channels, c.gain) for c in self.clips]
        return hashlib.sha256(f"{self.duration} {placements}".encode()).hexdigest()

    def features(self, store: AnalysisStore, task: Task) -> AudioFeatures | None:
        """Returns the features of the whole mix, or None if it is silent throughout."""
        if not self.clips:
            return None
        entry = self.get_or_compute(
            store,
            AUDIO_FEATURES,
            lambda: vars(AudioFeatures.of(self.blocks_with_progress(task))),
            task,
        )
        features = AudioFeatures(**entry)
        return None if features.is_silent else features

    def blocks_with_progress(self, task: Task) -> Iterator[Floats]:
        """Yields the whole mix as `blocks` does by default, and reports how far it has got."""
        for index, block in enumerate(self.blocks(Span(Fraction(0), self.duration), task)):
            done = index * _BLOCK_SECONDS / float(self.duration)
            task.progress(f"Analysing the audio of {self.name}", done)
            yield block

    def blocks(
        self, span: Span, task: Task, rate: int = SAMPLE_RATE, stereo: bool = False
    ) -> Iterator[Floats]:
        """Yields the samples of exactly this span, in blocks of 30 seconds and a shorter last one.

        A block has shape (samples,), or (samples, 2) for stereo. `rate` is in samples a second.
        """
        readers = [
            _ClipReader(clip, span.start, rate, stereo, task)
            for clip in trim_clips(list(self.clips), span)
        ]
        total, size = round(span.duration * rate), _BLOCK_SECONDS * rate
        for start in range(0, total, size):
            length = min(size, total - start)
            block = np.zeros((length, 2) if stereo else length, np.float32)
            readers = [reader for reader in readers if reader.add_to(block, start)]
            yield block


class _ClipReader:
    """Decodes one clip from its start to its end, so that it needs only one seek."""

    def __init__(self, clip: Clip, origin: Fraction, rate: int, stereo: bool, task: Task) -> None:
        self._position = round((clip.position.start - origin) * rate)
        self._clip, self._origin, self._rate = clip, float(origin), rate
        (track,) = clip.audio_tracks
        arguments = clip.media.source, track, clip.span, rate, stereo, clip.channels, clip.speed
        self._blocks = iter_in_worker(task, clip.media.path, audio_blocks, *arguments)
        self._buffer: Floats = np.zeros(0)

    def add_to(self, block: Floats, start: int) -> bool:
        """Adds the clip to a block that begins at sample `start`. Returns False at its end."""
        while (offset := self._position - start) < len(block):
            if not len(self._buffer):
                if (read := next(self._blocks, None)) is None:
                    return False
                self._buffer = read
            part, self._buffer = np.split(self._buffer, [len(block) - offset])
            if self._clip.gain:
                times = self._origin + (self._position + np.arange(len(part))) / self._rate
                part = (part.T * self._clip.gain_at(times)).T
            block[offset : offset + len(part)] += part
            self._position += len(part)
        return True


def _choose_speech_tracks(store: AnalysisStore, media: Media, task: Task) -> tuple[int, ...]:
    """Returns the first track with speech, and any tracks that carry other speakers.

    If no track has speech, this is the first one that is not silent.
    """
    indexes = [track.index for track in media.info.audio_tracks]
    if len(indexes) == 1:
        return (indexes[0],)
    speech_by_track = {}
    for index in indexes:
        if features := AudioMix.of_track(media, index).features(store, task):
            speech_by_track[index] = features.is_speech
    max_speech = max((speaking.sum() for speaking in speech_by_track.values()), default=0)
    chosen: list[int] = []
    covered: Flags = np.zeros(1, bool)
    for index, speaking in speech_by_track.items():
        if speaking.sum() > max(_MIN_SPEECH_FRACTION * len(speaking), max_speech / 20) and (
            np.sum(speaking & ~covered) > _MIN_UNIQUE_SPEECH_FRACTION * speaking.sum()
        ):
            chosen.append(index)
            covered = covered | speaking
    return tuple(chosen or list(speech_by_track)[:1])
