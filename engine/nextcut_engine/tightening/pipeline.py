"""Runs the steps of a request to tighten a recording."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_engine.tightening.action import holds_whole_clip, shows_action, wordless_stretch
from nextcut_engine.tightening.fillers import FillerFinder
from nextcut_engine.tightening.notes import Leftovers
from nextcut_engine.tightening.pauses import idle_steps
from nextcut_engine.tightening.removals import Cutter, Unwanted, without_slivers
from nextcut_engine.tightening.retakes import RetakeFinder
from nextcut_engine.tightening.sound import Sound
from nextcut_engine.tightening.tiles import TILE_STEPS, Tiles
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.tightening import Removal, RemovalKind, TightenRequest, TightenResult
from nextcut_proto.time import DEFAULT_RATE, Span, format_clock

# Words that reach into a span from this far outside it are not to be clipped either.
_WORD_MARGIN = Fraction(2)


def tighten(store: AnalysisStore, request: TightenRequest, task: Task) -> TightenResult:
    """Returns what can be taken out of some spans of a file or a timeline, or out of all of it."""
    if request.source.is_subtitles:
        raise BadRequestError(
            "is subtitles, and tightening needs the sound. Name the video or the audio file.",
            path=request.source.path,
        )
    recording = open_composition(store, request.source, task)
    spans = _separate_spans(recording, request.spans)
    return recording.run_skipping_broken_clips(lambda rest: _tighten(store, rest, spans, task))


def _separate_spans(recording: Composition, spans: Sequence[Span]) -> list[Span]:
    """Returns the spans within the recording in order, split at each other's edges."""
    whole = Span(Fraction(0), recording.duration)
    if outside := next((span for span in spans if not span.overlap(whole)), None):
        raise BadRequestError(
            f"has nothing to tighten at {format_clock(max(outside.start, whole.start))}.",
            path=recording.source.path,
        )
    inside = [part for span in spans or [whole] if (part := span.overlap(whole))]
    edges = sorted({time for span in inside for time in (span.start, span.end)})
    parts = (Span(*pair) for pair in pairwise(edges))
    return [part for part in parts if any(map(part.overlap, inside))]


def _tighten(
    store: AnalysisStore, recording: Composition, spans: Sequence[Span], task: Task
) -> TightenResult:
    analysis = AudioAnalysis.of(store, recording, task)
    if analysis.features is None or not analysis.features.has_speech:
        lacks = "sound" if analysis.features is None else "speech"
        note = f"{recording.source.path.name} has no {lacks}, so nothing was taken out."
        return TightenResult((), (note,))
    tightener = _Tightener(store, recording, analysis, Tiles(store, analysis.mix, task))
    task = task.new_progress()
    removals = [
        removal
        for index, span in enumerate(spans)
        for removal in tightener.removals_in(span, task.part(index, len(spans)))
    ]
    return TightenResult(tuple(removals), tightener.leftovers.notes())


@dataclass(frozen=True)
class _Tightener:
    store: AnalysisStore
    recording: Composition
    analysis: AudioAnalysis
    tiles: Tiles
    leftovers: Leftovers = field(default_factory=Leftovers)

    def removals_in(self, span: Span, task: Task) -> list[Removal]:
        assert self.analysis.features is not None
        first, end = (time * STEPS_PER_SECOND / TILE_STEPS for time in (span.start, span.end))
        numbers = range(math.floor(first), math.ceil(end))
        sound = Sound.of(self.tiles, self.analysis.features, numbers, task.part(0, 4))
        is_inside = np.zeros(len(sound), bool)
        is_inside[sound.step_at(float(span.start)) : sound.step_at(float(span.end))] = True
        if not np.any(sound.is_speech & is_inside):
            self.leftovers.without_speech.append(span.start)
            return []
        words = timed_words(self.store, self.analysis, span.padded(_WORD_MARGIN), task.part(1, 4))
        try:
            unwanted = self._find_unwanted(sound, words, is_inside, task)
        except ModelUnavailableError as error:
            unwanted, self.leftovers.model_error = [], error.reason
        self.leftovers.music_seconds += np.sum(sound.is_music & is_inside) / STEPS_PER_SECOND

        cutter = Cutter(sound, span, self.recording.rate or DEFAULT_RATE)
        removals = cutter.removals(idle_steps(sound, words, unwanted), unwanted)
        return without_slivers(list(self._outside_action(removals, words, span, task)), span)

    def _outside_action(
        self, removals: Iterable[Removal], words: Sequence[Word], span: Span, task: Task
    ) -> Iterator[Removal]:
        """Yields the removals but for those in which the picture has something to show."""
        is_action = cache(partial(shows_action, self.recording, task=task))
        for removal in removals:
            stretch = wordless_stretch(removal.span, words, span)
            if removal.kind == RemovalKind.RETAKE or not (
                holds_whole_clip(self.recording, removal.span) or is_action(stretch)
            ):
                yield removal
            elif stretch.start not in self.leftovers.action:
                self.leftovers.action.append(stretch.start)

    def _find_unwanted(
        self, sound: Sound, words: Sequence[Word], is_inside: Flags, task: Task
    ) -> list[Unwanted]:
        logits, is_english = self._listen(sound, task.part(2, 4))
        fillers = FillerFinder(sound, words, logits, is_english).find()
        is_spoken = sound.is_spoken & is_inside
        for filler in fillers:
            is_spoken[filler.first : filler.end] = False
        language = self.recording.source.language
        retakes = RetakeFinder(self.tiles, sound, words, is_spoken, language).find(task.part(3, 4))
        self.leftovers.similar += [Fraction(sound.seconds_at(step)) for step in retakes.similar]
        return [part for part in fillers + retakes.takes if is_inside[part.first : part.end].all()]

    def _listen(self, sound: Sound, task: Task) -> tuple[Floats, Flags]:
        """Returns each step's log odds of being a filler, and whether it is in English."""
        language = self.recording.source.language
        logits, is_english = np.full(len(sound), -10, np.float32), np.full(len(sound), False)
        for first in range(0, len(sound), TILE_STEPS):
            task.progress(f"Finding the fillers in {self.tiles.mix.name}", first / len(sound))
            if sound.is_speech[steps := slice(first, first + TILE_STEPS)].any():
                entry = self.tiles.speech_sounds((sound.origin + first) // TILE_STEPS)
                logits[steps] = entry["filler_logits"]
                is_english[steps] = language == "en" if language else entry["is_english"]
        return logits, is_english
