"""Putting a clip into a track's empty space, so that nothing else moves."""

from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.clips import LINK_GROUP, RESOLVE
from nextcut.timeline.times import Grid, content_duration, laid_out, speed_of, trimmed_span
from nextcut_proto.time import Span


def is_locked(track: Item) -> bool:
    return bool(track.metadata.get(RESOLVE, {}).get("Locked"))


def is_plain_track(track: Composable) -> bool:
    """Whether its clock is the timeline's, and all of it plays. Kdenlive gives each a range."""
    if not isinstance(track, schema.Track) or speed_of(track) != 1:
        return False
    plays = trimmed_span(track)
    return plays.start == 0 and plays.end >= content_duration(track)


def has_room(track: Composable, kind: str, span: Span) -> bool:
    if not is_plain_track(track) or track.kind != kind or not track.enabled or is_locked(track):
        return False
    for child, slot in laid_out(track):
        # A clip set against a fade to black would turn that into a dissolve.
        if isinstance(child, schema.Transition):
            if span.start <= slot.start <= span.end:
                return False
        elif slot.overlap(span) and (not isinstance(child, schema.Gap) or child.markers):
            return False
    return True


def place(track: schema.Track, start: Fraction, clip: schema.Clip, grid: Grid) -> None:
    """The track must have room there."""
    span = Span(start, start + trimmed_span(clip).duration)
    covered = [(i, slot) for i, (_, slot) in enumerate(laid_out(track)) if slot.overlap(span)]
    if covered:
        index, opening, closing = covered[0][0], covered[0][1].start, covered[-1][1].end
        del track[index : covered[-1][0] + 1]
    else:
        index, opening, closing = len(track), content_duration(track), span.end
    pieces = [grid.gap(span.start - opening)] if opening < span.start else []
    pieces += [clip, grid.gap(closing - span.end)] if closing > span.end else [clip]
    for offset, piece in enumerate(pieces):
        track.insert(index + offset, piece)
    extend_to(track, span.end, grid)


def extend_to(item: Item, end: Fraction, grid: Grid) -> None:
    """Lengthens an item's explicit range, if it has one, so that what we add plays."""
    plays = trimmed_span(item)
    if item.source_range is not None and plays.end < end:
        item.source_range = grid.range(Span(plays.start, end))


def add_track(stack: schema.Stack, track: schema.Track, above: int | None = None) -> None:
    """By default over the others of its kind. Resolve lists picture tracks before sound."""
    if above is None and track.kind == schema.TrackKind.Video:
        pictures = [i for i, other in enumerate(stack) if getattr(other, "kind", "") != "Audio"]
        above = max(pictures, default=-1)
    stack.insert(len(stack) if above is None else above + 1, track)


def unused_link_group(timeline: schema.Timeline) -> int:
    items = timeline.tracks.find_children(descended_from_type=Item)
    groups = (item.metadata.get(RESOLVE, {}).get(LINK_GROUP) for item in items)
    numbers = (group for group in groups if isinstance(group, int | float) and group < 2**53)
    return 1 + int(max([0, *numbers]))


def stack_start(timeline: schema.Timeline) -> Fraction:
    """Where the timeline's start lies on its tracks' clock."""
    return trimmed_span(timeline.tracks).start
