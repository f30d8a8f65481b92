"""Reads Final Cut Pro 7 XML, which Premiere exports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import cast

from opentimelineio import schema
from opentimelineio.core import Item
from opentimelineio.opentime import TimeRange

from nextcut.formats.document import Document
from nextcut.formats.errors import convert_parse_errors, timeline_count_error
from nextcut.formats.fcp7.effects import is_enabled, is_false, read_effects, read_time_map
from nextcut.formats.interface import ReadRequest
from nextcut.formats.time_map import NORMAL_SPEED, TimeMap
from nextcut.formats.track_builder import AUDIO, VIDEO, build_tracks, set_source_range
from nextcut.formats.validation import check_built_timeline
from nextcut.formats.xml_text import Element, children_by_tag, describe_unsupported_tags, text_of
from nextcut.timeline.effects import ADJUSTMENT_NAME, Effects, Transform
from nextcut.timeline.keyframes import fade_curves
from nextcut.timeline.otio_access import RESOLVE_KEY
from nextcut.timeline.times import ZERO, FrameGrid, frame_span, trimmed_span
from nextcut_proto.limits import MAX_TIMELINE_CLIPS
from nextcut_proto.time import Span
from nextcut_proto.timecode import frames_from_timecode

_ITEMS = ("clipitem", "generatoritem")
_SUPPORTED_TAGS = """
xmeml project children sequence name duration rate timebase ntsc media video audio format
samplecharacteristics width height pixelaspectratio channelcount track clipitem start end in out
file pathurl timecode string frame displayformat marker comment enabled sourcetrack mediatype
trackindex link linkclipref clipindex groupindex outputchannelindex
"""
_SOLID = re.compile(r"colou?r|slug|black", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")
_STILL = re.compile(r"\.(png|jpe?g|tiff?|psd|bmp|tga|heic|webp)$", re.IGNORECASE)


# An element's children, by tag.
_Fields = dict[object, Element]
# The transitions directly before and after an item.
_Transitions = tuple[Element | None, Element | None]


def read(request: ReadRequest) -> Document:
    """Reads the one top-level sequence of a parsed `<xmeml>` file."""
    root, path = request.xml_root, request.path
    unsupported = describe_unsupported_tags(root, _SUPPORTED_TAGS)
    sequences = [*root.iterfind("sequence"), *root.iterfind(".//children/sequence")]
    # A project lists the sequences that are nested in another too.
    nested = {element.get("id") for element in root.iterfind(".//clipitem/sequence")} - {None}
    sequences = [element for element in sequences if element.get("id") not in nested] or sequences
    if len(sequences) != 1:
        raise timeline_count_error(path, [sequence.findtext("name", "") for sequence in sequences])
    (sequence,) = sequences
    with convert_parse_errors(path):
        timeline = check_built_timeline(_Fcp7Reader(root, sequence).timeline(), path)
        video_format = sequence.find("media/video/format/samplecharacteristics")
        size = None
        if video_format is not None:
            size = (
                int(video_format.findtext("width", "1920")),
                int(video_format.findtext("height", "1080")),
            )
    is_drop_frame = sequence.findtext("timecode/displayformat") == "DF"
    return Document(path, timeline, unsupported, size, is_drop_frame)


@dataclass(frozen=True)
class _File:
    """What a `<file>` says of itself. `available` is in its own timecode."""

    url: str
    available: Span
    available_range: TimeRange
    is_small_still: bool


@dataclass
class _ClipItem:
    """A clip, a generator or a nested sequence, as read from its element."""

    element: Element
    # On the timeline, and in the clip's own time, whose frames have `rate`.
    position: Span
    clip_span: Span
    rate: Fraction
    time_map: TimeMap
    effects: Effects
    # The tracks of a nested sequence, or a file, or None for a generator.
    content: schema.Stack | _File | None
    name: str
    enabled: bool
    has_markers: bool


class _Fcp7Reader:
    """Converts one `<sequence>` and those nested in it to OTIO."""

    def __init__(self, root: Element, sequence: Element) -> None:
        self._sequence, self._grid = (
            sequence,
            FrameGrid.from_rate(_rate(sequence.find("rate"), ZERO)),
        )
        # A file or a sequence is defined once. Later uses are empty elements with the same id.
        self._definitions = {
            (e.tag, e.get("id")): e for e in root.iter("file", "sequence") if len(e)
        }
        self._is_from_premiere = next(root.iter("pproTicksIn"), None) is not None or bool(
            root.xpath("descendant::*/@authoringApp = 'PremierePro'")
        )
        self._files: dict[tuple[Element, tuple[int, int]], _File | None] = {}
        self._count_clips(sequence, {})

    def timeline(self) -> schema.Timeline:
        sequence, rate = self._sequence, self._grid.rate
        tracks = [track for kind in (VIDEO, AUDIO) for track in self._tracks(sequence, kind, rate)]
        start = self._grid.time(_start_timecode(sequence, rate))
        timeline = schema.Timeline(sequence.findtext("name", ""), tracks, start)
        timeline.tracks.markers.extend(self._markers(sequence, rate, NORMAL_SPEED))
        return timeline

    def _resolve_reference(self, element: Element) -> Element:
        """Returns the full definition of a file or a sequence, given any use of it."""
        return (
            element
            if len(element)
            else self._definitions.get((element.tag, element.get("id")), element)
        )

    def _count_clips(self, sequence: Element, counted: dict[Element, int]) -> int:
        """Counts the clips, nested ones included, and raises ValueError if there are too many."""
        if sequence not in counted:
            clips = sequence.findall("media/*/track/clipitem")
            uses = cast(list[Element], sequence.xpath("media/*/track/clipitem/sequence"))
            counted[sequence] = len(clips) + sum(
                self._count_clips(self._resolve_reference(use), counted) for use in uses
            )
        if counted[sequence] > MAX_TIMELINE_CLIPS:
            raise ValueError(f"it holds over {MAX_TIMELINE_CLIPS} clips")
        return counted[sequence]

    def _tracks(self, sequence: Element, kind: str, rate: Fraction) -> Iterator[schema.Track]:
        sources = {
            source: list(self._read_items(source, kind, rate))
            for source in sequence.iterfind(f"media/{kind.lower()}/track")
        }
        for source, items in (_merge_channels(sources) if kind == AUDIO else sources).items():
            transitions = {
                _cut_time(transition, rate): _span(transition, rate)
                for transition in source.iterchildren("transitionitem")
                if not transition.findtext("alignment", "").endswith("black")
            }
            slots = [(item.position, self._build(item)) for item in items]
            tracks = build_tracks(slots, transitions, kind, self._grid)
            for track in tracks or ([schema.Track()] if kind == VIDEO else []):
                track.name, track.enabled = source.findtext("name", ""), is_enabled(source)
                if source.findtext("locked", "").upper() == "TRUE":
                    track.metadata[RESOLVE_KEY] = {"Locked": True}
                read_effects(source, ZERO, rate, self._is_from_premiere).attach_to(track)
                yield track

    def _read_items(self, track: Element, kind: str, rate: Fraction) -> Iterator[_ClipItem]:
        """Yields a track's items, apart from audio without a file."""
        elements = list(track.iterchildren(*_ITEMS, "transitionitem"))
        transitions = [None, *(e if e.tag == "transitionitem" else None for e in elements), None]
        for index, element in enumerate(elements):
            before, own, after = transitions[index : index + 3]
            if own is None:
                item = self._read_item(element, (before, after), kind, rate)
                if kind == VIDEO or item.content is not None:
                    yield item

    def _read_item(
        self, element: Element, transitions: _Transitions, kind: str, rate: Fraction
    ) -> _ClipItem:
        fields = children_by_tag(element)
        position, clip_span, clip_rate = _read_times(fields, transitions, rate)
        effects, has_filters = Effects(), "filter" in fields
        if has_filters or "compositemode" in fields:
            effects = read_effects(element, clip_span.start, clip_rate, self._is_from_premiere)
        if transitions != (None, None):
            fades = fade_curves(float(position.duration), *_fade_lengths(transitions, rate))
            (effects.gains if kind == AUDIO else effects.opacities).extend(fades)
        content: schema.Stack | _File | None
        if (nested := fields.get("sequence")) is not None:
            nested = self._resolve_reference(nested)
            tracks = self._tracks(nested, kind, _rate(nested.find("rate"), clip_rate))
            available = trimmed_span(content := schema.Stack(children=list(tracks)))
        else:
            content = self._read_source(element, fields, kind, clip_rate, effects)
            available = content.available if content else Span(ZERO, ZERO)
        time_map = (
            read_time_map(element, clip_rate, available.duration, clip_span.start)
            if has_filters
            else NORMAL_SPEED
        )
        return _ClipItem(
            *(element, position, clip_span, clip_rate, time_map.shifted(available.start), effects),
            content=content,
            name=text_of(fields.get("name")),
            enabled=not is_false(text_of(fields.get("enabled"))),
            has_markers="marker" in fields,
        )

    def _read_source(
        self, element: Element, fields: _Fields, kind: str, rate: Fraction, effects: Effects
    ) -> _File | None:
        """Returns the file that an item plays, or None for a generator.

        It also adds the colour, the channels and the scaling that this implies to `effects`.
        """
        reference = fields.get("file")
        source = element if reference is None else self._resolve_reference(reference)
        if (key := (source, rate.as_integer_ratio())) not in self._files:
            self._files[key] = _read_file(source, rate, self._sequence)
        if (file := self._files[key]) is None:
            generator = source.findtext("mediaSource") or source.findtext("effect/effectid") or ""
            if generator.lower() == "slug" and reference is not None:
                # Adjustment layers and Fusion titles are exported as slugs too, with their names.
                name = element.findtext("name", "")
                if name != source.findtext("name") or ADJUSTMENT_NAME.search(name):
                    generator = name
            effects.colour = _fill_colour(element) if _SOLID.search(generator) else None
            return None
        track = fields.get("sourcetrack") if kind == AUDIO else None
        if track is not None and (number := _number(children_by_tag(track).get("trackindex"))) >= 1:
            is_left = element.get("premiereChannelType") == "stereo" and number % 2 == 1
            effects.channels = [int(number) - 1, int(number)][: 1 + is_left]
        if self._is_from_premiere and not effects.transforms and file.is_small_still:
            effects.transforms.append(Transform(fit="none"))
        return file

    def _build(self, source: _ClipItem) -> Item:
        """Returns the OTIO clip or nested stack for an item."""
        item: Item
        if isinstance(file := source.content, _File):
            item = schema.Clip("", schema.ExternalReference(file.url, file.available_range))
        else:
            item = schema.Clip() if source.content is None else source.content
        set_source_range(item, source.clip_span, source.time_map, source.effects, self._grid)
        item.name, item.enabled = source.name, source.enabled
        if source.has_markers:
            item.markers.extend(self._markers(source.element, source.rate, source.time_map))
        return item

    def _markers(
        self, parent: Element, rate: Fraction, time_map: TimeMap
    ) -> Iterator[schema.Marker]:
        for marker in parent.iterfind("marker"):
            first = _frames(marker, "in")
            marked = Span(ZERO, max(ZERO, _frames(marker, "out") - first) / rate)
            marked = marked.shifted(time_map.source_time(first / rate))
            title, note = marker.findtext("name", ""), marker.findtext("comment", "")
            yield schema.Marker(title, self._grid.range(marked), comment=note)


