"""Times the words of a part of a recording by its sound, whatever their text came from."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.catalog import WORD_TIMES
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Flags, Floats, true_runs
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.word_chunks import WordChunk
from nextcut_engine.recording.word_path import attention_within, best_path, with_tails
from nextcut_engine.recording.word_times import cue_slices
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, add_leading_space, split_off_punctuation
from nextcut_proto.errors import ModelUnavailableError
from nextcut_proto.time import Span

# Words that are said get 60% to 90% of their attention, and a close translation up to 45%. A single
# cue can get less, where people talk over it.
_MIN_CHUNK_ATTENTION, _MIN_CUE_ATTENTION = 0.5, 0.35
# A shorter cue is judged only with the rest of its chunk.
_MIN_JUDGED_WORDS = 4
_MIN_TIMED_FRACTION = 0.6
_MIN_WORD_SECONDS = 1 / STEPS_PER_SECOND
_log = logging.getLogger(__name__)


def timed_words(
    store: AnalysisStore, analysis: AudioAnalysis, span: Span, task: Task
) -> list[Word]:
    """Returns the words whose middles lie in a span, in order and on the recording's clock.

    They do not overlap. A pause, or a sound that the text leaves out, lies between two words.

    Words that are not heard keep estimated times within their cue, and all but its first have
    `is_timed` false. That goes for a translation, for a recording without speech, and for all words
    if Whisper cannot be downloaded, since subtitles must work without it.
    """
    return indexed_words(store, analysis, span, task)[1]


def indexed_words(
    store: AnalysisStore, analysis: AudioAnalysis, span: Span, task: Task
) -> tuple[int, list[Word]]:
    """Returns what `timed_words` does, after the index of the first of them in the transcript."""
    audio = analysis.features if analysis.features and analysis.features.has_speech else None
    earlier = list(takewhile(lambda chunk: chunk.end <= span.start, analysis.chunks))
    chunks = [chunk for chunk in analysis.chunks[len(earlier) :] if chunk.start < span.end]
    words: list[Word] = []
    for number, chunk in enumerate(chunks):
        task.progress(f"Timing the words of {analysis.mix.name}", number / len(chunks))
        try:
            words += _align(store, analysis.mix, audio, chunk, task) if audio else chunk.words
        except ModelUnavailableError:
            _log.warning("Word times are estimated, because Whisper is unavailable", exc_info=True)
            words += chunk.words
            audio = None
    words = _without_overlaps(words)
    first, end = (sum(word.middle < time for word in words) for time in (span.start, span.end))
    return sum(len(chunk.words) for chunk in earlier) + first, words[first:end]


def are_estimated(words: Sequence[Word]) -> bool:
    """Returns whether many of some timed words were not matched to a sound."""
    return sum(word.is_timed for word in words) < _MIN_TIMED_FRACTION * len(words)


def _align(
    store: AnalysisStore, mix: AudioMix, audio: AudioFeatures, chunk: WordChunk, task: Task
) -> list[Word]:
    first = int(chunk.start * STEPS_PER_SECOND)
    end = int(min(chunk.end, float(mix.duration)) * STEPS_PER_SECOND)
    # Punctuation has no sound, and would take steps from the words or the pauses.
    texts = [add_leading_space(split_off_punctuation(word.text)[1]) or " " for word in chunk.words]
    bounds = np.rint(chunk.bounds * STEPS_PER_SECOND) - first

    def compute() -> Arrays:
        (samples,) = mix.blocks(Span(*(Fraction(s, STEPS_PER_SECOND) for s in (first, end))), task)
        attention = store.encoders.word_attention.attend(samples, texts, task)
        loudness = audio.loudness_db[first:end].astype(np.float32)
        steps = best_path(attention, bounds, loudness, audio.is_pause[first:end])
        if steps is None:
            return {"steps": bounds, "attention": np.zeros(len(texts))}
        return {
            "steps": with_tails(steps, loudness, audio.pause_threshold_db),
            "attention": attention_within(attention, steps),
        }

    if end <= first:
        return chunk.words
    entry = mix.get_or_compute(store, WORD_TIMES, compute, task, (first, texts, bounds.tolist()))
    if entry["attention"].mean() < _MIN_CHUNK_ATTENTION:
        return chunk.words
    times = (first + entry["steps"]) / STEPS_PER_SECOND
    is_heard = np.ones(len(texts), bool)
    for cue in cue_slices(chunk.words):
        if len(within := entry["attention"][cue]) >= _MIN_JUDGED_WORDS:
            is_heard[cue] = within.mean() >= _MIN_CUE_ATTENTION
    return _with_times(chunk.words, times, is_heard)


def _with_times(words: Sequence[Word], times: Floats, is_heard: Flags) -> list[Word]:
    """Gives the heard words their times, and fits the others' estimates in between."""
    for first, end in true_runs(~is_heard):
        estimates = np.array([(word.start, word.end) for word in words[first:end]])
        whole = estimates[0, 0], estimates[-1, 1]
        earliest = max(whole[0], times[first - 1, 1] if first else 0)
        latest = min(whole[1], times[end, 0] if end < len(words) else np.inf)
        if latest - earliest > _MIN_WORD_SECONDS * (end - first):
            times[first:end] = np.interp(estimates, whole, (earliest, latest))
    return [
        replace(word, start=start, end=end, is_timed=word.is_timed or heard)
        for word, (start, end), heard in zip(words, times.tolist(), is_heard.tolist(), strict=True)
    ]


def _without_overlaps(words: Sequence[Word]) -> list[Word]:
    """Separates the words where two chunks meet, each of which was aligned without the other."""
    separate: list[Word] = []
    for word in words:
        if separate and word.start < (before := separate[-1]).end:
            start = min(before.end, max(word.start, before.start + _MIN_WORD_SECONDS))
            separate[-1] = replace(before, end=start)
            word = replace(word, start=start, end=max(word.end, start + _MIN_WORD_SECONDS))
        separate.append(word)
    return separate
