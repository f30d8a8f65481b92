"""Looks up the files behind a timeline's clips, and converts clip times to media time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema
from opentimelineio.opentime import TimeRange

from nextcut.timeline.clips import named_channels
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.placements import Placement
from nextcut.timeline.times import (
    ONE,
    ZERO,
    speed_of,
    to_seconds,
    trimmed_duration,
    trimmed_start,
)
from nextcut_proto.time import Span, exact_rate, frame_seconds, nearest_frame
from nextcut_proto.timecode import frames_from_timecode
from nextcut_proto.values import FilesResult, MediaInfo, VideoInfo


@dataclass(frozen=True)
class MediaIndex:
    """The probe results for a timeline's readable media files, by path."""

    # Relative paths start here.
    folder: Path
    infos: Mapping[Path, MediaInfo]

    def with_files(self, files: Iterable[MediaInfo]) -> "MediaIndex":
        """Returns a copy that also knows these files."""
        return MediaIndex(self.folder, {**self.infos, **{info.path: info for info in files}})

    def probe(self, paths: Iterable[Path]) -> FilesResult:
        """Stands in for `Engine.probe`, without opening any file. Unknown paths are left out."""
        return FilesResult(tuple(self.infos[path] for path in paths if path in self.infos), ())

    def video_of(self, clip: schema.Clip) -> VideoInfo | None:
        """Returns the video of a clip's file, or None if it has none or is not in the index."""
        path = media_path(clip, self.folder)
        return self.infos[path].video if path and path in self.infos else None

    def online_clips(self, timeline: schema.Timeline) -> Iterator[tuple[schema.Clip, MediaInfo]]:
        """Yields each clip of a timeline whose file is in the index, with that file's details."""
        for clip in timeline.find_clips():
            if isinstance(clip.media_reference, schema.ExternalReference):
                path = media_path(clip, self.folder)
                if path is not None and (info := self.infos.get(path)):
                    yield clip, info


def media_origin(clip: schema.Clip, info: MediaInfo) -> Fraction:
    """Returns the time, on the clock of a clip's source range, of its file's first frame."""
    return _origin(clip, clip.media_reference.available_range, info)


def _origin(clip: schema.Clip, available: TimeRange | None, info: MediaInfo) -> Fraction:
    start = info.timecode_start_seconds
    origin = ZERO if available is None else to_seconds(available.start_time)
    if origin or not start:
        return origin
    # Some programs write source ranges in timecode, but no available range, or one from 0.
    end = trimmed_start(clip) + trimmed_duration(clip) * abs(speed_of(clip))
    return start if end > max(start, info.duration + 1 if available else 0) else origin


def media_span(clip: Placement, info: MediaInfo) -> Span:
    """Returns the part of its file that a clip plays, in media time."""
    return media_span_and_speed(clip, info)[0]


def media_span_and_speed(clip: Placement, info: MediaInfo) -> tuple[Span, Fraction]:
    """Returns `media_span`, and the speed at which the file plays."""
    if info.is_photo:
        return Span(ZERO, clip.position.duration), ONE
    available = clip.item.media_reference.available_range
    origin, factor = _origin(clip.item, available, info), _override_speed(available, info)
    span = clip.source.shifted(-origin) if origin else clip.source
    return span.scaled(factor), clip.speed if factor == 1 else clip.speed * factor


def rate_override_speed(clip: schema.Clip, info: MediaInfo) -> Fraction:
    """Returns the speed that results from overriding a file's frame rate in the editor, or 1.

    It is below 1 if the editor was told that the file has a lower rate, as for slow motion.
    """
    return _override_speed(clip.media_reference.available_range, info)


def _override_speed(available: TimeRange | None, info: MediaInfo) -> Fraction:
    if available is None or not (rate := info.rate):
        return ONE
    rounded_rate = (stated := available.duration).rate
    if rounded_rate < 1 or (stated_rate := exact_rate(rounded_rate)) == rate:
        return ONE
    if abs(stated.value - info.duration * rate) > 2:
        return ONE
    factor = stated_rate / rate
    return factor if abs(factor - 1) * info.duration > 1 / 4 else ONE


def source_channels(clip: Placement, info: MediaInfo) -> dict[int, tuple[int, ...]]:
    """Returns the audio that a clip plays, as {index of the file's audio track: channels}.

    An empty tuple means all of a track's channels. The result is empty if the timeline does not
    say.
    """
    named, chosen, first_channel = named_channels(clip.item), {}, 0
    if not (named or clip.effects.channels):
        return {}
    for track in info.audio_tracks:
        if named and track.index not in named:
            continue
        wanted = [n - first_channel for n in clip.effects.channels] or named.get(track.index, [])
        channels = tuple(sorted(set(wanted).intersection(range(track.channels))))
        if channels or named:
            chosen[track.index] = channels if len(channels) < track.channels else ()
        first_channel += track.channels
    return chosen


def start_timecode_at_rate(info: MediaInfo, rate: Fraction) -> Fraction:
    """Returns a file's start timecode in seconds, reading its label at a timeline's frame rate.

    This differs from `timecode_start_seconds`, which reads the label at the file's own rate.
    """
    if not (info.timecode_label or info.timecode_start_seconds):
        return ZERO
    try:
        frames = frames_from_timecode(info.timecode_label, rate)
    except ValueError:
        frames = nearest_frame(info.timecode_start_seconds, rate)
    return frame_seconds(frames, rate)
