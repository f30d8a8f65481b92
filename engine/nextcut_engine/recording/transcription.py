"""Transcribes a recording. The speech models are given only the parts that contain speech."""

import hashlib
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.catalog import TRANSCRIPT, TRANSCRIPT_BATCH, Analysis
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Flags, Floats, true_runs
from nextcut_engine.encoders.hub import PARAKEET_NAME, SPEECH_MODELS
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.models.trunet.inputs import Interval
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.speech_model import ModelChoice, choose_model, possible_models
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, from_arrays, join_words, merge_word_parts, to_arrays
from nextcut_proto.time import Span

# The models take 30 seconds at a time, so a chunk ends in the longest pause between these lengths.
_CHUNK_SECONDS = (16, 29)
_MARGIN_SECONDS = 0.25
# Whisper hallucinates in silences longer than this, so no chunk contains one.
_MAX_SILENCE_SECONDS = 5
# More clear speech than this without any words is transcribed a second time.
_MIN_MISSED_SECONDS = 1.2
_BATCH_SIZE = 6

# Gets the words so far, and how many seconds of the recording they cover. It may run other models.
WordsCallback = Callable[[Sequence[Word], float], None]


class _Chunk(NamedTuple):
    interval: Interval
    samples: Floats


def transcribe(
    store: AnalysisStore,
    mix: AudioMix,
    audio: AudioFeatures,
    model: str,
    language: str,
    task: Task,
    check: Callable[[str], None] = lambda _: None,
    only: Flags | None = None,
    terms: Sequence[str] = (),
    on_words: WordsCallback | None = None,
) -> list[Word]:
    """Returns the timed words of a mix, from the speech model of that name or else the default.

    An empty `language` is detected. `check` gets the text of the first batch, and may raise to stop
    early. `only` is a mask of the 20 ms steps to transcribe, or None for all speech. `terms` are
    names and terms to expect. `on_words` is called before each batch that is not cached.
    """

    def compute() -> Arrays:
        wanted = audio.is_speech if only is None else audio.is_speech & only
        run = _Transcription(store, mix, audio, model, language, terms, task)
        return to_arrays(run.words(wanted, check, on_words))

    mask_digest = "" if only is None else hashlib.sha256(only.tobytes()).hexdigest()
    # The key names every model that may be chosen, so a cached transcript needs no device.
    analysis = reduce(Analysis.with_model, possible_models(model), TRANSCRIPT)
    parameters = language, mask_digest, *terms
    return from_arrays(mix.get_or_compute(store, analysis, compute, task, parameters))


@dataclass(frozen=True)
class _Transcription:
    store: AnalysisStore
    mix: AudioMix
    audio: AudioFeatures
    model: str
    language: str
    terms: Sequence[str]
    task: Task

    def words(
        self, wanted: Flags, check: Callable[[str], None], on_words: WordsCallback | None
    ) -> list[Word]:
        """Transcribes the wanted steps in order, and then whatever was missed."""
        audio, intervals = self.audio, split_speech(self.audio, wanted, _MAX_SILENCE_SECONDS)
        words: list[Word] = []
        starts: list[float] = []
        choices: list[ModelChoice] = []

        def report_words() -> None:
            if on_words and words:
                on_words(trim_silence_from_words(audio, words), starts[-1])

        def choice_at(chunk: _Chunk) -> ModelChoice:
            return choices[max(0, bisect(starts, chunk.interval[0]) - 1)]

        stage = f"Transcribing {self.mix.name}"
        for number, batch in enumerate(_batches(self._chunks(intervals))):
            self.task.progress(stage, number * _BATCH_SIZE / len(intervals))
            clips, previous = [chunk.samples for chunk in batch], choices[-1] if choices else None
            choices.append(
                choose_model(self.store, self.model, self.language, clips, previous, self.task)
            )
            starts.append(batch[0].interval[0])
            words += self._batch_words(batch, choices[-1], report_words)
            if number == 0:
                check(join_words(words))
        # A model sometimes skips a sentence, or stops at a pause. It does transcribe the missed
        # part when given that part alone.
        uncovered = wanted & untranscribed_speech(audio, words, _MARGIN_SECONDS)
        missed = [
            interval
            for interval in split_speech(audio, uncovered, _MIN_MISSED_SECONDS / 2)
            if audio.clear_speech_seconds(*interval) > _MIN_MISSED_SECONDS
        ]
        for choice, chunks in groupby(self._chunks(missed), choice_at):
            for batch in _batches(chunks):
                words += self._batch_words(batch, choice)
        return trim_silence_from_words(audio, sorted(words, key=lambda word: word.start))

    def _chunks(self, intervals: Sequence[Interval]) -> Iterator[_Chunk]:
        whole = Span(Fraction(0), self.mix.duration)
        return _read_chunks(self.mix.blocks(whole, self.task), intervals)

    def _batch_words(
        self,
        batch: Sequence[_Chunk],
        choice: ModelChoice,
        before: Callable[[], None] = lambda: None,
    ) -> list[Word]:
        """Caches each batch separately, so that an interrupted job resumes where it stopped."""
        intervals, clips = [c.interval for c in batch], [c.samples for c in batch]
        speech_seconds = [self.audio.clear_speech_seconds(*interval) for interval in intervals]
        name, encoders = choice.name, self.store.encoders

        def compute() -> Arrays:
            before()
            transcriber = encoders.parakeet if name == PARAKEET_NAME else encoders.whisper[name]
            results = transcriber.transcribe(clips, choice.language, self.task, self.terms)
            chunks = zip(intervals, speech_seconds, results, strict=True)
            return to_arrays(
                [
                    word.shifted(start)
                    for (start, _), seconds, chunk_words in chunks
                    if not _is_hallucination(chunk_words, seconds)
                    for word in merge_word_parts(chunk_words)
                ]
            )

        digest = hashlib.sha256(b"".join(clip.tobytes() for clip in clips)).hexdigest()
        analysis = TRANSCRIPT_BATCH.with_model(SPEECH_MODELS[name])
        parameters = choice.language, intervals, speech_seconds, digest, *self.terms
        return from_arrays(self.store.get_or_compute(analysis, [], compute, self.task, parameters))


