"""The values that describe a video to render.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from pathlib import Path

from nextcut_proto.framing import Framing
from nextcut_proto.time import Span
from nextcut_proto.values import Skipped, StorySource


class CaptionStyle(IntEnum):
    """How captions look."""

    BOLD = 0
    BOX = 1
    CLEAN = 2


class CaptionPosition(IntEnum):
    """Where in the frame captions go."""

    AUTO = 0
    TOP = 1
    MIDDLE = 2
    BOTTOM = 3


@dataclass(frozen=True)
class CaptionOptions:
    """A style of captions, and what the user has changed in it."""

    style: CaptionStyle = CaptionStyle.BOLD
    font: Path | None = None
    colour: int | None = None
    highlight_colour: int | None = None
    scale: float = 1
    position: CaptionPosition = CaptionPosition.AUTO


@dataclass(frozen=True)
class RenderRequest:
    """A request to encode some spans of a recording, end to end, as an MP4 file."""

    source: StorySource
    spans: tuple[Span, ...]
    framing: Framing | None = None
    captions: CaptionOptions | None = None
    title: str = ""
    without_words: bool = False
    check_only: bool = False
    struck: tuple[Span, ...] = ()


@dataclass(frozen=True)
class RenderPreviewRequest:
    """A request for small images of some frames, as a render would draw them."""

    render: RenderRequest
    times: tuple[Fraction, ...]
    height: int


@dataclass(frozen=True)
class RenderResult:
    """The subtitles and notes that follow the bytes of a rendered video."""

    subtitles: str
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
