"""Reads Final Cut Pro X XML (FCPXML)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

from opentimelineio import schema
from opentimelineio.core import Item
from opentimelineio.opentime import TimeRange

from nextcut.formats.document import Document
from nextcut.formats.errors import convert_parse_errors, timeline_count_error
from nextcut.formats.fcpxml.conform import conform_local_times
from nextcut.formats.fcpxml.effects import add_audio_effects, add_video_effects
from nextcut.formats.fcpxml.entries import (
    COMPONENT_TAGS,
    MARKER_TAGS,
    MEDIA_TAGS,
    PLAIN_TAGS,
    STORY_TAGS,
    Entry,
    channels_of,
    entries_of,
    inner_entries,
    is_connected,
    is_enabled,
    may_hold,
    plays_as_it_is,
    story_elements,
)
from nextcut.formats.fcpxml.times import read_time
from nextcut.formats.interface import ReadRequest
from nextcut.formats.time_map import NORMAL_SPEED, TimeMap
from nextcut.formats.track_builder import (
    AUDIO,
    VIDEO,
    Slot,
    build_tracks,
    cut_at_zero,
    set_source_range,
)
from nextcut.formats.validation import check_built_timeline
from nextcut.formats.xml_text import Element, describe_unsupported_tags
from nextcut.timeline.effects import NO_EFFECTS, Effects, attached_effects
from nextcut.timeline.otio_access import RESOLVE_KEY
from nextcut.timeline.times import ONE, ZERO, FrameGrid, trimmed_start
from nextcut_proto.limits import MAX_TIMELINE_CLIPS
from nextcut_proto.time import Span, exact_rate

_SUPPORTED_TAGS = """
fcpxml resources format asset media-rep library event project sequence spine gap clip asset-clip
video audio marker conform-rate
"""
_SOLID = re.compile(r"solid|custom", re.IGNORECASE)
# In a nested timeline, only the items this close to the part that plays are read.
_HANDLE_SECONDS = Fraction(10)
_ALL_TIME = Span(ZERO, Fraction(10**9))


def read(request: ReadRequest) -> Document:
    """Reads the one project of a parsed `<fcpxml>` file."""
    root, path = request.xml_root, request.path
    projects = list(root.iter("project"))
    if len(projects) != 1:
        raise timeline_count_error(path, [project.get("name", "") for project in projects])
    unsupported = describe_unsupported_tags(root, _SUPPORTED_TAGS)
    unsupported += ["markers on gaps"] if root.find(".//gap/marker") is not None else []
    with convert_parse_errors(path):
        (resources,), (sequence,) = root.findall("resources"), projects[0].findall("sequence")
        reader = _FcpxmlReader(resources, sequence)
        timeline = check_built_timeline(reader.timeline(projects[0].get("name", "")), path)
        size = int(reader.format.get("width", 1920)), int(reader.format.get("height", 1080))
    return Document(path, timeline, unsupported, size, sequence.get("tcFormat") == "DF")


@dataclass
class _Lane:
    """The items of one lane, and the spans of its transitions by the times of their cuts."""

    slots: list[Slot]
    transitions: dict[Fraction, Span]


class _FcpxmlReader:
    """Converts one `<sequence>`, and the compound and multicam clips in it, to OTIO."""

    def __init__(self, resources: Element, sequence: Element) -> None:
        self._sequence = sequence
        self._by_id = {resource.get("id"): resource for resource in resources}
        self.format = self._by_id[sequence.get("format")]
        self._grid = FrameGrid.from_rate(exact_rate(1 / read_time(self.format, "frameDuration")))
        # Copying a clip is quicker than setting its metadata.
        self._clip_of_track = cache(_clip_of_track)
        self._file_of = cache(partial(_file_of, grid=self._grid))
        self._count_clips(sequence, {})
        self._conform_speeds: dict[Element, Fraction] = {}
        for timeline in (sequence, *resources.iter("sequence", "multicam")):
            self._conform_speeds |= conform_local_times(timeline, self._by_id, is_connected)

    def timeline(self, name: str) -> schema.Timeline:
        start = read_time(self._sequence, "tcStart")
        entries = list(entries_of(story_elements(self._sequence), -start, 0))
        tracks = []
        for kind in (VIDEO, AUDIO):
            held = (entry for entry in entries if may_hold(entry, kind))
            tracks += self._tracks(self._lanes(held, kind, _ALL_TIME, start), kind)
        return schema.Timeline(name, tracks, self._grid.time(start))

    def _count_clips(self, sequence: Element, counted: dict[str | None, int]) -> int:
        """Counts the clips, nested ones included, and raises ValueError if there are too many.

        Compound clips that use one another could otherwise expand exponentially.
        """
        count = len(list(sequence.iter(*MEDIA_TAGS)))
        for clip in sequence.iter("ref-clip", "mc-clip"):
            if (ref := clip.get("ref")) not in counted:
                counted[ref] = self._count_clips(self._by_id[ref], counted)
            # A cut to an angle plays a small part of it, so it counts as one unless it nests more.
            is_plain = clip.tag == "mc-clip" and not _has_nested_clips(self._by_id[ref])
            count += 1 if is_plain else 1 + counted[ref]
        if count > MAX_TIMELINE_CLIPS:
            raise ValueError(f"it holds over {MAX_TIMELINE_CLIPS} clips")
        return count

    def _tracks(self, lanes: Iterable[_Lane], kind: str) -> list[schema.Track]:
        built = (build_tracks(lane.slots, lane.transitions, kind, self._grid) for lane in lanes)
        return [track for tracks in built for track in tracks]

    def _lanes(
        self, entries: Iterable[Entry], kind: str, visible: Span, time_origin: Fraction
    ) -> list[_Lane]:
        """Returns the video or the audio of the entries in or near `visible`, in OTIO's order.

        `time_origin` is the parent's local time at the entries' time 0.
        """
        lanes: dict[int, _Lane] = defaultdict(lambda: _Lane([], {}))
        near = visible.padded(_HANDLE_SECONDS)
        for entry in entries:
            position = entry.position
            if entry.tag == "transition":
                cut = position.start + _cut_offset(entry.element)
                lanes[entry.lane].transitions[cut] = position
            elif position.overlap(near):
                lanes[entry.lane].slots += self._items(entry, kind, time_origin)
        return [lanes[number] for number in sorted(lanes, reverse=kind == AUDIO)]

    def _items(self, entry: Entry, kind: str, time_origin: Fraction) -> Iterator[Slot]:
        """Yields an entry's video item, or an item for each audio component."""
        element, position, clip_span = entry.element, entry.position, entry.clip_span
        if kind == AUDIO and (element.get("audioStart") or element.get("audioDuration")):
            # In a split edit, the audio starts or ends at another time than the video.
            has_start = "audioStart" in element.attrib
            first = read_time(element, "audioStart") if has_start else clip_span.start
            length = read_time(element, "audioDuration") or clip_span.end - first
            clip_span = Span(first, first + length)
            position = clip_span.shifted(position.start - entry.clip_span.start)
        time_map, is_on = self._time_map(entry), is_enabled(element)
        # The elements that hold its adjustments, each with the span that their keyframes count in.
        owners = [] if entry.child_tags <= PLAIN_TAGS else [(element, clip_span)]
        owners += [(component, position.shifted(time_origin)) for component in entry.components]
        for item, origin, components in self._contents(
            entry, kind, time_map.source_span(clip_span)
        ):
            effects = attached_effects(item)
            if entry.components and isinstance(item, schema.Clip) and entry.tag in MEDIA_TAGS:
                _restrict_channels(
                    item, effects, [n for c in entry.components for n in channels_of(c)]
                )
            for owner, span in (*((owner, clip_span) for owner in components), *owners):
                (add_audio_effects if kind == AUDIO else add_video_effects)(effects, owner, span)
                item.enabled &= is_enabled(owner)
            if not is_on:
                item.enabled = False
            shifted = time_map.shifted(-origin) if origin else time_map
            set_source_range(item, clip_span, shifted, effects, self._grid)
            item.name = element.get("name", "")
            if not entry.child_tags.isdisjoint(MARKER_TAGS):
                item.markers.extend(self._markers(element, shifted))
            yield position, item

    def _time_map(self, entry: Entry) -> TimeMap:
        """Returns the map from an element's local time to media time, with any rate conform."""
        if entry.child_tags.isdisjoint(("conform-rate", "timeMap")):
            return NORMAL_SPEED
        speed = self._conform_speeds.get(entry.element, ONE)
        points = entry.element.findall("timeMap/timept")
        mapped = sorted((read_time(p, "time"), read_time(p, "value")) for p in points)
        return TimeMap(points=mapped) if len(mapped) > 1 else TimeMap(speed)

    def _contents(
        self, entry: Entry, kind: str, visible: Span
    ) -> Iterator[tuple[Item, Fraction, Sequence[Element]]]:
        """Yields what an element plays: clips, or a stack for a nested timeline.

        Each comes with the media time at which its own time is 0, and its audio component elements.
        """
        element, tag = entry.element, entry.tag
        resource = element if (ref := element.get("ref")) is None else self._by_id[ref]
        if resource.tag == "asset":
            for clip, components in self._asset_clips(entry, resource, kind):
                yield clip, ZERO, components
        elif tag in (*MEDIA_TAGS, "title"):
            yield from [(_generator_clip(element, resource), ZERO, ())] if kind == VIDEO else []
        else:
            inner, time_origin = None, ZERO
            if ref is not None:
                inner = resource.find("sequence" if tag == "ref-clip" else "multicam")
                time_origin = ZERO if inner is None else read_time(inner, "tcStart")
            shift = -time_origin if time_origin else ZERO
            entries = [e for e in inner_entries(entry, inner, shift, kind) if may_hold(e, kind)]
            media = entries[0] if tag == "clip" and ref is None and len(entries) == 1 else None
            if media and plays_as_it_is(media, visible) and self._is_file(media.element):
                # This is how most clips hold their file. `_only_clip` would find it, but slowly.
                at, first = media.position.start, media.clip_span.start
                for item, _, _ in self._contents(media, kind, visible):
                    yield item, ZERO if at is first else at - first, ()
                return
            lanes = self._lanes(entries, kind, visible.shifted(shift), time_origin)
            for lane in lanes:
                lane.slots = list(cut_at_zero(lane.slots, self._grid))
            if tag == "clip" and (only := _only_clip(lanes, visible)):
                yield *only, ()
            elif tracks := self._tracks(lanes, kind):
                yield schema.Stack(children=tracks), time_origin, ()

    def _is_file(self, element: Element) -> bool:
        return self._by_id.get(element.get("ref"), element).tag == "asset"

    def _asset_clips(
        self, entry: Entry, asset: Element, kind: str
    ) -> Iterator[tuple[schema.Clip, Sequence[Element]]]:
        """Yields a clip of the asset for each audio component, or just one, with its components."""
        element = entry.element
        if entry.tag == "asset-clip" and asset.get(f"has{kind}") != "1":
            return
        has_components = kind == AUDIO and COMPONENT_TAGS[0] in entry.child_tags
        components = element.findall(COMPONENT_TAGS[0]) if has_components else []
        parts = [(channels_of(c), [c]) for c in components] or [(channels_of(element), [])]
        if components and not any(map(is_enabled, components)):
            named_channels = {channel for channels, _ in parts for channel in channels}
            rest = sorted(set(range(min(int(asset.get("audioChannels", 0)), 64))) - named_channels)
            parts += [(rest, [])] if rest else []
        for channels, settings in parts:
            if kind == AUDIO and (track := element.get("srcID", "")).isdecimal():
                clip = self._clip_of_track(int(track) - 1, tuple(channels)).clone()
            else:
                clip = schema.Clip()
                if kind == AUDIO and channels:
                    Effects(channels=channels).attach_to(clip)
            clip.media_reference = schema.ExternalReference(*self._file_of(asset))
            yield clip, settings

    def _markers(self, element: Element, time_map: TimeMap) -> Iterator[schema.Marker]:
        for marker in element.iterchildren(*MARKER_TAGS):
            start = time_map.source_time(read_time(marker, "start"))
            marked = self._grid.range(Span(start, start + read_time(marker, "duration")))
            yield schema.Marker(marker.get("value", ""), marked, comment=marker.get("note", ""))


