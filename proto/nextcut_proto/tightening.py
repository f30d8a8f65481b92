"""The values that say which pauses, fillers and retakes to take out of a recording.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from enum import IntEnum

from nextcut_proto.time import Span
from nextcut_proto.values import StorySource


class RemovalKind(IntEnum):
    """Why a stretch is taken out."""

    PAUSE = 0
    FILLER = 1
    RETAKE = 2


@dataclass(frozen=True)
class Removal:
    """A stretch of a recording that can be taken out."""

    span: Span
    kind: RemovalKind
    text: str = ""


@dataclass(frozen=True)
class TightenRequest:
    """A request to find what can be taken out of some spans of a recording."""

    source: StorySource
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class TightenResult:
    """What can be taken out of some spans of a recording."""

    removals: tuple[Removal, ...]
    notes: tuple[str, ...] = ()
