"""Finds out whether someone speaks to the camera in a take, and which sentences are said."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from functools import cached_property

import cv2
import numpy as np

from nextcut_engine.analysis.store import AnalysisStore, Media, widen_span
from nextcut_engine.arrays import Image
from nextcut_engine.encoders.haar import HAAR_CASCADES, FaceDetector, View
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_engine.text.words import split_words
from nextcut_proto.errors import ModelUnavailableError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import FlatTimeline, MediaRange, PlacedClip, Scale, StorySource

_MIN_SPEECH_FRACTION = 0.3
# The detector needs faces of 24 pixels, so thumbnails are enlarged.
_ENLARGEMENT = 2
# Of the image's shorter side. Someone further away is not talking to the viewer.
_MIN_FACE_FRACTION = 0.12
_MIN_FACE_VOTES = 4
# Only a part of a long file is transcribed: this much around a take, widened to whole steps.
_CONTEXT_SECONDS, _STEP_SECONDS = Fraction(15), Fraction(30)
_SAME_SENTENCE, _SAME_PIECE = 0.6, 0.45


def transcribe_sentences(store: AnalysisStore, source: StorySource, task: Task) -> list[Sentence]:
    """Returns the sentences of a recording, with word times from its sound."""
    recording = open_composition(store, source, task)
    analysis = AudioAnalysis.of(store, recording, task)
    whole = Span(Fraction(0), recording.duration + 1)
    return list(sentences_of(timed_words(store, analysis, whole, task.new_progress())))


def is_retake(text: str, earlier: Iterable[str]) -> bool:
    """Returns whether a sentence says much the same, word for word, as an earlier one."""
    return any(_shared_words(text, other) > _SAME_SENTENCE for other in earlier)


def is_same_piece(first: Sequence[Sentence], second: Sequence[Sentence]) -> bool:
    """Returns whether two recordings are takes of one piece, even if it was worded freely."""
    texts = (" ".join(sentence.text for sentence in piece) for piece in (first, second))
    return _shared_words(*texts) > _SAME_PIECE


def _shared_words(first: str, second: str) -> float:
    """Returns the fraction of two texts' words that both have, in the same order."""
    words, others = (
        ["".join(filter(str.isalnum, word)) for word in split_words(text.casefold())]
        for text in (first, second)
    )
    return SequenceMatcher(None, words, others, autojunk=False).ratio()


class SpeechFinder:
    """Answers one request's questions about the speech in its takes."""

    def __init__(self, store: AnalysisStore, task: Task, speech_model: str = "") -> None:
        self._store, self._task, self._speech_model = store, task, speech_model
        self._sentences: dict[tuple[str, Span], list[Sentence] | None] = {}
        self.notes: list[str] = []

    @cached_property
    def _faces(self) -> FaceDetector:
        return FaceDetector()

    def spoken_among(self, media: Media, spans: Sequence[Span]) -> list[bool]:
        """Returns whether someone speaks for a good part of each span of a file."""
        features = None
        if media.info.audio_tracks:
            mix = AudioMix.of_file(self._store, media, self._task)
            features = mix.features(self._store, self._task)
        return [
            features is not None
            and features.clear_speech_seconds(float(span.start), float(span.end))
            > _MIN_SPEECH_FRACTION * span.duration
            for span in spans
        ]

    def faces_camera(self, scale: Scale, grey: Image) -> bool:
        """Returns whether a thumbnail shows a near face from the front.

        Without the face detector, any shot that is close enough counts.
        """
        if not HAAR_CASCADES.are_installed:
            return scale <= Scale.MEDIUM
        large = np.asarray(cv2.resize(grey, None, fx=_ENLARGEMENT, fy=_ENLARGEMENT), np.uint8)
        faces = self._faces.detect(
            large, View.FRONTAL, round(_MIN_FACE_FRACTION * min(large.shape))
        )
        return bool(np.any(faces[:, 3] >= _MIN_FACE_VOTES))

    def sentences_around(self, media: Media, span: Span) -> list[Sentence] | None:
        """Returns the sentences in and near a span, in media time, or None without a model."""
        window = widen_span(media, span.padded(_CONTEXT_SECONDS), _STEP_SECONDS)
        if (media.sha256, window) not in self._sentences:
            self._sentences[media.sha256, window] = self._transcribe(media, window)
        return self._sentences[media.sha256, window]

    def _transcribe(self, media: Media, window: Span) -> list[Sentence] | None:
        if self.notes:
            return None
        source = StorySource(media.path, speech_model=self._speech_model)
        if window != media.info.span:
            clip = PlacedClip(MediaRange(media.path, window), window.shifted(-window.start))
            layout = FlatTimeline(window.duration, DEFAULT_RATE, Fraction(0), (), (clip,))
            source = replace(source, layout=layout)
        try:
            sentences = transcribe_sentences(self._store, source, self._task)
        except ModelUnavailableError as error:
            self.notes.append(f"Speech is cut in pauses, and not between sentences. {error}")
            return None
        return [
            Sentence(tuple(w.shifted(float(window.start)) for w in s.words), s.is_complete)
            for s in sentences
        ]
