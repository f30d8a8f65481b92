"""The requests, results and other values that the plugin and the engine send each other.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from nextcut_proto.codes import Code
from nextcut_proto.gpu_checks import GpuCheck
from nextcut_proto.time import Span

SHIPPED_MODEL = "shipped"
NEAREST_MODEL = "nearest"
SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv", ".ttml", ".dfxp", ".json3", ".srv3")
# Such files may hold anything, so one counts as a transcript only if the user names it.
_TRANSCRIPT_SUFFIXES = (".json", ".tsv", ".csv", ".txt", ".md", ".docx", ".lrc")
# The names of RAW formats, by suffix. FFmpeg fails on them, or decodes only their small preview.
CAMERA_RAW = {
    ".braw": "Blackmagic RAW",
    ".r3d": "REDCODE RAW",
    ".crm": "Canon Cinema RAW Light",
    ".nev": "Nikon N-RAW",
    ".zraw": "Z CAM ZRAW",
    **dict.fromkeys((".ari", ".arx"), "ARRIRAW"),
    **dict.fromkeys(
        (".arw", ".cr2", ".cr3", ".dng", ".gpr", ".nef", ".orf", ".raf", ".rw2"), "a RAW photo"
    ),
}


def model_header_key(job: str) -> str:
    """Returns the metadata key under which a safetensors file describes a model for that job."""
    return f"nextcut {job} model"


class Scale(IntEnum):
    """How much of the subject a shot shows, from an extreme close-up to a long shot."""

    EXTREME_CLOSE = 1
    CLOSE = 2
    MEDIUM = 3
    FULL = 4
    LONG = 5

    @property
    def label(self) -> str:
        """The scale's name for the user, such as "extreme close"."""
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class MediaRange:
    """A span of one media file, in that file's media time."""

    path: Path
    span: Span


@dataclass(frozen=True)
class AudioTrack:
    """One audio stream of a media file."""

    index: int
    channels: int
    sample_rate: int


@dataclass(frozen=True)
class VideoInfo:
    """The frame rate, size, rotation and transparency of a video stream or a photo."""

    rate: Fraction | None
    width: int
    height: int
    rotation: int = 0
    pixel_aspect: Fraction = Fraction(1)
    transparent: bool = False
    has_alpha: bool = False


@dataclass(frozen=True)
class MediaInfo:
    """The metadata of one video, audio file or photo."""

    path: Path
    duration: Fraction
    video: VideoInfo | None
    timecode_start_seconds: Fraction = Fraction(0)
    audio_tracks: tuple[AudioTrack, ...] = ()
    captured_unix_seconds: int | None = None
    warnings: tuple[str, ...] = ()
    camera: str = ""
    timecode_label: str = ""

    @property
    def rate(self) -> Fraction | None:
        """The frame rate, or None for a photo or an audio file."""
        return self.video.rate if self.video else None

    @property
    def is_photo(self) -> bool:
        return self.video is not None and self.video.rate is None

    @property
    def span(self) -> Span:
        """The whole file, in media time."""
        return Span(Fraction(0), self.duration)

    def size_or(self, default: tuple[int, int]) -> tuple[int, int]:
        """Returns the video's width and height, or `default` if they are unknown."""
        video = self.video
        return (video.width, video.height) if video and video.width else default


@dataclass(frozen=True)
class Skipped:
    """A file that a job left out, and why."""

    path: Path
    reason: str
    code: Code = Code.UNREADABLE_FILE


@dataclass(frozen=True)
class Failure:
    """An error in the form in which it is sent from one process to another."""

    status: int
    reason: str
    code: Code
    path: Path | None = None
    option: str = ""
    value: str = ""


class Phase(StrEnum):
    """The kind of work that a `Progress` reports on."""

    STARTING = "starting"
    DOWNLOADING = "downloading"
    TRAINING = "training"
    WORKING = "working"


@dataclass(frozen=True)
class Progress:
    """A report of what a job is doing, and how much of that stage is done."""

    stage: str
    fraction: float | None = None
    phase: Phase = Phase.WORKING


@dataclass(frozen=True)
class FilesRequest:
    """A request to probe or to index some files."""

    paths: tuple[Path, ...]
    ray_address: str = ""


