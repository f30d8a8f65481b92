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

# Shots play where the edit has no picture, an insert moves the rest of the edit later, and cutaways
# lie over it.
DraftKind = Literal["shots", "insert", "cutaways"]


@dataclass(frozen=True)
class TakeKey:
    """What identifies a take, however it is trimmed."""

    path: Path
    anchor: Fraction


@dataclass(frozen=True)
class Take:
    """A range of a media file that was suggested, or that the user took from the bin."""

    path: Path
    span: Span
    # The time in the file that it was suggested for. Trimming leaves it, so it identifies the take.
    anchor: Fraction
    # None if it has not been measured.
    scale: Scale | None
    reasons: tuple[str, ...] = ()
    over_speech: bool = False
    # Whether it stays when the rest is drafted again, as all that the user chose does.
    is_pinned: bool = True
    # None unless the user has switched its sound on or off.
    has_sound: bool | None = None
    # Whether it must last exactly as long as its span, so that later cuts stay on their beats.
    is_timed: bool = False

    @property
    def key(self) -> TakeKey:
        return TakeKey(self.path, self.anchor)

    @property
    def range(self) -> MediaRange:
        return MediaRange(self.path, self.span)


@dataclass(frozen=True)
class Draft:
    """The shots chosen for one position in an edit, which play end to end."""

    # Seconds from the start of the user's timeline or, with a `host`, of that shot's file.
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
    kind: DraftKind = "shots"
    # The instant with which the edit goes on after the position, or nothing at its end. Versions 1
    # to 4 have None here, and do not say their `kind`.
    following: tuple[MediaRange, ...] | None = None
    # The accepted shot that these cutaways lie over, and move with.
    host: TakeKey | None = None

    def is_at(self, other: "Draft") -> bool:
        """Whether both are for the same position of the same edit."""
        return (self.at, self.kind, self.host, self.following, self.context) == (
            other.at,
            other.kind,
            other.host,
            other.following,
            other.context,
        )


@dataclass(frozen=True)
class FirstCut:
    """What the user wants of the draft of a whole film."""

    # None to follow the music.
    seconds: Fraction | None = None
    music: Path | None = None
    about: str = ""
    # Whether a draft has been made since these last changed.
    is_drafted: bool = False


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
    first_cut: FirstCut = FirstCut()
    # The files and folders that were added to the bin on the page.
    footage: tuple[Path, ...] = ()
    # The ranges that were marked in the bin.
    marked: tuple[Take, ...] = ()

    @property
    def files(self) -> set[Path]:
        """The media files that the choices refer to."""
        music = [self.first_cut.music] if self.first_cut.music else []
        return {*music, *(media_range.path for media_range in iter_ranges(self))}


def iter_ranges(choices: ShotChoices) -> Iterator[MediaRange]:
    """Yields every range of a media file that the choices refer to."""
    yield from (take.range for take in (*choices.rejected, *choices.marked))
    for draft in choices.drafts:
        yield from (*draft.context, *(draft.following or ()), *draft.passed_over)
        yield from (take.range for take in (*draft.accepted, *draft.trimmed))
