"""The values that describe a draft: a whole first cut of the footage in a bin.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from pathlib import Path

from nextcut_proto.time import Span
from nextcut_proto.values import (
    SHIPPED_MODEL,
    GainKeyframe,
    MediaInfo,
    MediaRange,
    Scale,
    Skipped,
    StorySource,
)


@dataclass(frozen=True)
class PinnedShot:
    """A range of a video, or a photo, that a draft must keep as it is."""

    path: Path
    span: Span
    is_muted: bool = False
    at: Fraction | None = None


@dataclass(frozen=True)
class DraftRequest:
    """A request to cut the footage in a bin into a film of about a given length."""

    bin: tuple[Path, ...]
    seconds: Fraction | None = None
    about: str = ""
    model: str = SHIPPED_MODEL
    music: Path | None = None
    script: tuple[str, ...] = ()
    voice_over: StorySource | None = None
    rate: Fraction | None = None
    pinned: tuple[PinnedShot, ...] = ()
    excluded: tuple[MediaRange, ...] = ()
    rejected: tuple[MediaRange, ...] = ()
    speech_model: str = ""


@dataclass(frozen=True)
class DraftShot:
    """A range of a video, or a photo, at its place in a draft."""

    media: MediaInfo
    span: Span
    at: Fraction
    scale: Scale
    reasons: tuple[str, ...] = ()
    speaks: bool = False
    gain: tuple[GainKeyframe, ...] = ()
    scene: int = 0
    line: str = ""
    is_pinned: bool = False

    @property
    def is_muted(self) -> bool:
        """Whether its own sound is switched off."""
        return bool(self.gain) and not any(key.gain for key in self.gain)

    @property
    def position(self) -> Span:
        """Where it plays, in seconds from the timeline's start."""
        return Span(self.at, self.at + self.span.duration)


class BedKind(IntEnum):
    """What an audio bed holds."""

    MUSIC = 0
    VOICE_OVER = 1


@dataclass(frozen=True)
class AudioBed:
    """A range of an audio file that plays under the shots of a draft."""

    kind: BedKind
    media: MediaInfo
    span: Span
    at: Fraction = Fraction(0)
    gain: tuple[GainKeyframe, ...] = ()


@dataclass(frozen=True)
class DraftResult:
    """A draft's shots and audio beds, with the rate and the frame size of its timeline."""

    rate: Fraction
    width: int
    height: int
    shots: tuple[DraftShot, ...]
    beds: tuple[AudioBed, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    beats: tuple[Fraction, ...] = ()
    bars: tuple[Fraction, ...] = ()

    @property
    def duration(self) -> Fraction:
        """The length in seconds."""
        return self.shots[-1].position.end

    @property
    def music(self) -> AudioBed | None:
        """The music that it starts with, if it has any."""
        return next((bed for bed in self.beds if bed.kind is BedKind.MUSIC), None)
