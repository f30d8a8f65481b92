"""A recording's words, from the best source that it has."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.cache import Arrays
from nextcut_engine.analysis.library import Library
from nextcut_engine.analysis.soundscape import Soundscape
from nextcut_engine.encoders.hub import whisper_size
from nextcut_engine.encoders.whisper import check_language
from nextcut_engine.media.embedded import embedded_cues
from nextcut_engine.recording.listening import heard_words, unsaid
from nextcut_engine.recording.mix import Mix
from nextcut_engine.recording.pieces import Piece, Pieces
from nextcut_engine.task import Task
from nextcut_engine.text.subtitles import read_cues, words_of
from nextcut_engine.text.words import Word, from_arrays, to_arrays
from nextcut_engine.workers.decoders import called
from nextcut_proto.errors import BadRequestError, FileError, UnreadableFileError
from nextcut_proto.limits import check_duration
from nextcut_proto.time import Span, clock_text
from nextcut_proto.values import SUBTITLE_SUFFIXES, StorySource

# As in `talk.en.srt` and `talk.pt-BR.vtt`.
_LANGUAGE_TAG = re.compile(r"(\.[a-z]{2,3}([-_]\w{2,8})?)?", re.IGNORECASE)
# Subtitles that nobody asked for are passed over if they leave more of the speech than this.
_MOST_UNCOVERED = 0.5


@dataclass(frozen=True)
class Transcript:
    words: list[Word]
    # For the user: where they came from, and what was passed over.
    notes: tuple[str, ...] = ()


def named_transcript(library: Library, recording: Pieces) -> Transcript | None:
    """The file that the user named. This is quick, so that a bad one fails before any analysis."""
    source = recording.source
    _check_options(source)
    path = source.path if source.is_subtitles else source.transcript
    if path is None:
        return None
    library.folders.admit(path)
    if not (words := _on_own_clock(words_of(read_cues(path)), recording)):
        raise UnreadableFileError.about(
            path, "holds no spoken words. Name the subtitles of the speech."
        )
    check_duration(path, words[-1].end)
    if source.is_subtitles:
        return Transcript(words)
    if words[0].start >= recording.duration:
        first, end = clock_text(Fraction(words[0].start)), clock_text(recording.duration)
        raise UnreadableFileError.about(
            path, f"starts at {first}, after the recording's end at {end}. Name its own subtitles."
        )
    note = f"{path.name} goes on past the end of the recording. Is it the right file?"
    return Transcript(
        _inside(words, recording), (note,) * (words[-1].start > recording.duration + 5)
    )


def found_transcript(
    library: Library, recording: Pieces, mix: Mix, sound: Soundscape | None, task: Task
) -> Transcript:
    """Subtitles beside or inside the files, and else what Whisper hears."""
    source = recording.source
    notes: list[str] = []
    own = _beside(library, source.path, source.language, notes) if source.layout else []
    words = _on_own_clock(own, recording) or _of_pieces(
        library, mix.pieces or recording.pictures, source.language, notes, task
    )
    words = _inside(words, recording)
    if sound is None or not sound.has_speech:
        return Transcript(words, tuple(dict.fromkeys(notes)))
    if words and unsaid(sound, words, 1).sum() <= _MOST_UNCOVERED * sound.speaking.sum():
        return Transcript(words, tuple(dict.fromkeys(notes)))
    if words:
        notes.append("Those subtitles miss most of the speech, so it was listened to instead.")
    size = whisper_size(source.speech_model)
    words = heard_words(library, mix, sound, size, source.language, task)
    return Transcript(_inside(words, recording), tuple(dict.fromkeys(notes)))


def _check_options(source: StorySource) -> None:
    if source.language:
        check_language(source.language)
    if source.is_subtitles and (source.transcript or source.audio_tracks):
        raise BadRequestError(f"{source.path}: is subtitles. Name the video as the source.")


def _of_pieces(
    library: Library, pieces: Sequence[Piece], language: str, notes: list[str], task: Task
) -> list[Word]:
    by_file: dict[Path, dict[Span, Piece]] = defaultdict(dict)
    for piece in pieces:
        by_file[piece.media.path].setdefault(piece.position, piece)
    words: list[Word] = []
    for own in by_file.values():
        said = _of_file(library, next(iter(own.values())), language, notes, task)
        placed = [word for piece in own.values() for word in _placed(said, piece)]
        words = sorted([*words, *_apart_from(words, placed)], key=lambda word: word.start)
    return words


def _of_file(
    library: Library, piece: Piece, language: str, notes: list[str], task: Task
) -> list[Word]:
    media, track = piece.media, next(iter(piece.audio_tracks), None)
    if words := _beside(library, media.path, language, notes):
        return words

    def compute() -> Arrays:
        return to_arrays(words_of(called(task, media.path, embedded_cues, media.source, track)))

    if words := from_arrays(library.analysis(media, f"subtitles {track}", compute, task)):
        notes.append(f"The words are from the subtitle track of {media.path.name}.")
    return words


def _beside(library: Library, path: Path, language: str, notes: list[str]) -> list[Word]:
    def tag(other: Path) -> str:
        return other.stem.removeprefix(path.name).removeprefix(path.stem)

    try:
        folder = library.folders.admit(path.parent)
    except FileError:
        return []
    files = [
        other
        for other in folder.glob("*")
        if other.suffix.lower() in SUBTITLE_SUFFIXES and other.name.startswith(f"{path.stem}.")
        if _LANGUAGE_TAG.fullmatch(tag(other))
    ]
    wanted = f".{language}" if language else ".."
    for file in sorted(files, key=lambda f: (not tag(f).startswith(wanted), len(tag(f)), f.name)):
        try:
            if words := words_of(read_cues(library.folders.admit(file))):
                notes.append(f"The words are from {file.name}.")
                return words
        except FileError as error:
            notes.append(f"Passed over {error}")
    return []


def _on_own_clock(words: list[Word], recording: Pieces) -> list[Word]:
    """Resolve times the subtitles that it exports by timecode, which is mostly an hour ahead."""
    layout, media = recording.source.layout, recording.media
    start = layout.start_seconds if layout else media.info.timecode_start_seconds if media else 0
    if not words or not start or words[0].start < start * Fraction(999, 1001):
        return words
    if words[-1].start < recording.duration:
        return words
    return [word.shifted(-float(start)) for word in words]


def _placed(words: list[Word], piece: Piece) -> list[Word]:
    if piece.speed <= 0:
        return []
    first, last, speed = float(piece.span.start), float(piece.span.end), float(piece.speed)
    offset = float(piece.position.start) - first / speed
    return [
        replace(
            w, start=offset + max(w.start, first) / speed, end=offset + min(w.end, last) / speed
        )
        for w in words[slice(*(bisect_left(words, t, key=_middle) for t in (first, last)))]
    ]


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _apart_from(taken: list[Word], words: list[Word]) -> list[Word]:
    """Two cameras' subtitles of the same speech count once."""
    if not taken:
        return words
    starts, ends = np.array([(word.start, word.end) for word in taken]).T
    before = np.searchsorted(starts, list(map(_middle, words))) - 1
    return [w for w, i in zip(words, before, strict=True) if i < 0 or ends[i] <= w.start + 1e-3]


def _inside(words: list[Word], recording: Pieces) -> list[Word]:
    end = float(recording.duration)
    return [
        replace(word, start=max(word.start, 0), end=min(word.end, end))
        for word in words
        if word.end > 0 and word.start < end
    ]
