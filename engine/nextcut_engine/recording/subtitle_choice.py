"""Chooses among a recording's subtitle files and tracks, by how well they match its audio."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.catalog import EMBEDDED_SUBTITLES
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Arrays, Flags
from nextcut_engine.encoders.hub import FASTEST_WHISPER, requested_speech_model
from nextcut_engine.media.embedded import embedded_cues
from nextcut_engine.media.isolated import call_in_worker
from nextcut_engine.recording.alignment import Alignment, align
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.recording.sidecars import DATA_SUFFIXES, Sidecar, find_sidecars
from nextcut_engine.recording.transcription import WordsCallback, transcribe
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.terms import terms_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_engine.text.words import Word, from_arrays, join_words, to_arrays
from nextcut_proto.errors import FileError, ModelUnavailableError, Note
from nextcut_proto.limits import check_duration, text_digest
from nextcut_proto.time import format_clock

# A callback that gets transcript text as soon as it is known, and may raise to reject it.
TextCheck = Callable[[str], None]

# Alignment scores this close count as equal, and the likelier source is then preferred.
SCORE_MARGIN = 0.1
_SAMPLE_STEPS = 25 * STEPS_PER_SECOND


@dataclass(frozen=True)
class AlignedSubtitles:
    """The words of subtitles, shifted to a recording's clock."""

    words: list[Word]
    alignment: Alignment
    # The files that the words come from, each with a note for the user.
    sources: dict[Path, str]
    # The language code in the file's name, or empty.
    language: str = ""


