"""The values that say which footage to show over which words of a talk.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from pathlib import Path

from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, MediaRange, Skipped, StorySource


class JumpCuts(IntEnum):
    """Which jump cuts get a cutaway of their own."""

    SUITED = 0
    ALL = 1
    NONE = 2


@dataclass(frozen=True)
class CutawaysRequest:
    """A request to cover a talk with footage from a bin."""

    source: StorySource
    bin: tuple[Path, ...]
    used: tuple[MediaRange, ...] = ()
    jump_cuts: JumpCuts = JumpCuts.SUITED


@dataclass(frozen=True)
class Cutaway:
    """A range of a file, and where in the talk it is shown."""

    media: MediaInfo
    span: Span
    at: Fraction
    words: str
    subject: str = ""
    hides_jump_cut: bool = False


@dataclass(frozen=True)
class CutawaysResult:
    """The cutaways of one talk, in playing order."""

    cutaways: tuple[Cutaway, ...]
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
