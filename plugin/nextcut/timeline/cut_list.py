"""A timeline reduced to plain cuts in whole frames, which most formats can store reliably."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import groupby
from pathlib import Path

from opentimelineio import schema
from opentimelineio.core import Composition, Item

from nextcut.timeline.clips import SourceRange, new_marker, new_track, note_of
from nextcut.timeline.edit import DEFAULT_FRAME_SIZE, Edit
from nextcut.timeline.levels import FrameCurve, Level, gain_by_frame
from nextcut.timeline.media_index import (
    MediaIndex,
    media_span_and_speed,
    source_channels,
)
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.metadata import (
    frame_size_of,
    is_background,
    mark_as_background,
    set_frame_size,
)
from nextcut.timeline.motion import Motion, sample_states
from nextcut.timeline.otio_access import listed, resolve_setting
from nextcut.timeline.otio_effects import set_resolve_level
from nextcut.timeline.placements import Placement
from nextcut.timeline.playback import MovingLayer, audible_parts, gain_of, layer_keyframes
from nextcut.timeline.times import (
    ZERO,
    FrameGrid,
    frame_span,
    span_of,
    speed_of,
    to_seconds,
    trimmed_span,
)
from nextcut.timeline.tracks import TrackAppender, is_plain_track, stack_start
from nextcut_proto.time import Span, nearest_frame
from nextcut_proto.values import AudioTrack, MediaInfo, VideoInfo

SPEED_CHANGES, FURTHER_TRACKS = "speed changes", "further tracks"


@dataclass(frozen=True)
class CutListMarker:
    """A marker in a cut list. Its start and length are in timeline frames."""

    start_frame: int
    title: str
    note: str = ""
    colour: str = "GREEN"
    frame_count: int = 1

    @property
    def text(self) -> str:
        """The title and the note on one line, for formats whose markers hold a single text."""
        text = self.note if self.title in self.note else f"{self.title}: {self.note}".rstrip(": ")
        return "; ".join(text.splitlines())


@dataclass(frozen=True)
class CutListEvent:
    """One video or audio clip in a cut list, like an event in an EDL. Times are timeline frames.

    `start_frame` is its place on the timeline. `source_frame` is its in-point, counted as the file
    plays at the event's speed: from the file's start, or from its end if the speed is negative.
    """

    media: MediaInfo
    start_frame: int
    source_frame: int
    frame_count: int
    # The file's audio track that plays, or None for a video event.
    audio_track: AudioTrack | None = None
    name: str = ""
    enabled: bool = True
    markers: tuple[CutListMarker, ...] = ()
    speed: Fraction = Fraction(1)
    # The channels of the audio track that play. Empty means all.
    channels: tuple[int, ...] = ()
    # Keyframes as (frames from the event's start, linear gain). A single keyframe is a constant
    # gain, and none leaves the level unchanged.
    gain: FrameCurve = ()
    # Set in a cut list that keeps motion, unless the picture has the frame's size and fills it.
    motion: Motion | None = None
    # Whether it is a framed shot's background, which is to be blurred.
    is_background: bool = False

    @classmethod
    def from_source_range(
        cls, source: SourceRange, at: Fraction = ZERO, audio: AudioTrack | None = None
    ) -> "CutListEvent":
        """Builds an event that plays a source range from `at` seconds on the timeline."""
        times = (
            at,
            source.timecode_span.start - source.media.timecode_start_seconds,
            source.duration,
        )
        position, first, count = (round(time * source.grid.rate) for time in times)
        return cls(source.media, position, first, count, audio, source.media.path.name)

    def to_source_range(self, grid: FrameGrid) -> SourceRange:
        """Returns the event's source range, following OTIO's convention for retimed clips.

        The range starts at the earliest frame of the file that plays, and is as long as the event
        is on the timeline.
        """
        start = self.media_span(grid.rate).start + self.media.timecode_start_seconds
        return SourceRange(self.media, grid, Span(start, start + self.frame_count / grid.rate))

    def media_span(self, rate: Fraction) -> Span:
        """Returns the part of the file that plays, in media time. `rate` is the timeline's."""
        first, end = self.source_frame, self.source_frame + self.frame_count
        span = frame_span(first, end, rate).scaled(self.speed)
        return span.shifted(self.media.duration) if self.speed.numerator < 0 else span

    @property
    def end_frame(self) -> int:
        """The first timeline frame after the event."""
        return self.start_frame + self.frame_count

    @property
    def level(self) -> Level:
        """The gain as fades, and keyframes in decibels."""
        return Level.from_gain(self.gain, self.frame_count) if self.gain else Level()

    @property
    def link_key(self) -> tuple[Path, int, int, int]:
        """A key that is equal for a video event and the audio events that belong with it."""
        return self.media.path, self.start_frame, self.source_frame, self.frame_count