def _read_file(file: Element, rate: Fraction, sequence: Element) -> _File | None:
    """Reads a file's definition, unless it has no path. `rate` counts if it states none."""
    if not (url := file.findtext("pathurl", "").strip()):
        return None
    rate = _rate(file.find("rate"), rate)
    available = Span(ZERO, max(0, _frames(file, "duration")) / rate)
    available = available.shifted(_start_timecode(file, rate))
    available_range = FrameGrid.from_rate(rate).range(available)
    return _File(url, available, available_range, _is_small_still(file, sequence))


def _read_times(
    fields: _Fields, transitions: _Transitions, rate: Fraction
) -> tuple[Span, Span, Fraction]:
    """Returns an item's span on the timeline, that in its own time, and its own frame rate.

    A start or an end within a transition is written as -1, and is read as the transition's cut. The
    in and out points include the whole transition.
    """
    cuts, outer = [], []
    for tag, transition in zip(("start", "end"), transitions, strict=True):
        if (frame := _number(fields.get(tag))) != -1:
            cuts.append(frame)
        elif transition is not None and tag in fields:
            cuts.append(_cut_time(transition, rate) * rate)
        else:
            raise ValueError(f"the clip {text_of(fields.get('name'))!r} has no {tag}")
        outer.append(_frames(transition, tag) if frame < 0 and transition is not None else frame)
    position, first = frame_span(cuts[0], cuts[1], rate), _number(fields.get("in"))
    own_rate, count = _rate(fields.get("rate"), rate), outer[1] - outer[0]
    # A clip states its file's rate, but its in and out points may count the sequence's frames.
    if _number(fields.get("out")) - first == count and own_rate != rate:
        own_rate = rate if abs(own_rate / rate - 1) * count >= 1 else own_rate
    # From here on, in the sequence's frames.
    start = max(0, first) if own_rate == rate else max(0, first) * rate / own_rate
    if transitions[0] is not None and _number(fields["start"]) == -1:
        start += cuts[0] - outer[0]
    return position, frame_span(start, start + cuts[1] - cuts[0], rate), own_rate


