"""Gathers the analyses of a recording, and builds TruNet's streams from them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream
from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.models.trunet.inputs import MIN_TALK_FRACTION, Streams, TextStream
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.video_features import VideoFeatures
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.dead_air import DeadAir, Speech
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_proto.time import Span


@dataclass(frozen=True)
class StoryInputs:
    """Everything that is known about a recording. All but `streams` is in recording time."""

    recording: Composition
    duration: Fraction
    audio: AudioAnalysis
    # None if the recording has no video.
    video: VideoFeatures | None
    sentences: list[Sentence]
    # The sentences' features, or None if there are no sentences.
    text_stream: TextStream | None
    # `DeadAir.dropped`, if it was settled with fewer samples than `video` has.
    known_dropped: Flags | None = None

    @classmethod
    def of(
        cls,
        store: AnalysisStore,
        recording: Composition,
        task: Task,
        audio: AudioAnalysis | None = None,
        with_markers: bool = True,
        skims_talk: bool = False,
    ) -> "StoryInputs":
        """Analyses a recording. The audio analysis can be passed in, if it is already done.

        With `skims_talk`, the video of talk is sampled closely only where there may be dead air
        or a new slide.
        """
        audio = audio or AudioAnalysis.of(store, recording, task)
        spoken = cls.of_speech(recording, audio)
        sentences, seconds = spoken.sentences, spoken.seconds
        is_talk = sum(s.end - s.start for s in sentences) > MIN_TALK_FRACTION * seconds
        skims = skims_talk and is_talk and bool(recording.video_clips)
        needed = () if skims else None
        video = VideoFeatures.of(store, recording, seconds, task.new_progress(), needed)
        if video and video.unseen:
            pauses = spoken.speech.possibly_dropped(recording, video)
            video = video.with_spans_seen(store, recording, pauses, task.new_progress())
            video = video.with_slides_seen(store, recording, task.new_progress())
        text_stream = (
            build_text_stream(store, sentences, task.new_progress(), with_markers)
            if sentences
            else None
        )
        return replace(spoken, video=video, text_stream=text_stream)

    @classmethod
    def of_speech(cls, recording: Composition, audio: AudioAnalysis) -> "StoryInputs":
        """Returns inputs that have the sentences, but no features of them or of the video."""
        sentences = sentences_of(audio.transcript.words)
        duration = recording.duration or to_fraction(sentences[-1].end if sentences else 0)
        return cls(recording, duration, audio, None, sentences, None)

    @property
    def seconds(self) -> int:
        """The duration in whole seconds, which is the length of the per-second arrays."""
        return _whole_seconds(self.duration)

    @cached_property
    def speech(self) -> Speech:
        """The seconds that have words, and those that have any sound."""
        return Speech.of(self.seconds, self.audio.features, self.sentences)

    @cached_property
    def dead_air(self) -> DeadAir:
        """The seconds that belong to no story."""
        known = self.known_dropped
        found = DeadAir.of(self.speech, self.video)
        return found if known is None else DeadAir(found.idle | known, known)

    def with_edges_seen(self, store: AnalysisStore, spans: Ints, task: Task) -> "StoryInputs":
        """Samples the video of talk closely in the pauses at the edges of spans in stream time.

        A title card or a still picture there is then left out of the story. Stream time stays the
        same.
        """
        if self.video is None or not self.video.unseen:
            return self
        seconds = self.recording_seconds[(spans - (0, 1)).clip(0, len(self.recording_seconds) - 1)]
        pauses = self.speech.pauses_at(seconds.ravel())
        video = self.video.with_spans_seen(store, self.recording, pauses, task.new_progress())
        if video is self.video:
            return self
        return replace(self, video=video, known_dropped=self.dead_air.dropped)

    @cached_property
    def recording_seconds(self) -> Ints:
        """The second of the recording that each second of the streams comes from."""
        return np.flatnonzero(~self.dead_air.dropped)

    @cached_property
    def streams(self) -> Streams:
        """TruNet's input. The dead air is removed, so it is in stream time."""
        audio, seconds = self.audio.features, self.seconds
        rows = np.arange(seconds).clip(0, len(audio.bands_db) - 1) if audio else None
        shots = self.video.shots() if self.video and not self.video.is_blank.all() else None
        bands, applause = (audio.bands_db[rows], audio.applause[rows]) if audio else (None, None)
        return Streams(seconds, shots, bands, self.text_stream, applause).splice(
            ~self.dead_air.dropped
        )

    def sentence_rows(self, span: Span) -> range:
        """Returns the rows of the sentences whose middles lie in a span of recording time."""
        if (text := self.text_stream) is None:
            return range(0)
        middles = (text.starts + text.ends) / 2
        return range(*np.searchsorted(middles, [float(span.start), float(span.end)]))

    def to_stream_time(self, times: Floats) -> Floats:
        """Converts recording times to stream times."""
        kept_before = np.append(0, np.cumsum(~self.dead_air.dropped))
        return np.asarray(np.interp(times, np.arange(len(kept_before)), kept_before))


def to_fraction(seconds: float) -> Fraction:
    """Rounds seconds to the millisecond, as an exact fraction."""
    return Fraction(round(seconds * 1000), 1000)


def _whole_seconds(duration: Fraction) -> int:
    """Rounds a duration up, but ignores a last tenth of a second. The result is at least 1."""
    return max(1, math.ceil(duration - Fraction(1, 10)))
