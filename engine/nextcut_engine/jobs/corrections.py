"""Handles requests to turn changes to a recording's transcript into corrections of its files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.voice_activity import detect_voice_activity
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.clip_words import group_by_file
from nextcut_engine.recording.composition import Clip, Composition, open_composition, trim_clips
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.captions import SUBTITLE_LETTERS, captions_of
from nextcut_engine.text.corrections.applying import (
    anchored,
    correct_everywhere,
    correct_once,
    places_to_correct,
)
from nextcut_engine.text.corrections.differences import differences
from nextcut_engine.text.corrections.phrases import Passage
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_engine.text.words import Word, join_words
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.time import Span, format_clock
from nextcut_proto.transcripts import CorrectionsRequest, CorrectionsResult
from nextcut_proto.values import Correction, FileCorrections, Occurrence

# The user reads a time off a player, or off the start of a subtitle or a paragraph.
_MAX_SECONDS_OFF = 30
_WORD_MARGIN_SECONDS, _SAMPLE_SECONDS = Fraction(1), Fraction(60)
# Each is looked up again for every request.
_MAX_OCCURRENCES = 100


def find_corrections(
    store: AnalysisStore, request: CorrectionsRequest, task: Task
) -> CorrectionsResult:
    """Returns the corrections and the terms that a request comes to, by file."""
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(lambda rest: _find(store, rest, request, task))


def _find(
    store: AnalysisStore, recording: Composition, request: CorrectionsRequest, task: Task
) -> CorrectionsResult:
    by_file: dict[Path, list[Correction]] = defaultdict(list)
    notes: list[str] = []
    for wanted, found in _changes(store, recording, request, notes, task):
        places: dict[Path, list[Occurrence]] = defaultdict(list)
        for one in found:
            path, at = _locate(store, recording, one.at or Fraction(0), task)
            places[path].append(Occurrence(at, one.before, one.after))
        for path, in_file in places.items():
            by_file[path].append(
                replace(wanted, occurrences=tuple(in_file[:_MAX_OCCURRENCES]))
                if wanted.at is None
                else replace(wanted, **vars(in_file[0]))
            )
    spoken = _files_with_speech(store, recording, task) if request.terms else []
    files = (
        FileCorrections(path, tuple(by_file[path]), request.terms if path in spoken else ())
        for path in dict.fromkeys([*by_file, *spoken])
    )
    return CorrectionsResult(tuple(files), tuple(notes))


def _changes(
    store: AnalysisStore,
    recording: Composition,
    request: CorrectionsRequest,
    notes: list[str],
    task: Task,
) -> Iterator[tuple[Correction, Sequence[Correction]]]:
    """Yields each change, with a correction on the recording's clock for each of its places."""
    if not (request.wanted or request.edited):
        return
    edited = request.edited and read_cues(store.allowlist.check(request.edited), recording.rate)
    words = list(AudioAnalysis.of(store, recording, task).transcript.words)
    if request.edited and edited:
        found = _edits(words, join_words(words_of(edited)), request.edited)
        notes += [] if found else [f"{request.edited.name} has the same words as the transcript."]
        for correction in found:
            correct_once(words, correction)
            yield correction, [correction]
    stored = {(c.heard, c.written) for file in request.source.corrections for c in file.corrections}
    for wanted in request.wanted:
        if not (found := _places(words, wanted)):
            if (wanted.heard, wanted.written) not in stored:
                raise _not_found_error(wanted)
            notes.append(f'"{wanted.heard}" is corrected already.')
        elif wanted.at is None:
            correct_everywhere(words, wanted)
            yield wanted, found
        else:
            correct_once(words, found[0])
            yield wanted, found[:1]


def _edits(words: Sequence[Word], edited: str, path: Path) -> list[Correction]:
    """Returns the user's changes, without those that reading a file makes, as to "[Music]"."""
    if (found := differences(words, edited)) is None:
        reason = "differs too much from this recording's transcript. Name an edited copy of that."
        raise UnreadableFileError(reason, path=path)
    reread = join_words(words_of(captions_of(words, 0, words[-1].end + 1, SUBTITLE_LETTERS)))
    by_reading = set(differences(words, reread) or ())
    return [correction for correction in found if correction not in by_reading]


def _places(words: Sequence[Word], wanted: Correction) -> list[Correction]:
    """Returns a correction for each place that may be meant, the nearest in time first."""
    passage, at = Passage(words), wanted.at
    places = [
        (0 if at is None else abs(passage.time_of(place) - at), place)
        for place in places_to_correct(passage, wanted)
    ]
    near = (place for seconds, place in sorted(places) if seconds <= _MAX_SECONDS_OFF)
    return [anchored(passage, place, wanted) for place in near]


def _not_found_error(wanted: Correction) -> BadRequestError:
    where = "in the transcript" if wanted.at is None else f"said near {format_clock(wanted.at)}"
    reason = f'"{wanted.heard}" is not {where}. Spell it as the transcript does.'
    return BadRequestError(reason, option="correct")


def _locate(
    store: AnalysisStore, recording: Composition, time: Fraction, task: Task
) -> tuple[Path, Fraction]:
    """Returns the file that speaks at a time in the recording, and that time in the file."""
    if recording.source.layout is None:
        return recording.source.path, time
    clips = [clip for group in _clips_by_file(recording) for clip in group if time in clip.position]
    if not clips:
        reason = f"no clip plays at {format_clock(time)}. Correct those words in the subtitles."
        raise BadRequestError(reason, path=recording.source.path)
    around = trim_clips(clips, Span(time, time).padded(_WORD_MARGIN_SECONDS))
    best = max(around, key=lambda c: _speech_seconds(store, c, task) if len(clips) > 1 else 0)
    return best.media.path, best.media_time(time)


def _files_with_speech(store: AnalysisStore, recording: Composition, task: Task) -> list[Path]:
    """Returns the files that terms are for. A piece of music would take them into other edits."""
    if recording.source.layout is None:
        return [recording.source.path]
    longest = [max(group, key=lambda c: c.span.duration) for group in _clips_by_file(recording)]
    spoken = [clip for clip in longest if _speech_seconds(store, clip, task) > 1]
    return [clip.media.path for clip in spoken or longest]


def _clips_by_file(recording: Composition) -> list[list[Clip]]:
    return group_by_file(c for c in recording.audio_clips or recording.video_clips if c.speed > 0)


def _speech_seconds(store: AnalysisStore, clip: Clip, task: Task) -> float:
    """Returns how much speech there is in a clip, or in a minute from the middle of a long one."""
    middle = Span(clip.span.middle, clip.span.middle).padded(_SAMPLE_SECONDS / 2)
    sample = middle.overlap(clip.span) or clip.span
    return detect_voice_activity(store, clip.media, sample, task).speech_seconds(sample)
