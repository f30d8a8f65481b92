from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Scale(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCALE_UNSPECIFIED: _ClassVar[Scale]
    SCALE_EXTREME_CLOSE: _ClassVar[Scale]
    SCALE_CLOSE: _ClassVar[Scale]
    SCALE_MEDIUM: _ClassVar[Scale]
    SCALE_FULL: _ClassVar[Scale]
    SCALE_LONG: _ClassVar[Scale]

class BedKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BED_KIND_MUSIC: _ClassVar[BedKind]
    BED_KIND_VOICE_OVER: _ClassVar[BedKind]

class TitleKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TITLE_KIND_WRITTEN: _ClassVar[TitleKind]
    TITLE_KIND_KEYPHRASES: _ClassVar[TitleKind]
    TITLE_KIND_NONE: _ClassVar[TitleKind]

class RemovalKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REMOVAL_KIND_PAUSE: _ClassVar[RemovalKind]
    REMOVAL_KIND_FILLER: _ClassVar[RemovalKind]
    REMOVAL_KIND_RETAKE: _ClassVar[RemovalKind]

class JumpCuts(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JUMP_CUTS_SUITED: _ClassVar[JumpCuts]
    JUMP_CUTS_ALL: _ClassVar[JumpCuts]
    JUMP_CUTS_NONE: _ClassVar[JumpCuts]

class Layout(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LAYOUT_AUTO: _ClassVar[Layout]
    LAYOUT_FOLLOW: _ClassVar[Layout]
    LAYOUT_SPLIT: _ClassVar[Layout]
    LAYOUT_FIT: _ClassVar[Layout]
    LAYOUT_SLIDE: _ClassVar[Layout]

class CaptionStyle(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAPTION_STYLE_BOLD: _ClassVar[CaptionStyle]
    CAPTION_STYLE_BOX: _ClassVar[CaptionStyle]
    CAPTION_STYLE_CLEAN: _ClassVar[CaptionStyle]

class CaptionPosition(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAPTION_POSITION_AUTO: _ClassVar[CaptionPosition]
    CAPTION_POSITION_TOP: _ClassVar[CaptionPosition]
    CAPTION_POSITION_MIDDLE: _ClassVar[CaptionPosition]
    CAPTION_POSITION_BOTTOM: _ClassVar[CaptionPosition]

class ModelRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODEL_ROLE_PICTURES: _ClassVar[ModelRole]
    MODEL_ROLE_TEXT: _ClassVar[ModelRole]
    MODEL_ROLE_TITLES: _ClassVar[ModelRole]
    MODEL_ROLE_TRANSCRIPTION: _ClassVar[ModelRole]
    MODEL_ROLE_WORD_TIMES: _ClassVar[ModelRole]
    MODEL_ROLE_FILLERS: _ClassVar[ModelRole]
    MODEL_ROLE_SEARCH: _ClassVar[ModelRole]
    MODEL_ROLE_OTHER_LANGUAGES: _ClassVar[ModelRole]
SCALE_UNSPECIFIED: Scale
SCALE_EXTREME_CLOSE: Scale
SCALE_CLOSE: Scale
SCALE_MEDIUM: Scale
SCALE_FULL: Scale
SCALE_LONG: Scale
BED_KIND_MUSIC: BedKind
BED_KIND_VOICE_OVER: BedKind
TITLE_KIND_WRITTEN: TitleKind
TITLE_KIND_KEYPHRASES: TitleKind
TITLE_KIND_NONE: TitleKind
REMOVAL_KIND_PAUSE: RemovalKind
REMOVAL_KIND_FILLER: RemovalKind
REMOVAL_KIND_RETAKE: RemovalKind
JUMP_CUTS_SUITED: JumpCuts
JUMP_CUTS_ALL: JumpCuts
JUMP_CUTS_NONE: JumpCuts
LAYOUT_AUTO: Layout
LAYOUT_FOLLOW: Layout
LAYOUT_SPLIT: Layout
LAYOUT_FIT: Layout
LAYOUT_SLIDE: Layout
CAPTION_STYLE_BOLD: CaptionStyle
CAPTION_STYLE_BOX: CaptionStyle
CAPTION_STYLE_CLEAN: CaptionStyle
CAPTION_POSITION_AUTO: CaptionPosition
CAPTION_POSITION_TOP: CaptionPosition
CAPTION_POSITION_MIDDLE: CaptionPosition
CAPTION_POSITION_BOTTOM: CaptionPosition
MODEL_ROLE_PICTURES: ModelRole
MODEL_ROLE_TEXT: ModelRole
MODEL_ROLE_TITLES: ModelRole
MODEL_ROLE_TRANSCRIPTION: ModelRole
MODEL_ROLE_WORD_TIMES: ModelRole
MODEL_ROLE_FILLERS: ModelRole
MODEL_ROLE_SEARCH: ModelRole
MODEL_ROLE_OTHER_LANGUAGES: ModelRole

class Rational(_message.Message):
    __slots__ = ("numerator", "denominator")
    NUMERATOR_FIELD_NUMBER: _ClassVar[int]
    DENOMINATOR_FIELD_NUMBER: _ClassVar[int]
    numerator: int
    denominator: int
    def __init__(self, numerator: _Optional[int] = ..., denominator: _Optional[int] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("start", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: Rational
    end: Rational
    def __init__(self, start: _Optional[_Union[Rational, _Mapping]] = ..., end: _Optional[_Union[Rational, _Mapping]] = ...) -> None: ...

class MediaRange(_message.Message):
    __slots__ = ("path", "span")
    PATH_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    path: str
    span: Span
    def __init__(self, path: _Optional[str] = ..., span: _Optional[_Union[Span, _Mapping]] = ...) -> None: ...

class AudioTrack(_message.Message):
    __slots__ = ("index", "channels", "sample_rate")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    index: int
    channels: int
    sample_rate: int
    def __init__(self, index: _Optional[int] = ..., channels: _Optional[int] = ..., sample_rate: _Optional[int] = ...) -> None: ...

class VideoInfo(_message.Message):
    __slots__ = ("rate", "width", "height", "rotation", "pixel_aspect", "transparent", "has_alpha")
    RATE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    PIXEL_ASPECT_FIELD_NUMBER: _ClassVar[int]
    TRANSPARENT_FIELD_NUMBER: _ClassVar[int]
    HAS_ALPHA_FIELD_NUMBER: _ClassVar[int]
    rate: Rational
    width: int
    height: int
    rotation: int
    pixel_aspect: Rational
    transparent: bool
    has_alpha: bool
    def __init__(self, rate: _Optional[_Union[Rational, _Mapping]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., rotation: _Optional[int] = ..., pixel_aspect: _Optional[_Union[Rational, _Mapping]] = ..., transparent: bool = ..., has_alpha: bool = ...) -> None: ...

class MediaInfo(_message.Message):
    __slots__ = ("path", "duration", "video", "timecode_start_seconds", "audio_tracks", "captured_unix_seconds", "warnings", "camera", "timecode_label")
    PATH_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    VIDEO_FIELD_NUMBER: _ClassVar[int]
    TIMECODE_START_SECONDS_FIELD_NUMBER: _ClassVar[int]
    AUDIO_TRACKS_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_UNIX_SECONDS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    TIMECODE_LABEL_FIELD_NUMBER: _ClassVar[int]
    path: str
    duration: Rational
    video: VideoInfo
    timecode_start_seconds: Rational
    audio_tracks: _containers.RepeatedCompositeFieldContainer[AudioTrack]
    captured_unix_seconds: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    camera: str
    timecode_label: str
    def __init__(self, path: _Optional[str] = ..., duration: _Optional[_Union[Rational, _Mapping]] = ..., video: _Optional[_Union[VideoInfo, _Mapping]] = ..., timecode_start_seconds: _Optional[_Union[Rational, _Mapping]] = ..., audio_tracks: _Optional[_Iterable[_Union[AudioTrack, _Mapping]]] = ..., captured_unix_seconds: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., camera: _Optional[str] = ..., timecode_label: _Optional[str] = ...) -> None: ...

class Skipped(_message.Message):
    __slots__ = ("path", "reason", "code")
    PATH_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    path: str
    reason: str
    code: str
    def __init__(self, path: _Optional[str] = ..., reason: _Optional[str] = ..., code: _Optional[str] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("status", "reason", "code", "path", "option", "value")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    OPTION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    status: int
    reason: str
    code: str
    path: str
    option: str
    value: str
    def __init__(self, status: _Optional[int] = ..., reason: _Optional[str] = ..., code: _Optional[str] = ..., path: _Optional[str] = ..., option: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("stage", "fraction", "phase")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    FRACTION_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    stage: str
    fraction: float
    phase: str
    def __init__(self, stage: _Optional[str] = ..., fraction: _Optional[float] = ..., phase: _Optional[str] = ...) -> None: ...

class FilesRequest(_message.Message):
    __slots__ = ("paths", "ray_address")
    PATHS_FIELD_NUMBER: _ClassVar[int]
    RAY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    paths: _containers.RepeatedScalarFieldContainer[str]
    ray_address: str
    def __init__(self, paths: _Optional[_Iterable[str]] = ..., ray_address: _Optional[str] = ...) -> None: ...

class FilesResult(_message.Message):
    __slots__ = ("files", "skipped")
    FILES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[MediaInfo]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    def __init__(self, files: _Optional[_Iterable[_Union[MediaInfo, _Mapping]]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ...) -> None: ...

class FilesEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: FilesResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[FilesResult, _Mapping]] = ...) -> None: ...

class ShotsRequest(_message.Message):
    __slots__ = ("path",)
    PATH_FIELD_NUMBER: _ClassVar[int]
    path: str
    def __init__(self, path: _Optional[str] = ...) -> None: ...

class Shot(_message.Message):
    __slots__ = ("span", "scale")
    SPAN_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    span: Span
    scale: Scale
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ..., scale: _Optional[_Union[Scale, str]] = ...) -> None: ...

class ShotsResult(_message.Message):
    __slots__ = ("media", "shots")
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    SHOTS_FIELD_NUMBER: _ClassVar[int]
    media: MediaInfo
    shots: _containers.RepeatedCompositeFieldContainer[Shot]
    def __init__(self, media: _Optional[_Union[MediaInfo, _Mapping]] = ..., shots: _Optional[_Iterable[_Union[Shot, _Mapping]]] = ...) -> None: ...

class ShotsEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: ShotsResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[ShotsResult, _Mapping]] = ...) -> None: ...

class NextRequest(_message.Message):
    __slots__ = ("context", "used", "bin", "top", "shot_seconds", "longest_seconds", "as_sequence", "following", "audio_under", "muted", "about", "model", "drafted", "rejected", "coarse_only", "speech_model")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    BIN_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    SHOT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LONGEST_SECONDS_FIELD_NUMBER: _ClassVar[int]
    AS_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    FOLLOWING_FIELD_NUMBER: _ClassVar[int]
    AUDIO_UNDER_FIELD_NUMBER: _ClassVar[int]
    MUTED_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    DRAFTED_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    COARSE_ONLY_FIELD_NUMBER: _ClassVar[int]
    SPEECH_MODEL_FIELD_NUMBER: _ClassVar[int]
    context: _containers.RepeatedCompositeFieldContainer[MediaRange]
    used: _containers.RepeatedCompositeFieldContainer[MediaRange]
    bin: _containers.RepeatedScalarFieldContainer[str]
    top: int
    shot_seconds: Rational
    longest_seconds: Rational
    as_sequence: bool
    following: MediaRange
    audio_under: _containers.RepeatedCompositeFieldContainer[MediaRange]
    muted: bool
    about: str
    model: str
    drafted: _containers.RepeatedCompositeFieldContainer[MediaRange]
    rejected: _containers.RepeatedCompositeFieldContainer[MediaRange]
    coarse_only: bool
    speech_model: str
    def __init__(self, context: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., used: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., bin: _Optional[_Iterable[str]] = ..., top: _Optional[int] = ..., shot_seconds: _Optional[_Union[Rational, _Mapping]] = ..., longest_seconds: _Optional[_Union[Rational, _Mapping]] = ..., as_sequence: bool = ..., following: _Optional[_Union[MediaRange, _Mapping]] = ..., audio_under: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., muted: bool = ..., about: _Optional[str] = ..., model: _Optional[str] = ..., drafted: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., rejected: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., coarse_only: bool = ..., speech_model: _Optional[str] = ...) -> None: ...

class Suggestion(_message.Message):
    __slots__ = ("media", "span", "score", "scale", "reasons", "terms", "close_to", "anchor", "thumbnail", "comparisons")
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    CLOSE_TO_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_FIELD_NUMBER: _ClassVar[int]
    THUMBNAIL_FIELD_NUMBER: _ClassVar[int]
    COMPARISONS_FIELD_NUMBER: _ClassVar[int]
    media: MediaInfo
    span: Span
    score: float
    scale: Scale
    reasons: _containers.RepeatedScalarFieldContainer[str]
    terms: _containers.RepeatedCompositeFieldContainer[Term]
    close_to: _containers.RepeatedScalarFieldContainer[int]
    anchor: Rational
    thumbnail: bytes
    comparisons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, media: _Optional[_Union[MediaInfo, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., score: _Optional[float] = ..., scale: _Optional[_Union[Scale, str]] = ..., reasons: _Optional[_Iterable[str]] = ..., terms: _Optional[_Iterable[_Union[Term, _Mapping]]] = ..., close_to: _Optional[_Iterable[int]] = ..., anchor: _Optional[_Union[Rational, _Mapping]] = ..., thumbnail: _Optional[bytes] = ..., comparisons: _Optional[_Iterable[str]] = ...) -> None: ...

class Term(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class NextResult(_message.Message):
    __slots__ = ("context", "suggestions", "skipped", "over_speech", "notes")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    OVER_SPEECH_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    context: _containers.RepeatedCompositeFieldContainer[MediaRange]
    suggestions: _containers.RepeatedCompositeFieldContainer[Suggestion]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    over_speech: bool
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, context: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., suggestions: _Optional[_Iterable[_Union[Suggestion, _Mapping]]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., over_speech: bool = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class NextEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: NextResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[NextResult, _Mapping]] = ...) -> None: ...

class GainKeyframe(_message.Message):
    __slots__ = ("seconds", "gain")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    seconds: float
    gain: float
    def __init__(self, seconds: _Optional[float] = ..., gain: _Optional[float] = ...) -> None: ...

class PlacedClip(_message.Message):
    __slots__ = ("range", "position", "is_reversed", "audio_tracks", "channels", "gain")
    RANGE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    IS_REVERSED_FIELD_NUMBER: _ClassVar[int]
    AUDIO_TRACKS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    range: MediaRange
    position: Span
    is_reversed: bool
    audio_tracks: _containers.RepeatedScalarFieldContainer[int]
    channels: _containers.RepeatedScalarFieldContainer[int]
    gain: _containers.RepeatedCompositeFieldContainer[GainKeyframe]
    def __init__(self, range: _Optional[_Union[MediaRange, _Mapping]] = ..., position: _Optional[_Union[Span, _Mapping]] = ..., is_reversed: bool = ..., audio_tracks: _Optional[_Iterable[int]] = ..., channels: _Optional[_Iterable[int]] = ..., gain: _Optional[_Iterable[_Union[GainKeyframe, _Mapping]]] = ...) -> None: ...

class LayerKeyframe(_message.Message):
    __slots__ = ("seconds", "opacity", "crop", "matrix")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    OPACITY_FIELD_NUMBER: _ClassVar[int]
    CROP_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    seconds: float
    opacity: float
    crop: _containers.RepeatedScalarFieldContainer[float]
    matrix: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, seconds: _Optional[float] = ..., opacity: _Optional[float] = ..., crop: _Optional[_Iterable[float]] = ..., matrix: _Optional[_Iterable[float]] = ...) -> None: ...

class Layer(_message.Message):
    __slots__ = ("position", "clip", "colour", "keyframes", "is_blurred")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    CLIP_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    KEYFRAMES_FIELD_NUMBER: _ClassVar[int]
    IS_BLURRED_FIELD_NUMBER: _ClassVar[int]
    position: Span
    clip: PlacedClip
    colour: int
    keyframes: _containers.RepeatedCompositeFieldContainer[LayerKeyframe]
    is_blurred: bool
    def __init__(self, position: _Optional[_Union[Span, _Mapping]] = ..., clip: _Optional[_Union[PlacedClip, _Mapping]] = ..., colour: _Optional[int] = ..., keyframes: _Optional[_Iterable[_Union[LayerKeyframe, _Mapping]]] = ..., is_blurred: bool = ...) -> None: ...

class FlatTimeline(_message.Message):
    __slots__ = ("duration", "rate", "start_seconds", "pictures", "sounds", "layers", "width", "height", "is_muted")
    DURATION_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    START_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    SOUNDS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    IS_MUTED_FIELD_NUMBER: _ClassVar[int]
    duration: Rational
    rate: Rational
    start_seconds: Rational
    pictures: _containers.RepeatedCompositeFieldContainer[PlacedClip]
    sounds: _containers.RepeatedCompositeFieldContainer[PlacedClip]
    layers: _containers.RepeatedCompositeFieldContainer[Layer]
    width: int
    height: int
    is_muted: bool
    def __init__(self, duration: _Optional[_Union[Rational, _Mapping]] = ..., rate: _Optional[_Union[Rational, _Mapping]] = ..., start_seconds: _Optional[_Union[Rational, _Mapping]] = ..., pictures: _Optional[_Iterable[_Union[PlacedClip, _Mapping]]] = ..., sounds: _Optional[_Iterable[_Union[PlacedClip, _Mapping]]] = ..., layers: _Optional[_Iterable[_Union[Layer, _Mapping]]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., is_muted: bool = ...) -> None: ...

class Occurrence(_message.Message):
    __slots__ = ("at", "before", "after")
    AT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    at: Rational
    before: str
    after: str
    def __init__(self, at: _Optional[_Union[Rational, _Mapping]] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class Correction(_message.Message):
    __slots__ = ("heard", "written", "at", "before", "after", "occurrences")
    HEARD_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    OCCURRENCES_FIELD_NUMBER: _ClassVar[int]
    heard: str
    written: str
    at: Rational
    before: str
    after: str
    occurrences: _containers.RepeatedCompositeFieldContainer[Occurrence]
    def __init__(self, heard: _Optional[str] = ..., written: _Optional[str] = ..., at: _Optional[_Union[Rational, _Mapping]] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., occurrences: _Optional[_Iterable[_Union[Occurrence, _Mapping]]] = ...) -> None: ...

class FileCorrections(_message.Message):
    __slots__ = ("path", "corrections", "terms", "exported")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CORRECTIONS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    EXPORTED_FIELD_NUMBER: _ClassVar[int]
    path: str
    corrections: _containers.RepeatedCompositeFieldContainer[Correction]
    terms: _containers.RepeatedScalarFieldContainer[str]
    exported: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, path: _Optional[str] = ..., corrections: _Optional[_Iterable[_Union[Correction, _Mapping]]] = ..., terms: _Optional[_Iterable[str]] = ..., exported: _Optional[_Iterable[str]] = ...) -> None: ...

class StorySource(_message.Message):
    __slots__ = ("path", "layout", "transcript", "audio_tracks", "language", "speech_model", "corrections")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    TRANSCRIPT_FIELD_NUMBER: _ClassVar[int]
    AUDIO_TRACKS_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    SPEECH_MODEL_FIELD_NUMBER: _ClassVar[int]
    CORRECTIONS_FIELD_NUMBER: _ClassVar[int]
    path: str
    layout: FlatTimeline
    transcript: str
    audio_tracks: _containers.RepeatedScalarFieldContainer[int]
    language: str
    speech_model: str
    corrections: _containers.RepeatedCompositeFieldContainer[FileCorrections]
    def __init__(self, path: _Optional[str] = ..., layout: _Optional[_Union[FlatTimeline, _Mapping]] = ..., transcript: _Optional[str] = ..., audio_tracks: _Optional[_Iterable[int]] = ..., language: _Optional[str] = ..., speech_model: _Optional[str] = ..., corrections: _Optional[_Iterable[_Union[FileCorrections, _Mapping]]] = ...) -> None: ...

class PinnedShot(_message.Message):
    __slots__ = ("path", "span", "is_muted", "at")
    PATH_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    IS_MUTED_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    path: str
    span: Span
    is_muted: bool
    at: Rational
    def __init__(self, path: _Optional[str] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., is_muted: bool = ..., at: _Optional[_Union[Rational, _Mapping]] = ...) -> None: ...

class DraftRequest(_message.Message):
    __slots__ = ("bin", "seconds", "about", "model", "music", "script", "voice_over", "rate", "pinned", "excluded", "rejected", "speech_model")
    BIN_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MUSIC_FIELD_NUMBER: _ClassVar[int]
    SCRIPT_FIELD_NUMBER: _ClassVar[int]
    VOICE_OVER_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    SPEECH_MODEL_FIELD_NUMBER: _ClassVar[int]
    bin: _containers.RepeatedScalarFieldContainer[str]
    seconds: Rational
    about: str
    model: str
    music: str
    script: _containers.RepeatedScalarFieldContainer[str]
    voice_over: StorySource
    rate: Rational
    pinned: _containers.RepeatedCompositeFieldContainer[PinnedShot]
    excluded: _containers.RepeatedCompositeFieldContainer[MediaRange]
    rejected: _containers.RepeatedCompositeFieldContainer[MediaRange]
    speech_model: str
    def __init__(self, bin: _Optional[_Iterable[str]] = ..., seconds: _Optional[_Union[Rational, _Mapping]] = ..., about: _Optional[str] = ..., model: _Optional[str] = ..., music: _Optional[str] = ..., script: _Optional[_Iterable[str]] = ..., voice_over: _Optional[_Union[StorySource, _Mapping]] = ..., rate: _Optional[_Union[Rational, _Mapping]] = ..., pinned: _Optional[_Iterable[_Union[PinnedShot, _Mapping]]] = ..., excluded: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., rejected: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., speech_model: _Optional[str] = ...) -> None: ...

class DraftShot(_message.Message):
    __slots__ = ("media", "span", "at", "scale", "reasons", "speaks", "gain", "scene", "line", "is_pinned")
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    SPEAKS_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    SCENE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    IS_PINNED_FIELD_NUMBER: _ClassVar[int]
    media: MediaInfo
    span: Span
    at: Rational
    scale: Scale
    reasons: _containers.RepeatedScalarFieldContainer[str]
    speaks: bool
    gain: _containers.RepeatedCompositeFieldContainer[GainKeyframe]
    scene: int
    line: str
    is_pinned: bool
    def __init__(self, media: _Optional[_Union[MediaInfo, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., at: _Optional[_Union[Rational, _Mapping]] = ..., scale: _Optional[_Union[Scale, str]] = ..., reasons: _Optional[_Iterable[str]] = ..., speaks: bool = ..., gain: _Optional[_Iterable[_Union[GainKeyframe, _Mapping]]] = ..., scene: _Optional[int] = ..., line: _Optional[str] = ..., is_pinned: bool = ...) -> None: ...

class AudioBed(_message.Message):
    __slots__ = ("kind", "media", "span", "at", "gain")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    kind: BedKind
    media: MediaInfo
    span: Span
    at: Rational
    gain: _containers.RepeatedCompositeFieldContainer[GainKeyframe]
    def __init__(self, kind: _Optional[_Union[BedKind, str]] = ..., media: _Optional[_Union[MediaInfo, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., at: _Optional[_Union[Rational, _Mapping]] = ..., gain: _Optional[_Iterable[_Union[GainKeyframe, _Mapping]]] = ...) -> None: ...

class DraftResult(_message.Message):
    __slots__ = ("rate", "width", "height", "shots", "beds", "notes", "skipped", "beats", "bars")
    RATE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SHOTS_FIELD_NUMBER: _ClassVar[int]
    BEDS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    BEATS_FIELD_NUMBER: _ClassVar[int]
    BARS_FIELD_NUMBER: _ClassVar[int]
    rate: Rational
    width: int
    height: int
    shots: _containers.RepeatedCompositeFieldContainer[DraftShot]
    beds: _containers.RepeatedCompositeFieldContainer[AudioBed]
    notes: _containers.RepeatedScalarFieldContainer[str]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    beats: _containers.RepeatedCompositeFieldContainer[Rational]
    bars: _containers.RepeatedCompositeFieldContainer[Rational]
    def __init__(self, rate: _Optional[_Union[Rational, _Mapping]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., shots: _Optional[_Iterable[_Union[DraftShot, _Mapping]]] = ..., beds: _Optional[_Iterable[_Union[AudioBed, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., beats: _Optional[_Iterable[_Union[Rational, _Mapping]]] = ..., bars: _Optional[_Iterable[_Union[Rational, _Mapping]]] = ...) -> None: ...

class DraftEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: DraftResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[DraftResult, _Mapping]] = ...) -> None: ...

class TimedWord(_message.Message):
    __slots__ = ("start", "end", "text")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    start: float
    end: float
    text: str
    def __init__(self, start: _Optional[float] = ..., end: _Optional[float] = ..., text: _Optional[str] = ...) -> None: ...

class SpokenSentence(_message.Message):
    __slots__ = ("words", "speaker")
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedCompositeFieldContainer[TimedWord]
    speaker: str
    def __init__(self, words: _Optional[_Iterable[_Union[TimedWord, _Mapping]]] = ..., speaker: _Optional[str] = ...) -> None: ...

class TranscribeRequest(_message.Message):
    __slots__ = ("source",)
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ...) -> None: ...

class TranscribeResult(_message.Message):
    __slots__ = ("sentences", "srt", "vtt", "notes", "skipped")
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    SRT_FIELD_NUMBER: _ClassVar[int]
    VTT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    sentences: _containers.RepeatedCompositeFieldContainer[SpokenSentence]
    srt: str
    vtt: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    def __init__(self, sentences: _Optional[_Iterable[_Union[SpokenSentence, _Mapping]]] = ..., srt: _Optional[str] = ..., vtt: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ...) -> None: ...

class TranscribeEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: TranscribeResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[TranscribeResult, _Mapping]] = ...) -> None: ...

class SentencesResult(_message.Message):
    __slots__ = ("sentences",)
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    sentences: _containers.RepeatedCompositeFieldContainer[TimedSentence]
    def __init__(self, sentences: _Optional[_Iterable[_Union[TimedSentence, _Mapping]]] = ...) -> None: ...

class SentencesEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: SentencesResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[SentencesResult, _Mapping]] = ...) -> None: ...

class WordTimesRequest(_message.Message):
    __slots__ = ("source", "span", "kept")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    span: Span
    kept: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., kept: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class WordTimesResult(_message.Message):
    __slots__ = ("first", "words", "is_estimated")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    IS_ESTIMATED_FIELD_NUMBER: _ClassVar[int]
    first: int
    words: _containers.RepeatedCompositeFieldContainer[TimedWord]
    is_estimated: bool
    def __init__(self, first: _Optional[int] = ..., words: _Optional[_Iterable[_Union[TimedWord, _Mapping]]] = ..., is_estimated: bool = ...) -> None: ...

class WordTimesEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: WordTimesResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[WordTimesResult, _Mapping]] = ...) -> None: ...

class CorrectionsRequest(_message.Message):
    __slots__ = ("source", "wanted", "edited", "terms")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    EDITED_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    wanted: _containers.RepeatedCompositeFieldContainer[Correction]
    edited: str
    terms: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., wanted: _Optional[_Iterable[_Union[Correction, _Mapping]]] = ..., edited: _Optional[str] = ..., terms: _Optional[_Iterable[str]] = ...) -> None: ...

class CorrectionsResult(_message.Message):
    __slots__ = ("files", "notes")
    FILES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[FileCorrections]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, files: _Optional[_Iterable[_Union[FileCorrections, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class CorrectionsEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: CorrectionsResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[CorrectionsResult, _Mapping]] = ...) -> None: ...

class StoriesRequest(_message.Message):
    __slots__ = ("source", "top", "shortest_seconds", "longest_seconds", "about", "model", "coarse_only", "with_outline", "for_captions", "font", "count", "titles", "with_early_stories")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LONGEST_SECONDS_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    COARSE_ONLY_FIELD_NUMBER: _ClassVar[int]
    WITH_OUTLINE_FIELD_NUMBER: _ClassVar[int]
    FOR_CAPTIONS_FIELD_NUMBER: _ClassVar[int]
    FONT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    TITLES_FIELD_NUMBER: _ClassVar[int]
    WITH_EARLY_STORIES_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    top: int
    shortest_seconds: Rational
    longest_seconds: Rational
    about: str
    model: str
    coarse_only: bool
    with_outline: bool
    for_captions: bool
    font: str
    count: int
    titles: TitleKind
    with_early_stories: bool
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., top: _Optional[int] = ..., shortest_seconds: _Optional[_Union[Rational, _Mapping]] = ..., longest_seconds: _Optional[_Union[Rational, _Mapping]] = ..., about: _Optional[str] = ..., model: _Optional[str] = ..., coarse_only: bool = ..., with_outline: bool = ..., for_captions: bool = ..., font: _Optional[str] = ..., count: _Optional[int] = ..., titles: _Optional[_Union[TitleKind, str]] = ..., with_early_stories: bool = ...) -> None: ...

class TitlesRequest(_message.Message):
    __slots__ = ("source", "spans", "taken", "model", "titles")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    TAKEN_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TITLES_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    taken: _containers.RepeatedScalarFieldContainer[str]
    model: str
    titles: TitleKind
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., taken: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ..., titles: _Optional[_Union[TitleKind, str]] = ...) -> None: ...

class TitlesResult(_message.Message):
    __slots__ = ("titles", "notes")
    TITLES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    titles: _containers.RepeatedScalarFieldContainer[str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, titles: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class TitlesEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: TitlesResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[TitlesResult, _Mapping]] = ...) -> None: ...

class TimedSentence(_message.Message):
    __slots__ = ("span", "words", "speaker")
    SPAN_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    span: Span
    words: _containers.RepeatedCompositeFieldContainer[TimedWord]
    speaker: str
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ..., words: _Optional[_Iterable[_Union[TimedWord, _Mapping]]] = ..., speaker: _Optional[str] = ...) -> None: ...

class Outline(_message.Message):
    __slots__ = ("duration", "rate", "boundary_scores", "sentences")
    DURATION_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    BOUNDARY_SCORES_FIELD_NUMBER: _ClassVar[int]
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    duration: Rational
    rate: Rational
    boundary_scores: _containers.RepeatedScalarFieldContainer[float]
    sentences: _containers.RepeatedCompositeFieldContainer[TimedSentence]
    def __init__(self, duration: _Optional[_Union[Rational, _Mapping]] = ..., rate: _Optional[_Union[Rational, _Mapping]] = ..., boundary_scores: _Optional[_Iterable[float]] = ..., sentences: _Optional[_Iterable[_Union[TimedSentence, _Mapping]]] = ...) -> None: ...

class Story(_message.Message):
    __slots__ = ("span", "score", "title", "first_sentence", "last_sentence", "has_title", "text", "verdict")
    SPAN_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    FIRST_SENTENCE_FIELD_NUMBER: _ClassVar[int]
    LAST_SENTENCE_FIELD_NUMBER: _ClassVar[int]
    HAS_TITLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    span: Span
    score: float
    title: str
    first_sentence: str
    last_sentence: str
    has_title: bool
    text: str
    verdict: ShortsVerdict
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ..., score: _Optional[float] = ..., title: _Optional[str] = ..., first_sentence: _Optional[str] = ..., last_sentence: _Optional[str] = ..., has_title: bool = ..., text: _Optional[str] = ..., verdict: _Optional[_Union[ShortsVerdict, _Mapping]] = ...) -> None: ...

class ShortsVerdict(_message.Message):
    __slots__ = ("stands_alone", "interest", "reasons")
    STANDS_ALONE_FIELD_NUMBER: _ClassVar[int]
    INTEREST_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    stands_alone: float
    interest: float
    reasons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, stands_alone: _Optional[float] = ..., interest: _Optional[float] = ..., reasons: _Optional[_Iterable[str]] = ...) -> None: ...