def _cut_time(transition: Element, rate: Fraction) -> Fraction:
    """Returns the time of the cut within a transition, which depends on its alignment."""
    span, side = _span(transition, rate), transition.findtext("alignment", "").partition("-")[0]
    return {"start": span.start, "end": span.end}.get(side, int(span.middle * rate) / rate)


def _fade_lengths(transitions: _Transitions, rate: Fraction) -> Iterator[float]:
    """Yields the lengths of an item's fade in and fade out, in seconds, or 0 for none."""
    for transition, alignment in zip(transitions, ("start-black", "end-black"), strict=True):
        is_fade = transition is not None and transition.findtext("alignment") == alignment
        yield float(_span(transition, rate).duration) if transition is not None and is_fade else 0


def _merge_channels(tracks: dict[Element, list[_ClipItem]]) -> dict[Element, list[_ClipItem]]:
    """Returns the tracks with each audio item merged into an earlier one that differs by channel.

    The format has a clip for each channel, where the editor shows one clip.
    """
    merged: dict[Element, list[_ClipItem]] = {track: [] for track in tracks}
    seen = defaultdict[object, list[_ClipItem]](list)
    for track, items in tracks.items():
        is_track_enabled = is_enabled(track)
        for item in items:
            source = item.content.url if isinstance(item.content, _File) else item.name
            earlier = seen[source, item.position.start.as_integer_ratio(), is_track_enabled]
            first = next(
                (other for other in earlier if _is_same_but_for_channels(other, item)), None
            )
            if first is None:
                earlier.append(item)
                merged[track].append(item)
            elif first.effects.channels and item.effects.channels:
                first.effects.channels = sorted({*first.effects.channels, *item.effects.channels})
    return merged


