"""Checks that what OTIO has read is one well-formed timeline, so that other code can rely on it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import opentimelineio as otio
from opentimelineio import schema

from nextcut.formats.errors import damaged_error, timeline_count_error, too_deep_error
from nextcut.timeline.otio_access import RESOLVE_KEY, listed, lookup
from nextcut_proto.limits import MAX_NESTED_TIMELINES

# Larger numbers come only from damaged files, and would overflow when sent to the engine.
_MAX_RATE, _MAX_SECONDS = 1e10, 1e9
_ABSENT = object()


def validate_timeline(root: object, path: Path) -> schema.Timeline:
    """Returns the one timeline in an OTIO object, or raises `UnreadableFileError`.

    A bare clip, track or stack is wrapped in a timeline.
    """
    if isinstance(root, schema.SerializableCollection):
        if len(root) != 1:
            raise timeline_count_error(
                path, [t.name for t in root if isinstance(t, schema.Timeline)]
            )
        root = root[0]
    if isinstance(root, schema.Clip):
        root = schema.Track("Video 1", children=[root])
    if isinstance(root, schema.Track):
        root = schema.Stack(children=[root])
    if isinstance(root, schema.Stack):
        timeline = schema.Timeline()
        timeline.tracks, root = root, timeline
    if not isinstance(root, schema.Timeline):
        raise timeline_count_error(path, [])
    if root.tracks is None:
        raise damaged_error(path, "it has no tracks")
    return _check_timeline(root, path, is_built=False)


def check_built_timeline(timeline: schema.Timeline, path: Path) -> schema.Timeline:
    """Checks the times and the nesting of what one of our readers has built, and returns it."""
    return _check_timeline(timeline, path, is_built=True)


def _check_timeline(timeline: schema.Timeline, path: Path, is_built: bool) -> schema.Timeline:
    if not _is_valid_time(timeline.global_start_time):
        raise damaged_error(path, "it has no valid start")
    _check_item(timeline.tracks, path, Counter(), is_built)
    return timeline


def _check_item(
    item: otio.core.Composable, path: Path, ancestors: Counter[type], is_built: bool
) -> None:
    """Checks an item and its children. `ancestors` counts the stacks and tracks that contain it."""
    if isinstance(item, schema.Transition):
        if not (_is_valid_time(item.in_offset) and _is_valid_time(item.out_offset)):
            raise damaged_error(path, f"the transition {item.name!r} has no valid length")
        return
    if not isinstance(item, otio.core.Item):
        raise damaged_error(path, f"it holds a {type(item).__name__} among its clips")
    is_clip, markers = isinstance(item, schema.Clip), listed(item.markers)
    references = item.media_references().values() if is_clip else ()
    parts = () if is_built else (item, *markers, *listed(item.effects), *references)
    if not all(map(_is_valid_part, parts)) or (is_clip and item.media_reference is None):
        raise damaged_error(path, f"a part of the item {item.name!r} is missing or malformed")
    ranges = [marker.marked_range for marker in markers] if markers else []
    ranges += [reference.available_range for reference in references]
    if not _is_valid_source_range(item.source_range) or not all(map(_is_valid_range, ranges)):
        raise damaged_error(path, f"the item {item.name!r} has no valid length")
    if isinstance(item, otio.core.Composition):
        if ancestors[type(item)] > MAX_NESTED_TIMELINES:
            raise too_deep_error(path)
        child_ancestors = ancestors + Counter([type(item)])
        for child in item:
            _check_item(child, path, child_ancestors, is_built)


def _is_valid_part(part: otio.core.SerializableObjectWithMetadata | None) -> bool:
    """Whether a part is there, and its Resolve metadata has the types that nextcut expects."""
    if part is None:
        return False
    if (settings := lookup(part.metadata, RESOLVE_KEY, _ABSENT)) is _ABSENT:
        return True
    return isinstance(settings, Mapping) and isinstance(lookup(settings, "Channels", ()), Iterable)


def _is_valid_source_range(times: otio.opentime.TimeRange | None) -> bool:
    if times is None:
        return True
    frames, rate = (length := times.duration).value, length.rate
    has_length = frames == 0 or (0 < rate < _MAX_RATE and 0 < frames < _MAX_SECONDS * rate)
    return has_length and _is_valid_time(times.start_time)


def _is_valid_range(times: otio.opentime.TimeRange | None) -> bool:
    return times is None or (_is_valid_time(times.start_time) and _is_valid_time(times.duration))


def _is_valid_time(time: otio.opentime.RationalTime | None) -> bool:
    # Kdenlive writes a rate of 0 for no time.
    if time is None or (value := time.value) == 0 or (rate := time.rate) == 0:
        return True
    return bool(0 < rate < _MAX_RATE and abs(value / rate) < _MAX_SECONDS)
