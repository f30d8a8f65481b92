"""Adapts OTIO timelines to the importers of Resolve and Kdenlive, and undoes Kdenlive's quirks."""

from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Item
from opentimelineio.opentime import TimeRange, from_timecode

from nextcut.formats.document import KDENLIVE_KEY, is_from_kdenlive
from nextcut.timeline.clips import first_unmarked_time, full_available_range, new_marker, note_of
from nextcut.timeline.media_index import MediaIndex, media_origin
from nextcut.timeline.media_paths import decode_file_url
from nextcut.timeline.otio_access import RESOLVE_KEY, listed
from nextcut.timeline.suggestions import OPTION_PREFIX
from nextcut.timeline.times import (
    ZERO,
    FrameGrid,
    children_with_spans,
    content_duration,
    span_of,
    to_seconds,
    trimmed_span,
    trimmed_start,
)
from nextcut.timeline.tracks import place_clips
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

_SPARE_FRAME_NOTE = "nextcut: delete the one-frame clips here"


def adapt_from_kdenlive(timeline: schema.Timeline) -> None:
    """Changes a timeline in Kdenlive's dialect to plain OTIO, in place.

    It moves clip markers to source time, and removes the spare frames that `adapt_for_kdenlive`
    added.
    """
    grid, markers = FrameGrid.from_timeline_or_default(timeline), timeline.tracks.markers
    for index in reversed(range(len(markers))):
        if markers[index].comment == _SPARE_FRAME_NOTE:
            _remove_spare_frames(timeline, to_seconds(markers[index].marked_range.start_time), grid)
            del markers[index]
    for clip in (clip for clip in timeline.find_clips() if clip.markers):
        _shift_markers(clip, _kdenlive_marker_offset(clip), grid)


def adapt_for_resolve(timeline: schema.Timeline, media_index: MediaIndex) -> None:
    """Prepares a timeline for Resolve, in place: plain paths, and ranges in source timecode."""
    # In Resolve's own export, a start timecode that is not the file's was set by the user.
    is_resolve_export = RESOLVE_KEY in timeline.metadata and not is_from_kdenlive(timeline)
    timeline.metadata.pop(KDENLIVE_KEY, None)
    grid = FrameGrid.from_timeline_or_default(timeline)
    for clip, info in media_index.online_clips(timeline):
        reference, start = clip.media_reference, info.timecode_start_seconds
        if (path := decode_file_url(url := reference.target_url)) != url:
            reference.target_url = path
        available = reference.available_range
        stated_start = to_seconds(available.start_time) if available else ZERO
        is_moved = not is_resolve_export and stated_start != start
        if (available and not available.duration.rate) or (
            is_moved and abs(stated_start - start) > 1 / grid.rate
        ):
            _rebase(clip, info, start, grid)


def adapt_for_kdenlive(timeline: schema.Timeline, media_index: MediaIndex) -> list[str]:
    """Works around the faults of Kdenlive's OTIO importer, in place. Returns notes for the user."""
    grid, stack, notes = FrameGrid.from_timeline_or_default(timeline), timeline.tracks, []
    timeline.metadata.setdefault(KDENLIVE_KEY, {})
    for clip, info in media_index.online_clips(timeline):
        clip.media_reference.target_url = decode_file_url(clip.media_reference.target_url)
        if (origin := _kdenlive_origin(info, grid)) != media_origin(clip, info):
            _rebase(clip, info, origin, grid)
    if _replace_transitions(timeline, grid):
        notes.append("Kdenlive's importer mishandles transitions, so each is a cut with a guide.")
    if _add_spare_frames(timeline, media_index, grid):
        notes.append(
            "Kdenlive's importer loses the in point of each track's last clip, so a spare frame "
            "follows it. Delete that frame, at the last guide."
        )
    for item in (stack, *timeline.find_children(descended_from_type=Item)):
        # Kdenlive gives the timeline the highest rate that it finds in any item.
        if item.source_range is not None:
            item.source_range = grid.range(span_of(item.source_range))
        if not item.markers:
            continue
        _shift_markers(
            item, -_kdenlive_marker_offset(item) if isinstance(item, schema.Clip) else ZERO, grid
        )
        for item_marker in item.markers:
            # Kdenlive keeps a marker's comment, and not its name.
            if item_marker.name not in (note := note_of(item_marker)):
                item_marker.comment = f"{item_marker.name}: {note}".rstrip(": ")
            elif item_marker.name == OPTION_PREFIX:
                item_marker.comment = "; ".join(note.splitlines())
    return notes


