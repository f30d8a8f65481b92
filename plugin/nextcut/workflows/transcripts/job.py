"""The transcript job, which every front end runs: correct a recording's words, and write them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.formats.transcripts import TRANSCRIPT_FORMATS
from nextcut.projects.corrections import change_corrections
from nextcut.timeline.parse_time import parse_position, parse_seconds
from nextcut.workflows.sidecars import check_not_own_subtitles, record_export
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.transcripts.changes import Changes, numbers_to_undo
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.limits import text_digest
from nextcut_proto.transcripts import CorrectionsRequest, TranscribeRequest, TranscribeResult
from nextcut_proto.values import Correction, FileCorrections, StorySource


@dataclass(frozen=True)
class NumberedCorrection:
    """A stored correction, with the number by which the user can undo it."""

    number: int
    # The file that it is for. Its time counts from that file's start.
    path: Path
    correction: Correction


class TranscriptJob:
    """The words of the recording that a story job has opened. That job sees every change."""

    def __init__(self, recording: StoryJob) -> None:
        self._recording = recording

    @property
    def _source(self) -> StorySource:
        return self._recording.source

    @property
    def corrections(self) -> list[NumberedCorrection]:
        """The corrections of all of the recording's files, each file's oldest first."""
        stored = ((file.path, one) for file in self._source.corrections for one in file.corrections)
        return [NumberedCorrection(n, path, one) for n, (path, one) in enumerate(stored, 1)]

    @property
    def terms(self) -> tuple[str, ...]:
        """The names and terms of all of the recording's files."""
        return self._source.terms

    def change(self, changes: Changes, engine: Engine) -> tuple[str, ...]:
        """Stores changes to the corrections and terms, and returns notes for the user.

        Words are corrected in the transcript as it was before, which is what the user has read.
        Nothing is stored if any change is refused.
        """
        numbers = numbers_to_undo(changes.undo, len(self.corrections))
        undone = [entry for entry in self.corrections if entry.number in numbers]
        removed = {term.casefold() for term in changes.remove_terms}
        if unknown := removed - {term.casefold() for term in self.terms}:
            reason = "is not one of the recording's terms."
            raise BadRequestError(reason, option="remove_term", value=min(unknown))
        has_additions = changes.correct or changes.edited or changes.terms
        notes = self._add(changes, engine) if has_additions else ()
        for file in self._source.corrections if undone or removed else ():
            gone = [entry.correction for entry in undone if entry.path == file.path]
            change_corrections(file.path, partial(_without, corrections=gone, terms=removed))
        self._recording.reload_corrections()
        return notes

    def locate(self, wanted: Correction, engine: Engine) -> tuple[FileCorrections, ...]:
        """Returns what a correction of the recording comes to in its files. It stores nothing."""
        return engine.find_corrections(CorrectionsRequest(self._source, (wanted,))).files

    def exchange(self, old: Sequence[FileCorrections], new: Sequence[FileCorrections]) -> None:
        """Removes some stored corrections, and stores others."""
        for file in old:
            change_corrections(
                file.path, partial(_without, corrections=file.corrections, terms=set())
            )
        for file in new:
            change_corrections(file.path, partial(_merged, new=file))
        self._recording.reload_corrections()

    def transcribe(self, engine: Engine) -> TranscribeResult:
        """Asks the engine for the transcript. It raises NothingFoundError if nothing is said."""
        result, timeline = (
            engine.transcribe(TranscribeRequest(self._source)),
            self._recording.timeline,
        )
        notes, skipped = (timeline.document.notes, timeline.edit.skipped) if timeline else ((), ())
        return replace(result, notes=(*notes, *result.notes), skipped=(*skipped, *result.skipped))

    def check_output(self, out: str | None, inputs: Sequence[Path] = ()) -> None:
        """Refuses an output of an unknown format, and one that would replace an input.

        The user's own subtitles beside the recording count as an input.
        """
        recording = self._recording
        output.check_output_path(out, [*recording.inputs, *inputs], tuple(TRANSCRIPT_FORMATS))
        if out is not None:
            check_not_own_subtitles(Path(out).expanduser(), self._source, recording.inputs)

    def export(self, transcript: TranscribeResult, out: str | None) -> Written:
        """Writes a transcript to the file or folder `out`, or else as SRT beside the source."""
        self.check_output(out)
        path = output.choose_output_path(out, self._recording.path, "transcript", ".srt")
        with backups.collect_notes() as notes:
            output.write_text(path, TRANSCRIPT_FORMATS[path.suffix.lower()](transcript))
        record_export(path, self._source)
        self._recording.reload_corrections()
        return Written((path,), tuple(notes))

    def _add(self, changes: Changes, engine: Engine) -> tuple[str, ...]:
        source, edited = self._source, changes.edited
        at = None if changes.at is None else self._parse_time(changes.at, engine)
        # An export that was edited where it lies would be taken as a sidecar, and equal itself.
        is_export = edited is not None and backups.was_written(edited)
        if edited and is_export:
            passed_over = FileCorrections(source.path, exported=(text_digest(edited),))
            source = replace(source, corrections=(*source.corrections, passed_over))
        wanted = tuple(Correction(heard, written, at) for heard, written in changes.correct)
        request = CorrectionsRequest(source, wanted, edited, tuple(changes.terms))
        found = engine.find_corrections(request)
        self.exchange((), found.files)
        if edited and is_export:
            record_export(edited, self._source)
        return found.notes

    def _parse_time(self, text: str, engine: Engine) -> Fraction:
        if (seconds := parse_seconds(text)) is not None:
            return seconds
        if layout := self._source.layout:
            return parse_position(text, layout.rate, layout.start_seconds, layout.duration)
        if (media := self._recording.probe(engine)) and media.rate:
            return parse_position(text, media.rate, media.timecode_start_seconds, media.duration)
        raise BadRequestError("give a time, such as 1:23.", option="at", value=text)


def _merged(old: FileCorrections, new: FileCorrections) -> FileCorrections:
    """Adds to what is stored. New terms come first, since only the first few guide Whisper."""
    respelt = {term.casefold() for term in new.terms}
    has_new_terms = not set(new.terms) <= set(old.terms)
    kept_terms = (term for term in old.terms if term.casefold() not in respelt)
    return replace(
        old,
        corrections=old.corrections + new.corrections,
        terms=(*new.terms, *kept_terms) if has_new_terms else old.terms,
    )


def _without(
    old: FileCorrections, corrections: Sequence[Correction], terms: set[str]
) -> FileCorrections:
    """Removes corrections and terms. Of a correction that was made twice, the earlier one stays."""
    newest_first = list(reversed(old.corrections))
    for one in corrections:
        if one in newest_first:
            newest_first.remove(one)
    return replace(
        old,
        corrections=tuple(reversed(newest_first)),
        terms=tuple(term for term in old.terms if term.casefold() not in terms),
    )
