"""Builds a recording's transcript from the best source: given or found subtitles, or its speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.fingerprint import PathAllowlist
from nextcut_engine.arrays import Flags, true_runs
from nextcut_engine.encoders.whisper import check_language
from nextcut_engine.recording.alignment import Alignment, alignment_score
from nextcut_engine.recording.clip_words import group_by_file, merge_words, place_words
from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.recording.subtitle_choice import (
    SCORE_MARGIN,
    AlignedSubtitles,
    SubtitleChooser,
    TextCheck,
    clamp_words,
)
from nextcut_engine.recording.transcription import steps_without_words, untranscribed_speech
from nextcut_engine.recording.word_times import fit_words_to_speech
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_engine.text.words import Word
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, ModelUnavailableError, Note, UnreadableFileError
from nextcut_proto.limits import check_duration
from nextcut_proto.time import format_clock
from nextcut_proto.values import StorySource

# Subtitles that the user did not name are rejected if they miss more than this fraction of the
# speech.
_MAX_MISSED_FRACTION = 0.5
# Their gaps are transcribed if they miss more than this fraction. A gap counts only if it holds
# more than this many steps of speech.
_FILL_ABOVE_FRACTION, _MIN_GAP_STEPS = 0.1, 8 * STEPS_PER_SECOND
# Less speech than this in a timeline's clips without subtitles is not worth loading a model for.
_MIN_SPEECH_STEPS = 2 * STEPS_PER_SECOND
_HOUR = 3600
# Scores this close are a tie. The margin is small because, if an edit lies near the end, the same
# subtitles score almost alike on the timeline's clock and on their file's.
_TIE_MARGIN = 0.002

# A file's subtitles and audio features, with the timeline's clips of that file.
_FileSubtitles = tuple[AlignedSubtitles, AudioFeatures | None, Sequence[Clip]]


@dataclass(frozen=True)
class Transcript:
    """A recording's words, in order and on its clock."""

    words: list[Word]
    # Notes for the user: where the words came from, and which files were rejected.
    notes: tuple[str, ...] = ()

    @property
    def lacks_a_model(self) -> bool:
        """Whether speech is missing that another attempt may be able to transcribe."""
        codes = Code.MODEL_UNAVAILABLE, Code.DOWNLOAD_FAILED, Code.LARGE_SPEECH_DOWNLOAD_FAILED
        return any(isinstance(note, Note) and note.code in codes for note in self.notes)


def read_given_subtitles(allowlist: PathAllowlist, recording: Composition) -> list[Word] | None:
    """Reads the subtitle file that the user named, or returns None if they named none.

    This is quick, so a bad file or option fails before any analysis.
    """
    source = recording.source
    _check_options(source)
    path = source.path if source.is_subtitles else source.transcript
    if path is None:
        return None
    if not (words := words_of(read_cues(allowlist.check(path), recording.rate))):
        raise UnreadableFileError(
            "holds no spoken words. Name the subtitles of the speech.", path=path
        )
    check_duration(path, words[-1].end)
    return words


def transcript_without_media(words: list[Word], path: Path) -> Transcript:
    """Returns the transcript of a subtitle file that comes without a recording.

    Timelines often start at a whole hour of timecode, and so do their subtitles. If the first word
    comes within ten minutes after a whole hour, that hour is subtracted.
    """
    hours, remainder = divmod(words[0].start, _HOUR)
    if not hours or remainder > _HOUR / 6:
        return Transcript(words)
    note = (
        f"{path.name} counts from {format_clock(Fraction(hours * _HOUR))}, which is taken as 0:00."
    )
    return Transcript([word.shifted(-hours * _HOUR) for word in words], (note,))


def align_given_subtitles(chooser: SubtitleChooser, words: list[Word], path: Path) -> Transcript:
    """Aligns the subtitles that the user named with the recording.

    For a timeline, they may be timed to the timeline or to one of its files. The best match wins.
    """
    recording, direct = chooser.recording, chooser.align_words(words, path)
    candidates = [direct]
    for clips in _clips_by_file(chooser):
        if clips[0].media.info.duration + 5 > words[-1].start - words[0].start:
            file_chooser = chooser.for_file(clips[0].media)
            if not (in_file := file_chooser.align_words(words, path)).alignment.is_mismatch:
                candidates.append(
                    _place_on_timeline(chooser, [(in_file, file_chooser.audio_features, clips)])
                )
    best = max(
        candidates,
        key=lambda candidate: (
            bool(candidate.words),
            not candidate.alignment.is_mismatch,
            candidate.alignment.score + _TIE_MARGIN * (candidate is direct),
        ),
    )
    if not best.words:
        first, end = format_clock(Fraction(words[0].start)), format_clock(recording.duration)
        raise UnreadableFileError(
            f"starts at {first}, after the recording's end at {end}. Name its own subtitles.",
            path=path,
        )
    notes = [best.sources[path]] if best.alignment.shift else []
    if best is direct and words[-1].start + direct.alignment.shift > recording.duration + 5:
        notes.append(f"{path.name} goes on past the end of the recording. Is it the right file?")
    elif best.alignment.is_mismatch:
        notes.append(f"{path.name} does not seem to fit the sound. Is it the right file?")
    return Transcript(best.words, tuple(notes))


