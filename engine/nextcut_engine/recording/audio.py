"""Runs the whole audio analysis of a recording: the mix, its features and the transcript."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.corrections import correct_transcript
from nextcut_engine.recording.subtitle_choice import SubtitleChooser, TextCheck
from nextcut_engine.recording.transcript import (
    Transcript,
    align_given_subtitles,
    find_transcript,
    read_given_subtitles,
    transcript_without_media,
)
from nextcut_engine.recording.transcription import WordsCallback
from nextcut_engine.recording.word_chunks import WordChunk, split_into_chunks
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, join_words


@dataclass(frozen=True)
class AudioAnalysis:
    """A recording's audio mix, with its features and its transcript."""

    mix: AudioMix
    # None if the recording is silent.
    features: AudioFeatures | None
    transcript: Transcript

    @cached_property
    def chunks(self) -> list[WordChunk]:
        """The transcript in the chunks that are aligned with the sound, whatever span is wanted."""
        return split_into_chunks(self.transcript.words, self.features)

    @classmethod
    def of(
        cls,
        store: AnalysisStore,
        recording: Composition,
        task: Task,
        check: TextCheck | None = None,
    ) -> "AudioAnalysis":
        """Mixes and measures the audio, and takes the transcript from the best source there is.

        The transcript has the user's corrections.

        `check` is given the text as early as possible, and may raise to stop the analysis.
        """
        return cls.prepare(store, recording, check)(task)

    @classmethod
    def prepare(
        cls,
        store: AnalysisStore,
        recording: Composition,
        check: TextCheck | None = None,
        on_words: WordsCallback | None = None,
    ) -> Callable[[Task], "AudioAnalysis"]:
        """Reads and checks the subtitles that the user named, which is quick.

        Returns a function that does the rest of `of`. `on_words` follows a transcription.
        """
        check = check or (lambda _: None)
        given_words = read_given_subtitles(store.allowlist, recording)
        check(join_words(given_words or ()))
        return partial(cls._analyse, store, recording, given_words, check, on_words)

    @classmethod
    def _analyse(
        cls,
        store: AnalysisStore,
        recording: Composition,
        given_words: list[Word] | None,
        check: TextCheck,
        on_words: WordsCallback | None,
        task: Task,
    ) -> "AudioAnalysis":
        source = recording.source
        mix = AudioMix.of(store, recording, task.new_progress())
        features = mix.features(store, task.new_progress())
        chooser = SubtitleChooser(
            store, recording, mix, features, task.new_progress(), [], on_words
        )
        if given_words is None:
            transcript = find_transcript(chooser, check)
        elif source.transcript:
            transcript = align_given_subtitles(chooser, given_words, source.transcript)
        else:
            transcript = transcript_without_media(given_words, source.path)
        transcript = correct_transcript(transcript, recording)
        check(join_words(transcript.words))
        return cls(mix, features, transcript)
