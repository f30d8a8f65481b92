"""The values that cross the wire. `engine.proto` documents each field."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from nextcut_proto.time import Span


@dataclass(frozen=True)
class MediaRange:
    path: Path
    span: Span


@dataclass(frozen=True)
class AudioTrack:
    index: int
    channels: int
    sample_rate: int


@dataclass(frozen=True)
class Picture:
    rate: Fraction | None
    width: int
    height: int
    rotation: int = 0
    pixel_aspect: Fraction = Fraction(1)
    transparent: bool = False


@dataclass(frozen=True)
class MediaInfo:
    path: Path
    duration: Fraction
    picture: Picture | None
    timecode_start_seconds: Fraction = Fraction(0)
    audio_tracks: tuple[AudioTrack, ...] = ()
    captured_unix_seconds: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def rate(self) -> Fraction | None:
        return self.picture.rate if self.picture else None

    @property
    def is_photo(self) -> bool:
        return self.picture is not None and self.picture.rate is None

    @property
    def span(self) -> Span:
        return Span(Fraction(0), self.duration)


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None


@dataclass(frozen=True)
class FilesRequest:
    paths: tuple[Path, ...]


@dataclass(frozen=True)
class FilesResult:
    files: tuple[MediaInfo, ...]
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True)
class ShotsRequest:
    path: Path


@dataclass(frozen=True)
class Shot:
    span: Span


@dataclass(frozen=True)
class ShotsResult:
    media: MediaInfo
    shots: tuple[Shot, ...]


@dataclass(frozen=True)
class NextRequest:
    context: tuple[MediaRange, ...]
    used: tuple[MediaRange, ...]
    bin: tuple[Path, ...]
    top: int
    shot_seconds: Fraction


@dataclass(frozen=True)
class Suggestion:
    media: MediaInfo
    span: Span
    score: float
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class NextResult:
    context: tuple[MediaRange, ...]
    suggestions: tuple[Suggestion, ...]
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True)
class StoriesRequest:
    path: Path
    top: int | None = None
    shortest_seconds: Fraction | None = None
    longest_seconds: Fraction | None = None


@dataclass(frozen=True)
class Story:
    span: Span
    score: float
    title: str


@dataclass(frozen=True)
class StoriesResult:
    media: MediaInfo
    stories: tuple[Story, ...]


@dataclass(frozen=True)
class DiagnoseRequest:
    pass


@dataclass(frozen=True)
class Finding:
    subject: str
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class DiagnoseResult:
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Status:
    version: str
    pid: int
    running_jobs: int
    frames_analysed: int