@dataclass(frozen=True)
class FilesResult:
    """The metadata of the files that could be read, and the files that could not."""

    files: tuple[MediaInfo, ...]
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True)
class ShotsRequest:
    """A request to detect the shots of one video."""

    path: Path


@dataclass(frozen=True)
class Shot:
    """One detected shot of a video."""

    span: Span
    scale: Scale


@dataclass(frozen=True)
class ShotsResult:
    """The shots of one video, in order."""

    media: MediaInfo
    shots: tuple[Shot, ...]


@dataclass(frozen=True)
class NextRequest:
    """A request to rank the footage in a bin as the next shot of an edit."""

    context: tuple[MediaRange, ...]
    used: tuple[MediaRange, ...]
    bin: tuple[Path, ...]
    top: int
    shot_seconds: Fraction
    longest_seconds: Fraction | None = None
    as_sequence: bool = False
    following: MediaRange | None = None
    audio_under: tuple[MediaRange, ...] = ()
    muted: bool = False
    about: str = ""
    model: str = SHIPPED_MODEL
    drafted: tuple[MediaRange, ...] = ()
    rejected: tuple[MediaRange, ...] = ()
    coarse_only: bool = False
    speech_model: str = ""


@dataclass(frozen=True)
class Term:
    """One named part of a suggestion's score."""

    name: str
    value: float


@dataclass(frozen=True)
class Suggestion:
    """A range of a file that is suggested as the next shot, with its score and the reasons."""

    media: MediaInfo
    span: Span
    score: float
    scale: Scale
    reasons: tuple[str, ...]
    terms: tuple[Term, ...] = ()
    close_to: tuple[int, ...] = ()
    anchor: Fraction = Fraction(0)
    thumbnail: bytes = b""
    comparisons: tuple[str, ...] = ()


@dataclass(frozen=True)
class NextResult:
    """The suggestions for the next shot, and the context that they are based on."""

    context: tuple[MediaRange, ...]
    suggestions: tuple[Suggestion, ...]
    skipped: tuple[Skipped, ...]
    over_speech: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class GainKeyframe:
    """The level of an audio clip at one time in a timeline."""

    seconds: float
    gain: float


@dataclass(frozen=True)
class PlacedClip:
    """A range of a file at its position in a timeline."""

    range: MediaRange
    position: Span
    is_reversed: bool = False
    audio_tracks: tuple[int, ...] = ()
    channels: tuple[int, ...] = ()
    gain: tuple[GainKeyframe, ...] = ()


@dataclass(frozen=True)
class LayerKeyframe:
    """The opacity, crop and transform of a layer at one time in a timeline."""

    seconds: float
    opacity: float
    crop: tuple[float, ...]
    matrix: tuple[float, ...]

    def __post_init__(self) -> None:
        if (len(self.crop), len(self.matrix)) != (4, 6):
            raise ValueError("a crop has four numbers, and a matrix six")


@dataclass(frozen=True)
class Layer:
    """A clip, a solid colour or an adjustment layer that is drawn over the layers before it."""

    position: Span
    clip: PlacedClip | None = None
    colour: int | None = None
    keyframes: tuple[LayerKeyframe, ...] = ()
    is_blurred: bool = False


@dataclass(frozen=True)
class FlatTimeline:
    """A timeline reduced to lists of its video clips, audio clips and layers."""

    duration: Fraction
    rate: Fraction
    start_seconds: Fraction
    pictures: tuple[PlacedClip, ...]
    sounds: tuple[PlacedClip, ...]
    layers: tuple[Layer, ...] = ()
    width: int = 0
    height: int = 0
    is_muted: bool = False


@dataclass(frozen=True)
class Occurrence:
    """A place where words were found when they were corrected everywhere."""

    at: Fraction
    before: str
    after: str


@dataclass(frozen=True)
class Correction:
    """Words that were heard wrongly, and what to write for them."""

    heard: str
    written: str
    at: Fraction | None = None
    before: str = ""
    after: str = ""
    occurrences: tuple[Occurrence, ...] = ()


@dataclass(frozen=True)
class FileCorrections:
    """What the user has said about the words of one file."""

    path: Path
    corrections: tuple[Correction, ...] = ()
    terms: tuple[str, ...] = ()
    exported: tuple[str, ...] = ()


