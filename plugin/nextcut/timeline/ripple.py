"""Inserts a gap across all of a timeline's tracks, like a ripple insert in an editor."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.timeline.clips import LINK_GROUP_KEY
from nextcut.timeline.effects import attached_effects
from nextcut.timeline.otio_access import RESOLVE_KEY, resolve_setting
from nextcut.timeline.otio_effects import FADE_INS, FADE_OUTS
from nextcut.timeline.times import (
    ZERO,
    FrameGrid,
    Slots,
    is_ramp,
    span_of,
    speed_of,
    to_seconds,
    trimmed_duration,
    trimmed_span,
)
from nextcut.timeline.tracks import SlotsOf, Survey, extend_to, is_locked, is_plain_track
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span


def check_can_insert(timeline: schema.Timeline, at: Fraction, slots_of: SlotsOf = Slots) -> None:
    """Raises an error if an insert at `at` would need a guess, or would put tracks out of sync."""
    for track in timeline.tracks:
        if not is_plain_track(track):
            if trimmed_duration(track) > at:
                raise _refusal(track, "is trimmed or retimed as a whole.", Code.CANNOT_INSERT)
            continue
        locked = is_locked(track)
        for _, child, slot in slots_of(track).onwards(at):
            if isinstance(child, schema.Transition):
                reach = -to_seconds(child.in_offset), to_seconds(child.out_offset)
                if reach[0] <= at - slot.start <= reach[1] and trimmed_duration(track) > at:
                    raise _refusal(track, "has a transition there.", Code.INSERT_NOT_AT_CUT)
            elif slot.start > at and not locked:
                break
            elif locked and slot.end > at and not isinstance(child, schema.Gap):
                raise _refusal(track, "is locked, and would lose sync. Unlock it.")
            elif slot.start < at < slot.end and has_whole_clip_effect(child):
                raise _refusal(
                    track, "has a speed ramp or dynamic zoom there.", Code.INSERT_NOT_AT_CUT
                )


def insert_gap(timeline: schema.Timeline, at: Fraction, length: Fraction, grid: FrameGrid) -> None:
    """Inserts `length` seconds at `at` on every track, splitting clips and moving later markers."""
    survey = Survey(timeline)
    check_can_insert(timeline, at, survey.slots_of)
    for parent in (*timeline.tracks, timeline.tracks):
        _shift_markers(parent, at, length, grid)
        if parent.source_range is not None and (end := trimmed_span(parent).end) > at:
            extend_to(parent, end + length, grid)
    for track in filter(is_plain_track, timeline.tracks):
        for index, child, slot in survey.slots_of(track).touching(Span(at, at)):
            if slot.end > at:
                if slot.start < at:
                    index += 1
                    # The second halves of linked video and audio clips form a new link group.
                    rest = split_off(child, at - slot.start, grid, survey.first_unused_group)
                    track.insert(index, rest)
                track.insert(index, grid.gap(length))
                break


def split_off(item: Item, offset: Fraction, grid: FrameGrid, group_offset: int) -> Item:
    """Shortens an item in place to its first `offset` seconds, and returns the rest as a new item.

    Markers, keyframes and fades are divided between the two. `group_offset` is added to the new
    item's link group.
    """
    trimmed, speed = trimmed_span(item), speed_of(item)
    lengths = (offset, trimmed.duration - offset)
    starts = (
        trimmed.start + max(-speed, ZERO) * lengths[1],
        trimmed.start + max(speed, ZERO) * offset,
    )
    rest = item.clone()
    _split_effects(item, rest, offset, grid)
    for part, start, length in zip((item, rest), starts, lengths, strict=True):
        part.source_range = grid.range(Span(start, start + length))
    later, earlier = (rest, item) if speed >= 0 else (item, rest)
    for part in (later, earlier):
        for index in reversed(range(len(part.markers))):
            if (to_seconds(part.markers[index].marked_range.start_time) < max(starts)) == (
                part is later
            ):
                del part.markers[index]
    if isinstance(group := resolve_setting(rest, LINK_GROUP_KEY), int):
        rest.metadata[RESOLVE_KEY][LINK_GROUP_KEY] = group + group_offset
    return rest


def _split_effects(item: Item, rest: Item, offset: Fraction, grid: FrameGrid) -> None:
    """Adjusts keyframes and fades after a split.

    Keyframes count from an item's first frame, so those of `rest` move. A fade stays with its own
    end of the clip.
    """
    attached_effects(rest).with_start_trimmed(float(offset)).attach_to(rest)
    frames, length = round(offset * grid.rate), round(trimmed_duration(item) * grid.rate)
    for part, cut_off, fade_ids in ((item, length - frames, FADE_OUTS), (rest, frames, FADE_INS)):
        for parameter in _resolve_parameters(part):
            value, keyframes = parameter.get("Parameter Value"), parameter.get("Key Frames")
            if parameter.get("Parameter ID") in fade_ids and isinstance(value, int | float):
                parameter["Parameter Value"] = type(value)(max(0, value - cut_off))
            if part is rest and isinstance(keyframes, Mapping):
                moved = {
                    _move_frame_earlier(frame, frames): key for frame, key in keyframes.items()
                }
                parameter["Key Frames"] = moved


def _move_frame_earlier(frame: str, frames: int) -> str:
    return str(int(frame) - frames) if re.fullmatch(r"-?\d{1,12}", frame, re.ASCII) else frame


def _resolve_parameters(item: Item) -> Iterator[Any]:
    """Yields the parameters of an item's enabled Resolve effects."""
    for effect in item.effects:
        settings = effect.metadata.get(RESOLVE_KEY, {})
        if settings.get("Enabled", True) and isinstance(settings.get("Parameters"), Iterable):
            yield from (entry for entry in settings["Parameters"] if isinstance(entry, Mapping))


def _shift_markers(parent: Item, at: Fraction, length: Fraction, grid: FrameGrid) -> None:
    """Moves the markers from `at` onwards by `length`, and lengthens those that span `at`."""
    for marker in parent.markers:
        marked = span_of(marker.marked_range)
        if marked.start >= at:
            marker.marked_range = grid.range(marked.shifted(length))
        elif marked.end > at:
            marker.marked_range = grid.range(Span(marked.start, marked.end + length))


def has_whole_clip_effect(item: Item) -> bool:
    """Whether an item has a speed ramp or dynamic zoom, which a split may restart."""
    return any(map(is_ramp, item.effects)) or has_dynamic_zoom(item)


def has_dynamic_zoom(item: Item) -> bool:
    """Whether an item has Resolve's dynamic zoom turned on."""
    names = (str(parameter.get("Parameter ID")) for parameter in _resolve_parameters(item))
    return any(name.startswith("dynamicZoom") for name in names)


def _refusal(track: Item, fact: str, code: Code | None = None) -> BadRequestError:
    return BadRequestError(f"the track {track.name!r} {fact}", option="insert", code=code)