class StoriesResult(_message.Message):
    __slots__ = ("media", "stories", "notes", "skipped", "outline", "chosen_audio_tracks")
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    STORIES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_AUDIO_TRACKS_FIELD_NUMBER: _ClassVar[int]
    media: MediaInfo
    stories: _containers.RepeatedCompositeFieldContainer[Story]
    notes: _containers.RepeatedScalarFieldContainer[str]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    outline: Outline
    chosen_audio_tracks: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, media: _Optional[_Union[MediaInfo, _Mapping]] = ..., stories: _Optional[_Iterable[_Union[Story, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., outline: _Optional[_Union[Outline, _Mapping]] = ..., chosen_audio_tracks: _Optional[_Iterable[int]] = ...) -> None: ...

class EarlyStories(_message.Message):
    __slots__ = ("stories", "outline")
    STORIES_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    stories: _containers.RepeatedCompositeFieldContainer[Story]
    outline: Outline
    def __init__(self, stories: _Optional[_Iterable[_Union[Story, _Mapping]]] = ..., outline: _Optional[_Union[Outline, _Mapping]] = ...) -> None: ...

class Removal(_message.Message):
    __slots__ = ("span", "kind", "text")
    SPAN_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    span: Span
    kind: RemovalKind
    text: str
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ..., kind: _Optional[_Union[RemovalKind, str]] = ..., text: _Optional[str] = ...) -> None: ...

class TightenRequest(_message.Message):
    __slots__ = ("source", "spans")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class TightenResult(_message.Message):
    __slots__ = ("removals", "notes")
    REMOVALS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    removals: _containers.RepeatedCompositeFieldContainer[Removal]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, removals: _Optional[_Iterable[_Union[Removal, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class TightenEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: TightenResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[TightenResult, _Mapping]] = ...) -> None: ...

class CutawaysRequest(_message.Message):
    __slots__ = ("source", "bin", "used", "jump_cuts")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    BIN_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    JUMP_CUTS_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    bin: _containers.RepeatedScalarFieldContainer[str]
    used: _containers.RepeatedCompositeFieldContainer[MediaRange]
    jump_cuts: JumpCuts
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., bin: _Optional[_Iterable[str]] = ..., used: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., jump_cuts: _Optional[_Union[JumpCuts, str]] = ...) -> None: ...

class Cutaway(_message.Message):
    __slots__ = ("media", "span", "at", "words", "subject", "hides_jump_cut")
    MEDIA_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    HIDES_JUMP_CUT_FIELD_NUMBER: _ClassVar[int]
    media: MediaInfo
    span: Span
    at: Rational
    words: str
    subject: str
    hides_jump_cut: bool
    def __init__(self, media: _Optional[_Union[MediaInfo, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ..., at: _Optional[_Union[Rational, _Mapping]] = ..., words: _Optional[str] = ..., subject: _Optional[str] = ..., hides_jump_cut: bool = ...) -> None: ...

class CutawaysResult(_message.Message):
    __slots__ = ("cutaways", "notes", "skipped")
    CUTAWAYS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    cutaways: _containers.RepeatedCompositeFieldContainer[Cutaway]
    notes: _containers.RepeatedScalarFieldContainer[str]
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    def __init__(self, cutaways: _Optional[_Iterable[_Union[Cutaway, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ...) -> None: ...

class CutawaysEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: CutawaysResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[CutawaysResult, _Mapping]] = ...) -> None: ...

class Rect(_message.Message):
    __slots__ = ("left", "top", "right", "bottom")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    left: float
    top: float
    right: float
    bottom: float
    def __init__(self, left: _Optional[float] = ..., top: _Optional[float] = ..., right: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class CropKeyframe(_message.Message):
    __slots__ = ("seconds", "crop")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CROP_FIELD_NUMBER: _ClassVar[int]
    seconds: float
    crop: Rect
    def __init__(self, seconds: _Optional[float] = ..., crop: _Optional[_Union[Rect, _Mapping]] = ...) -> None: ...

class Pane(_message.Message):
    __slots__ = ("place", "keyframes", "is_blurred")
    PLACE_FIELD_NUMBER: _ClassVar[int]
    KEYFRAMES_FIELD_NUMBER: _ClassVar[int]
    IS_BLURRED_FIELD_NUMBER: _ClassVar[int]
    place: Rect
    keyframes: _containers.RepeatedCompositeFieldContainer[CropKeyframe]
    is_blurred: bool
    def __init__(self, place: _Optional[_Union[Rect, _Mapping]] = ..., keyframes: _Optional[_Iterable[_Union[CropKeyframe, _Mapping]]] = ..., is_blurred: bool = ...) -> None: ...

class FramedShot(_message.Message):
    __slots__ = ("span", "layout", "panes", "keep_clear")
    SPAN_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    PANES_FIELD_NUMBER: _ClassVar[int]
    KEEP_CLEAR_FIELD_NUMBER: _ClassVar[int]
    span: Span
    layout: Layout
    panes: _containers.RepeatedCompositeFieldContainer[Pane]
    keep_clear: _containers.RepeatedCompositeFieldContainer[Rect]
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ..., layout: _Optional[_Union[Layout, str]] = ..., panes: _Optional[_Iterable[_Union[Pane, _Mapping]]] = ..., keep_clear: _Optional[_Iterable[_Union[Rect, _Mapping]]] = ...) -> None: ...

class Framing(_message.Message):
    __slots__ = ("width", "height", "shots")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SHOTS_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    shots: _containers.RepeatedCompositeFieldContainer[FramedShot]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., shots: _Optional[_Iterable[_Union[FramedShot, _Mapping]]] = ...) -> None: ...

class FramingRequest(_message.Message):
    __slots__ = ("source", "spans", "aspect", "layout")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    ASPECT_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    aspect: Rational
    layout: Layout
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., aspect: _Optional[_Union[Rational, _Mapping]] = ..., layout: _Optional[_Union[Layout, str]] = ...) -> None: ...

class FramingResult(_message.Message):
    __slots__ = ("framing", "notes")
    FRAMING_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    framing: Framing
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, framing: _Optional[_Union[Framing, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class FramingEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: FramingResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[FramingResult, _Mapping]] = ...) -> None: ...

class CaptionOptions(_message.Message):
    __slots__ = ("style", "font", "colour", "highlight_colour", "scale", "position")
    STYLE_FIELD_NUMBER: _ClassVar[int]
    FONT_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    HIGHLIGHT_COLOUR_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    style: CaptionStyle
    font: str
    colour: int
    highlight_colour: int
    scale: float
    position: CaptionPosition
    def __init__(self, style: _Optional[_Union[CaptionStyle, str]] = ..., font: _Optional[str] = ..., colour: _Optional[int] = ..., highlight_colour: _Optional[int] = ..., scale: _Optional[float] = ..., position: _Optional[_Union[CaptionPosition, str]] = ...) -> None: ...

class RenderRequest(_message.Message):
    __slots__ = ("source", "spans", "framing", "captions", "title", "without_words", "check_only", "struck")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    FRAMING_FIELD_NUMBER: _ClassVar[int]
    CAPTIONS_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_WORDS_FIELD_NUMBER: _ClassVar[int]
    CHECK_ONLY_FIELD_NUMBER: _ClassVar[int]
    STRUCK_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    framing: Framing
    captions: CaptionOptions
    title: str
    without_words: bool
    check_only: bool
    struck: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., framing: _Optional[_Union[Framing, _Mapping]] = ..., captions: _Optional[_Union[CaptionOptions, _Mapping]] = ..., title: _Optional[str] = ..., without_words: bool = ..., check_only: bool = ..., struck: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class RenderResult(_message.Message):
    __slots__ = ("subtitles", "skipped", "notes")
    SUBTITLES_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    subtitles: str
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, subtitles: _Optional[str] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class SpeechRequest(_message.Message):
    __slots__ = ("ranges",)
    RANGES_FIELD_NUMBER: _ClassVar[int]
    ranges: _containers.RepeatedCompositeFieldContainer[MediaRange]
    def __init__(self, ranges: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ...) -> None: ...

class SpeechResult(_message.Message):
    __slots__ = ("spoken",)
    SPOKEN_FIELD_NUMBER: _ClassVar[int]
    spoken: _containers.RepeatedCompositeFieldContainer[MediaRange]
    def __init__(self, spoken: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ...) -> None: ...

class SpeechEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: SpeechResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[SpeechResult, _Mapping]] = ...) -> None: ...

