"""Writes Final Cut Pro 7 XML for Premiere with OTIO's adapter, then adds what that leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from lxml import etree
from opentimelineio import adapters, schema
from opentimelineio.opentime import RationalTime

from nextcut.files import output
from nextcut.formats.fcp7.effects import write_filters
from nextcut.formats.interface import WriteRequest
from nextcut.formats.xml_text import Element, file_url, sanitize_text, serialize_xml
from nextcut.timeline.clips import full_available_range
from nextcut.timeline.cut_list import CutList, CutListEvent, CutListMarker, CutListTrack
from nextcut.timeline.names import format_names
from nextcut.timeline.times import FrameGrid
from nextcut_proto.time import Span
from nextcut_proto.timecode import supports_drop_frame

ADAPTER = "fcp_xml"
_STILL_DURATION_SECONDS = 3600


def write(request: WriteRequest) -> list[str]:
    """Writes the timeline's cut list as Final Cut Pro 7 XML, and returns notes for the user."""
    output.write_text(request.path, serialize(request.cuts, request.is_drop_frame))
    names = list(dict.fromkeys(e.name for e in request.cuts.events if _may_be_misplaced(e)))
    note = (
        "This format cannot place a clip that is flipped, stretched or stored on its side: "
        f"{format_names(names)}. Check them in the new frame."
    )
    return [note] if names else []


def _may_be_misplaced(event: CutListEvent) -> bool:
    if not event.enabled or (motion := event.motion) is None:
        return False
    is_on_its_side = bool(event.media.video and event.media.video.rotation % 180)
    is_flipped = motion.is_flipped("scale_x") or motion.is_flipped("scale_y")
    return is_on_its_side or is_flipped or motion.is_stretched


def serialize(cuts: CutList, is_drop_frame: bool) -> str:
    """Returns the cut list as Final Cut Pro 7 XML."""
    grid, ids = FrameGrid.from_rate(cuts.rate), dict[int, CutListEvent]()
    tracks = [
        _track(track, channel, grid, ids)
        for track in cuts.tracks
        for channel in range(_track_count(track))
    ]
    video_format = {
        "rate": _rate(cuts.rate),
        **_frame_size(*cuts.size),
        "pixelaspectratio": "square",
    }
    settings = {
        "media": {"video": {"format": {"samplecharacteristics": video_format}}},
        "timecode": _timecode(is_drop_frame, cuts.rate),
    }
    start = grid.time(cuts.start_timecode_frame / cuts.rate)
    tracks = tracks or [schema.Track(children=[grid.gap(cuts.frame_count / cuts.rate)])]
    timeline = schema.Timeline(sanitize_text(cuts.name), tracks, start, {ADAPTER: settings})
    timeline.tracks.markers.extend(_marker(marker, 0, grid) for marker in cuts.markers)
    root = etree.fromstring(adapters.write_to_string(timeline, ADAPTER).encode())
    for item in root.iter("clipitem"):
        write_filters(item, _event_of(item, ids))
    _add_links(root, ids)
    return serialize_xml(root, "<!DOCTYPE xmeml>")


def _track_count(track: CutListTrack) -> int:
    """Returns how many XML tracks a track needs.

    Premiere writes a stereo track as two. With more channels than two, each gets a mono track.
    """
    return max(2, *(len(_channels(event)) for event in track.events)) if track.is_audio else 1


def _channels(event: CutListEvent) -> Sequence[int]:
    return event.channels or range(event.audio_track.channels if event.audio_track else 1)


def _track(
    track: CutListTrack, channel: int, grid: FrameGrid, ids: dict[int, CutListEvent]
) -> schema.Track:
    """Builds the OTIO track for one channel, and adds its events to `ids` by clip number."""
    otio_track, end = schema.Track(kind="Audio" if track.is_audio else "Video"), 0
    if _track_count(track) == 2:
        otio_track.metadata[ADAPTER] = {
            "@currentExplodedTrackIndex": str(channel),
            "@totalExplodedTrackCount": "2",
            "@premiereTrackType": "Stereo",
        }
    for event in (e for e in track.events if channel < len(_channels(e))):
        otio_track.extend(
            [grid.gap((event.start_frame - end) / grid.rate)] if event.start_frame > end else []
        )
        otio_track.append(_clip(event, channel, len(ids) + 1, grid))
        ids[len(ids) + 1], end = event, event.end_frame
    return otio_track


