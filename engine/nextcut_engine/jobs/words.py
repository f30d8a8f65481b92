"""Handles the requests of a user who edits by the text: for its sentences, and for word times."""

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.recording.forced_alignment import are_estimated, indexed_words
from nextcut_engine.rendering.cut_words import move_words_out_of_cuts
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.outline import timed_sentences
from nextcut_proto.time import Span
from nextcut_proto.transcripts import (
    SentencesResult,
    TranscribeRequest,
    WordTimesRequest,
    WordTimesResult,
)
from nextcut_proto.values import TimedWord


def find_sentences(store: AnalysisStore, request: TranscribeRequest, task: Task) -> SentencesResult:
    """Returns the corrected sentences of a file or a timeline. It runs no model on them."""

    def find(recording: Composition) -> SentencesResult:
        inputs = StoryInputs.of_speech(recording, AudioAnalysis.of(store, recording, task))
        return SentencesResult(timed_sentences(inputs))

    return open_composition(store, request.source, task).run_skipping_broken_clips(find)


def time_words(store: AnalysisStore, request: WordTimesRequest, task: Task) -> WordTimesResult:
    """Returns the words of a span, with the times that captions give them."""

    def find(recording: Composition) -> WordTimesResult:
        analysis, span = AudioAnalysis.of(store, recording, task), request.span
        first, words = indexed_words(store, analysis, span, task.new_progress())
        is_estimated = analysis.features is not None and are_estimated(words)
        if request.kept and analysis.features:
            kept = [Span(span.start, span.start), *request.kept]
            words = move_words_out_of_cuts(words, kept, analysis.features)
        timed = tuple(TimedWord(word.start, word.end, word.text) for word in words)
        return WordTimesResult(first, timed, is_estimated)

    return open_composition(store, request.source, task).run_skipping_broken_clips(find)