class TrimRequest(_message.Message):
    __slots__ = ("range", "without_audio")
    RANGE_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_AUDIO_FIELD_NUMBER: _ClassVar[int]
    range: MediaRange
    without_audio: bool
    def __init__(self, range: _Optional[_Union[MediaRange, _Mapping]] = ..., without_audio: bool = ...) -> None: ...

class TrimResult(_message.Message):
    __slots__ = ("span",)
    SPAN_FIELD_NUMBER: _ClassVar[int]
    span: Span
    def __init__(self, span: _Optional[_Union[Span, _Mapping]] = ...) -> None: ...

class TrimEvent(_message.Message):
    __slots__ = ("progress", "result", "chunk")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: TrimResult
    chunk: bytes
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[TrimResult, _Mapping]] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class RenderEvent(_message.Message):
    __slots__ = ("progress", "result", "chunk")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: RenderResult
    chunk: bytes
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[RenderResult, _Mapping]] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class StoriesEvent(_message.Message):
    __slots__ = ("progress", "result", "early_stories")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EARLY_STORIES_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: StoriesResult
    early_stories: EarlyStories
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[StoriesResult, _Mapping]] = ..., early_stories: _Optional[_Union[EarlyStories, _Mapping]] = ...) -> None: ...

class PreviewRequest(_message.Message):
    __slots__ = ("source", "times", "height", "slack_seconds", "audio")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SLACK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    times: _containers.RepeatedCompositeFieldContainer[Rational]
    height: int
    slack_seconds: Rational
    audio: Span
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., times: _Optional[_Iterable[_Union[Rational, _Mapping]]] = ..., height: _Optional[int] = ..., slack_seconds: _Optional[_Union[Rational, _Mapping]] = ..., audio: _Optional[_Union[Span, _Mapping]] = ...) -> None: ...

