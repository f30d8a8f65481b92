"""Handles requests for all that is said in a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, islice, pairwise

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.recording.forced_alignment import are_estimated, timed_words
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.captions import SUBTITLE_LETTERS, captions_of, format_srt
from nextcut_engine.text.cues import Cue
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.webvtt import format_vtt
from nextcut_engine.text.words import Word
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.transcripts import SpokenSentence, TranscribeRequest, TranscribeResult
from nextcut_proto.values import TimedWord


def transcribe_recording(
    store: AnalysisStore, request: TranscribeRequest, task: Task
) -> TranscribeResult:
    """Returns the corrected transcript of a file or a timeline, with word times from its sound."""
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(lambda rest: _transcribe(store, rest, task))


def _transcribe(store: AnalysisStore, recording: Composition, task: Task) -> TranscribeResult:
    analysis = AudioAnalysis.of(store, recording, task)
    if not analysis.transcript.words:
        lacks = "sound" if analysis.features is None else "speech"
        raise NothingFoundError(f"has no {lacks} and no subtitles.", path=recording.source.path)
    end = recording.duration or Fraction(analysis.transcript.words[-1].end) + 1
    words = timed_words(store, analysis, Span(Fraction(0), end + 1), task.new_progress())
    notes = list(analysis.transcript.notes)
    if are_estimated(words):
        notes.append("The words were not matched to a sound, so their times are estimates.")
    cues = list(_cues(words, float(end)))
    return TranscribeResult(
        sentences=tuple(_sentences(words)),
        srt=format_srt(cues),
        vtt=format_vtt(cues),
        notes=tuple(notes),
        skipped=tuple(recording.skipped),
    )


def _sentences(words: Sequence[Word]) -> Iterator[SpokenSentence]:
    # The words of a `Sentence` may have lost a full stop, and a transcript must keep it.
    verbatim = (TimedWord(word.start, word.end, word.text) for word in words)
    for sentence in sentences_of(words):
        yield SpokenSentence(tuple(islice(verbatim, len(sentence.words))), sentence.speaker)


def _cues(words: Sequence[Word], end: float) -> Iterator[Cue]:
    """Yields subtitles, each with the words of one speaker."""
    turns = [list(turn) for _, turn in groupby(words, lambda word: word.speaker)]
    for turn, following in pairwise([*turns, []]):
        for cue in captions_of(turn, 0, following[0].start if following else end, SUBTITLE_LETTERS):
            yield replace(cue, speaker=turn[0].speaker)
