"""Builds OTIO tracks and retimed clips, for formats that give each item an absolute position."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.formats.time_map import TimeMap
from nextcut.timeline.effects import Effects
from nextcut.timeline.ripple import split_off
from nextcut.timeline.times import ZERO, FrameGrid
from nextcut_proto.time import Span

VIDEO, AUDIO = "Video", "Audio"
# An item, after its span on a track in seconds.
Slot = tuple[Span, Item]


def build_tracks(
    slots: Iterable[Slot], transitions: Mapping[Fraction, Span], kind: str, grid: FrameGrid
) -> list[schema.Track]:
    """Places each item at its time, and returns one track, or more if items overlap.

    Whatever lies before 0 is cut off. `transitions` maps the time of a cut to the span of the
    dissolve across it.
    """
    tracks: list[list[Composable]] = []
    ends: list[Fraction] = []
    for span, item in cut_at_zero(sorted(slots, key=lambda slot: slot[0].start), grid):
        at, end, index = span.start, span.end, 0
        while index < len(ends) and at < ends[index]:
            index += 1
        if index == len(ends):
            tracks.append([])
            ends.append(ZERO)
        track = tracks[index]
        if ends[index] != at:
            track.append(grid.gap(at - ends[index]))
        is_begun = bool(track) and isinstance(track[-1], schema.Transition)
        if transitions and at in transitions and not is_begun:
            track.append(_dissolve(at, transitions[at], grid))
        track.append(item)
        if transitions and end in transitions:
            track.append(_dissolve(end, transitions[end], grid))
        ends[index] = end
    return [schema.Track(children=children, kind=kind) for children in tracks]


def cut_at_zero(slots: Iterable[Slot], grid: FrameGrid) -> Iterator[Slot]:
    """Yields what plays of the items from time 0 on."""
    for span, item in slots:
        if span.start.numerator < 0 < span.end:
            yield Span(ZERO, span.end), split_off(item, -span.start, grid, 0)
        elif span.start.numerator >= 0 and span.start != span.end:
            yield span, item


def _dissolve(cut: Fraction, span: Span, grid: FrameGrid) -> schema.Transition:
    offsets = grid.time(cut - span.start), grid.time(span.end - cut)
    return schema.Transition("Dissolve", schema.TransitionTypes.SMPTE_Dissolve, *offsets)


def set_source_range(
    item: Item, clip_span: Span, time_map: TimeMap, effects: Effects, grid: FrameGrid
) -> None:
    """Sets an item's source range and speed, and attaches `effects` to it.

    `clip_span` is the part that plays, in clip time. A time map that is not straight there becomes
    a speed ramp.
    """
    if (line := time_map.straightened(clip_span, grid.rate)) is None:
        item.source_range = grid.range(clip_span)
        item.effects.append(schema.TimeEffect(effect_name="Speed ramp"))
        effects.time_map = [(float(time), float(value)) for time, value in time_map.points]
    elif line.speed == 1:
        item.source_range = grid.range(line.source_span(clip_span))
    else:
        earliest = line.source_span(clip_span).start
        item.source_range = grid.range(clip_span.shifted(earliest - clip_span.start))
        item.effects.append(schema.LinearTimeWarp(time_scalar=float(line.speed)))
    effects.attach_to(item)
