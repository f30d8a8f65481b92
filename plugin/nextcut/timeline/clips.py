"""Builds OTIO clips, tracks and markers, with the metadata that Resolve needs to link them.

`SourceRange` is where a suggested range of a file is rounded to a timeline's frames.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.opentime import RationalTime, TimeRange

from nextcut.timeline.otio_access import RESOLVE_KEY, listed, lookup, resolve_setting
from nextcut.timeline.times import ZERO, FrameGrid, FrameOrigin, to_seconds
from nextcut_proto.time import Span, first_frame_from
from nextcut_proto.values import AudioTrack, MediaInfo

LINK_GROUP_KEY = "Link Group ID"


@dataclass(frozen=True)
class SourceRange:
    """A range of a media file, rounded to whole frames of a timeline."""

    media: MediaInfo
    grid: FrameGrid
    # Seconds of source timecode. Both ends are whole timeline frames from the grid's origin.
    timecode_span: Span

    @classmethod
    def from_span(cls, media: MediaInfo, span: Span, grid: FrameGrid) -> "SourceRange":
        """Rounds a span in media time to the grid. The result is at least one frame long.

        If the file's frame rate differs from the grid's, the span is rounded inwards, so that no
        frame of a neighbouring shot gets in.
        """
        if rate := media.rate:
            first, end = (first_frame_from(time, rate) for time in (span.start, span.end))
            span = Span(first / rate, end / rate)
        timecode_start = media.timecode_start_seconds
        grid_origin = ZERO if grid.origin is FrameOrigin.FROM_MIDNIGHT else timecode_start
        span = span.shifted(timecode_start - grid_origin)
        first, end = math.ceil(span.start * grid.rate), math.floor(span.end * grid.rate)
        if rate and grid.origin is FrameOrigin.NEAREST:
            # Exactly halfway between two frames, rounding errors decide which shows. Avoid that.
            span = span.shifted(-1 / (2 * rate))
            first = max(0, math.floor(span.start * grid.rate) + 1)
            end = math.ceil(span.end * grid.rate)
        source = Span(first / grid.rate, max(first + 1, end) / grid.rate)
        return cls(media, grid, source.shifted(grid_origin))

    @property
    def duration(self) -> Fraction:
        """The length on the timeline, in seconds."""
        return self.timecode_span.duration

    @property
    def media_span(self) -> Span:
        """The span of the file's frames that this range shows, in media time."""
        span = self.timecode_span.shifted(-self.media.timecode_start_seconds)
        if not (rate := self.media.rate):
            return span
        if self.grid.origin is FrameOrigin.NEAREST:
            shown = (span.start, span.end - 1 / self.grid.rate)
            first, last = (math.floor(time * rate + Fraction(1, 2)) for time in shown)
            return Span(first / rate, (last + 1) / rate)
        return Span(math.floor(span.start * rate) / rate, math.ceil(span.end * rate) / rate)

    def video_clip(self, link_group: int | None) -> schema.Clip:
        """Builds a video clip. Resolve links clips that share a `link_group`; None links none."""
        return self._clip({} if link_group is None else {LINK_GROUP_KEY: link_group})

    def audio_clip(
        self, track: AudioTrack, link_group: int, channels: Sequence[int] = ()
    ) -> schema.Clip:
        """Builds an audio clip that plays these channels of the track, or all if none is given."""
        entries = [
            {"Source Channel ID": channel, "Source Track ID": track.index}
            for channel in channels or range(track.channels)
        ]
        return self._clip({"Channels": entries, LINK_GROUP_KEY: link_group})

    def new_marker(self, title: str, note: str, colour: str = "GREEN") -> schema.Marker:
        """Builds a marker on the range's first frame. Resolve drops a marker outside its clip."""
        return new_marker(self.grid, self.timecode_span.start, title, note, colour)

    def _clip(self, resolve_metadata: dict[str, object]) -> schema.Clip:
        media, name = self.media, self.media.path.name
        available = full_available_range(media, self.grid, media.timecode_start_seconds)
        reference = schema.ExternalReference(str(media.path), available)
        reference.name = name
        return schema.Clip(
            name,
            reference,
            self.grid.range(self.timecode_span),
            metadata={RESOLVE_KEY: resolve_metadata},
        )


def full_available_range(media: MediaInfo, grid: FrameGrid, origin: Fraction) -> TimeRange:
    """Returns an OTIO available range for the whole file, starting at `origin` seconds.

    The range is at the file's frame rate, or at the grid's if the file has none.
    """
    file_grid = grid if media.rate in (None, grid.rate) else FrameGrid.from_rate(media.rate or ZERO)
    frames = max(1, first_frame_from(media.duration, file_grid.rate))
    return TimeRange(file_grid.time(origin), RationalTime(frames, file_grid.otio_rate))


def named_channels(clip: schema.Clip) -> dict[int, list[int]]:
    """Reads from a clip's Resolve metadata which audio it plays: {track index: channels}.

    A track's list is empty if the metadata names the track but no channel.
    """
    named: dict[int, list[int]] = {}
    for entry in listed(resolve_setting(clip, "Channels", ())):
        track = entry.get("Source Track ID") if hasattr(entry, "get") else None
        if isinstance(track, int) and 0 <= track < 1000:
            channel = lookup(entry, "Source Channel ID")
            named.setdefault(track, []).extend([channel] if isinstance(channel, int) else [])
    return named


def new_marker(grid: FrameGrid, at: Fraction, title: str, note: str, colour: str) -> schema.Marker:
    """Builds a marker that is one frame long and starts at `at` seconds."""
    # Resolve reads a note from its own metadata, and other editors from the comment.
    return schema.Marker(
        name=title,
        marked_range=grid.range(Span(at, at + 1 / grid.rate)),
        color=colour,
        metadata={RESOLVE_KEY: {"Keywords": [], "Note": note}},
        comment=note,
    )


def first_unmarked_time(
    at: Fraction, markers: Iterable[schema.Marker], grid: FrameGrid
) -> Fraction:
    """Returns the time of the first frame from `at` onwards on which no marker starts.

    Resolve and Kdenlive keep only one marker per frame, and ours must not displace the user's.
    """
    taken = {to_seconds(other.marked_range.start_time) for other in markers}
    while at in taken:
        at += 1 / grid.rate
    return at


def note_of(marker: schema.Marker) -> str:
    """Returns a marker's comment, or else its Resolve note, or else an empty string."""
    return str(marker.comment or resolve_setting(marker, "Note") or "")


def audio_track_type(channels: int) -> str:
    """Returns Resolve's name for the type of audio track that suits a number of channels."""
    return {1: "Mono", 6: "5.1"}.get(channels, "Stereo")


def new_timeline(name: str, tracks: Sequence[schema.Track], grid: FrameGrid) -> schema.Timeline:
    """Builds a timeline that starts at 0, and whose metadata Resolve will read."""
    metadata = {RESOLVE_KEY: {"Resolve OTIO Meta Version": "1.0"}}
    return schema.Timeline(name, list(tracks), grid.time(ZERO), metadata)


def new_track(name: str, audio: AudioTrack | None = None) -> schema.Track:
    """Builds an empty video track, or an audio track that suits `audio` if that is given."""
    if audio is None:
        return schema.Track(name, kind=schema.TrackKind.Video)
    layout = audio_track_type(audio.channels)
    return schema.Track(
        name, kind=schema.TrackKind.Audio, metadata={RESOLVE_KEY: {"Audio Type": layout}}
    )
