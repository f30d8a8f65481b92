"""The values that ask for a recording's whole transcript, and for corrections to it.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from pathlib import Path

from nextcut_proto.time import Span
from nextcut_proto.values import (
    Correction,
    FileCorrections,
    Skipped,
    StorySource,
    TimedSentence,
    TimedWord,
)


@dataclass(frozen=True)
class SpokenSentence:
    """A sentence of a transcript, word by word."""

    words: tuple[TimedWord, ...]
    speaker: str = ""

    @property
    def start(self) -> float:
        """The start of the first word."""
        return self.words[0].start

    @property
    def end(self) -> float:
        """The end of the last word."""
        return self.words[-1].end

    @property
    def text(self) -> str:
        """The words as one string."""
        return "".join(word.text for word in self.words).strip()


@dataclass(frozen=True)
class TranscribeRequest:
    """A request for all that is said in a recording."""

    source: StorySource


@dataclass(frozen=True)
class TranscribeResult:
    """All that is said in a recording, as sentences and as subtitles."""

    sentences: tuple[SpokenSentence, ...]
    srt: str
    vtt: str
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()


@dataclass(frozen=True)
class SentencesResult:
    """The sentences of a recording, as its outline has them."""

    sentences: tuple[TimedSentence, ...]


@dataclass(frozen=True)
class WordTimesRequest:
    """A request to time the words in one span of a recording by its sound."""

    source: StorySource
    span: Span
    kept: tuple[Span, ...] = ()


@dataclass(frozen=True)
class WordTimesResult:
    """Consecutive words of a transcript, of which `first` is the first one's index."""

    first: int
    words: tuple[TimedWord, ...]
    is_estimated: bool = False


@dataclass(frozen=True)
class CorrectionsRequest:
    """A request to turn what the user wants changed in a recording into corrections of files."""

    source: StorySource
    wanted: tuple[Correction, ...] = ()
    edited: Path | None = None
    terms: tuple[str, ...] = ()


@dataclass(frozen=True)
class CorrectionsResult:
    """The corrections and terms to add to each file's."""

    files: tuple[FileCorrections, ...]
    notes: tuple[str, ...] = ()
