"""Builds a new timeline from a draft: its shots with their own sound, over its audio beds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema

from nextcut.timeline.clips import SourceRange, new_timeline, new_track
from nextcut.timeline.keyframes import value_at
from nextcut.timeline.levels import Level, gain_by_frame
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.metadata import set_frame_size
from nextcut.timeline.otio_effects import set_resolve_level
from nextcut.timeline.times import FrameGrid
from nextcut.timeline.tracks import TrackAppender
from nextcut_proto.drafts import AudioBed, BedKind, DraftResult, DraftShot
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

# In the order of their tracks, which is how they are kept where a format has too few.
_BED_NAMES = {BedKind.VOICE_OVER: "Voice-over", BedKind.MUSIC: "Music"}


@dataclass(frozen=True)
class _PlacedPart:
    """A shot or a bed on a timeline's frames."""

    part: DraftShot | AudioBed
    source: SourceRange
    at: Fraction
    link_group: int


def level_of(part: DraftShot | AudioBed, source: SourceRange) -> Level:
    """Returns a part's gain, stretched as its ends were to reach the frames of `source`."""
    count = round(source.duration * source.grid.rate)
    frames_per_second = count / part.span.duration
    curve = [((key.seconds - part.at) * frames_per_second, key.gain) for key in part.gain]
    frames = sorted({min(max(round(frame, 3), 0), count) for frame, _ in curve})
    inside = [(frame, round(value_at(curve, frame), 6)) for frame in frames]
    return Level.from_gain(gain_by_frame(inside), count)


def draft_timeline(name: str, draft: DraftResult, grid: FrameGrid | None = None) -> schema.Timeline:
    """Builds a draft's timeline. The grid defaults to the draft's own frame rate.

    Each shot has a marker with its reasons. Pictures of another shape are fitted into the frame.
    Levels and fades are Resolve's effects, from which the other formats take them.
    """
    grid = grid or FrameGrid.from_rate(draft.rate)
    shots = [_place(shot, grid, number) for number, shot in enumerate(draft.shots, 1)]
    video = TrackAppender(new_track("Video 1"), grid)
    for shot, own in zip(draft.shots, shots, strict=True):
        clip = own.source.video_clip(own.link_group if shot.media.audio_tracks else None)
        title = shot.line or f"Scene {shot.scene + 1}"
        clip.markers.append(own.source.new_marker(title, "; ".join(shot.reasons)))
        video.append(own.at, [clip])
    beds = bed_tracks(draft.beds, grid, len(shots) + 1)
    timeline = new_timeline(name, [video.track, *_audio_tracks("Audio", shots, grid), *beds], grid)
    set_frame_size(timeline, (draft.width, draft.height))
    return timeline


def bed_tracks(beds: Sequence[AudioBed], grid: FrameGrid, link_group: int) -> list[schema.Track]:
    """Builds the tracks of a voice-over and of music. Their link groups count from `link_group`."""
    placed = [_place(bed, grid, number) for number, bed in enumerate(beds, link_group)]
    tracks = []
    for kind, track_name in _BED_NAMES.items():
        of_kind = [own for bed, own in zip(beds, placed, strict=True) if bed.kind is kind]
        tracks += _audio_tracks(track_name, of_kind, grid)
    return tracks


def range_lasting(media: MediaInfo, span: Span, seconds: Fraction, grid: FrameGrid) -> SourceRange:
    """Returns the range that starts where a span does, and lasts exactly so many seconds."""
    start, frame = SourceRange.from_span(media, span, grid).timecode_span.start, 1 / grid.rate
    from_start = start - media.timecode_start_seconds
    if not media.is_photo and from_start >= frame and from_start + seconds > media.duration:
        start -= frame
    return SourceRange(media, grid, Span(start, start + seconds))


def draft_media(draft: DraftResult, folder: Path) -> MediaIndex:
    """Returns the index of the files that a draft plays, for a timeline in `folder`."""
    files = [*(shot.media for shot in draft.shots), *(bed.media for bed in draft.beds)]
    return MediaIndex(folder, {media.path: media for media in files})


def _place(part: DraftShot | AudioBed, grid: FrameGrid, link_group: int) -> _PlacedPart:
    """Rounds a part's two ends to the grid, so that no rounding moves any later cut."""
    first, end = (round(time * grid.rate) for time in (part.at, part.at + part.span.duration))
    seconds, frame = max(1, end - first) / grid.rate, 1 / grid.rate
    media, span = part.media, part.span
    if isinstance(part, AudioBed):
        # Sound has no pictures to stay within, so it starts on the nearest frame.
        media, span = replace(media, video=None), span.shifted(-frame / 2)
    source = replace(range_lasting(media, span, seconds, grid), media=part.media)
    return _PlacedPart(part, source, first / grid.rate, link_group)


def _audio_tracks(name: str, parts: Sequence[_PlacedPart], grid: FrameGrid) -> list[schema.Track]:
    """Returns a track for the parts' first audio tracks, one for their second ones, and so on."""
    tracks = []
    for index in range(max((len(own.source.media.audio_tracks) for own in parts), default=0)):
        heard = [(own, a) for own in parts for a in own.source.media.audio_tracks[index:][:1]]
        widest = max((audio for _, audio in heard), key=lambda audio: audio.channels)
        appender = TrackAppender(new_track(f"{name} {index + 1}", widest), grid)
        for own, audio in heard:
            clip = own.source.audio_clip(audio, own.link_group)
            set_resolve_level(clip, level_of(own.part, own.source))
            appender.append(own.at, [clip])
        tracks.append(appender.track)
    return tracks