@dataclass(frozen=True)
class CutListTrack:
    """A track of a cut list. Its events are in time order and do not overlap."""

    name: str
    is_audio: bool
    events: list[CutListEvent] = field(default_factory=list)

    @property
    def is_background(self) -> bool:
        return any(event.is_background for event in self.events)


@dataclass(frozen=True)
class CutList:
    """A timeline as flat tracks of events, with no nesting and no transitions."""

    name: str
    rate: Fraction
    # The timeline's start timecode, as frames since midnight.
    start_timecode_frame: int
    size: tuple[int, int]
    # Video tracks from the bottom up, then audio tracks.
    tracks: list[CutListTrack]
    markers: list[CutListMarker]
    # The file names of overlays. They are disabled, since without their effects they would hide
    # the video below.
    overlays: list[str] = field(default_factory=list)

    @classmethod
    def from_timeline(
        cls,
        timeline: schema.Timeline,
        media_index: MediaIndex,
        size: tuple[int, int] | None = None,
        with_motion: bool = False,
    ) -> "CutList":
        """Flattens a timeline. Speeds and audio levels are kept, and other effects are dropped.

        Clips of a nested timeline that overlap get extra tracks. `size` is the frame's width and
        height, and defaults to that of the first video. Transforms and opacities are kept too
        `with_motion`, and in a framed timeline.
        """
        edit = Edit(timeline, media_index.folder, media_index.probe, size)
        rate, tracks = edit.rate, list[CutListTrack]()
        videos = [clip for clip in edit.clips if clip.enabled and not clip.is_audio]
        if frame_size_of(timeline):
            with_motion, overlays = True, list[Placement]()
        else:
            overlays = list(
                filter(edit.is_keyed_overlay if with_motion else edit.is_overlay, videos)
            )
        disabled = {clip.item for clip in overlays}
        placements = [c._replace(enabled=False) if c.item in disabled else c for c in edit.clips]
        placements.sort(key=lambda clip: (clip.is_audio, clip.track_index))
        for (is_audio, index), clips in groupby(placements, lambda p: (p.is_audio, p.track_index)):
            subtracks: list[CutListTrack] = []
            for event in (event for c in clips for event in _to_events(c, edit, with_motion)):
                for free in subtracks:
                    if free.events[-1].end_frame <= event.start_frame:
                        break
                else:
                    subtracks.append(free := CutListTrack(timeline.tracks[index].name, is_audio))
                free.events.append(event)
            tracks += subtracks
        parents = (timeline.tracks, *timeline.tracks)
        markers = [
            m for parent in parents for m in _to_markers(parent, -stack_start(timeline), rate)
        ]
        streams = (p.media.video for track in tracks for p in track.events if p.media.rate)
        size = (edit.size if with_motion else size) or next(
            ((v.width, v.height) for v in streams if v and v.width), DEFAULT_FRAME_SIZE
        )
        start = round(to_seconds(timeline.global_start_time) * rate)
        names = list(dict.fromkeys(edit.path_of(clip).name for clip in overlays))
        return cls(timeline.name, rate, start, size, tracks, markers, names)

    @property
    def events(self) -> list[CutListEvent]:
        """The events of all tracks, track by track."""
        return [event for track in self.tracks for event in track.events]

    @property
    def has_motion(self) -> bool:
        return any(event.motion for event in self.events)

    @property
    def frame_count(self) -> int:
        """The length in frames, up to the end of the last event or marker."""
        ends = [event.end_frame for event in self.events] + [
            m.start_frame + m.frame_count for m in self.markers
        ]
        return max(ends, default=0)

    def without_retimed(self) -> "CutList":
        """Returns a copy without the events whose speed is changed.

        This is for an editor that would play them at normal speed, and so show the wrong frames.
        """
        tracks = (replace(t, events=[e for e in t.events if e.speed == 1]) for t in self.tracks)
        return replace(self, tracks=[track for track in tracks if track.events])

    def to_timeline(self) -> schema.Timeline:
        """Builds an OTIO timeline of the enabled events. All markers go on the timeline."""
        grid, rate = FrameGrid.from_rate(self.rate), self.rate
        timeline = schema.Timeline(
            self.name, global_start_time=grid.time(self.start_timecode_frame / rate)
        )
        if self.has_motion:
            set_frame_size(timeline, self.size)
        groups = {event.link_key: number for number, event in enumerate(self.events, 1)}
        for track in self.tracks:
            timeline.tracks.append(otio_track := new_track(track.name, track.events[0].audio_track))
            if track.is_background:
                mark_as_background(otio_track)
            appender = TrackAppender(otio_track, grid)
            for event in (event for event in track.events if event.enabled):
                source, group = event.to_source_range(grid), groups[event.link_key]
                if event.audio_track is None:
                    clip = source.video_clip(group)
                else:
                    clip = source.audio_clip(event.audio_track, group, event.channels)
                if event.speed != 1:
                    clip.effects.append(schema.LinearTimeWarp(time_scalar=float(event.speed)))
                set_resolve_level(clip, event.level)
                if event.motion:
                    event.motion.apply_to(clip)
                appender.append(event.start_frame / rate, [clip])
        timeline.tracks.markers.extend(
            new_marker(grid, mark.start_frame / rate, mark.title, mark.note, mark.colour)
            for mark in self.all_markers()
        )
        return timeline

    def all_markers(self) -> list[CutListMarker]:
        """Returns the markers of the timeline and of its events, without duplicates.

        A video event and its audio may carry the same marker.
        """
        return list(
            dict.fromkeys([*self.markers, *(m for event in self.events for m in event.markers)])
        )


