"""Where each clip plays, through nested stacks and speed changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby, pairwise

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.clips import RESOLVE
from nextcut.timeline.effects import Effects
from nextcut.timeline.keyframes import Curve
from nextcut.timeline.otio_effects import effects_of
from nextcut.timeline.times import ZERO, Grid, laid_out, seconds, speed_of, trimmed_span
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
    effects: Effects = field(default_factory=Effects)
    parent: "Placement | None" = None
    # Where its first frame lies on its parent's clock.
    start_in_parent: Fraction = ZERO

    @property
    def source(self) -> Span:
        ends = (self.offset + self.speed * t for t in (self.position.start, self.position.end))
        return Span(*sorted(ends))

    def during(self, position: Span) -> "Placement":
        return replace(self, position=position)

    def with_parents(self) -> Iterator[tuple[Effects, float, float]]:
        """The effects of this and of all that holds it, innermost first.

        At position t, each one's keyframes are read at `offset + speed * t`.
        """
        own: Placement | None = self
        while own is not None:
            offset, speed = (own.parent.offset, own.parent.speed) if own.parent else (ZERO, 1)
            yield own.effects, float(offset - own.start_in_parent), float(speed)
            own = own.parent


def placed_clips(timeline: schema.Timeline, with_transitions: bool = False) -> list[Placement]:
    """Every clip, lower layers first. One with a speed ramp comes as parts of even speed.

    `with_transitions` widens each by the frames that its transitions borrow, and fades it there.
    """
    stack, rate = timeline.tracks, Grid.or_default(timeline).rate
    whole = trimmed_span(stack)
    position, effects = Span(ZERO, whole.duration), effects_of(stack, rate)
    root = Placement(stack, position, whole.start, Fraction(1), True, False, -1, effects)
    return list(_clips_within(root, rate, with_transitions))


def _clips_within(parent: Placement, rate: Fraction, with_transitions: bool) -> Iterator[Placement]:
    children = list(laid_out(parent.item))
    has_solo = any(_is_solo(child) for child, _ in children if isinstance(child, schema.Track))
    for index, (child, slot) in enumerate(children):
        if isinstance(child, schema.Gap | schema.Transition):
            continue
        effects, shown = effects_of(child, rate), slot
        if with_transitions:
            shown = _with_transitions(children, index, effects, parent.item)
        is_sound_track = getattr(child, "kind", None) == schema.TrackKind.Audio
        is_silenced = is_sound_track and has_solo and not _is_solo(child)
        for part, anchor, first, speed in _even_parts(child, slot, shown, effects.time_map, rate):
            ends = sorted((time - parent.offset) / parent.speed for time in (part.start, part.end))
            if (position := Span(*ends).overlap(parent.position)) is None:
                continue
            placement = Placement(
                item=child,
                position=position,
                offset=first + speed * (parent.offset - anchor),
                speed=speed * parent.speed,
                enabled=parent.enabled and child.enabled and not is_silenced,
                is_sound=parent.is_sound or is_sound_track,
                track=index if parent.track < 0 else parent.track,
                effects=effects,
                parent=parent,
                start_in_parent=slot.start,
            )
            if isinstance(child, schema.Clip):
                yield placement
            elif isinstance(child, schema.Track | schema.Stack) and speed:
                yield from _clips_within(placement, rate, with_transitions)
            elif isinstance(child, schema.Track | schema.Stack):
                yield from _frozen(placement, rate)


def _is_solo(track: schema.Track) -> bool:
    return bool(track.metadata.get(RESOLVE, {}).get("SoloOn"))


def _even_parts(
    item: Item, slot: Span, shown: Span, time_map: Curve, rate: Fraction
) -> Iterator[tuple[Span, Fraction, Fraction, Fraction]]:
    """Each part's place, a time there, what the item's clock then reads, and its speed."""
    start, speed = trimmed_span(item).start, speed_of(item)
    points = [
        (Fraction(a).limit_denominator(), Fraction(b).limit_denominator()) for a, b in time_map
    ]
    lines = [(one, other) for one, other in pairwise(points) if one[0] < other[0]]
    if not lines:
        # A reversed item's range starts at its lowest frame, which plays last.
        yield shown, slot.end if speed < 0 else slot.start, start, speed
        return
    bends = [round((slot.start + one[0] - start) * rate) / rate for one, _ in lines[1:]]
    edges = [shown.start, *(min(max(bend, shown.start), shown.end) for bend in bends), shown.end]
    for ((time, first), (later, last)), ends in zip(lines, pairwise(edges), strict=True):
        speed = ((last - first) / (later - time)).limit_denominator(10_000)
        yield Span(*ends), slot.start + time - start, first, speed


def _frozen(nested: Placement, rate: Fraction) -> Iterator[Placement]:
    """The clips that one frame of a nested timeline shows, each held."""
    at = nested.position.start
    frame = replace(nested, position=Span(at, at + 1 / rate), offset=nested.offset - at)
    for clip in _clips_within(replace(frame, speed=Fraction(1)), rate, False):
        held = clip.offset + clip.speed * at
        yield replace(clip, position=nested.position, offset=held, speed=ZERO)


def _with_transitions(
    children: Sequence[tuple[Composable, Span]], index: int, effects: Effects, track: Item
) -> Span:
    """Where a child shows. Its fades are added to its effects."""
    slot = children[index][1]
    start, end = slot.start, slot.end
    before, after, following = (
        children[index + step][0] if 0 <= index + step < len(children) else None
        for step in (-1, 1, 2)
    )
    if not isinstance(track, schema.Track):
        return slot
    if isinstance(before, schema.Transition):
        start -= abs(seconds(before.in_offset))
        rising = [(float(start - slot.start), 0.0), (abs(float(seconds(before.out_offset))), 1.0)]
        effects.gains.append(rising)
        effects.opacities.append(rising)
    if isinstance(after, schema.Transition):
        end += abs(seconds(after.out_offset))
        begins = slot.duration - abs(seconds(after.in_offset))
        falling = [(float(begins), 1.0), (float(end - slot.start), 0.0)]
        effects.gains.append(falling)
        # In a dissolve the next picture is drawn over this one, which so need not fade.
        if not _has_picture(following):
            effects.opacities.append(falling)
    return Span(start, end)


def _has_picture(item: Composable | None) -> bool:
    if isinstance(item, schema.Clip):
        reference = item.media_reference
        is_file = isinstance(reference, schema.ExternalReference | schema.ImageSequenceReference)
        return bool(item.enabled and is_file)
    return isinstance(item, schema.Stack | schema.Track) and item.enabled


def topmost(layers: Sequence[Placement]) -> list[Placement]:
    """The parts that no later layer covers, in time order."""
    edges = sorted({t for layer in layers for t in (layer.position.start, layer.position.end)})
    numbers = {time: number for number, time in enumerate(edges)}
    owners: list[Placement | None] = [None] * (len(edges) - 1)
    for layer in layers:
        first, end = numbers[layer.position.start], numbers[layer.position.end]
        owners[first:end] = [layer] * (end - first)
    seen = []
    first = 0
    # Parts of one clip that touch are one shot.
    for _, stretch in groupby(owners, lambda own: own and (id(own.item), own.offset, own.speed)):
        owner, *rest = stretch
        end = first + 1 + len(rest)
        if owner is not None:
            seen.append(owner.during(Span(edges[first], edges[end])))
        first = end
    return seen
