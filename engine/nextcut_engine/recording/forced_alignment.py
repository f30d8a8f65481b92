"""Times the words of a part of a recording by its sound."""

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.word_times import fit_words_to_speech
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.time import Span


def timed_words(
    store: AnalysisStore, analysis: AudioAnalysis, span: Span, task: Task
) -> list[Word]:
    """Returns the words whose middles lie in a span, in order and on the recording's clock.

    They do not overlap, and a pause lies between two words and not inside one.
    """
    words = fit_words_to_speech(analysis.transcript.words, analysis.features)
    return [word for word in words if span.start <= word.middle < span.end]
