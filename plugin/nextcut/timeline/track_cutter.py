"""Copies what a track holds in a span of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.effects import Transform, attached_effects
from nextcut.timeline.ripple import has_whole_clip_effect, split_off
from nextcut.timeline.times import (
    FrameGrid,
    children_with_spans,
    to_seconds,
    trimmed_duration,
)
from nextcut.timeline.tracks import is_plain_track
from nextcut_proto.time import Span


class TrackCutter:
    """Copies parts of one of a timeline's tracks. The original is not changed."""

    def __init__(self, track: Item, grid: FrameGrid) -> None:
        self.track = track if is_plain_track(track) else _wrap_in_track(track)
        self._grid, self._children = grid, list(children_with_spans(self.track))
        # The track's own keyframes would not follow a cut, so its items take these effects over.
        self._effects = attached_effects(self.track)
        # The names of the clips whose dynamic zoom or speed ramp was cut through.
        self.clips_with_split_effects: list[str] = []

    def empty_copy(self) -> schema.Track:
        """Returns a track with this one's settings and effects, but no items or markers."""
        track = self.track
        empty = schema.Track(track.name, kind=track.kind, metadata=track.metadata)
        empty.enabled, empty.color = track.enabled, track.color
        empty.effects.extend(track.effects)
        replace(self._effects, gains=[], opacities=[], transforms=[]).attach_to(empty)
        return empty.clone()

    def children_within(self, span: Span) -> Iterator[Composable]:
        """Yields trimmed copies of the items in a span, with the transitions that fit."""
        first = bisect_left(self._children, span.start, key=lambda child: child[1].end)
        end = bisect_right(self._children, span.end, key=lambda child: child[1].start)
        for child, slot in self._children[first:end]:
            if isinstance(child, schema.Transition):
                begins = slot.start - to_seconds(child.in_offset)
                ends = slot.start + to_seconds(child.out_offset)
                if span.start <= begins < ends <= span.end:
                    yield child.clone()
            elif part := slot.overlap(span):
                item = child.clone()
                if part != slot and has_whole_clip_effect(item):
                    self.clips_with_split_effects.append(item.name)
                if part.start > slot.start:
                    item = split_off(item, part.start - slot.start, self._grid, 0)
                if part.end < slot.end:
                    split_off(item, part.duration, self._grid, 0)
                self._add_track_effects(item, part.start)
                yield item

    def _add_track_effects(self, item: Item, start: Fraction) -> None:
        """Applies the track's effects to an item that starts at `start` on it, after its own."""
        outer = self._effects
        if not (outer.gains or outer.opacities or outer.transforms) or isinstance(item, schema.Gap):
            return
        own, outer = attached_effects(item), outer.with_start_trimmed(float(start))
        own.gains += outer.gains
        own.opacities += outer.opacities
        if outer.transforms:
            # A track's transform acts on the frame that its clip has been fitted into.
            own.transforms = [*(own.transforms or [Transform()]), *outer.transforms]
        own.attach_to(item)


def _wrap_in_track(item: Item) -> schema.Track:
    """Nests a trimmed or retimed track, or any other item, so that it can be cut like one clip."""
    kind = getattr(item, "kind", schema.TrackKind.Video)
    return schema.Track(item.name, [item.clone()] if trimmed_duration(item) else [], kind=kind)
