"""Builds a new timeline from ranges of another one, played end to end with all their tracks."""

from collections.abc import Iterator, Sequence
from itertools import count

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.assemble import LabelledSpan
from nextcut.timeline.clips import LINK_GROUP_KEY, first_unmarked_time, new_marker
from nextcut.timeline.joined import JoinedSpans
from nextcut.timeline.otio_access import RESOLVE_KEY, resolve_setting
from nextcut.timeline.times import ZERO, FrameGrid, span_of
from nextcut.timeline.track_cutter import TrackCutter
from nextcut.timeline.tracks import TrackAppender, stack_start, unused_link_group
from nextcut_proto.time import Span


class ExcerptBuilder:
    """Copies ranges of a timeline into new timelines. The original is not changed."""

    def __init__(self, timeline: schema.Timeline, grid: FrameGrid) -> None:
        self._timeline, self._grid = timeline, grid
        self._cutters = [TrackCutter(track, grid) for track in timeline.tracks]
        self._unused_link_group = unused_link_group(timeline)
        self._empty = timeline.clone()
        del self._empty.tracks[:], self._empty.tracks.markers[:]

    @property
    def clips_with_split_effects(self) -> list[str]:
        """The names of the clips whose dynamic zoom or speed ramp the last `build` cut through."""
        names = (name for cutter in self._cutters for name in cutter.clips_with_split_effects)
        return list(dict.fromkeys(names))

    def build(self, name: str, ranges: Sequence[LabelledSpan]) -> schema.Timeline:
        """Builds a timeline that plays the ranges end to end in their order, each with a marker.

        The ranges are in seconds from the original timeline's start. Only their kept parts play.
        """
        grid, source = self._grid, self._timeline
        for cutter in self._cutters:
            cutter.clips_with_split_effects.clear()
        result = self._empty.clone()
        result.name, result.tracks.source_range = name, None
        appenders = [TrackAppender(cutter.empty_copy(), grid) for cutter in self._cutters]
        result.tracks.extend(appender.track for appender in appenders)
        start, origin = ZERO, stack_start(source)
        link_group_offsets = count(0, self._unused_link_group)
        for labelled in ranges:
            whole = labelled.span.shifted(origin)
            joined = JoinedSpans([part.shifted(origin) for part in labelled.kept], start)
            for at, span in joined:
                offset = next(link_group_offsets)
                for cutter, appender in zip(self._cutters, appenders, strict=True):
                    children = cutter.children_within(span)
                    appender.append(at, [_shift_link_group(child, offset) for child in children])
            for cutter, appender in zip(self._cutters, appenders, strict=True):
                appender.track.markers.extend(self._markers_within(cutter.track, whole, joined))
            markers = list(self._markers_within(source.tracks, whole, joined))
            free = first_unmarked_time(start, markers, grid)
            result.tracks.markers.extend(
                [new_marker(grid, free, labelled.title, labelled.note, "GREEN"), *markers]
            )
            start = joined.end
        return result

    def _markers_within(
        self, parent: Item, span: Span, joined: JoinedSpans
    ) -> Iterator[schema.Marker]:
        """Yields copies of the markers in a span, moved to where its kept parts play."""
        for old in parent.markers:
            marked = span_of(old.marked_range)
            if part := marked.overlap(span) or (marked if marked.start in span else None):
                start, end = map(joined.position_of, (part.start, part.end))
                new = old.clone()
                new.marked_range = self._grid.range(
                    Span(min(start, joined.end - 1 / self._grid.rate), end)
                )
                yield new


def _shift_link_group(item: Composable, offset: int) -> Composable:
    if isinstance(group := resolve_setting(item, LINK_GROUP_KEY), int):
        item.metadata[RESOLVE_KEY][LINK_GROUP_KEY] = group + offset
    return item