class RenderPreviewRequest(_message.Message):
    __slots__ = ("render", "times", "height")
    RENDER_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    render: RenderRequest
    times: _containers.RepeatedCompositeFieldContainer[Rational]
    height: int
    def __init__(self, render: _Optional[_Union[RenderRequest, _Mapping]] = ..., times: _Optional[_Iterable[_Union[Rational, _Mapping]]] = ..., height: _Optional[int] = ...) -> None: ...

class PreviewResult(_message.Message):
    __slots__ = ("images", "audio")
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    images: _containers.RepeatedScalarFieldContainer[bytes]
    audio: bytes
    def __init__(self, images: _Optional[_Iterable[bytes]] = ..., audio: _Optional[bytes] = ...) -> None: ...

class PreviewEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: PreviewResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[PreviewResult, _Mapping]] = ...) -> None: ...

class CutsRequest(_message.Message):
    __slots__ = ("source", "span")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    span: Span
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., span: _Optional[_Union[Span, _Mapping]] = ...) -> None: ...

class CutsResult(_message.Message):
    __slots__ = ("transitions",)
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    transitions: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, transitions: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class CutsEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: CutsResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[CutsResult, _Mapping]] = ...) -> None: ...

class DownloadsRequest(_message.Message):
    __slots__ = ("speech_model", "fetch")
    SPEECH_MODEL_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    speech_model: str
    fetch: bool
    def __init__(self, speech_model: _Optional[str] = ..., fetch: bool = ...) -> None: ...