def _clip(event: CutListEvent, channel: int, number: int, grid: FrameGrid) -> schema.Clip:
    media = event.media
    # Without an id of its own, a second use of the same range is written as the first.
    metadata: dict[str, object] = {
        "@id": f"clipitem-{number}",
        "enabled": str(event.enabled).upper(),
    }
    if audio := event.audio_track:
        before = sum(track.channels for track in media.audio_tracks if track.index < audio.index)
        metadata["sourcetrack"] = {
            "mediatype": "audio",
            "trackindex": before + _channels(event)[channel] + 1,
        }
        metadata["@premiereChannelType"] = "stereo" if len(_channels(event)) == 2 else "mono"
    described = media
    if media.is_photo:
        described = replace(media, duration=Fraction(_STILL_DURATION_SECONDS))
    elif not RationalTime.is_smpte_timecode_rate(float(media.rate or 0)):
        described = replace(media, video=None)
    available = full_available_range(described, grid, media.timecode_start_seconds)
    timecode = _timecode(";" in media.timecode_label, described.rate or grid.rate)
    file = {"media": dict(_streams(event)), "timecode": timecode}
    reference = schema.ExternalReference(
        file_url(media.path, "localhost"), available, {ADAPTER: file}
    )
    reference.name = sanitize_text(media.path.name)
    source = grid.range(replace(event, speed=Fraction(1)).to_source_range(grid).timecode_span)
    markers = [
        _marker(marker, event.source_frame - event.start_frame, grid) for marker in event.markers
    ]
    return schema.Clip(
        sanitize_text(event.name), reference, source, {ADAPTER: metadata}, markers=markers
    )


def _streams(event: CutListEvent) -> Iterator[tuple[str, object]]:
    if video := event.media.video:
        yield "video", {"samplecharacteristics": _frame_size(video.width, video.height)}
    if tracks := event.media.audio_tracks:
        yield "audio", {"channelcount": sum(track.channels for track in tracks)}


def _event_of(item: Element, ids: Mapping[int, CutListEvent]) -> CutListEvent:
    return ids[int(item.attrib["id"].removeprefix("clipitem-"))]


def _add_links(root: Element, ids: Mapping[int, CutListEvent]) -> None:
    """Links each video clip with its audio clips, which the adapter does not do.

    Premiere links only one video clip, so of several panes that is the first.
    """
    groups = defaultdict[object, list[tuple[Element, tuple[object, ...]]]](list)
    for kind in ("video", "audio"):
        for track_number, track in enumerate(root.iterfind(f".//sequence/media/{kind}/track"), 1):
            for index, item in enumerate(track.iterfind("clipitem"), 1):
                event = _event_of(item, ids)
                group = groups[event.link_key]
                if kind == "audio" or not (group or event.is_background):
                    group.append((item, (item.attrib["id"], kind, track_number, index)))
    for group in (group for group in groups.values() if len(group) > 1):
        for item, _ in group:
            for _, values in group:
                link = etree.SubElement(item, "link")
                tags = ("linkclipref", "mediatype", "trackindex", "clipindex")
                for tag, value in zip(tags, values, strict=True):
                    etree.SubElement(link, tag).text = str(value)


def _marker(marker: CutListMarker, shift: int, grid: FrameGrid) -> schema.Marker:
    start = (marker.start_frame + shift) / grid.rate
    marked = grid.range(Span(start, start + marker.frame_count / grid.rate))
    return schema.Marker(
        sanitize_text(marker.title),
        marked,
        metadata={ADAPTER: {"comment": sanitize_text(marker.note)}},
    )


def _frame_size(width: int, height: int) -> dict[str, object]:
    return {"width": width, "height": height} if width else {}


def _rate(rate: Fraction) -> dict[str, object]:
    return {"timebase": round(rate), "ntsc": "TRUE" if rate.denominator == 1001 else "FALSE"}


def _timecode(is_drop_frame: bool, rate: Fraction) -> dict[str, str]:
    return {"displayformat": "DF" if is_drop_frame and supports_drop_frame(rate) else "NDF"}
