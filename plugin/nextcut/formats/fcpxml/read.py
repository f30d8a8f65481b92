"""Reads Final Cut Pro X XML (FCPXML).

An item's `offset` is in its parent's time. Its `start`, its markers, its keyframes and the offsets
of the clips connected to it are in its own local time. A `timeMap` or a `conform-rate` maps local
time to media time.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.formats.document import Document
from nextcut.formats.errors import convert_parse_errors, timeline_count_error
from nextcut.formats.fcpxml.effects import add_audio_effects, add_video_effects
from nextcut.formats.fcpxml.times import conform_speed, read_time
from nextcut.formats.interface import ReadRequest
from nextcut.formats.track_builder import (
    AUDIO,
    VIDEO,
    TimeMap,
    build_tracks,
    constant_speed_map,
    set_source_range,
    source_time,
)
from nextcut.formats.validation import validate_timeline
from nextcut.formats.xml_text import Element, describe_unsupported_tags
from nextcut.timeline.clips import RESOLVE_KEY
from nextcut.timeline.effects import NO_EFFECTS, Effects, attached_effects
from nextcut.timeline.times import ZERO, FrameGrid, children_with_spans, trimmed_start
from nextcut_proto.limits import MAX_TIMELINE_CLIPS
from nextcut_proto.time import Span, exact_rate

_MEDIA_TAGS = ("asset-clip", "video", "audio")
_STORY_TAGS = (
    *_MEDIA_TAGS,
    "clip",
    "ref-clip",
    "mc-clip",
    "sync-clip",
    "gap",
    "title",
    "spine",
    "audition",
)
_COMPONENT_TAGS = ("audio-channel-source", "audio-role-source")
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
        timeline = validate_timeline(reader.timeline(projects[0].get("name", "")), path)
        size = int(reader.format.get("width", 1920)), int(reader.format.get("height", 1080))
    return Document(path, timeline, unsupported, size, sequence.get("tcFormat") == "DF")


@dataclass(frozen=True)
class _Entry:
    """A story element with its start in seconds and its lane. Connected clips are entries too."""

    element: Element
    at: Fraction
    lane: int
    # The enclosing clip's settings that apply to it: audio components or a multicam source.
    components: Sequence[Element] = ()


class _FcpxmlReader:
    """Converts one `<sequence>`, and the compound and multicam clips in it, to OTIO."""

    def __init__(self, resources: Element, sequence: Element) -> None:
        self._sequence = sequence
        self._by_id = {resource.get("id"): resource for resource in resources}
        self.format = self._by_id[sequence.get("format")]
        self._grid = FrameGrid.from_rate(exact_rate(1 / read_time(self.format, "frameDuration")))
        self._count_clips(sequence, {})

    def timeline(self, name: str) -> schema.Timeline:
        start = read_time(self._sequence, "tcStart")
        entries = list(_entries(self._sequence, -start, 0))
        tracks = [
            t for kind in (VIDEO, AUDIO) for t in self._tracks(entries, kind, _ALL_TIME, start)
        ]
        return schema.Timeline(name, tracks, self._grid.time(start))

    def _count_clips(self, sequence: Element, counted: dict[str | None, int]) -> int:
        """Counts the clips, nested ones included, and raises ValueError if there are too many.

        Compound clips that use one another could otherwise expand exponentially.
        """
        count = len(list(sequence.iter(*_MEDIA_TAGS)))
        for clip in sequence.iter("ref-clip", "mc-clip"):
            if (ref := clip.get("ref")) not in counted:
                counted[ref] = self._count_clips(self._by_id[ref], counted)
            # A cut to an angle plays a small part of it, so it counts as one unless it nests more.
            is_plain = clip.tag == "mc-clip" and not _has_nested_clips(self._by_id[ref])
            count += 1 if is_plain else 1 + counted[ref]
        if count > MAX_TIMELINE_CLIPS:
            raise ValueError(f"it holds over {MAX_TIMELINE_CLIPS} clips")
        return count

    def _tracks(
        self, entries: Sequence[_Entry], kind: str, visible: Span, time_origin: Fraction
    ) -> list[schema.Track]:
        """Builds the video or the audio tracks for the entries in or near `visible`.

        `time_origin` is the parent's local time at the entries' time 0.
        """
        items = defaultdict[int, list[tuple[Fraction, Item]]](list)
        transitions = defaultdict[int, dict[Fraction, Span]](dict)
        for entry in entries:
            span = Span(entry.at, entry.at + read_time(entry.element, "duration"))
            if entry.element.tag == "transition":
                transitions[entry.lane][entry.at + _cut_offset(entry.element)] = span
            elif span.overlap(visible.padded(_HANDLE_SECONDS)):
                items[entry.lane] += self._items(entry, kind, time_origin)
        lanes = sorted(items, reverse=kind == AUDIO)
        return [t for n in lanes for t in build_tracks(items[n], transitions[n], kind, self._grid)]

    def _items(
        self, entry: _Entry, kind: str, time_origin: Fraction
    ) -> Iterator[tuple[Fraction, Item]]:
        """Yields an entry's video item, or an item for each audio component, with its start."""
        element, start = entry.element, read_time(entry.element, "start")
        if element.get("srcEnable", "all") not in ("all", kind.lower()):
            return
        clip_span = Span(start, start + read_time(element, "duration"))
        if kind == AUDIO:
            # In a split edit, the audio starts or ends at another time than the video.
            first = read_time(element, "audioStart") if "audioStart" in element.attrib else start
            length = read_time(element, "audioDuration") or clip_span.end - first
            clip_span = Span(first, first + length)
        at, time_map = entry.at + clip_span.start - start, self._time_map(element)
        owners = (
            (element, clip_span),
            *((c, clip_span.shifted(time_origin + at - clip_span.start)) for c in entry.components),
        )
        for item, origin, components in self._contents(
            element, kind, _source_span(time_map, clip_span)
        ):
            effects = attached_effects(item)
            if isinstance(item, schema.Clip) and element.tag in _MEDIA_TAGS:
                _restrict_channels(
                    item, effects, [n for c in entry.components for n in _channels(c)]
                )
            for owner, span in (*((owner, clip_span) for owner in components), *owners):
                (add_audio_effects if kind == AUDIO else add_video_effects)(effects, owner, span)
                item.enabled &= _is_enabled(owner)
            shifted = [(time, value - origin) for time, value in time_map]
            set_source_range(item, clip_span, shifted, effects, self._grid)
            item.name = element.get("name", "")
            item.markers.extend(self._markers(element, shifted))
            yield at, item

    def _time_map(self, element: Element) -> TimeMap:
        """Returns the map from an element's local time to media time, with any rate conform."""
        speed = Fraction(1)
        conform = element.find("conform-rate")
        if conform is not None and conform.get("scaleEnabled") != "0":
            rate = conform.get("srcFrameRate") or self._grid.otio_rate
            speed = conform_speed(exact_rate(float(rate)), self._grid.rate)
        points = element.findall("timeMap/timept")
        mapped = sorted((read_time(p, "time"), read_time(p, "value") * speed) for p in points)
        return mapped if len(mapped) > 1 else constant_speed_map(speed)

    def _contents(
        self, element: Element, kind: str, visible: Span
    ) -> Iterator[tuple[Item, Fraction, Sequence[Element]]]:
        """Yields what an element plays: clips, or a stack for a nested timeline.

        Each comes with the media time at which its own time is 0, and its audio component elements.
        """
        resource = self._by_id[element.get("ref")] if "ref" in element.attrib else element
        if element.tag in ("gap", "spine") or element.tag == ("audio", "video")[kind == AUDIO]:
            return
        if resource.tag == "asset":
            yield from (
                (clip, ZERO, components)
                for clip, components in self._asset_clips(element, resource, kind)
            )
        elif element.tag in (*_MEDIA_TAGS, "title"):
            yield from [(_generator_clip(element, resource), ZERO, ())] if kind == VIDEO else []
        else:
            inner = resource.find("sequence" if element.tag == "ref-clip" else "multicam")
            time_origin = ZERO if inner is None else read_time(inner, "tcStart")
            entries = list(_inner_entries(element, inner, -time_origin, kind))
            tracks = self._tracks(entries, kind, visible.shifted(-time_origin), time_origin)
            if element.tag == "clip" and (only := _only_clip(tracks, visible)):
                yield *only, ()
            elif tracks:
                yield schema.Stack(children=tracks), time_origin, ()

    def _asset_clips(
        self, element: Element, asset: Element, kind: str
    ) -> Iterator[tuple[schema.Clip, Sequence[Element]]]:
        """Yields a clip of the asset for each audio component, or just one, with its components."""
        if element.tag == "asset-clip" and asset.get(f"has{kind}") != "1":
            return
        components = element.findall(_COMPONENT_TAGS[0]) if kind == AUDIO else []
        parts = [(_channels(c), [c]) for c in components] or [(_channels(element), [])]
        if components and not any(map(_is_enabled, components)):
            named_channels = {channel for channels, _ in parts for channel in channels}
            rest = sorted(set(range(min(int(asset.get("audioChannels", 0)), 64))) - named_channels)
            parts += [(rest, [])] if rest else []
        files = asset.findall("media-rep[@kind='original-media']") or asset.findall("media-rep")
        available = Span(ZERO, read_time(asset, "duration")).shifted(read_time(asset, "start"))
        for channels, settings in parts:
            url = (files[0] if files else asset).get("src", "")
            clip = schema.Clip("", schema.ExternalReference(url, self._grid.range(available)))
            if kind == AUDIO and (track := element.get("srcID", "")).isdecimal():
                source_track = {"Source Track ID": int(track) - 1}
                source_channels = [
                    source_track | {"Source Channel ID": number} for number in channels
                ]
                clip.metadata[RESOLVE_KEY] = {"Channels": source_channels or [source_track]}
            elif kind == AUDIO:
                Effects(channels=channels).attach_to(clip)
            yield clip, settings

    def _markers(self, element: Element, time_map: TimeMap) -> Iterator[schema.Marker]:
        for marker in element.iterchildren("marker", "chapter-marker"):
            start = source_time(time_map, read_time(marker, "start"))
            marked = self._grid.range(Span(start, start + read_time(marker, "duration")))
            yield schema.Marker(marker.get("value", ""), marked, comment=marker.get("note", ""))


