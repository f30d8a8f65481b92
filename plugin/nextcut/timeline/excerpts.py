"""A new timeline of ranges of another, end to end, with every track."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.assemble import Labelled
from nextcut.timeline.clips import LINK_GROUP, RESOLVE, first_free, marker
from nextcut.timeline.ripple import spans_the_clip, split_off
from nextcut.timeline.times import (
    ZERO,
    Grid,
    content_duration,
    laid_out,
    seconds,
    span_of,
    trimmed_span,
)
from nextcut.timeline.tracks import is_plain_track, stack_start, unused_link_group
from nextcut_proto.time import Span


class Excerpts:
    def __init__(self, timeline: schema.Timeline, grid: Grid) -> None:
        self._timeline, self._grid = timeline, grid
        self._tracks = [
            track if is_plain_track(track) else _nested(track) for track in timeline.tracks
        ]
        # The clips whose dynamic zoom or speed ramp an edge has cut through.
        self.disturbed: list[str] = []

    def joined(self, name: str, ranges: Sequence[Labelled]) -> schema.Timeline:
        grid, source = self._grid, self._timeline
        result = source.clone()
        result.name, result.tracks.source_range = name, None
        del result.tracks[:], result.tracks.markers[:]
        result.tracks.extend(map(_emptied, self._tracks))
        at, groups = ZERO, unused_link_group(source)
        for number, labelled in enumerate(sorted(ranges, key=lambda r: r.span)):
            span = labelled.span.shifted(stack_start(source))
            for old, new in zip(self._tracks, result.tracks, strict=True):
                if children := list(self._children_within(old, span)):
                    if (filled := content_duration(new)) < at:
                        new.append(grid.gap(at - filled))
                    new.extend(_relinked(child, number * groups) for child in children)
                new.markers.extend(self._markers_within(old, span, at))
            own = list(self._markers_within(source.tracks, span, at))
            free = first_free(at, own, grid)
            result.tracks.markers.extend(
                [marker(grid, free, labelled.title, labelled.note, "GREEN"), *own]
            )
            at += span.duration
        return result

    def _children_within(self, track: schema.Track, span: Span) -> Iterator[Composable]:
        for child, slot in laid_out(track):
            if isinstance(child, schema.Transition):
                first, last = (
                    slot.start - seconds(child.in_offset),
                    slot.start + seconds(child.out_offset),
                )
                if span.start <= first and last <= span.end and first < last:
                    yield child.clone()
            elif part := slot.overlap(span):
                item = child.clone()
                if part != slot and spans_the_clip(item):
                    self.disturbed.append(item.name)
                if part.start > slot.start:
                    item = split_off(item, part.start - slot.start, self._grid, 0)
                if part.end < slot.end:
                    split_off(item, part.duration, self._grid, 0)
                yield item

    def _markers_within(self, parent: Item, span: Span, at: Fraction) -> Iterator[schema.Marker]:
        for old in parent.markers:
            marked = span_of(old.marked_range)
            if part := marked.overlap(span) or (marked if marked.start in span else None):
                new = old.clone()
                new.marked_range = self._grid.range(part.shifted(at - span.start))
                yield new


def _nested(item: Item) -> schema.Track:
    """A track that is trimmed or retimed as a whole is cut as one piece."""
    kind = getattr(item, "kind", schema.TrackKind.Video)
    return schema.Track(item.name, [item.clone()] if trimmed_span(item).duration else [], kind=kind)


def _emptied(track: schema.Track) -> schema.Track:
    empty = track.clone()
    empty.source_range = None
    del empty[:], empty.markers[:]
    return empty


def _relinked(item: Composable, offset: int) -> Composable:
    if isinstance(group := item.metadata.get(RESOLVE, {}).get(LINK_GROUP), int):
        item.metadata[RESOLVE][LINK_GROUP] = group + offset
    return item
