"""The choices that a user has made in the next-shot reviews of a project.

The fields of these classes are the keys of the stored JSON, so they must not be renamed. See
docs/review-shots.md.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal

from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, Scale

VERSION = 5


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
