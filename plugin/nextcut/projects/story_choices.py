"""The choices that a user has made in the story reviews of a recording.

The fields of these classes are the keys of the stored JSON, so they must not be renamed. See
docs/review-stories.md.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal

from nextcut_proto.framing import Layout
from nextcut_proto.rendering import CaptionOptions
from nextcut_proto.time import Span
from nextcut_proto.values import FileCorrections, ShortsVerdict, StorySource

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
    # Whether it is among those to write. Unlike a drop, leaving it out says nothing against it.
    is_ticked: bool = True
    # Whether the user made it of selected words. A clip may overlap any other story.
    is_clip: bool = False
    # The mark of a clip's words, until the engine has timed them and made the span exact.
    rough_words: Span | None = None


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
    # Best first. No story overlaps one that is kept, unless either is a clip.
    stories: tuple[ReviewedStory, ...]
    # Whether the boundaries are from the engine's coarse result, and not yet moved onto cuts.
    is_rough: bool = False


@dataclass(frozen=True)
class ChosenLayout:
    """The layout that the user has chosen for a shot, in a frame of one shape."""

    span: Span
    aspect: Fraction
    layout: Layout


@dataclass(frozen=True)
class MovedCrop:
    """Where the user has put the crop of one pane of a shot. It stays still there."""

    span: Span
    aspect: Fraction
    layout: Layout
    pane: int
    # Its centre, as fractions of the recording's frame.
    x: float
    y: float
    # How many times narrower it is than the engine's crop.
    zoom: float = 1


@dataclass(frozen=True)
class HandEdits:
    """What the user has cut out of a recording, and how it is shown. It holds for every list."""

    # The marks of the struck words: separate spans in order, on the transcript's own clock.
    struck: tuple[Span, ...] = ()
    tighten: bool = False
    # Separate spans in order. What tightening would remove stays in if it overlaps one.
    put_back: tuple[Span, ...] = ()
    # The new frame's width over its height, or None to keep the recording's frame.
    aspect: Fraction | None = None
    captions: CaptionOptions | None = None
    title_card: bool = False
    layouts: tuple[ChosenLayout, ...] = ()
    crops: tuple[MovedCrop, ...] = ()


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
    edits: HandEdits = HandEdits()
    # Those that were made in this review, so that undo can find them. They apply from their own
    # file, like all others.
    corrections: tuple[FileCorrections, ...] = ()
    # Whether the list is shown in the recording's order, and not best first.
    is_by_time: bool = False

    @property
    def files(self) -> set[Path]:
        """The media files that the recording consists of."""
        if (layout := self.source.layout) is None:
            return {self.source.path}
        return {clip.range.path for clip in (*layout.pictures, *layout.sounds)}
