"""Removes the parts of nested timelines that never play, so that a bundle can omit their media."""

from opentimelineio import schema

from nextcut.timeline.placements import find_placements
from nextcut.timeline.ripple import split_off
from nextcut.timeline.times import FrameGrid, children_with_spans, trimmed_duration
from nextcut_proto.time import Span


def remove_unused(timeline: schema.Timeline) -> None:
    """Replaces clips and parts of clips that never play with gaps, so that nothing else moves."""
    grid = FrameGrid.from_timeline_or_default(timeline)
    # The span in which each clip plays, as times within its parent.
    used: dict[schema.Clip, Span] = {}
    for clip in find_placements(timeline, with_transitions=True):
        assert clip.parent is not None
        span = clip.parent.with_position(clip.position).source
        known = used.get(clip.item, span)
        used[clip.item] = Span(min(span.start, known.start), max(span.end, known.end))
    for track in timeline.find_children(descended_from_type=schema.Track):
        for index, (child, slot) in reversed(list(enumerate(children_with_spans(track)))):
            if not isinstance(child, schema.Clip) or not slot.duration:
                continue
            part = slot.overlap(used[child].padded(1 / grid.rate)) if child in used else None
            if part is None:
                track[index] = grid.gap(slot.duration)
                continue
            if part.end < slot.end:
                rest = split_off(child, part.end - slot.start, grid, 0)
                track.insert(index + 1, grid.gap(trimmed_duration(rest)))
            if part.start > slot.start:
                track[index] = split_off(child, part.start - slot.start, grid, 0)
                track.insert(index, grid.gap(part.start - slot.start))
