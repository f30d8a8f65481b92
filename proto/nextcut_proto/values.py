"""The values that cross the wire. `engine.proto` documents each field."""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from pathlib import Path

from nextcut_proto.time import Span

SHIPPED_MODEL = "shipped"
NEAREST_MODEL = "nearest"


class Scale(IntEnum):
    EXTREME_CLOSE = 1
    CLOSE = 2
    MEDIUM = 3
    FULL = 4
    LONG = 5

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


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
    camera: str = ""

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
    scale: Scale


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
    longest_seconds: Fraction | None = None
    as_sequence: bool = False
    following: MediaRange | None = None
    heard: tuple[MediaRange, ...] = ()
    muted: bool = False
    about: str = ""
    model: str = SHIPPED_MODEL


@dataclass(frozen=True)
class Term:
    cue: str
    value: float


@dataclass(frozen=True)
class Suggestion:
    media: MediaInfo
    span: Span
    score: float
    scale: Scale
    reasons: tuple[str, ...]
    terms: tuple[Term, ...] = ()
    close_to: tuple[int, ...] = ()


@dataclass(frozen=True)
class NextResult:
    context: tuple[MediaRange, ...]
    suggestions: tuple[Suggestion, ...]
    skipped: tuple[Skipped, ...]
    over_speech: bool = False
    notes: tuple[str, ...] = ()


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


@dataclass(frozen=True)
class EditExample:
    name: str
    shots: tuple[MediaRange, ...]
    bin: tuple[Path, ...]


@dataclass(frozen=True)
class TrainingRequest:
    files: tuple[Path, ...]
    edits: tuple[EditExample, ...] = ()
    model: str = SHIPPED_MODEL
    output: Path | None = None
    folds: int | None = None
    inputs: str = "relations"
    seed: int = 0


@dataclass(frozen=True)
class Recall:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class MethodScores:
    method: str
    at_1: Recall
    at_3: Recall
    at_1_of_50: Recall
    at_3_of_50: Recall


@dataclass(frozen=True)
class TrainingResult:
    scores: tuple[MethodScores, ...]
    recordings: tuple[str, ...]
    windows: int
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    wins: bool = False