def find_transcript(chooser: SubtitleChooser, check: TextCheck) -> Transcript:
    """Returns a transcript from sidecar or embedded subtitles, or else by transcribing.

    A timeline's clips that have no subtitles, and long gaps in subtitles, are transcribed too.
    """
    layout, audio = chooser.recording.source.layout, chooser.audio_features
    best, unsubtitled = _choose_for_timeline(chooser) if layout else (chooser.choose(), [])
    words, sources = (best.words, best.sources) if best else ([], {})
    if audio is not None and audio.has_speech:
        missed_speech, in_unsubtitled = (
            untranscribed_speech(audio, words, 1),
            np.zeros(len(audio.is_speech), bool),
        )
        for ends in ((clip.position.start, clip.position.end) for clip in unsubtitled):
            in_unsubtitled[slice(*(int(time * STEPS_PER_SECOND) for time in ends))] = True
        if (
            not words
            or np.sum(missed_speech & ~in_unsubtitled)
            > _MAX_MISSED_FRACTION * audio.is_speech.sum()
        ):
            rejections = (
                f"Passed over {path.name}: it misses most of the speech." for path in sources
            )
            chooser.notes.extend(rejections)
            words, sources = chooser.transcribe_speech(check), {}
        else:
            if (
                np.sum(audio.speech_probability[missed_speech & in_unsubtitled] > 0.9)
                > _MIN_SPEECH_STEPS
            ):
                words = merge_words(
                    words, chooser.transcribe_speech(check, missed_speech & in_unsubtitled)
                )
            if (
                gaps := _long_gaps(audio, words)
            ).sum() > _FILL_ABOVE_FRACTION * audio.is_speech.sum():
                words = _transcribe_gaps(chooser, words, gaps, check)
    notes = dict.fromkeys([*sources.values(), *chooser.notes])
    return Transcript(clamp_words(words, chooser.recording), tuple(notes))


def _long_gaps(audio: AudioFeatures, words: Sequence[Word]) -> Flags:
    """Returns a mask of the steps of speech that lie in long gaps between the words."""
    gaps = steps_without_words(len(audio.is_speech), words, 0.5)
    for first, end in true_runs(gaps):
        gaps[first:end] = np.sum(audio.speech_probability[first:end] > 0.9) > _MIN_GAP_STEPS
    return gaps & audio.is_speech


def _transcribe_gaps(
    chooser: SubtitleChooser, words: list[Word], gaps: Flags, check: TextCheck
) -> list[Word]:
    """Transcribes the gaps if a speech model is available, and leaves a note either way."""
    missed = (
        f"The subtitles miss {format_clock(Fraction(int(gaps.sum()), STEPS_PER_SECOND))} of speech"
    )
    try:
        words = merge_words(words, chooser.transcribe_speech(check, gaps))
        chooser.notes.append(f"{missed}, which was transcribed.")
    except ModelUnavailableError as error:
        note = f"{missed}, and no model could be downloaded to transcribe it."
        chooser.notes.append(Note(note, code=error.code))
    return words


def _choose_for_timeline(chooser: SubtitleChooser) -> tuple[AlignedSubtitles | None, list[Clip]]:
    """Chooses between a timeline's own subtitles and those of its files.

    Also returns the clips that the choice leaves without subtitles.
    """
    files: list[_FileSubtitles] = []
    unsubtitled: list[Clip] = []
    for clips in _clips_by_file(chooser):
        media, track = clips[0].media, next(iter(clips[0].audio_tracks), None)
        # Check this first: a file without subtitles needs no analysis of its whole audio.
        has_subtitles = chooser.sidecars(media.path) or chooser.embedded_words(media, track)
        if has_subtitles and (subtitles := (file_chooser := chooser.for_file(media)).choose()):
            files.append((subtitles, file_chooser.audio_features, clips))
        else:
            unsubtitled += clips
    placed, path = _place_on_timeline(chooser, files), chooser.recording.source.path
    # A sidecar whose name fits both the timeline and one of its videos is likelier the video's.
    is_shared = any(sidecar.path in placed.sources for sidecar in chooser.sidecars(path))
    direct = (
        None
        if _is_muted(chooser)
        else replace(chooser, notes=[] if is_shared else chooser.notes).choose()
    )
    score_gain = direct.alignment.score - placed.alignment.score if direct else 0
    if direct and (not files or score_gain > (_TIE_MARGIN if is_shared else -SCORE_MARGIN)):
        # A file that was passed over for the video may be the one that fits the timeline.
        chooser.notes[:] = [
            note
            for note in chooser.notes
            if not (isinstance(note, Note) and note.path in direct.sources)
        ]
        return direct, []
    return placed, unsubtitled


def _place_on_timeline(
    chooser: SubtitleChooser, files: Sequence[_FileSubtitles]
) -> AlignedSubtitles:
    """Maps the files' subtitles to the timeline's clock, merges them and scores the result."""
    words: list[Word] = []
    for subtitles, audio, clips in files:
        words = merge_words(words, place_words(fit_words_to_speech(subtitles.words, audio), clips))
    score = (
        alignment_score(words, chooser.audio_features, chooser.recording.duration) if words else -1
    )
    sources = {path: note for subtitles, _, _ in files for path, note in subtitles.sources.items()}
    return AlignedSubtitles(words, Alignment(0, score), sources)


def _clips_by_file(chooser: SubtitleChooser) -> list[list[Clip]]:
    """Groups a timeline's audio clips by file, or its video clips if it has no audio clips.

    The result is empty for a muted timeline, and for a source that is not a timeline.
    """
    if chooser.recording.source.layout is None or _is_muted(chooser):
        return []
    return group_by_file(chooser.mix.clips or chooser.recording.video_clips)


def _is_muted(chooser: SubtitleChooser) -> bool:
    layout = chooser.recording.source.layout
    return layout is not None and layout.is_muted


def _check_options(source: StorySource) -> None:
    if source.language:
        check_language(source.language)
    if source.is_subtitles and (source.transcript or source.audio_tracks):
        raise BadRequestError("is subtitles. Name the video as the source.", path=source.path)