def _entries(
    parent: Element, shift: Fraction, lane: int, children: Iterable[Element] | None = None
) -> Iterator[_Entry]:
    """Yields a parent's story elements and, recursively, the clips connected to them.

    `shift` is added to their offsets, and `lane` to their lanes.
    """
    if children is None:
        children = parent.iterchildren(*_STORY_TAGS, "transition")
    for child in children:
        at, child_lane = read_time(child, "offset") + shift, lane + _lane(child)
        if child.tag == "audition":
            child = next(child.iterchildren(*_STORY_TAGS))
        yield _Entry(child, at, child_lane)
        nested = child.iterchildren(*_STORY_TAGS, "transition")
        connected = nested if child.tag in ("spine", "gap") else filter(_is_connected, nested)
        yield from _entries(child, at - read_time(child, "start"), child_lane, connected)


def _inner_entries(
    clip: Element, inner: Element | None, shift: Fraction, kind: str
) -> Iterator[_Entry]:
    """Yields what a compound, multicam or synchronized clip contains, with its settings for each.

    `inner` is the `<sequence>` or `<multicam>` that the clip refers to, or None if the clip holds
    its contents itself.
    """
    groups: list[tuple[Iterable[_Entry], Iterable[Element]]] = []
    if inner is None:
        children = (child for child in clip.iterchildren(*_STORY_TAGS) if not _is_connected(child))
        for entry in _entries(clip, shift, 0, children):
            synced = f"sync-source[@sourceID='{'connected' if entry.lane else 'storyline'}']/*"
            groups.append(([entry], [*clip.iterchildren(*_COMPONENT_TAGS), *clip.iterfind(synced)]))
    elif clip.tag == "ref-clip":
        groups.append((_entries(inner, shift, 0), clip.iterchildren(*_COMPONENT_TAGS)))
    else:
        angles = {angle.get("angleID"): angle for angle in inner.iterfind("mc-angle")}
        for lane, source in enumerate(clip.iterfind("mc-source")):
            if source.get("srcEnable", "all") in ("all", kind.lower()):
                entries = _entries(angles[source.get("angleID")], shift, 1000 * lane)
                groups.append((entries, [source, *source.iterchildren(*_COMPONENT_TAGS)]))
    for members, sources in groups:
        sources = [e for e in sources if kind == AUDIO or e.tag == "mc-source"]
        for entry in members:
            for settings in _settings_for(entry.element, sources):
                yield replace(entry, components=settings)