def _file_of(asset: Element, grid: FrameGrid) -> tuple[str, TimeRange]:
    """Returns the URL and the available range of an asset's file."""
    files = asset.findall("media-rep[@kind='original-media']") or asset.findall("media-rep")
    available = Span(ZERO, read_time(asset, "duration")).shifted(read_time(asset, "start"))
    return (files[0] if files else asset).get("src", ""), grid.range(available)


def _clip_of_track(track: int, channels: Sequence[int]) -> schema.Clip:
    """Returns a clip without media that plays these channels of an audio track, or all of them."""
    source_track = {"Source Track ID": track}
    entries = [source_track | {"Source Channel ID": number} for number in channels]
    return schema.Clip(metadata={RESOLVE_KEY: {"Channels": entries or [source_track]}})


def _restrict_channels(clip: schema.Clip, effects: Effects, wanted: list[int]) -> None:
    """Limits a clip's audio channels to `wanted`, unless that would leave it with none."""
    if not wanted:
        return
    if (metadata := clip.metadata.get(RESOLVE_KEY)) is None:
        effects.channels = (
            [n for n in effects.channels if n in wanted] or effects.channels or wanted
        )
        return
    channels = [dict(channel) for channel in metadata["Channels"]]
    selected = [channel for channel in channels if channel.get("Source Channel ID") in wanted]
    metadata["Channels"] = selected or channels