def _batches(chunks: Iterator[_Chunk]) -> Iterator[list[_Chunk]]:
    while batch := list(islice(chunks, _BATCH_SIZE)):
        yield batch


def untranscribed_speech(audio: AudioFeatures, words: Sequence[Word], margin: float) -> Flags:
    """Returns a mask of the steps of speech that are more than `margin` seconds from any word."""
    return audio.is_speech & steps_without_words(len(audio.is_speech), words, margin)


def steps_without_words(steps: int, words: Sequence[Word], margin: float) -> Flags:
    """Returns a mask of the 20 ms steps that are more than `margin` seconds from any word."""
    mask = np.ones(steps, bool)
    for word in words:
        first, end = (int(t * STEPS_PER_SECOND) for t in (word.start - margin, word.end + margin))
        mask[max(0, first) : end] = False
    return mask


def _is_hallucination(words: Sequence[Word], speech_seconds: float) -> bool:
    """Whether the words are like the "you" or "thank you" that Whisper gives for a grunt or music.

    That is two words at most, in a chunk with too little or too much speech for so few.
    """
    return len(words) <= 2 and not 0.15 < speech_seconds < 1.2


def split_speech(audio: AudioFeatures, speaking: Flags, max_silence: float) -> list[Interval]:
    """Splits the speech in a mask of steps into (start, end) chunks short enough for a model.

    A chunk ends at any silence longer than `max_silence`, and long speech is split at pauses. Times
    are in seconds.
    """
    speech = np.array(true_runs(speaking), float).reshape(-1, 2) / STEPS_PER_SECOND
    ends_chunk = np.append(speech[1:, 0] - speech[:-1, 1] > max_silence, True)[: len(speech)]
    pauses, intervals = audio.pauses, []
    for start, last in zip(speech[np.roll(ends_chunk, 1), 0], speech[ends_chunk, 1], strict=True):
        start, last = max(0.0, start - _MARGIN_SECONDS), last + _MARGIN_SECONDS
        while last - start > _CHUNK_SECONDS[1]:
            earliest, latest = (start + seconds for seconds in _CHUNK_SECONDS)
            near = pauses[(pauses[:, 1] > earliest) & (pauses[:, 0] < latest)]
            before, after = near[np.diff(near).argmax()] if len(near) else (latest, latest)
            middle = (before + after) / 2
            intervals.append((float(start), float(min(before + _MARGIN_SECONDS, middle))))
            start = max(after - _MARGIN_SECONDS, middle)
        intervals.append((float(start), float(last)))
    return [(start, end) for start, end in intervals if end - start > _MARGIN_SECONDS]


def _read_chunks(blocks: Iterable[Floats], intervals: Sequence[Interval]) -> Iterator[_Chunk]:
    """Yields each interval with its samples. The intervals must be in ascending order."""
    buffer: Floats = np.zeros(0, np.float32)
    buffer_start = 0
    blocks = iter(blocks)
    for interval in intervals:
        first, end = (round(time * SAMPLE_RATE) for time in interval)
        while buffer_start + len(buffer) < end and (block := next(blocks, None)) is not None:
            dropped = min(len(buffer), first - buffer_start)
            buffer, buffer_start = np.concatenate([buffer[dropped:], block]), buffer_start + dropped
        yield _Chunk(interval, buffer[first - buffer_start : end - buffer_start].copy())


def trim_silence_from_words(audio: AudioFeatures, words: Sequence[Word]) -> list[Word]:
    """Trims each word to its longest part between pauses, and removes overlaps between words.

    Whisper's timestamps often stretch a word over the silence next to it.
    """
    pauses = audio.pauses[np.diff(audio.pauses)[:, 0] >= 0.2]
    trimmed: list[Word] = []
    for word in words:
        start = max(word.start, trimmed[-1].end if trimmed else 0)
        end = max(start, word.end)
        near = pauses[np.searchsorted(pauses[:, 1], start) : np.searchsorted(pauses[:, 0], end)]
        parts = np.concatenate([[start], near.ravel(), [end]]).reshape(-1, 2)
        first, last = parts[np.diff(parts).argmax()].tolist()
        if last > first:
            start, end = first, last
        trimmed.append(replace(word, start=start, end=end))
    return trimmed