def _is_same_but_for_channels(one: _ClipItem, other: _ClipItem) -> bool:
    first, second = (
        (item.clip_span, item.time_map, item.enabled, vars(item.effects) | {"channels": None})
        for item in (one, other)
    )
    return first == second


def _is_small_still(file: Element, sequence: Element) -> bool:
    """Returns whether the file is a still smaller than the frame, which Premiere does not scale."""
    size, frame = (
        [
            _frames(parent, f"media/video/{place}samplecharacteristics/{side}")
            for side in ("width", "height")
        ]
        for parent, place in ((file, ""), (sequence, "format/"))
    )
    is_small = 0 < size[0] < frame[0] and 0 < size[1] < frame[1]
    return is_small and bool(_STILL.search(file.findtext("pathurl", "").strip()))


def _fill_colour(item: Element) -> int:
    """Returns a colour generator's colour as 0xRRGGBB."""
    path = "effect/parameter[parameterid='fillcolor']/value/"
    levels = (
        min(255, max(0, int(_frames(item, path + name)))) for name in ("red", "green", "blue")
    )
    return int.from_bytes(bytes(levels))


def _span(element: Element, rate: Fraction) -> Span:
    return Span(_frames(element, "start") / rate, _frames(element, "end") / rate)


def _frames(parent: Element, path: str) -> int | Fraction:
    return _number(parent.find(path))


def _number(element: Element | None) -> int | Fraction:
    """Returns an element's number, or -1 if it is absent, which is the format's own convention."""
    return -1 if element is None else _parse_number(element.text or "")


@lru_cache(maxsize=1 << 12)
def _parse_number(text: str) -> int | Fraction:
    if not (found := _NUMBER.fullmatch(text := text.strip() or "-1")):
        raise ValueError(f"{text} is not a number")
    return Fraction(text) if found[1] else int(text)


def _rate(rate: Element | None, default: Fraction) -> Fraction:
    """Returns the frame rate of a `<rate>`, or `default`. A default of 0 makes it required."""
    fields = {} if rate is None else children_by_tag(rate)
    if (base := _number(fields.get("timebase"))) <= 0:
        if not default:
            raise ValueError("it states no frame rate")
        return default
    return _exact_rate(base, text_of(fields.get("ntsc")))


@lru_cache
def _exact_rate(base: int | Fraction, ntsc: str) -> Fraction:
    return Fraction(round(base) * 1000, 1001) if ntsc.strip().upper() == "TRUE" else Fraction(base)


def _start_timecode(parent: Element, rate: Fraction) -> Fraction:
    """Returns the start timecode of a sequence or a file, in seconds."""
    if (timecode := parent.find("timecode")) is None:
        return ZERO
    rate = _rate(timecode.find("rate"), rate)
    if (frame := _frames(timecode, "frame")) >= 0:
        return frame / rate
    return frames_from_timecode(timecode.findtext("string") or "00:00:00:00", rate) / rate