def _only_clip(lanes: Sequence[_Lane], visible: Span) -> tuple[schema.Clip, Fraction] | None:
    """Unwraps a `<clip>` that only trims one file, or returns None if it does more.

    Returns the inner clip, and the `<clip>`'s local time at which the inner clip's source time is
    0.
    """
    filled = [lane for lane in lanes if lane.slots]
    if len(filled) != 1 or len(filled[0].slots) != 1 or filled[0].transitions:
        return None
    slot, clip = filled[0].slots[0]
    if not isinstance(clip, schema.Clip) or clip.effects:
        return None
    effects = attached_effects(clip)
    effects.channels = []
    is_filled = visible.overlap(slot) is visible or (
        slot.padded(Fraction(1, 10)).overlap(visible) in (visible, None)
    )
    return (clip, slot.start - trimmed_start(clip)) if is_filled and effects == NO_EFFECTS else None


def _generator_clip(element: Element, effect: Element) -> schema.Clip:
    """Returns a clip without media for a title or a generator, with its colour if it is a solid."""
    clip = schema.Clip()
    if element.tag == "video" and _SOLID.search(f"{effect.get('name')} {effect.get('uid')}"):
        parameter = element.find("param[@name='Color']")
        rgb = re.findall(r"[\d.]+", "" if parameter is None else parameter.get("value", ""))[:3]
        levels = bytes(min(255, round(255 * float(value))) for value in rgb)
        Effects(colour=int.from_bytes(levels) if len(levels) == 3 else 0).attach_to(clip)
    return clip


def _cut_offset(transition: Element) -> Fraction:
    """Returns the cut's time in seconds into a transition: the next item's start, or the end."""
    length = read_time(transition, "duration")
    following = next(transition.itersiblings(*STORY_TAGS), None)
    if following is None:
        return length
    return min(max(read_time(following, "offset") - read_time(transition, "offset"), ZERO), length)


def _has_nested_clips(media: Element) -> bool:
    return next(media.iter("ref-clip", "mc-clip"), None) is not None