class Download(_message.Message):
    __slots__ = ("role", "repository", "megabytes")
    ROLE_FIELD_NUMBER: _ClassVar[int]
    REPOSITORY_FIELD_NUMBER: _ClassVar[int]
    MEGABYTES_FIELD_NUMBER: _ClassVar[int]
    role: ModelRole
    repository: str
    megabytes: int
    def __init__(self, role: _Optional[_Union[ModelRole, str]] = ..., repository: _Optional[str] = ..., megabytes: _Optional[int] = ...) -> None: ...

class DownloadsResult(_message.Message):
    __slots__ = ("missing",)
    MISSING_FIELD_NUMBER: _ClassVar[int]
    missing: _containers.RepeatedCompositeFieldContainer[Download]
    def __init__(self, missing: _Optional[_Iterable[_Union[Download, _Mapping]]] = ...) -> None: ...

class DownloadsEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: DownloadsResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[DownloadsResult, _Mapping]] = ...) -> None: ...

class DiagnoseRequest(_message.Message):
    __slots__ = ("download", "gpu")
    DOWNLOAD_FIELD_NUMBER: _ClassVar[int]
    GPU_FIELD_NUMBER: _ClassVar[int]
    download: bool
    gpu: bool
    def __init__(self, download: bool = ..., gpu: bool = ...) -> None: ...