def features_beyond_cuts(timeline: schema.Timeline, media_index: MediaIndex) -> list[str]:
    """Names, for the user, the features that a timeline uses beyond plain cuts."""
    items = timeline.find_children(descended_from_type=Item)
    clips = [item for item in items if isinstance(item, schema.Clip)]
    effects = [effect for item in (timeline.tracks, *items) for effect in listed(item.effects)]
    found = {
        "effects": any(map(_is_active_effect, effects)),
        "transitions": any(timeline.find_children(descended_from_type=schema.Transition)),
        "titles": any(media_path(clip, media_index.folder) is None for clip in clips),
        "image sequences": any(map(_is_image_sequence, clips)),
        "markers on gaps": any(isinstance(item, schema.Gap) and item.markers for item in items),
    }
    return [name for name, is_present in found.items() if is_present] + timing_features(timeline)


def timing_features(timeline: schema.Timeline) -> list[str]:
    """Names, for the user, the timeline's features that change which frames a clip plays.

    A reader that looked only at each clip's source range would get these wrong.
    """
    plain = list(filter(is_plain_track, timeline.tracks))
    speeds = [speed for speed in map(speed_of, timeline.find_clips()) if speed != 1]
    found = {
        "freeze frames": not all(speeds),
        SPEED_CHANGES: any(speeds),
        "nested clips": any(isinstance(item, Composition) for track in plain for item in track),
        "trimmed tracks": stack_start(timeline) or len(plain) < len(timeline.tracks),
    }
    return [name for name, is_present in found.items() if is_present]


def _is_active_effect(effect: schema.Effect) -> bool:
    # Resolve lists a dozen untouched effects on every clip.
    if effect.effect_name == "Resolve Effect":
        return bool(
            resolve_setting(effect, "Parameters") and resolve_setting(effect, "Enabled", True)
        )
    return not isinstance(effect, schema.LinearTimeWarp)


