"""The API's transcript, which is a frozen sequence of sentences that can also be written."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from nextcut.api.arguments import PathLike
from nextcut.api.calls import Calls, remedy_noted, word_notes, word_skipped, word_written
from nextcut.api.results import Results
from nextcut.workflows.transcripts.job import TranscriptJob
from nextcut.workflows.written import Written
from nextcut_proto.transcripts import TranscribeResult


@dataclass(frozen=True)
class Word:
    """A word with its punctuation, in seconds from the recording's start."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Sentence:
    """A sentence, in seconds from the recording's start."""

    start: float
    end: float
    text: str
    # Empty unless the subtitles name who speaks.
    speaker: str
    words: tuple[Word, ...]


@dataclass(frozen=True)
class StoredCorrection:
    """A correction that is stored for one of a recording's files."""

    # The number that `undo` takes.
    number: int
    path: Path
    heard: str
    written: str
    # Seconds from that file's start, or None for everywhere.
    at: float | None


@dataclass(frozen=True)
class Transcript(Results[Sentence]):
    """All that is said in a recording, in order."""

    corrections: tuple[StoredCorrection, ...]
    terms: tuple[str, ...]
    _job: TranscriptJob = field(repr=False, compare=False)
    _result: TranscribeResult = field(repr=False, compare=False)

    @classmethod
    def of(cls, result: TranscribeResult, job: TranscriptJob, calls: Calls) -> Self:
        """Wraps the workflow's result."""
        sentences = (
            Sentence(
                s.start,
                s.end,
                s.text,
                s.speaker,
                tuple(Word(word.start, word.end, word.text.strip()) for word in s.words),
            )
            for s in result.sentences
        )
        corrections = (
            StoredCorrection(
                entry.number, entry.path, c.heard, c.written, None if c.at is None else float(c.at)
            )
            for entry in job.corrections
            for c in [entry.correction]
        )
        return cls(
            items=tuple(sentences),
            notes=word_notes(result.notes),
            skipped=word_skipped(result.skipped),
            corrections=tuple(corrections),
            terms=job.terms,
            _calls=calls,
            _job=job,
            _result=result,
        )

    @property
    def text(self) -> str:
        """The sentences as one string."""
        return "".join(word.text for s in self._result.sentences for word in s.words).strip()

    def write(self, path: PathLike | None = None) -> Written:
        """Writes an .srt, .vtt, .txt or .json file: by default, a new .srt beside the source."""
        with remedy_noted():
            out = None if path is None else os.fspath(path)
            return word_written(self._job.export(self._result, out))
