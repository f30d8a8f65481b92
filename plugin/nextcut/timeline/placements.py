"""Where each clip plays, through nested stacks and speed changes, and which one is seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.timeline.times import ZERO, laid_out, seconds, speed_of, trimmed_span
from nextcut_proto.time import Span


@dataclass(frozen=True)
class Placement:
    item: Item
    # Seconds from the timeline's start.
    position: Span
    # At position t the item's own clock reads `offset + speed * t`; a clip's is source timecode.
    offset: Fraction
    speed: Fraction
    enabled: bool
    is_sound: bool
    # The index of the top-level track that holds it.
    track: int

    @property
    def source(self) -> Span:
        ends = (self.offset + self.speed * t for t in (self.position.start, self.position.end))
        return Span(*sorted(ends))

    def during(self, position: Span) -> "Placement":
        return replace(self, position=position)

    def with_handles(self) -> "Placement":
        """Widened by the frames that its transitions borrow."""
        parent = self.item.parent()
        if not isinstance(parent, schema.Track):
            return self
        before, after = parent.neighbors_of(self.item)
        head = seconds(before.in_offset) if isinstance(before, schema.Transition) else ZERO
        tail = seconds(after.out_offset) if isinstance(after, schema.Transition) else ZERO
        return self.during(Span(self.position.start - abs(head), self.position.end + abs(tail)))


def placed_clips(timeline: schema.Timeline) -> list[Placement]:
    """Every clip, lower layers first."""
    whole = trimmed_span(timeline.tracks)
    root = Placement(
        timeline.tracks, Span(ZERO, whole.duration), whole.start, Fraction(1), True, False, -1
    )
    return list(_clips_within(root))


def _clips_within(parent: Placement) -> Iterator[Placement]:
    for index, (child, slot) in enumerate(laid_out(parent.item)):
        ends = sorted((time - parent.offset) / parent.speed for time in (slot.start, slot.end))
        position = Span(*ends).overlap(parent.position)
        if position is None or isinstance(child, schema.Gap):
            continue
        is_clip = isinstance(child, schema.Clip)
        speed = speed_of(child) or Fraction(0 if is_clip else 1)
        # A reversed item's range starts at its lowest frame, which plays last.
        anchor = slot.end if speed < 0 else slot.start
        placement = Placement(
            item=child,
            position=position,
            offset=trimmed_span(child).start + speed * (parent.offset - anchor),
            speed=speed * parent.speed,
            enabled=parent.enabled and child.enabled,
            is_sound=parent.is_sound or getattr(child, "kind", None) == schema.TrackKind.Audio,
            track=index if parent.track < 0 else parent.track,
        )
        if is_clip:
            yield placement
        elif isinstance(child, schema.Track | schema.Stack):
            yield from _clips_within(placement)


def topmost(layers: Sequence[Placement]) -> list[Placement]:
    """The parts that no later layer covers, in time order."""
    edges = sorted({t for layer in layers for t in (layer.position.start, layer.position.end)})
    numbers = {time: number for number, time in enumerate(edges)}
    owners: list[int | None] = [None] * (len(edges) - 1)
    for index, layer in enumerate(layers):
        first, end = numbers[layer.position.start], numbers[layer.position.end]
        owners[first:end] = [index] * (end - first)
    seen = []
    first = 0
    for owner, stretch in groupby(owners):
        end = first + len(list(stretch))
        if owner is not None:
            seen.append(layers[owner].during(Span(edges[first], edges[end])))
        first = end
    return seen
