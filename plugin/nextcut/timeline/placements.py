"""Works out where each clip plays on the timeline, through nested stacks and speed changes."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.effects import Effects
from nextcut.timeline.keyframes import Curve
from nextcut.timeline.otio_access import resolve_setting
from nextcut.timeline.otio_effects import effects_of, inherent_effects
from nextcut.timeline.overlaps import split_at_edges
from nextcut.timeline.times import (
    ONE,
    ZERO,
    FrameGrid,
    Slots,
    speed_of,
    to_seconds,
    trimmed_span,
    trimmed_start,
)
from nextcut_proto.time import Span


class Placement(NamedTuple):
    """An OTIO item, or a part of one, at its position on the timeline and at a constant speed.

    `enabled` and `speed` include those of the tracks and stacks that contain the item. `effects`
    are the item's alone.
    """

    item: Item
    # Seconds from the timeline's start.
    position: Span
    # The span within the item that plays. For a clip, it is in source timecode.
    source: Span
    speed: Fraction
    enabled: bool
    is_audio: bool
    # The index of the top-level track that holds it.
    track_index: int
    effects: Effects
    parent: "Placement | None"
    # The time within the parent at which the item starts.
    start_in_parent: Fraction
    # Whether it or any of its parents has an effect, other than a choice of channels.
    has_effects: bool

    @property
    def offset(self) -> Fraction:
        """At position t, the time within the item is `offset + speed * t`."""
        first = self.source.end if self.speed.numerator < 0 else self.source.start
        return first - self.speed * self.position.start

    def with_position(self, position: Span) -> "Placement":
        """Returns a copy that is trimmed or extended to another span of the timeline."""
        if position is self.position or position == self.position:
            return self
        source = position.scaled(self.speed).shifted(self.offset)
        return self._replace(position=position, source=source)

    def effect_chain(self) -> Iterator[tuple[Effects, float, float]]:
        """Yields (effects, offset, speed) for this item and each of its parents, innermost first.

        At position t, those effects' keyframes are read at `offset + speed * t`. It ends where no
        effect is left.
        """
        node: Placement | None = self
        while node is not None and node.has_effects:
            yield node.effects, *node.keyframe_clock
            node = node.parent

    @property
    def keyframe_clock(self) -> tuple[float, float]:
        """The offset and the speed at which the item's own keyframes are read."""
        offset, speed = (self.parent.offset, self.parent.speed) if self.parent else (ZERO, 1)
        return float(offset - self.start_in_parent), float(speed)


def find_placements(timeline: schema.Timeline, with_transitions: bool = False) -> list[Placement]:
    """Returns a placement for every clip of a timeline, lower layers first.

    A clip with a speed ramp is split into parts of constant speed. `with_transitions` extends each
    clip by the handles that its transitions use, and fades it there.
    """
    stack, rate = timeline.tracks, FrameGrid.from_timeline_or_default(timeline).rate
    slots, effects = Slots(stack), effects_of(stack, rate)
    whole = Span(ZERO, slots.end) if stack.source_range is None else trimmed_span(stack)
    root = Placement(
        item=stack,
        position=Span(ZERO, whole.duration),
        source=whole,
        speed=ONE,
        enabled=True,
        is_audio=False,
        track_index=-1,
        effects=effects,
        parent=None,
        start_in_parent=ZERO,
        has_effects=not effects.is_plain,
    )
    return list(_clips_within(root, slots, rate, with_transitions))


def _clips_within(
    parent: Placement, slots: Slots, rate: Fraction, with_transitions: bool
) -> Iterator[Placement]:
    children = [(child, slot) for _, child, slot in slots]
    has_solo = any(_is_solo(child) for child, _ in children if isinstance(child, schema.Track))
    # Most tracks play whole and as they are, so their clips need no arithmetic.
    is_unmoved = parent.speed == 1 and parent.position == parent.source == Span(ZERO, slots.end)
    for index, (child, slot) in enumerate(children):
        is_clip = isinstance(child, schema.Clip)
        if not (is_clip or isinstance(child, schema.Track | schema.Stack)):
            continue
        is_bare = not child.effects
        effects, visible = inherent_effects(child) if is_bare else effects_of(child, rate), slot
        if with_transitions:
            visible = _apply_transitions(children, index, effects, parent.item)
        is_audio_track = not is_clip and getattr(child, "kind", None) == schema.TrackKind.Audio
        is_silenced = is_audio_track and has_solo and not _is_solo(child)
        parts: Iterable[tuple[Span, Span, Fraction]]
        is_whole_clip = is_clip and is_unmoved and visible is slot
        if is_whole_clip and not effects.time_map and (is_bare or speed_of(child) == 1):
            parts = [(slot, trimmed_span(child), ONE)] if slot.start != slot.end else []
        else:
            in_parent = _constant_speed_parts(child, slot, visible, effects.time_map, rate)
            parts = _on_timeline(in_parent, parent)
        for position, source, speed in parts:
            placement = Placement(
                item=child,
                position=position,
                source=source,
                speed=speed,
                enabled=parent.enabled and child.enabled and not is_silenced,
                is_audio=parent.is_audio or is_audio_track,
                track_index=index if parent.track_index < 0 else parent.track_index,
                effects=effects,
                parent=parent,
                start_in_parent=slot.start,
                has_effects=parent.has_effects or not effects.is_plain,
            )
            if is_clip:
                yield placement
            elif speed:
                yield from _clips_within(placement, slots.within(child), rate, with_transitions)
            else:
                yield from _freeze_frame_clips(placement, slots.within(child), rate)


