"""Builds OTIO tracks and retimed clips, for formats that give each item an absolute position."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.timeline.effects import Effects
from nextcut.timeline.ripple import split_off
from nextcut.timeline.times import ZERO, FrameGrid, trimmed_duration
from nextcut_proto.time import Span

VIDEO, AUDIO = "Video", "Audio"
# The points (clip time, media time), in seconds, of a piecewise linear map that retimes a clip.
TimeMap = Sequence[tuple[Fraction, Fraction]]


def build_tracks(
    items: Iterable[tuple[Fraction, Item]],
    transitions: Mapping[Fraction, Span],
    kind: str,
    grid: FrameGrid,
) -> list[schema.Track]:
    """Places each item at its start time, and returns one track, or more if items overlap.

    Times are in seconds, and whatever lies before 0 is cut off. `transitions` maps the time of a
    cut to the span of the dissolve across it.
    """
    tracks: list[schema.Track] = []
    ends: list[Fraction] = []
    for at, item in sorted(items, key=lambda entry: entry[0]):
        end = at + trimmed_duration(item)
        if end <= max(at, ZERO):
            continue
        if at < 0:
            at, item = ZERO, split_off(item, -at, grid, 0)
        index = next((n for n, filled in enumerate(ends) if filled <= at), len(ends))
        if index == len(ends):
            tracks.append(schema.Track(kind=kind))
            ends.append(ZERO)
        track = tracks[index]
        if ends[index] < at:
            track.append(grid.gap(at - ends[index]))
        if at in transitions and not (len(track) and isinstance(track[-1], schema.Transition)):
            track.append(_dissolve(at, transitions[at], grid))
        track.append(item)
        if end in transitions:
            track.append(_dissolve(end, transitions[end], grid))
        ends[index] = end
    return tracks


def _dissolve(cut: Fraction, span: Span, grid: FrameGrid) -> schema.Transition:
    offsets = grid.time(cut - span.start), grid.time(span.end - cut)
    return schema.Transition("Dissolve", schema.TransitionTypes.SMPTE_Dissolve, *offsets)


def set_source_range(
    item: Item, clip_span: Span, time_map: TimeMap, effects: Effects, grid: FrameGrid
) -> None:
    """Sets an item's source range and speed, and attaches `effects` to it.

    `clip_span` is the part that plays, in clip time. A time map that stays within a quarter of a
    frame of a straight line becomes a constant speed, and any other becomes a speed ramp.
    """
    first, last = (source_time(time_map, time) for time in (clip_span.start, clip_span.end))
    speed = (last - first) / clip_span.duration if clip_span.duration else Fraction(1)
    inner_points = (
        (time, value) for time, value in time_map if clip_span.start < time < clip_span.end
    )
    if any(
        abs(first + speed * (t - clip_span.start) - value) * grid.rate > 0.25
        for t, value in inner_points
    ):
        item.source_range = grid.range(clip_span)
        item.effects.append(schema.TimeEffect(effect_name="Speed ramp"))
        effects.time_map = [(float(time), float(value)) for time, value in time_map]
    else:
        item.source_range = grid.range(clip_span.shifted(min(first, last) - clip_span.start))
        if speed != 1:
            item.effects.append(schema.LinearTimeWarp(time_scalar=float(speed)))
    effects.attach_to(item)


def source_time(time_map: TimeMap, time: Fraction) -> Fraction:
    """Converts clip time to media time. The map's first and last segments are extrapolated."""
    segments = [(one, other) for one, other in pairwise(time_map) if one[0] < other[0]]
    for number, ((start, first), (end, last)) in enumerate(segments, 1):
        if time <= end or number == len(segments):
            return first + (time - start) * (last - first) / (end - start)
    return time


def constant_speed_map(speed: Fraction, origin: Fraction = ZERO) -> TimeMap:
    """Returns the time map for a constant speed, where clip time 0 is media time `origin`."""
    return [(ZERO, origin), (Fraction(1), origin + speed)]