@dataclass(frozen=True)
class StorySource:
    """The file or timeline to find stories in, and how to get its transcript."""

    path: Path
    layout: FlatTimeline | None = None
    transcript: Path | None = None
    audio_tracks: tuple[int, ...] = ()
    language: str = ""
    speech_model: str = ""
    corrections: tuple[FileCorrections, ...] = ()

    @property
    def terms(self) -> tuple[str, ...]:
        """The names and terms that the user has given for any of its files."""
        return tuple(dict.fromkeys(term for file in self.corrections for term in file.terms))

    @property
    def is_subtitles(self) -> bool:
        """Whether the source is a subtitle or transcript file, with no media."""
        suffixes = (*SUBTITLE_SUFFIXES, *_TRANSCRIPT_SUFFIXES)
        return self.layout is None and self.path.suffix.lower() in suffixes


class TitleKind(IntEnum):
    """How stories get their titles."""

    # By the title model, or with key phrases where that is weak.
    WRITTEN = 0
    KEYPHRASES = 1
    # Each story is called by its time range.
    NONE = 2


@dataclass(frozen=True)
class StoriesRequest:
    """A request to find the stories of one recording."""

    source: StorySource
    top: int | None = None
    shortest_seconds: Fraction | None = None
    longest_seconds: Fraction | None = None
    about: str = ""
    model: str = SHIPPED_MODEL
    coarse_only: bool = False
    with_outline: bool = False
    for_captions: bool = False
    font: Path | None = None
    count: int | None = None
    titles: TitleKind = TitleKind.WRITTEN
    with_early_stories: bool = False


@dataclass(frozen=True)
class TimedWord:
    """A word of a transcript, in seconds from the recording's start."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class TimedSentence:
    """One sentence of a transcript, with the span in which a story can include it."""

    span: Span
    words: tuple[TimedWord, ...]
    speaker: str = ""

    @property
    def text(self) -> str:
        """The words as one string."""
        return "".join(word.text for word in self.words).strip()


@dataclass(frozen=True)
class Outline:
    """The sentences and boundary scores of a recording, for a user who adjusts its stories."""

    duration: Fraction
    rate: Fraction
    boundary_scores: tuple[float, ...]
    sentences: tuple[TimedSentence, ...]

    @cached_property
    def middles(self) -> list[float]:
        """The middle of each sentence. Floats are much quicker to search than fractions."""
        return [float(sentence.span.middle) for sentence in self.sentences]


@dataclass(frozen=True)
class ShortsVerdict:
    """What the model thinks of a spoken short. Both numbers are from 0 to 1."""

    stands_alone: float
    interest: float
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Story:
    """A part of a recording that stands alone, such as a topic, a scene or a short."""

    span: Span
    score: float
    title: str
    first_sentence: str = ""
    last_sentence: str = ""
    has_title: bool = True
    text: str = ""
    verdict: ShortsVerdict | None = None


@dataclass(frozen=True)
class StoriesResult:
    """The stories of one recording, best first."""

    media: MediaInfo | None
    stories: tuple[Story, ...]
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    outline: Outline | None = None
    chosen_audio_tracks: tuple[int, ...] = ()


@dataclass(frozen=True)
class EarlyStories:
    """The stories of the part of a recording that is transcribed so far, with its outline."""

    stories: tuple[Story, ...]
    outline: Outline


@dataclass(frozen=True)
class TitlesRequest:
    """A request to write titles for some spans of a recording."""

    source: StorySource
    spans: tuple[Span, ...]
    taken: tuple[str, ...] = ()
    model: str = SHIPPED_MODEL
    titles: TitleKind = TitleKind.WRITTEN


@dataclass(frozen=True)
class TitlesResult:
    """A title for each span, which is empty if the span has no words."""

    titles: tuple[str, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TrimRequest:
    """A request to copy a range of a file into a file of its own."""

    range: MediaRange
    without_audio: bool = False


@dataclass(frozen=True)
class TrimResult:
    """The part of the original file that the trimmed copy holds."""

    span: Span


@dataclass(frozen=True)
class PreviewRequest:
    """A request for small images and for audio of a recording, to play in a browser."""

    source: StorySource
    times: tuple[Fraction, ...] = ()
    height: int = 0
    slack_seconds: Fraction = Fraction(0)
    audio: Span | None = None


@dataclass(frozen=True)
class PreviewResult:
    """The JPEG images and the audio samples of a preview."""

    images: tuple[bytes, ...]
    audio: bytes


@dataclass(frozen=True)
class CutsRequest:
    """A request to find the shot boundaries within one span of a recording."""

    source: StorySource
    span: Span


@dataclass(frozen=True)
class CutsResult:
    """The cuts, dissolves and fades within one span of a recording."""

    transitions: tuple[Span, ...]


@dataclass(frozen=True)
class SpeechRequest:
    """A request to find where someone speaks within some ranges of files."""

    ranges: tuple[MediaRange, ...]


@dataclass(frozen=True)
class SpeechResult:
    """The ranges in which someone speaks."""

    spoken: tuple[MediaRange, ...]


class ModelRole(IntEnum):
    """What a pretrained model is needed for."""

    PICTURES = 0
    TEXT = 1
    TITLES = 2
    TRANSCRIPTION = 3
    WORD_TIMES = 4
    FILLERS = 5
    SEARCH = 6
    OTHER_LANGUAGES = 7


@dataclass(frozen=True)
class DownloadsRequest:
    """A request for the pretrained models that have yet to be downloaded."""

    speech_model: str = ""
    fetch: bool = False


@dataclass(frozen=True)
class Download:
    """A pretrained model that will be downloaded when it is first needed in this role."""

    role: ModelRole
    repository: str
    megabytes: int


@dataclass(frozen=True)
class DownloadsResult:
    """The pretrained models that are missing, once for each of their roles."""

    missing: tuple[Download, ...]


@dataclass(frozen=True)
class DiagnoseRequest:
    """A request to check the engine's device, models and cache."""

    download: bool = False
    gpu: bool = False


