"""Finds free space on tracks and puts clips there, without moving anything else."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import count

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.clips import LINK_GROUP_KEY
from nextcut.timeline.otio_access import resolve_setting
from nextcut.timeline.times import (
    ZERO,
    FrameGrid,
    Slots,
    content_duration,
    speed_of,
    trimmed_duration,
    trimmed_span,
    trimmed_start,
)
from nextcut_proto.time import Span

SlotsOf = Callable[[schema.Track], Slots]


def is_locked(track: Item) -> bool:
    """Whether the user has locked a track in Resolve."""
    return bool(resolve_setting(track, "Locked"))


def is_plain_track(track: Composable) -> bool:
    """Whether this is a track that is neither trimmed nor retimed as a whole.

    Having a source range is not enough to tell, since Kdenlive gives one to every track.
    """
    if not isinstance(track, schema.Track) or speed_of(track) != 1:
        return False
    if track.source_range is None:
        return True
    trimmed = trimmed_span(track)
    return trimmed.start == 0 and trimmed.end >= content_duration(track)


class Survey:
    """What adding clips has to look up in a timeline, kept so that each track is read only once.

    A track's slots hold while nothing but `place_clips`, given `slots_of`, changes that track.
    """

    def __init__(self, timeline: schema.Timeline) -> None:
        self._timeline, self.slots_of = timeline, cache(Slots)

    @cached_property
    def first_unused_group(self) -> int:
        return unused_link_group(self._timeline)

    @cached_property
    def link_groups(self) -> Iterator[int]:
        """Numbers for new link groups."""
        return count(self.first_unused_group)


def has_room(track: Composable, kind: str, span: Span, slots_of: SlotsOf = Slots) -> bool:
    """Whether a track is of this kind, enabled, unlocked and plain, and is empty during a span.

    A gap that has markers does not count as empty.
    """
    is_open = getattr(track, "kind", None) == kind and track.enabled and not is_locked(track)
    if not is_open or not is_plain_track(track):
        return False
    for _, child, slot in slots_of(track).touching(span):
        # A clip next to a fade to black would turn the fade into a dissolve.
        if isinstance(child, schema.Transition):
            return False
        if slot.overlap(span) and (not isinstance(child, schema.Gap) or child.markers):
            return False
    return True


def place_clips(
    track: schema.Track,
    clips: Sequence[tuple[Fraction, schema.Clip]],
    grid: FrameGrid,
    slots_of: SlotsOf = Slots,
) -> None:
    """Puts clips on a track, each after its start in seconds, replacing gaps.

    They are in order, and the track must have room from the first to the last.
    """
    span = Span(clips[0][0], clips[-1][0] + trimmed_duration(clips[-1][1]))
    slots = slots_of(track)
    covered = [(index, slot) for index, _, slot in slots.touching(span) if slot.overlap(span)]
    if covered:
        old = slice(covered[0][0], covered[-1][0] + 1)
        free_start, free_end = covered[0][1].start, covered[-1][1].end
        del track[old]
    else:
        old, free_start, free_end = slice(len(track), len(track)), slots.end, span.end
    items: list[Item] = []
    for start, clip in clips:
        items += [grid.gap(start - free_start), clip] if free_start < start else [clip]
        free_start = start + trimmed_duration(clip)
    items += [grid.gap(free_end - span.end)] if free_end > span.end else []
    for index, item in enumerate(items, old.start):
        track.insert(index, item)
    slots.note_replaced(old, items)
    extend_to(track, span.end, grid)


class TrackAppender:
    """Fills an empty track from its start to its end, without measuring it again for each item."""

    def __init__(self, track: schema.Track, grid: FrameGrid) -> None:
        self.track, self._grid, self._end = track, grid, ZERO

    def append(self, at: Fraction, children: Sequence[Composable]) -> None:
        """Adds items that follow one another from `at` seconds, after a gap if one is needed."""
        if not children:
            return
        if self._end < at:
            self.track.append(self._grid.gap(at - self._end))
        self.track.extend(children)
        self._end = max(at, self._end) + sum(trimmed_duration(child) for child in children)


def extend_to(item: Item, end: Fraction, grid: FrameGrid) -> None:
    """Lengthens an item's source range, if it has one, to `end`, so that added clips play."""
    if item.source_range is not None and (trimmed := trimmed_span(item)).end < end:
        item.source_range = grid.range(Span(trimmed.start, end))


def add_track(stack: schema.Stack, track: schema.Track, above: int | None = None) -> None:
    """Inserts a track just after the index `above`, or by default after the others of its kind.

    Resolve lists video tracks before audio tracks.
    """
    if above is None and track.kind == schema.TrackKind.Video:
        video_indices = [
            i for i, other in enumerate(stack) if getattr(other, "kind", "") != "Audio"
        ]
        above = max(video_indices, default=-1)
    stack.insert(len(stack) if above is None else above + 1, track)


def unused_link_group(timeline: schema.Timeline) -> int:
    """Returns a Resolve link group number that is higher than any in the timeline."""
    items = timeline.tracks.find_children(descended_from_type=Item)
    groups = (resolve_setting(item, LINK_GROUP_KEY) for item in items)
    numbers = (group for group in groups if isinstance(group, int | float) and group < 2**53)
    return 1 + int(max([0, *numbers]))


def stack_start(timeline: schema.Timeline) -> Fraction:
    """Returns the time within the tracks at which the timeline starts: 0 unless it is trimmed."""
    return trimmed_start(timeline.tracks)
