"""Reads CMX 3600 edit decision lists."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

from opentimelineio import schema

from nextcut.files import network_shares
from nextcut.formats.document import Document
from nextcut.formats.edl.events import DecisionList, EdlEvent
from nextcut.formats.errors import convert_parse_errors, damaged_error
from nextcut.formats.interface import ReadRequest
from nextcut.formats.relink import ExpectedMedia, Relinker
from nextcut.formats.time_map import NORMAL_SPEED, TimeMap
from nextcut.formats.track_builder import AUDIO, VIDEO, Slot, build_tracks, set_source_range
from nextcut.timeline.clips import full_available_range, new_marker
from nextcut.timeline.effects import Effects
from nextcut.timeline.keyframes import from_decibels, scale_curve
from nextcut.timeline.media_index import start_timecode_at_rate
from nextcut.timeline.media_paths import path_from_reference
from nextcut.timeline.times import ONE, ZERO, FrameGrid, content_duration, frame_span, to_seconds
from nextcut_proto.codes import Code
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import MAX_TIMELINE_MEGABYTES, read_text
from nextcut_proto.time import Span, exact_rate, frame_seconds
from nextcut_proto.timecode import frames_from_timecode, supports_drop_frame
from nextcut_proto.values import MediaInfo

_GENERATORS = {"BL": "black", "BLACK": "black", "BARS": "SMPTEBars"}


def read(request: ReadRequest) -> Document:
    """Reads an EDL. Its frame rate is the request's, or else a comment's, or else the media's."""
    path, rate, relinker = request.path, request.rate, request.relinker
    with convert_parse_errors(path):
        edl = DecisionList.parse(read_text(path, MAX_TIMELINE_MEGABYTES))
    if not edl.events:
        raise damaged_error(path, "it holds no events")
    files = _locate_files(edl.events, path.parent, relinker)
    named = (file for file in set(files) if file and file.suffix)
    reachable = {file for file in named if file.is_absolute() and network_shares.may_open(file)}
    infos = {info.path: info for info in request.probe(sorted(reachable)).files}
    rate, notes = rate or (Fraction(edl.rate) if edl.rate else None), []
    if rate is None:
        rate = _infer_rate(edl, [file for file in files if file], infos, path, relinker)
        notes.append(f"{path.name} is read at {float(rate):.5g} frames a second, as its footage.")
    try:
        timeline = _build_timeline(edl, files, infos, FrameGrid.from_rate(rate))
    except ValueError as error:
        reason = f"does not add up at {float(rate):.5g} frames a second ({error})."
        raise UnreadableFileError(reason, path=path, code=Code.UNKNOWN_FRAME_RATE) from error
    has_reels = any(event.reel not in ("AX", *_GENERATORS) for event in edl.events)
    unsupported = ["reel names and comments"] if has_reels or edl.other_lines else []
    unsupported += ["grades"] if any("ASC_" in line for line in edl.other_lines) else []
    is_drop_frame = any(event.is_drop_frame or ";" in event.record[1] for event in edl.events)
    _add_locators(edl, timeline, rate, is_drop_frame)
    if len(timeline.tracks.markers) < len(edl.locators):
        unsupported.append("markers outside its record times")
    return Document(path, timeline, unsupported, is_drop_frame=is_drop_frame, notes=notes)


def _locate_files(events: list[EdlEvent], folder: Path, relinker: Relinker) -> list[Path | None]:
    """Returns each event's file: the first of its names that is found, or else its first name.

    It is None for a generator, such as black.
    """
    to_path, exists = (
        cache(partial(path_from_reference, folder=folder)),
        cache(network_shares.exists),
    )
    names = [
        [] if event.reel in _GENERATORS else list(map(to_path, event.file_names or [event.reel]))
        for event in events
    ]
    expected = defaultdict(list)
    for event, paths in zip(events, names, strict=True):
        if paths and not exists(paths[0]):
            # Whole seconds are the same at any rate. With an M2 line, the out point is unreliable.
            first, last = (_whole_seconds(label) for label in event.source)
            used = ExpectedMedia(Span(first, first if event.motion else max(first, last)))
            for path in paths:
                expected[path].append(used)
    moved = relinker.find(expected)
    found = ([moved.get(p, p) for p in paths if p in moved or exists(p)] for paths in names)
    return [
        next(iter(existing or paths), None) for existing, paths in zip(found, names, strict=True)
    ]


def _whole_seconds(label: str) -> Fraction:
    hours, minutes, whole = map(int, re.findall(r"\d\d", label)[:3])
    return Fraction(3600 * hours + 60 * minutes + whole)