def _on_timeline(
    parts: Iterable[tuple[Span, Fraction, Fraction, Fraction]], parent: Placement
) -> Iterator[tuple[Span, Span, Fraction]]:
    """Yields the position, the source and the speed of what plays of `_constant_speed_parts`."""
    shift = -parent.offset
    for part, anchor, source_time, own_speed in parts:
        if position := part.shifted(shift).scaled(1 / parent.speed).overlap(parent.position):
            offset, speed = source_time - own_speed * (anchor + shift), own_speed * parent.speed
            yield position, position.scaled(speed).shifted(offset), speed


def _is_solo(track: schema.Track) -> bool:
    return bool(resolve_setting(track, "SoloOn"))


def _constant_speed_parts(
    item: Item, slot: Span, visible: Span, time_map: Curve, rate: Fraction
) -> Iterator[tuple[Span, Fraction, Fraction, Fraction]]:
    """Splits an item at the keyframes of its speed ramp, if it has one.

    `slot` is the item's span in its parent, and `visible` is that span with any transitions. Yields
    each part's span in the parent, a reference time in the parent, the time within the item at that
    moment, and the speed.
    """
    start, speed = trimmed_start(item), speed_of(item)
    if not (segments := _segments(time_map) if time_map else ()):
        # A reversed item's range starts at its earliest frame, which plays last.
        yield visible, slot.end if speed.numerator < 0 else slot.start, start, speed
        return
    bends = [round((slot.start + one[0] - start) * rate) / rate for one, _ in segments[1:]]
    edges = [
        visible.start,
        *(min(max(bend, visible.start), visible.end) for bend in bends),
        visible.end,
    ]
    for ((time, first), (later, last)), ends in zip(segments, pairwise(edges), strict=True):
        speed = ((last - first) / (later - time)).limit_denominator(10_000)
        yield Span(*ends), slot.start + time - start, first, speed


def _segments(time_map: Curve) -> list[tuple[tuple[Fraction, Fraction], ...]]:
    """Returns each two neighbouring points of a speed ramp that differ in time, as fractions."""
    points = [
        (Fraction(a).limit_denominator(), Fraction(b).limit_denominator()) for a, b in time_map
    ]
    return [(one, other) for one, other in pairwise(points) if one[0] < other[0]]


def _freeze_frame_clips(nested: Placement, slots: Slots, rate: Fraction) -> Iterator[Placement]:
    """Yields the clips that a freeze frame of a nested timeline shows, each at speed 0."""
    at, frame = nested.position.start, Span(ZERO, 1 / rate)
    playing = nested._replace(
        position=frame.shifted(at), source=frame.shifted(nested.source.start), speed=ONE
    )
    for clip in _clips_within(playing, slots, rate, False):
        held = clip.offset + clip.speed * at
        yield clip._replace(position=nested.position, source=Span(held, held), speed=ZERO)


def _apply_transitions(
    children: Sequence[tuple[Composable, Span]], index: int, effects: Effects, track: Item
) -> Span:
    """Returns a child's span including its transitions, and adds their fades to `effects`."""
    slot = children[index][1]
    start, end = slot.start, slot.end
    before, after, following = (
        children[index + step][0] if 0 <= index + step < len(children) else None
        for step in (-1, 1, 2)
    )
    if not isinstance(track, schema.Track):
        return slot
    if isinstance(before, schema.Transition):
        start -= abs(to_seconds(before.in_offset))
        rising = [
            (float(start - slot.start), 0.0),
            (abs(float(to_seconds(before.out_offset))), 1.0),
        ]
        effects.gains.append(rising)
        effects.opacities.append(rising)
    if isinstance(after, schema.Transition):
        end += abs(to_seconds(after.out_offset))
        begins = slot.duration - abs(to_seconds(after.in_offset))
        falling = [(float(begins), 1.0), (float(end - slot.start), 0.0)]
        effects.gains.append(falling)
        # In a dissolve the next clip fades in on top of this one, so this one stays opaque.
        if not _has_video(following):
            effects.opacities.append(falling)
    return Span(start, end)


def _has_video(item: Composable | None) -> bool:
    if isinstance(item, schema.Clip):
        reference = item.media_reference
        is_file = isinstance(reference, schema.ExternalReference | schema.ImageSequenceReference)
        return bool(item.enabled and is_file)
    return isinstance(item, schema.Stack | schema.Track) and item.enabled


def topmost(layers: Sequence[Placement]) -> list[Placement]:
    """Returns the parts of the layers that no later layer overlaps, in time order."""
    if all(
        a.position.end <= b.position.start and a.item is not b.item for a, b in pairwise(layers)
    ):
        return list(layers)
    edges, slices = split_at_edges([layer.position for layer in layers])
    owners: list[Placement | None] = [None] * (len(edges) - 1)
    for layer, covered in zip(layers, slices, strict=True):
        owners[covered] = [layer] * (covered.stop - covered.start)
    visible, first = [], 0
    for end, (owner, following) in enumerate(pairwise([*owners, None]), 1):
        if owner and following and _is_one_shot(owner, following):
            continue
        if shot := owners[first]:
            visible.append(shot.with_position(Span(edges[first], edges[end])))
        first = end
    return visible


def _is_one_shot(one: Placement, other: Placement) -> bool:
    """Whether two adjacent parts are of one clip, which plays on through both."""
    return one.item is other.item and (one.offset, one.speed) == (other.offset, other.speed)
