"""The choices that a user has made in the story reviews of a recording.

The fields of these classes are the keys of the stored JSON, so they must not be renamed. See
docs/review-stories.md.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal

from nextcut_proto.time import Span
from nextcut_proto.values import ShortsVerdict, StorySource

VERSION = 5


@dataclass(frozen=True)
class ReviewedStory:
    """A story as the user has left it. `id` stays the same while the story is edited."""

    id: int
    span: Span
    # If this is empty, the story's times serve as its title.
    title: str
    score: float
    is_dropped: bool = False
    # Whether the title is the user's, and so is never replaced. Versions 1 to 3 do not say, and
    # their titles count as the user's.
    is_renamed: bool = True
    # The span that the engine wrote the title for, or None if it has yet to write one.
    titled_span: Span | None = None
    # What the model thinks of a spoken short, or None once the user has changed its span.
    verdict: ShortsVerdict | None = None


@dataclass(frozen=True)
class StoryQuery:
    """Which stories the user has asked for. It is stored under the key `wish`."""

    # The shortest and the longest story in seconds, or None to let the recording decide.
    length: tuple[Fraction, Fraction] | None = None
    # The subject to rank by.
    about: str = ""
    # How many stories to cut the recording into, or None to let the recording decide. The user's
    # current query keeps it while a length is chosen, but it has no effect then.
    count: int | None = None


@dataclass(frozen=True)
class StoryList:
    """The stories for one query, with the user's edits."""

    wish: StoryQuery
    # Best first. No story overlaps one that is kept.
    stories: tuple[ReviewedStory, ...]
    # Whether the boundaries are from the engine's coarse result, and not yet moved onto cuts.
    is_rough: bool = False


@dataclass(frozen=True)
class StoryChoices:
    """Everything that the user has chosen in the story reviews of one recording."""

    source: StorySource
    wish: StoryQuery = StoryQuery()
    # The lists that the user has edited or exported, with the most recent last.
    lists: tuple[StoryList, ...] = ()
    job: Literal["stories"] = "stories"
    version: int = VERSION
    fingerprints: dict[Path, str] = field(default_factory=dict)

    @property
    def files(self) -> set[Path]:
        """The media files that the recording consists of."""
        if (layout := self.source.layout) is None:
            return {self.source.path}
        return {clip.range.path for clip in (*layout.pictures, *layout.sounds)}