def _settings_for(element: Element, sources: Sequence[Element]) -> list[list[Element]]:
    """Returns the `sources` that apply to an element: a list for each part that plays separately.

    A file's audio is divided among the components that name its channels. Otherwise the element
    takes the first component of its role, preferring an enabled one.
    """
    inside = [child for child in element.iterchildren("*") if not _is_connected(child)]
    tags = ("audio", "asset-clip", "audio-channel-source")
    audio = [element] * (element.tag in tags) + [e for child in inside for e in child.iter(*tags)]
    roles = {e.get("role") or e.get("audioRole") or "dialogue" for e in audio}
    channels = {channel for e in audio for channel in _channels(e)}

    def applies(component: Element) -> bool:
        if component.tag == "audio-channel-source":
            return not channels or not channels.isdisjoint(_channels(component))
        role = component.get("role", "")
        return any(f"{a}.".startswith(f"{b}.") for r in roles for a, b in ((r, role), (role, r)))

    matching = [source for source in sources if source.tag in _COMPONENT_TAGS and applies(source)]
    angle = [source for source in sources if source.tag == "mc-source"]
    if element.tag in _MEDIA_TAGS and matching and all(map(_channels, matching)):
        return [[*angle, source] for source in matching]
    return [[*angle, *sorted(matching, key=lambda source: not _is_enabled(source))[:1]]]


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