def _build_timeline(
    edl: DecisionList, files: list[Path | None], infos: Mapping[Path, MediaInfo], grid: FrameGrid
) -> schema.Timeline:
    rate = grid.rate
    records = [_parse_span(event.record, rate, event.is_drop_frame) for event in edl.events]
    start = min(record.start for record in records)
    items = defaultdict[str, list[Slot]](list)
    transitions = defaultdict[str, dict[Fraction, Span]](dict)
    for event, file, record in zip(edl.events, files, records, strict=True):
        if record.start == record.end:
            continue
        position, info = record.shifted(-start), infos.get(file) if file else None
        for track in event.tracks if event.edit_type in ("D", "W") else ():
            at = position.start
            transitions[track][at] = Span(at, at + event.transition_frames / rate)
        for track, clip in _build_clips(event, file, info, record, grid):
            items[f"{track} key" if event.is_key else track].append((position, clip))
    timeline = schema.Timeline(edl.title, global_start_time=grid.time(start))
    for name in sorted(items, key=lambda name: (name.startswith("A"), name)):
        kind = AUDIO if name.startswith("A") else VIDEO
        for otio_track in build_tracks(items[name], transitions[name], kind, grid):
            otio_track.name = name
            timeline.tracks.append(otio_track)
    return timeline


def _build_clips(
    event: EdlEvent, file: Path | None, info: MediaInfo | None, record: Span, grid: FrameGrid
) -> Iterator[tuple[str, schema.Clip]]:
    """Yields each track of an event with its clip. `record` is its span on the timeline."""
    clip_span = Span(ZERO, record.duration)
    if file is None or not event.tracks:
        for track in (track for track in event.tracks if track == "V"):
            generator = schema.GeneratorReference(generator_kind=_GENERATORS[event.reel])
            yield track, schema.Clip(generator.generator_kind, generator, grid.range(clip_span))
        return
    rate = _source_rate(event, info, record, grid.rate)
    # Whether a file's timecode is drop-frame does not depend on the EDL's setting.
    is_drop_frame = (
        ";" in info.timecode_label if info and info.timecode_label else event.is_drop_frame
    )
    first, speed = _source_start_and_speed(event, record, rate, grid.rate, is_drop_frame, info)
    time_map, available = TimeMap(speed, first), None
    if info is not None:
        origin = first if info.is_photo else start_timecode_at_rate(info, rate)
        if origin and not info.is_photo and time_map.source_span(clip_span).start < origin - 1:
            origin = ZERO
        available = full_available_range(info, grid, origin)
    if speed == 1:
        # Once for all the event's tracks.
        clip_span, time_map = time_map.source_span(clip_span), NORMAL_SPEED
    curves = {
        track: tuple(_levels(event, track, first, record, rate, is_drop_frame))
        for track in (event.tracks if event.levels else ())
    }
    audio_tracks = [track for track in event.tracks if track != "V"]
    for track in event.tracks:
        clip = schema.Clip(file.name, schema.ExternalReference(str(file), available))
        effects = Effects(unapplied=["a key"] if event.is_key else [])
        if levels := sorted(curves.get(track, ())):
            effects.gains += [from_decibels(levels)] if track != "V" else []
            effects.opacities += [scale_curve(levels, 0.01)] if track == "V" else []
        if curves and track != "V" and len({curves[name] for name in audio_tracks}) > 1:
            # Each track is a channel of the file, which matters once their levels differ.
            effects.channels = [audio_tracks.index(track)]
        set_source_range(clip, clip_span, time_map, effects, grid)
        yield track, clip


def _source_rate(event: EdlEvent, info: MediaInfo | None, record: Span, rate: Fraction) -> Fraction:
    """Returns the frame rate that an event's source timecodes count in.

    Resolve uses the file's rate, and other editors use the EDL's. The EDL's is chosen if the source
    and record durations agree at that rate.
    """
    if info is None or info.rate in (None, rate):
        return rate
    with suppress(ValueError):
        length = _parse_span(event.source, rate, event.is_drop_frame).duration
        speed = abs(event.motion[0]) / rate if event.motion else 1.0
        if abs(length - speed * record.duration) * rate <= (1 + speed if event.motion else 0):
            return rate
    return info.rate or rate


