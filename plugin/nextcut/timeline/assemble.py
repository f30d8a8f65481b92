"""A new timeline of labelled ranges of one file, end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

from opentimelineio import schema

from nextcut.timeline.clips import RESOLVE, Cut, marker, new_track
from nextcut.timeline.times import ZERO, Grid
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import MediaInfo


@dataclass(frozen=True)
class Labelled:
    span: Span
    title: str
    note: str = ""


def grid_for(media: MediaInfo) -> Grid:
    return Grid.at(media.rate or DEFAULT_RATE)


def assemble(
    name: str, media: MediaInfo, ranges: Sequence[Labelled], grid: Grid | None = None
) -> schema.Timeline:
    grid = grid or grid_for(media)
    pictures = [new_track("Video 1")] if media.picture else []
    sounds = [new_track(f"Audio {n}", sound) for n, sound in enumerate(media.audio_tracks, 1)]
    for link_group, labelled in enumerate(sorted(ranges, key=lambda r: r.span), 1):
        cut = Cut.of(media, labelled.span, grid)
        clips = [cut.picture_clip(link_group if sounds else None) for _ in pictures]
        clips += [cut.sound_clip(sound, link_group) for sound in media.audio_tracks]
        clips[0].markers.append(cut.marker(labelled.title, labelled.note))
        for track, clip in zip(pictures + sounds, clips, strict=True):
            track.append(clip)
    metadata = {RESOLVE: {"Resolve OTIO Meta Version": "1.0"}}
    return schema.Timeline(name, pictures + sounds, grid.time(ZERO), metadata)


def marked_gap(name: str, ranges: Sequence[Labelled]) -> schema.Timeline:
    """For stories without media: a range marker for each, at its own time."""
    grid, track = Grid.at(DEFAULT_RATE), new_track("Video 1")
    timeline = schema.Timeline(name, [track], grid.time(ZERO))
    end = ZERO
    for labelled in sorted(ranges, key=lambda r: r.span):
        start, end = (
            round(t * grid.rate) / grid.rate for t in (labelled.span.start, labelled.span.end)
        )
        timeline.tracks.markers.append(marker(grid, start, labelled.title, labelled.note, "GREEN"))
        timeline.tracks.markers[-1].marked_range = grid.range(Span(start, end))
    track.append(grid.gap(end))
    return timeline