@dataclass(frozen=True)
class Finding:
    """One thing that was checked, with its state and any advice."""

    subject: str
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class DiagnoseResult:
    """The findings of a check of the engine."""

    findings: tuple[Finding, ...]
    gpu_checks: tuple[GpuCheck, ...] = ()


@dataclass(frozen=True)
class Status:
    """The version, process id and workload of a running engine."""

    version: str
    pid: int
    running_jobs: int
    frames_analysed: int


@dataclass(frozen=True)
class EditExample:
    """A finished edit and the footage that it was cut from, as next-shot training data."""

    name: str
    shots: tuple[MediaRange, ...]
    bin: tuple[Path, ...]
    rejected: tuple[MediaRange, ...] = ()


@dataclass(frozen=True)
class ReviewedShorts:
    """The shorts that the user judged in one list, and the lengths that it was made for."""

    shortest_seconds: Fraction
    longest_seconds: Fraction
    kept: tuple[Span, ...]
    dropped: tuple[Span, ...]


@dataclass(frozen=True)
class StoryExample:
    """A recording and the stories that someone cut from it, as training data."""

    source: StorySource
    stories: tuple[Span, ...] = ()
    labelled_until: Fraction | None = None
    shorts: ReviewedShorts | None = None


@dataclass(frozen=True)
class TrainingRequest:
    """A request to train or to evaluate a model on some examples."""

    files: tuple[Path, ...]
    edits: tuple[EditExample, ...] = ()
    model: str = SHIPPED_MODEL
    output: Path | None = None
    folds: int | None = None
    inputs: str = "relations"
    seed: int = 0
    stories: tuple[StoryExample, ...] = ()
    shorts: bool = False


@dataclass(frozen=True)
class Recall:
    """A recall in percent, with the bounds of its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class MethodScores:
    """The next-shot recalls of one model or baseline."""

    method: str
    at_1: Recall
    at_3: Recall
    at_1_of_50: Recall
    at_3_of_50: Recall


@dataclass(frozen=True)
class Metric:
    """One named measurement, in percent."""

    name: str
    value: float


@dataclass(frozen=True)
class StoryScores:
    """The story metrics of one model or baseline, which can be looked up by name."""

    method: str
    metrics: tuple[Metric, ...]

    def __getitem__(self, name: str) -> float:
        return next(metric.value for metric in self.metrics if metric.name == name)


@dataclass(frozen=True)
class TrainingResult:
    """The scores of a model and of the baselines, after training or evaluation."""

    scores: tuple[MethodScores, ...]
    recordings: tuple[str, ...]
    windows: int
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    wins: bool = False
    story_scores: tuple[StoryScores, ...] = ()
    shorts_scores: tuple[StoryScores, ...] = ()
    shorts: int = 0
