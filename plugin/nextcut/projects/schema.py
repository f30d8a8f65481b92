"""The choices that a user has made in a review.

The fields of these classes are the keys of the stored JSON, so they must not be renamed. See
docs/review.md.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal

from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, Scale, ShortsVerdict, StorySource

VERSION = 4


@dataclass(frozen=True)
class Take:
    """A range of a media file that was suggested as a next shot."""

    path: Path
    span: Span
    # The time in the file that it was suggested for. Trimming leaves it, so it identifies the take.
    anchor: Fraction
    scale: Scale
    reasons: tuple[str, ...] = ()
    over_speech: bool = False

    @property
    def range(self) -> MediaRange:
        return MediaRange(self.path, self.span)


@dataclass(frozen=True)
class Draft:
    """The shots chosen for one position in an edit."""

    # Seconds from the timeline's start.
    at: Fraction
    # The edit's last shots before that position.
    context: tuple[MediaRange, ...]
    accepted: tuple[Take, ...] = ()
    # The candidates that were on screen when another was accepted.
    passed_over: tuple[MediaRange, ...] = ()
    # The candidates that were trimmed, but neither accepted nor rejected yet.
    trimmed: tuple[Take, ...] = ()
    # The keywords to search for.
    about: str = ""
    # Whether the accepted shots have been exported since they last changed.
    is_written: bool = False


@dataclass(frozen=True)
class ShotChoices:
    """Everything that the user has chosen in the next-shot reviews of one project."""

    name: str
    # One for each position, with the most recently changed last.
    drafts: tuple[Draft, ...] = ()
    rejected: tuple[Take, ...] = ()
    job: Literal["next-shot"] = "next-shot"
    version: int = VERSION
    # The path that the timeline was last opened from, or None for a timeline inside an editor.
    timeline: Path | None = None
    fingerprints: dict[Path, str] = field(default_factory=dict)

    @property
    def files(self) -> set[Path]:
        """The media files that the choices refer to."""
        return {media_range.path for media_range in iter_ranges(self)}


def iter_ranges(choices: ShotChoices) -> Iterator[MediaRange]:
    """Yields every range of a media file that the choices refer to."""
    yield from (take.range for take in choices.rejected)
    for draft in choices.drafts:
        yield from (*draft.context, *draft.passed_over)
        yield from (take.range for take in (*draft.accepted, *draft.trimmed))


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