def _is_image_sequence(clip: schema.Clip) -> bool:
    return isinstance(clip.media_reference, schema.ImageSequenceReference)


def _to_events(placement: Placement, edit: Edit, with_motion: bool) -> Iterator[CutListEvent]:
    """Yields a video clip's event, or an audio clip's event for each audio track that it plays.

    Titles, image sequences and freeze frames yield nothing.
    """
    clip, path, rate = placement.item, edit.path_of(placement), edit.rate
    if _is_image_sequence(clip):
        return
    media = edit.info_of(placement) or _offline_media_info(clip, path, placement.is_audio, rate)
    position, (span, speed) = placement.position, media_span_and_speed(placement, media)
    at, end = nearest_frame(position.start, rate), nearest_frame(position.end, rate)
    if not speed or at >= end:
        return
    played = span.start if speed.numerator > 0 else span.end - media.duration
    first = nearest_frame(played if speed == 1 else played / speed, rate)
    markers: tuple[CutListMarker, ...] = ()
    if clip.markers and placement.speed > 0:
        own = _to_markers(clip, -placement.offset, rate, placement.speed)
        markers = tuple(marker for marker in own if at <= marker.start_frame < end)
    name, enabled = clip.name or path.name, placement.enabled
    event = partial(
        CutListEvent, media, at, max(0, first), end - at, name=name, markers=markers, speed=speed
    )
    if not placement.is_audio:
        motion = _motion_of(placement, edit, at) if with_motion else None
        is_behind = with_motion and is_background(edit.timeline.tracks[placement.track_index])
        yield event(enabled=enabled, motion=motion, is_background=is_behind)
        return
    enabled = enabled and bool(audible_parts(placement, rate))
    gain, chosen = _gain_keyframes(placement, rate), source_channels(placement, media)
    for track in [t for t in media.audio_tracks if t.index in chosen] or media.audio_tracks:
        yield event(track, enabled=enabled, gain=gain, channels=chosen.get(track.index, ()))


def _motion_of(clip: Placement, edit: Edit, start_frame: int) -> Motion | None:
    image = edit.size_of(clip)
    if image == edit.size and not layer_keyframes(clip, image, edit.size):
        return None
    states = sample_states(MovingLayer(clip, image, edit.size), edit.rate)
    from_start = {frame - start_frame: state for frame, state in states.items()}
    return Motion.from_states(from_start, image, edit.size)


def _gain_keyframes(clip: Placement, rate: Fraction) -> FrameCurve:
    """Returns a clip's gain as (frames from its start, linear gain) pairs."""
    curve = [(float(key.seconds - clip.position.start) * rate, key.gain) for key in gain_of(clip)]
    return gain_by_frame(curve) if curve else ()


def _offline_media_info(clip: schema.Clip, path: Path, is_audio: bool, rate: Fraction) -> MediaInfo:
    """Describes an offline file from what the timeline says, so that its clip can be kept."""
    available, trimmed = clip.media_reference.available_range, trimmed_span(clip)
    whole = span_of(available) if available else Span(ZERO, max(ZERO, trimmed.end))
    duration = max(whole.end, trimmed.end) - whole.start
    video = None if is_audio else VideoInfo(rate, 0, 0)
    return MediaInfo(path, duration, video, whole.start, (AudioTrack(0, 2, 48_000),))


def _to_markers(
    item: Item, shift: Fraction, rate: Fraction, speed: Fraction | int = 1
) -> Iterator[CutListMarker]:
    """Yields an item's markers at the position `(time + shift) / speed`, unless it is negative."""
    for otio_marker in listed(item.markers):
        marked = span_of(otio_marker.marked_range).shifted(shift)
        marked = Span(marked.start / speed, marked.end / speed)
        count = max(1, round(marked.duration * rate))
        if marked.start >= 0:
            yield CutListMarker(
                round(marked.start * rate),
                otio_marker.name,
                note_of(otio_marker),
                otio_marker.color,
                count,
            )