def _source_start_and_speed(
    event: EdlEvent,
    record: Span,
    rate: Fraction,
    edl_rate: Fraction,
    is_drop_frame: bool,
    info: MediaInfo | None,
) -> tuple[Fraction, Fraction]:
    """Returns the source time at the event's start, in seconds, and the speed as a factor.

    In reverse, the speed is negative and the time is the end of a frame. `rate` is that of the
    source timecodes.
    """
    first, last = (_parse_time(label, rate, is_drop_frame) for label in event.source)
    if event.motion is None:
        tolerance = 0 if rate == edl_rate else 1 / min(rate, edl_rate)
        error = last - first - record.duration
        if error and abs(error) > tolerance and not (info and info.is_photo):
            raise ValueError(f"the source and record times of event {event.number} differ")
        return first, ONE
    # An M2 line has only one decimal, so use the ratio of the durations where it agrees.
    per_second, label = event.motion
    speed = Fraction(str(per_second)) / rate
    for exact in (Fraction(1), abs(last - first) / record.duration):
        if abs(abs(speed) - exact) * rate <= 0.1 and speed:
            speed = exact if speed > 0 else -exact
            break
    if speed >= 0:
        return first, speed
    end, origin = (
        _parse_time(label, rate, is_drop_frame) + 1 / rate,
        start_timecode_at_rate(info, rate) if info else ZERO,
    )
    starts_too_early = end + speed * record.duration < (origin if end >= origin else 0) - 1 / rate
    return first - speed * record.duration if starts_too_early else end, speed


def _levels(
    event: EdlEvent, track: str, first: Fraction, record: Span, rate: Fraction, is_drop_frame: bool
) -> Iterator[tuple[float, float]]:
    """Yields a track's level keyframes, as seconds from the event's start and the level.

    Some editors time them in source timecode and some in record timecode, so each takes the reading
    that lies nearer to the event.
    """
    level_tracks = {name for name, _, _ in event.levels}
    wanted = (
        track
        if track in level_tracks
        else min(level_tracks - {"V"} if track != "V" else (), default="")
    )
    for name, label, level in event.levels:
        if name == wanted:
            time = _parse_time(label, rate, is_drop_frame)
            offsets = (time - first, time - record.start)
            yield float(min(offsets, key=lambda t: max(-t, t - record.duration, ZERO))), level


def _parse_span(labels: tuple[str, str], rate: Fraction, is_drop_frame: bool) -> Span:
    first, end = (_parse_frames(label, rate, is_drop_frame) for label in labels)
    return frame_span(first, end, rate)


def _parse_time(label: str, rate: Fraction, is_drop_frame: bool) -> Fraction:
    return frame_seconds(_parse_frames(label, rate, is_drop_frame), rate)


def _parse_frames(label: str, rate: Fraction, is_drop_frame: bool) -> int:
    separator = ";" if ";" in label or (is_drop_frame and supports_drop_frame(rate)) else ":"
    timecode = f"{label[:2]}:{label[3:5]}:{label[6:8]}{separator}{label[9:]}"
    return frames_from_timecode(timecode, rate)


def _add_locators(
    edl: DecisionList, timeline: schema.Timeline, rate: Fraction, is_drop_frame: bool
) -> None:
    """Adds a marker for each locator that has a valid timecode within the timeline."""
    if not edl.locators:
        return
    start, length = to_seconds(timeline.global_start_time), content_duration(timeline.tracks)
    for label, colour, text in edl.locators:
        with suppress(ValueError):
            if 0 <= (at := _parse_time(label, rate, is_drop_frame) - start) <= length:
                timeline.tracks.markers.append(
                    new_marker(FrameGrid.from_rate(rate), at, "", text, colour)
                )


def _infer_rate(
    edl: DecisionList,
    files: list[Path],
    infos: Mapping[Path, MediaInfo],
    path: Path,
    relinker: Relinker,
) -> Fraction:
    """Returns the one frame rate that the media shares, or raises an error that asks for a rate."""
    rates = {exact_rate(info.rate) for info in infos.values() if info.rate}
    if len(rates) == 1 and not _suggests_lower_rate(edl, *rates):
        return rates.pop()
    if infos or not files:
        cause, code = "its footage does not tell.", Code.UNKNOWN_FRAME_RATE
    else:
        doubts = relinker.doubts[:1]
        cause = " ".join([f"its media, such as {min(files).name}, was not found.", *doubts])
        code = doubts[0].code if doubts else Code.MEDIA_NOT_RELINKED
    reason = f"an EDL does not state its frame rate, and {cause}"
    raise UnreadableFileError(reason, path=path, code=code)


def _suggests_lower_rate(edl: DecisionList, rate: Fraction) -> bool:
    """Returns whether the EDL's frame numbers are all too low to be likely at `rate`.

    Footage at 60 fps is often cut at 30, and then no timecode has a frame number of 30 or more.
    """
    numbers = {int(label[-2:]) for event in edl.events for label in event.record}
    if not any(event.motion for event in edl.events):
        numbers |= {int(label[-2:]) for event in edl.events for label in event.source}
    lower = min((count for count in (24, 25, 30, 50) if count > max(numbers)), default=60)
    return (lower / round(rate)) ** len(numbers) < 0.05
