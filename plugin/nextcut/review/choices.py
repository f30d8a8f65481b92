"""What a user chose in a review. These classes are the stored format: see docs/review.md."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, Scale, StorySource

VERSION = 1


@dataclass(frozen=True)
class Take:
    """A range that was offered."""

    path: Path
    span: Span
    # The moment that it was offered for, which stays when it is trimmed.
    anchor: Fraction
    scale: Scale
    reasons: tuple[str, ...] = ()
    over_speech: bool = False

    @property
    def range(self) -> MediaRange:
        return MediaRange(self.path, self.span)


@dataclass(frozen=True)
class Draft:
    """The shots chosen for one place in an edit."""

    # Seconds from the timeline's start, and the shots before that.
    at: Fraction
    context: tuple[MediaRange, ...]
    accepted: tuple[Take, ...] = ()
    # On screen when another was accepted.
    passed_over: tuple[MediaRange, ...] = ()
    # Trimmed, and neither accepted nor rejected yet.
    trimmed: tuple[Take, ...] = ()
    about: str = ""
    is_written: bool = False


@dataclass(frozen=True)
class ShotChoices:
    name: str
    # The last one is the one that was changed last.
    drafts: tuple[Draft, ...] = ()
    rejected: tuple[Take, ...] = ()
    job: Literal["next-shot"] = "next-shot"
    version: int = VERSION


@dataclass(frozen=True)
class Passage:
    """A story."""

    id: int
    span: Span
    # Empty to go by its times.
    title: str
    score: float
    is_dropped: bool = False


@dataclass(frozen=True)
class Wish:
    # The shortest and the longest story in seconds, or None to let the material decide.
    length: tuple[Fraction, Fraction] | None = None
    about: str = ""


@dataclass(frozen=True)
class StoryList:
    wish: Wish
    # Best first. Those that are not dropped do not overlap.
    stories: tuple[Passage, ...]
    # The engine's edges in it have yet to be moved onto cuts.
    is_rough: bool = False


@dataclass(frozen=True)
class StoryChoices:
    source: StorySource
    wish: Wish = Wish()
    # Those that the user has changed or written. The last one is the latest.
    lists: tuple[StoryList, ...] = ()
    job: Literal["stories"] = "stories"
    version: int = VERSION