class GpuCheck(_message.Message):
    __slots__ = ("name", "unit", "verdict", "has_random_weights", "gpu_per_second", "cpu_per_second", "difference", "torch_megabytes", "driver_megabytes", "failure")
    NAME_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    HAS_RANDOM_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    GPU_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    CPU_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    TORCH_MEGABYTES_FIELD_NUMBER: _ClassVar[int]
    DRIVER_MEGABYTES_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    name: str
    unit: str
    verdict: str
    has_random_weights: bool
    gpu_per_second: float
    cpu_per_second: float
    difference: float
    torch_megabytes: int
    driver_megabytes: int
    failure: str
    def __init__(self, name: _Optional[str] = ..., unit: _Optional[str] = ..., verdict: _Optional[str] = ..., has_random_weights: bool = ..., gpu_per_second: _Optional[float] = ..., cpu_per_second: _Optional[float] = ..., difference: _Optional[float] = ..., torch_megabytes: _Optional[int] = ..., driver_megabytes: _Optional[int] = ..., failure: _Optional[str] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("subject", "detail", "remedy")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    REMEDY_FIELD_NUMBER: _ClassVar[int]
    subject: str
    detail: str
    remedy: str
    def __init__(self, subject: _Optional[str] = ..., detail: _Optional[str] = ..., remedy: _Optional[str] = ...) -> None: ...

class DiagnoseResult(_message.Message):
    __slots__ = ("findings", "gpu_checks")
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    GPU_CHECKS_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    gpu_checks: _containers.RepeatedCompositeFieldContainer[GpuCheck]
    def __init__(self, findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., gpu_checks: _Optional[_Iterable[_Union[GpuCheck, _Mapping]]] = ...) -> None: ...

class DiagnoseEvent(_message.Message):
    __slots__ = ("progress", "result")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: DiagnoseResult
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[DiagnoseResult, _Mapping]] = ...) -> None: ...

class StatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Status(_message.Message):
    __slots__ = ("version", "pid", "running_jobs", "frames_analysed")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    RUNNING_JOBS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_ANALYSED_FIELD_NUMBER: _ClassVar[int]
    version: str
    pid: int
    running_jobs: int
    frames_analysed: int
    def __init__(self, version: _Optional[str] = ..., pid: _Optional[int] = ..., running_jobs: _Optional[int] = ..., frames_analysed: _Optional[int] = ...) -> None: ...

class StopRequest(_message.Message):
    __slots__ = ("finish_jobs",)
    FINISH_JOBS_FIELD_NUMBER: _ClassVar[int]
    finish_jobs: bool
    def __init__(self, finish_jobs: bool = ...) -> None: ...

class StopReply(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class EditExample(_message.Message):
    __slots__ = ("name", "shots", "bin", "rejected")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHOTS_FIELD_NUMBER: _ClassVar[int]
    BIN_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    shots: _containers.RepeatedCompositeFieldContainer[MediaRange]
    bin: _containers.RepeatedScalarFieldContainer[str]
    rejected: _containers.RepeatedCompositeFieldContainer[MediaRange]
    def __init__(self, name: _Optional[str] = ..., shots: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ..., bin: _Optional[_Iterable[str]] = ..., rejected: _Optional[_Iterable[_Union[MediaRange, _Mapping]]] = ...) -> None: ...

class ReviewedShorts(_message.Message):
    __slots__ = ("shortest_seconds", "longest_seconds", "kept", "dropped")
    SHORTEST_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LONGEST_SECONDS_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    shortest_seconds: Rational
    longest_seconds: Rational
    kept: _containers.RepeatedCompositeFieldContainer[Span]
    dropped: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, shortest_seconds: _Optional[_Union[Rational, _Mapping]] = ..., longest_seconds: _Optional[_Union[Rational, _Mapping]] = ..., kept: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., dropped: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class StoryExample(_message.Message):
    __slots__ = ("source", "stories", "labelled_until", "shorts")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    STORIES_FIELD_NUMBER: _ClassVar[int]
    LABELLED_UNTIL_FIELD_NUMBER: _ClassVar[int]
    SHORTS_FIELD_NUMBER: _ClassVar[int]
    source: StorySource
    stories: _containers.RepeatedCompositeFieldContainer[Span]
    labelled_until: Rational
    shorts: ReviewedShorts
    def __init__(self, source: _Optional[_Union[StorySource, _Mapping]] = ..., stories: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., labelled_until: _Optional[_Union[Rational, _Mapping]] = ..., shorts: _Optional[_Union[ReviewedShorts, _Mapping]] = ...) -> None: ...

class TrainingRequest(_message.Message):
    __slots__ = ("files", "edits", "model", "output", "folds", "inputs", "seed", "stories", "shorts")
    FILES_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STORIES_FIELD_NUMBER: _ClassVar[int]
    SHORTS_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedScalarFieldContainer[str]
    edits: _containers.RepeatedCompositeFieldContainer[EditExample]
    model: str
    output: str
    folds: int
    inputs: str
    seed: int
    stories: _containers.RepeatedCompositeFieldContainer[StoryExample]
    shorts: bool
    def __init__(self, files: _Optional[_Iterable[str]] = ..., edits: _Optional[_Iterable[_Union[EditExample, _Mapping]]] = ..., model: _Optional[str] = ..., output: _Optional[str] = ..., folds: _Optional[int] = ..., inputs: _Optional[str] = ..., seed: _Optional[int] = ..., stories: _Optional[_Iterable[_Union[StoryExample, _Mapping]]] = ..., shorts: bool = ...) -> None: ...

class Recall(_message.Message):
    __slots__ = ("value", "low", "high")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    value: float
    low: float
    high: float
    def __init__(self, value: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class MethodScores(_message.Message):
    __slots__ = ("method", "at_1", "at_3", "at_1_of_50", "at_3_of_50")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    AT_1_FIELD_NUMBER: _ClassVar[int]
    AT_3_FIELD_NUMBER: _ClassVar[int]
    AT_1_OF_50_FIELD_NUMBER: _ClassVar[int]
    AT_3_OF_50_FIELD_NUMBER: _ClassVar[int]
    method: str
    at_1: Recall
    at_3: Recall
    at_1_of_50: Recall
    at_3_of_50: Recall
    def __init__(self, method: _Optional[str] = ..., at_1: _Optional[_Union[Recall, _Mapping]] = ..., at_3: _Optional[_Union[Recall, _Mapping]] = ..., at_1_of_50: _Optional[_Union[Recall, _Mapping]] = ..., at_3_of_50: _Optional[_Union[Recall, _Mapping]] = ...) -> None: ...

class Metric(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class StoryScores(_message.Message):
    __slots__ = ("method", "metrics")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    method: str
    metrics: _containers.RepeatedCompositeFieldContainer[Metric]
    def __init__(self, method: _Optional[str] = ..., metrics: _Optional[_Iterable[_Union[Metric, _Mapping]]] = ...) -> None: ...

class TrainingResult(_message.Message):
    __slots__ = ("scores", "recordings", "windows", "skipped", "notes", "wins", "story_scores", "shorts_scores", "shorts")
    SCORES_FIELD_NUMBER: _ClassVar[int]
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    WINS_FIELD_NUMBER: _ClassVar[int]
    STORY_SCORES_FIELD_NUMBER: _ClassVar[int]
    SHORTS_SCORES_FIELD_NUMBER: _ClassVar[int]
    SHORTS_FIELD_NUMBER: _ClassVar[int]
    scores: _containers.RepeatedCompositeFieldContainer[MethodScores]
    recordings: _containers.RepeatedScalarFieldContainer[str]
    windows: int
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    notes: _containers.RepeatedScalarFieldContainer[str]
    wins: bool
    story_scores: _containers.RepeatedCompositeFieldContainer[StoryScores]
    shorts_scores: _containers.RepeatedCompositeFieldContainer[StoryScores]
    shorts: int
    def __init__(self, scores: _Optional[_Iterable[_Union[MethodScores, _Mapping]]] = ..., recordings: _Optional[_Iterable[str]] = ..., windows: _Optional[int] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., wins: bool = ..., story_scores: _Optional[_Iterable[_Union[StoryScores, _Mapping]]] = ..., shorts_scores: _Optional[_Iterable[_Union[StoryScores, _Mapping]]] = ..., shorts: _Optional[int] = ...) -> None: ...

class TrainingEvent(_message.Message):
    __slots__ = ("progress", "result", "failure")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: TrainingResult
    failure: Failure
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[TrainingResult, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...
