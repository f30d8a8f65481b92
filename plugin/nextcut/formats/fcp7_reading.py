"""Reads Final Cut Pro 7 XML, which Premiere exports, through OTIO's adapter and round its gaps."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from opentimelineio import adapters, schema
from opentimelineio.core import Item

from nextcut.formats.checking import only_timeline
from nextcut.formats.document import Document, adapter_faults, not_just_one
from nextcut.formats.xml_text import Element, tags_beyond, xml_of
from nextcut.timeline.clips import RESOLVE
from nextcut.timeline.times import ZERO, Grid, seconds, span_of, trimmed_span
from nextcut_proto.time import Span, exact_rate

ADAPTER = "fcp_xml"
_WRITTEN_AGAIN = """
xmeml project children sequence name duration rate timebase ntsc media video audio format
samplecharacteristics width height pixelaspectratio channelcount track clipitem start end in out
file pathurl timecode string frame displayformat marker comment enabled sourcetrack mediatype
trackindex link linkclipref clipindex
"""


def read(root: Element, path: Path) -> Document:
    unread = tags_beyond(root, _WRITTEN_AGAIN)
    sequences = [*root.iterfind("sequence"), *root.iterfind(".//children/sequence")]
    if len(sequences) != 1:
        raise not_just_one(path, [sequence.findtext("name", "") for sequence in sequences])
    # The adapter looks for a nested sequence's tracks one level too high, and finds none.
    for media in root.findall(".//clipitem/sequence/media"):
        for kind in list(media):
            media.addprevious(kind)
    with adapter_faults(path):
        timeline = only_timeline(adapters.read_from_string(xml_of(root), ADAPTER), path)
        for item in (timeline.tracks, *timeline.find_children(descended_from_type=Item)):
            _take_from_metadata(item)
        shape = sequences[0].find("media/video/format/samplecharacteristics")
        size = None
        if shape is not None:
            size = int(shape.findtext("width", "1920")), int(shape.findtext("height", "1080"))
    is_drop_frame = sequences[0].findtext("timecode/displayformat") == "DF"
    return Document(path, timeline, unread, size, is_drop_frame)


def _take_from_metadata(item: Item) -> None:
    own = item.metadata.get(ADAPTER, {})
    item.enabled = str(own.get("enabled")).upper() != "FALSE"
    if str(own.get("locked")).upper() == "TRUE":
        item.metadata[RESOLVE] = {"Locked": True}
    available = item.media_reference.available_range if isinstance(item, schema.Clip) else None
    origin = seconds(available.start_time) if available else ZERO
    for marker in item.markers:
        marker.comment = marker.metadata.get(ADAPTER, {}).get("comment") or ""
        grid = Grid.at(exact_rate(marker.marked_range.start_time.rate))
        marker.marked_range = grid.range(span_of(marker.marked_range).shifted(origin))
    for effect in list(item.effects):
        if (speed := _speed(effect.metadata.get(ADAPTER, {}))) and available:
            # In points count the retimed clip's frames; in reverse, from the file's end.
            plays = trimmed_span(item).shifted(-origin)
            start = plays.start * speed if speed > 0 else span_of(available).duration
            start += origin + min(speed, ZERO) * plays.end
            grid = Grid.at(exact_rate(item.source_range.duration.rate))
            item.source_range = grid.range(Span(start, start + plays.duration))
            item.effects.append(schema.LinearTimeWarp(time_scalar=float(speed)))


def _speed(effect: Mapping[str, Any]) -> Fraction | None:
    if effect.get("effectid") != "timeremap":
        return None
    listed = effect.get("parameter", [])
    values = {p["parameterid"]: p.get("value") for p in ([listed] if "name" in listed else listed)}
    speed = abs(Fraction(values.get("speed") or 100)) / 100
    return -speed if values.get("reverse") == "TRUE" else speed