@dataclass(frozen=True)
class SubtitleChooser:
    """Finds, aligns and compares the possible sources of one recording's words."""

    store: AnalysisStore
    recording: Composition
    mix: AudioMix
    # None if the recording is silent.
    audio_features: AudioFeatures | None
    task: Task
    # Collects notes for the user, such as why a file was rejected.
    notes: list[str]
    # Follows the transcription, if all of the recording needs one.
    on_words: WordsCallback | None = None

    def for_file(self, media: Media) -> "SubtitleChooser":
        """Returns a chooser for the whole of a file that a timeline uses. It shares `notes`."""
        source, info = replace(self.recording.source, path=media.path, layout=None), media.info
        audio_clips = [Clip.whole(media)] if info.audio_tracks else []
        whole = Composition(source, info.duration, info.rate, audio_clips=audio_clips, media=media)
        mix = AudioMix.of(self.store, whole, self.task)
        return replace(
            self, recording=whole, mix=mix, audio_features=mix.features(self.store, self.task)
        )

    def choose(self) -> AlignedSubtitles | None:
        """Returns the best sidecar subtitles, or else the file's subtitle track, or else None."""
        candidates = list(self._read_matching(self.sidecars(self.recording.source.path)))
        best_score = max((subtitles.alignment.score for subtitles in candidates), default=0)
        good = [
            subtitles
            for subtitles in candidates
            if subtitles.alignment.score >= best_score - 2 * SCORE_MARGIN
        ]
        if language := self.recording.source.language:
            good = [subtitles for subtitles in candidates if subtitles.language == language] or good
        if len({subtitles.language for subtitles in good}) > 1:
            return self._choose_spoken_language(good)
        if good or (media := self.recording.media) is None:
            return next(iter(good), None)
        track = next((index for clip in self.mix.clips for index in clip.audio_tracks), None)
        if not (words := self.embedded_words(media, track)):
            return None
        note = f"The words are from the subtitle track of {media.path.name}."
        return AlignedSubtitles(
            clamp_words(words, self.recording), Alignment(0, 0), {media.path: note}
        )

    def align_words(self, words: list[Word], path: Path) -> AlignedSubtitles:
        """Aligns the words read from `path` with the audio, and clamps them to its length."""
        recording, layout, media = (
            self.recording,
            self.recording.source.layout,
            self.recording.media,
        )
        start = (
            layout.start_seconds if layout else media.info.timecode_start_seconds if media else 0
        )
        alignment = align(
            words, self.audio_features, recording.duration, Fraction(start), self._transcribe_sample
        )
        note = f"The words are from {path.name}"
        if shift := alignment.shift:
            amount = format_clock(Fraction(abs(shift)), 1).removesuffix(".0")
            note += f", moved {amount} {'earlier' if shift < 0 else 'later'} to fit"
        shifted = clamp_words([word.shifted(shift) for word in words], recording)
        return AlignedSubtitles(shifted, alignment, {path: f"{note}."})

    def sidecars(self, path: Path) -> list[Sidecar]:
        """Returns a file's sidecars, or none if the engine may not read its folder.

        A transcript that nextcut exported is left out while nobody has changed it. It knows nothing
        new, and would keep out later corrections, terms and speech models.
        """
        found = _readable_sidecars(self.store, path, self.recording.source.language)
        return [sidecar for sidecar in found if not self._is_exported(sidecar.path)]

    def _is_exported(self, path: Path) -> bool:
        exported = {digest for f in self.recording.source.corrections for digest in f.exported}
        with suppress(FileError):
            return bool(exported) and text_digest(self.store.allowlist.check(path)) in exported
        return False

    def embedded_words(self, media: Media, track: int | None) -> list[Word]:
        """Returns the words of the file's subtitle stream, or an empty list if it has none.

        A stream in the language of the audio track `track` is preferred to the default one.
        """

        def compute() -> Arrays:
            cues = call_in_worker(self.task, media.path, embedded_cues, media.source, track)
            return to_arrays(words_of(cues))

        return from_arrays(
            self.store.get_or_compute(EMBEDDED_SUBTITLES, [media], compute, self.task, [track])
        )

    def transcribe_speech(
        self, check: TextCheck, only: Flags | None = None, is_sample: bool = False
    ) -> list[Word]:
        """Transcribes the recording. The recording must not be silent.

        `only` is a mask of the 20 ms steps to transcribe. A sample is for checking subtitles, and
        takes the fastest model, without the user's terms.
        """
        source, audio = self.recording.source, self.audio_features
        assert audio is not None
        model = FASTEST_WHISPER if is_sample else requested_speech_model(source.speech_model)
        terms = () if is_sample else source.terms
        language, on_words = source.language, self.on_words if only is None else None
        return transcribe(
            self.store, self.mix, audio, model, language, self.task, check, only, terms, on_words
        )

    def _read_matching(self, sidecars: Sequence[Sidecar]) -> Iterator[AlignedSubtitles]:
        """Yields the sidecars that can be read and that match the audio, and notes the others."""
        for sidecar in sidecars:
            path, language = sidecar.path, self.recording.source.language
            if language and len(sidecar.language) == 2 and sidecar.language != language:
                reason = f"it is not in the language {language}."
                self.notes.append(Note(f"Passed over {path.name}: {reason}", path=path))
                continue
            try:
                words = words_of(read_cues(self.store.allowlist.check(path), self.recording.rate))
                check_duration(path, words[-1].end if words else 0)
            except FileError as error:
                # Any program may leave JSON under a video's name.
                if path.suffix.lower() not in DATA_SUFFIXES:
                    self.notes.append(Note(f"Passed over {error}", path=path))
                continue
            if (
                words
                and (subtitles := self.align_words(words, path)).words
                and not subtitles.alignment.is_mismatch
            ):
                yield replace(subtitles, language=sidecar.language)
            elif words:
                reason = "it does not fit the sound."
                self.notes.append(Note(f"Passed over {path.name}: {reason}", path=path))

    def _choose_spoken_language(self, candidates: Sequence[AlignedSubtitles]) -> AlignedSubtitles:
        """Returns the subtitles that share the most words with a transcribed sample of the speech.

        Alignment cannot tell them apart, because a translation has the same pauses.
        """
        if self.audio_features is None or not self.audio_features.has_speech:
            return candidates[0]
        speech_so_far = np.cumsum(self.audio_features.is_speech)
        into_sample = speech_so_far - max(0, (speech_so_far[-1] - _SAMPLE_STEPS) // 2)
        spoken_terms = set(
            terms_of(
                join_words(
                    self._transcribe_sample((into_sample > 0) & (into_sample < _SAMPLE_STEPS))
                )
            )
        )
        return max(
            candidates,
            key=lambda subtitles: len(
                spoken_terms.intersection(terms_of(join_words(subtitles.words)))
            ),
        )

    def _transcribe_sample(self, only: Flags) -> list[Word]:
        """Transcribes a sample with the fastest model.

        Returns no words if the model is unavailable, because subtitles must work without Whisper.
        """
        with suppress(ModelUnavailableError):
            return self.transcribe_speech(lambda _: None, only, is_sample=True)
        return []


def subtitle_digests(store: AnalysisStore, recording: Composition) -> dict[Path, str]:
    """Returns a digest of each readable subtitle file that a recording's words could come from."""
    source = recording.source
    if named := (source.path if source.is_subtitles else source.transcript):
        paths = [named]
    else:
        owners = {source.path, *(media.path for media in recording.files)}
        paths = [one.path for path in owners for one in _readable_sidecars(store, path, "")]
    digests = {}
    for path in paths:
        with suppress(FileError):
            digests[path] = text_digest(store.allowlist.check(path))
    return digests


def _readable_sidecars(store: AnalysisStore, path: Path, language: str) -> list[Sidecar]:
    with suppress(FileError):
        store.allowlist.check(path.parent)
        return find_sidecars(path, language)
    return []


def clamp_words(words: list[Word], recording: Composition) -> list[Word]:
    """Drops the words outside the recording, and clamps the times of the others to it."""
    end = float(recording.duration)
    return [
        replace(word, start=max(word.start, 0), end=min(word.end, end))
        for word in words
        if word.end > 0 and word.start < end
    ]
