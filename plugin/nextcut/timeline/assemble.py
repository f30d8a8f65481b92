"""Builds a new timeline from labelled ranges of one media file, played end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

from opentimelineio import schema

from nextcut.timeline.clips import SourceRange, new_marker, new_timeline, new_track
from nextcut.timeline.times import ZERO, FrameGrid
from nextcut_proto.framing import Framing
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import MediaInfo


@dataclass(frozen=True)
class LabelledSpan:
    """A time range, with the title and note of the marker that will label it."""

    span: Span
    title: str
    note: str = ""
    # The parts of the span that play, in order, if it is tightened.
    parts: Sequence[Span] = ()
    # A framing of its own, in place of the one that the ranges share. It has the same size.
    framing: Framing | None = None

    @property
    def kept(self) -> Sequence[Span]:
        """The ranges that play, in order."""
        return self.parts or [self.span]


def grid_for(media: MediaInfo) -> FrameGrid:
    """Returns a frame grid at the file's frame rate, or at the default rate if it has none."""
    return FrameGrid.from_rate(media.rate or DEFAULT_RATE)


def assemble(
    name: str, media: MediaInfo, ranges: Sequence[LabelledSpan], grid: FrameGrid | None = None
) -> schema.Timeline:
    """Builds a timeline that plays the ranges, given in media time, end to end in their order.

    Each range gets a marker. Each of its kept parts gets a video clip, and a linked clip for each
    of the file's audio tracks. The grid defaults to the file's own frame rate.
    """
    grid = grid or grid_for(media)
    video_tracks = [new_track("Video 1")] if media.video else []
    audio_tracks = [new_track(f"Audio {n}", audio) for n, audio in enumerate(media.audio_tracks, 1)]
    parts = ((r, part) for r in ranges for part in r.kept)
    for link_group, (labelled, part) in enumerate(parts, 1):
        source = SourceRange.from_span(media, part, grid)
        clips = [source.video_clip(link_group if audio_tracks else None) for _ in video_tracks]
        clips += [source.audio_clip(audio, link_group) for audio in media.audio_tracks]
        if part == labelled.kept[0]:
            clips[0].markers.append(source.new_marker(labelled.title, labelled.note))
        for track, clip in zip(video_tracks + audio_tracks, clips, strict=True):
            track.append(clip)
    return new_timeline(name, video_tracks + audio_tracks, grid)


def assemble_markers(name: str, ranges: Sequence[LabelledSpan]) -> schema.Timeline:
    """Builds a timeline of one gap, with a range marker at each range's original time.

    This is how stories are exported when there is no media file.
    """
    grid, track = FrameGrid.from_rate(DEFAULT_RATE), new_track("Video 1")
    timeline = schema.Timeline(name, [track], grid.time(ZERO))
    last = ZERO
    for labelled in ranges:
        start, end = (
            round(t * grid.rate) / grid.rate for t in (labelled.span.start, labelled.span.end)
        )
        timeline.tracks.markers.append(
            new_marker(grid, start, labelled.title, labelled.note, "GREEN")
        )
        timeline.tracks.markers[-1].marked_range = grid.range(Span(start, end))
        last = max(last, end)
    track.append(grid.gap(last))
    return timeline
