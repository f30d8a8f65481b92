"""Clips that Resolve will link. This is the one place where times become frames."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.opentime import TimeRange

from nextcut.timeline.times import ZERO, Counting, Grid, seconds
from nextcut_proto.time import Span, first_frame_from
from nextcut_proto.values import AudioTrack, MediaInfo

RESOLVE = "Resolve_OTIO"
LINK_GROUP = "Link Group ID"


@dataclass(frozen=True)
class Cut:
    """A range of a file, fitted to a timeline's frames."""

    media: MediaInfo
    grid: Grid
    # In the file's own timecode, on whole timeline frames as the grid counts them.
    source: Span

    @classmethod
    def of(cls, media: MediaInfo, span: Span, grid: Grid) -> "Cut":
        """Where the rates differ it shrinks, so that no frame of a neighbouring shot gets in."""
        if rate := media.rate:
            first, end = (first_frame_from(time, rate) for time in (span.start, span.end))
            span = Span(first / rate, end / rate)
        origin = media.timecode_start_seconds
        zero = ZERO if grid.counting is Counting.FROM_MIDNIGHT else origin
        span = span.shifted(origin - zero)
        first, end = math.ceil(span.start * grid.rate), math.floor(span.end * grid.rate)
        if rate and grid.counting is Counting.NEAREST:
            # A tie between two pictures is settled by floating point, so it is never relied on.
            span = span.shifted(-1 / (2 * rate))
            first = max(0, math.floor(span.start * grid.rate) + 1)
            end = math.ceil(span.end * grid.rate)
        source = Span(first / grid.rate, max(first + 1, end) / grid.rate)
        return cls(media, grid, source.shifted(zero))

    @property
    def duration(self) -> Fraction:
        return self.source.duration

    @property
    def media_span(self) -> Span:
        """The media's frames that it shows, in media time."""
        span = self.source.shifted(-self.media.timecode_start_seconds)
        if not (rate := self.media.rate):
            return span
        if self.grid.counting is Counting.NEAREST:
            shown = (span.start, span.end - 1 / self.grid.rate)
            first, last = (math.floor(time * rate + Fraction(1, 2)) for time in shown)
            return Span(first / rate, (last + 1) / rate)
        return Span(math.floor(span.start * rate) / rate, math.ceil(span.end * rate) / rate)

    def picture_clip(self, link_group: int | None) -> schema.Clip:
        return self._clip({} if link_group is None else {LINK_GROUP: link_group})

    def sound_clip(
        self, track: AudioTrack, link_group: int, channels: Sequence[int] = ()
    ) -> schema.Clip:
        named = [
            {"Source Channel ID": channel, "Source Track ID": track.index}
            for channel in channels or range(track.channels)
        ]
        return self._clip({"Channels": named, LINK_GROUP: link_group})

    def marker(self, title: str, note: str, colour: str = "GREEN") -> schema.Marker:
        """On the first frame: Resolve drops a marker outside its clip."""
        return marker(self.grid, self.source.start, title, note, colour)

    def _clip(self, resolve_metadata: dict[str, object]) -> schema.Clip:
        media, name = self.media, self.media.path.name
        whole = whole_file(media, self.grid, media.timecode_start_seconds)
        reference = schema.ExternalReference(str(media.path), whole)
        reference.name = name
        return schema.Clip(
            name, reference, self.grid.range(self.source), metadata={RESOLVE: resolve_metadata}
        )


def whole_file(media: MediaInfo, grid: Grid, origin: Fraction) -> TimeRange:
    """At the file's own rate, if it has one."""
    own = grid if media.rate in (None, grid.rate) else Grid.at(media.rate or ZERO)
    frames = max(1, first_frame_from(media.duration, own.rate))
    return own.range(Span(origin, origin + frames / own.rate))


def named_channels(clip: schema.Clip) -> dict[int, list[int]]:
    """The sound tracks of its file that a clip says that it plays, with any channels named."""
    named: dict[int, list[int]] = {}
    for entry in clip.metadata.get(RESOLVE, {}).get("Channels", []):
        track = entry.get("Source Track ID") if hasattr(entry, "get") else None
        if isinstance(track, int) and 0 <= track < 1000:
            channel = entry.get("Source Channel ID")
            named.setdefault(track, []).extend([channel] if isinstance(channel, int) else [])
    return named


def marker(grid: Grid, at: Fraction, title: str, note: str, colour: str) -> schema.Marker:
    # Resolve reads a note from its own metadata, and other editors from the comment.
    return schema.Marker(
        name=title,
        marked_range=grid.range(Span(at, at + 1 / grid.rate)),
        color=colour,
        metadata={RESOLVE: {"Keywords": [], "Note": note}},
        comment=note,
    )


def first_free(at: Fraction, markers: Iterable[schema.Marker], grid: Grid) -> Fraction:
    """Resolve and Kdenlive keep one marker a frame, and the user's must not be the one lost."""
    taken = {seconds(other.marked_range.start_time) for other in markers}
    while at in taken:
        at += 1 / grid.rate
    return at


def note_of(marker: schema.Marker) -> str:
    return str(marker.comment or marker.metadata.get(RESOLVE, {}).get("Note") or "")


def track_layout(channels: int) -> str:
    return {1: "Mono", 6: "5.1"}.get(channels, "Stereo")


def new_track(name: str, sound: AudioTrack | None = None) -> schema.Track:
    if sound is None:
        return schema.Track(name, kind=schema.TrackKind.Video)
    layout = track_layout(sound.channels)
    return schema.Track(
        name, kind=schema.TrackKind.Audio, metadata={RESOLVE: {"Audio Type": layout}}
    )