def _only_clip(
    tracks: Sequence[schema.Track], visible: Span
) -> tuple[schema.Clip, Fraction] | None:
    """Unwraps a `<clip>` that only trims one file, or returns None if it does more.

    Returns the inner clip, and the `<clip>`'s local time at which the inner clip's source time is
    0.
    """
    children = [
        (c, slot)
        for t in tracks
        for c, slot in children_with_spans(t)
        if not isinstance(c, schema.Gap)
    ]
    if len(children) != 1 or not isinstance(clip := children[0][0], schema.Clip) or clip.effects:
        return None
    effects, slot = attached_effects(clip), children[0][1].padded(Fraction(1, 10))
    effects.channels = []
    if effects != NO_EFFECTS or slot.overlap(visible) not in (visible, None):
        return None
    return clip.clone(), children[0][1].start - trimmed_start(clip)


def _generator_clip(element: Element, effect: Element) -> schema.Clip:
    """Returns a clip without media for a title or a generator, with its colour if it is a solid."""
    clip = schema.Clip()
    if element.tag == "video" and _SOLID.search(f"{effect.get('name')} {effect.get('uid')}"):
        parameter = element.find("param[@name='Color']")
        rgb = re.findall(r"[\d.]+", "" if parameter is None else parameter.get("value", ""))[:3]
        levels = bytes(min(255, round(255 * float(value))) for value in rgb)
        Effects(colour=int.from_bytes(levels) if len(levels) == 3 else 0).attach_to(clip)
    return clip


def _source_span(time_map: TimeMap, clip_span: Span) -> Span:
    """Returns the range of media time that a span of local time covers."""
    times = (clip_span.start, clip_span.end, *(time for time, _ in time_map if time in clip_span))
    values = [source_time(time_map, time) for time in times]
    return Span(min(values), max(values))


def _cut_offset(transition: Element) -> Fraction:
    """Returns the cut's time in seconds into a transition: the next item's start, or the end."""
    length = read_time(transition, "duration")
    following = next(transition.itersiblings(*_STORY_TAGS), None)
    if following is None:
        return length
    return min(max(read_time(following, "offset") - read_time(transition, "offset"), ZERO), length)


def _is_connected(child: Element) -> bool:
    """Returns whether an element is connected to its parent, and not contained in it.

    A synchronized clip's audio is in a lane below, yet is contained, unless it is music or effects.
    """
    parent = child.getparent()
    is_added = child.get("audioRole", "").startswith(("music", "effects"))
    is_synced = parent is not None and parent.tag == "sync-clip" and not is_added
    return _lane(child) > 0 if is_synced else bool(_lane(child))


def _has_nested_clips(media: Element) -> bool:
    return next(media.iter("ref-clip", "mc-clip"), None) is not None


def _lane(element: Element) -> int:
    return int(element.get("lane", "0"))


def _channels(element: Element) -> list[int]:
    """Returns the source channels that an element names, counted from 0, or none for all."""
    return [int(number) - 1 for number in re.findall(r"[1-9]\d{0,2}", element.get("srcCh", ""))]


def _is_enabled(element: Element) -> bool:
    return "0" not in (element.get("enabled"), element.get("active"))