def _kdenlive_origin(info: MediaInfo, grid: FrameGrid) -> Fraction:
    """Returns the start time that Kdenlive subtracts from a clip's range, in seconds.

    That is the file's timecode as OTIO parses it at the timeline's rate, or 0 if OTIO cannot.
    """
    try:
        return to_seconds(from_timecode(info.timecode_label, grid.otio_rate))
    except ValueError:
        return ZERO


def _rebase(clip: schema.Clip, info: MediaInfo, origin: Fraction, grid: FrameGrid) -> None:
    """Shifts a clip's ranges and markers so that its file starts at `origin`. No frame changes."""
    shift = origin - media_origin(clip, info)
    clip.source_range = grid.range(trimmed_span(clip).shifted(shift))
    clip.media_reference.available_range = full_available_range(info, grid, origin)
    _shift_markers(clip, shift, grid)


def _kdenlive_marker_offset(clip: schema.Clip) -> Fraction:
    """Returns the seconds to add to a clip marker's time in Kdenlive's dialect to get source time.

    Kdenlive adds the clip's start to a marker, and forgets to subtract the file's timecode.
    """
    available: TimeRange | None = clip.media_reference.available_range
    return trimmed_start(clip) + (to_seconds(available.start_time) if available else ZERO)


def _shift_markers(item: Item, shift: Fraction, grid: FrameGrid) -> None:
    for item_marker in listed(item.markers):
        item_marker.marked_range = grid.range(span_of(item_marker.marked_range).shifted(shift))


def _replace_transitions(timeline: schema.Timeline, grid: FrameGrid) -> bool:
    """Replaces each transition with a cut and a marker. Returns whether there were any."""
    guides = {}
    for track in timeline.tracks:
        for index, (child, slot) in reversed(list(enumerate(children_with_spans(track)))):
            if isinstance(child, schema.Transition):
                frames = round(
                    (to_seconds(child.in_offset) + to_seconds(child.out_offset)) * grid.rate
                )
                guides[slot.start] = f"{child.name or 'Dissolve'} of {frames} frames"
                del track[index]
    for at, text in guides.items():
        free = first_unmarked_time(at, timeline.tracks.markers, grid)
        timeline.tracks.markers.append(new_marker(grid, free, "", text, "YELLOW"))
    return bool(guides)


def _add_spare_frames(timeline: schema.Timeline, media_index: MediaIndex, grid: FrameGrid) -> bool:
    """Appends a one-frame clip to each track that needs one. Returns whether any did.

    Kdenlive's importer loses the in point of a track's last clip. The spare clip shows the first
    frame of its file, so it has no in point to lose. It goes after the end of the timeline, where
    it covers nothing.
    """
    end, is_needed = content_duration(timeline.tracks), False
    last_clips = {c.parent(): (c, info) for c, info in media_index.online_clips(timeline)}
    for track in timeline.tracks:
        if last := last_clips.get(track):
            origin = media_origin(*last)
            if trimmed_start(last[0]) > origin and not last[1].is_photo:
                frame = grid.range(Span(origin, origin + 1 / grid.rate))
                spare = schema.Clip(last[0].name, last[0].media_reference.clone(), frame)
                place_clips(track, [(end, spare)], grid)
                is_needed = True
    if is_needed:
        timeline.tracks.markers.append(new_marker(grid, end, "", _SPARE_FRAME_NOTE, "RED"))
    return is_needed


def _remove_spare_frames(timeline: schema.Timeline, at: Fraction, grid: FrameGrid) -> None:
    for track in timeline.tracks:
        if isinstance(track, schema.Track) and len(track):
            last, slot = list(children_with_spans(track))[-1]
            if isinstance(last, schema.Clip) and slot == Span(at, at + 1 / grid.rate):
                del track[-1]
                if track.source_range is not None:
                    track.source_range = grid.range(Span(ZERO, at))
