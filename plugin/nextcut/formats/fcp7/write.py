"""Writes Final Cut Pro 7 XML for Premiere."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from pathlib import Path

from lxml import etree
from opentimelineio.opentime import RationalTime

from nextcut.files import output
from nextcut.formats.fcp7.effects import write_filters
from nextcut.formats.interface import WriteRequest
from nextcut.formats.xml_text import Element, add_element, file_url, serialize_xml
from nextcut.timeline.cut_list import CutList, CutListEvent, CutListMarker, CutListTrack
from nextcut.timeline.names import format_names
from nextcut_proto.time import first_frame_from, nearest_frame
from nextcut_proto.timecode import supports_drop_frame, timecode_from_frames
from nextcut_proto.values import MediaInfo

_STILL_DURATION_SECONDS = Fraction(3600)
# Premiere escapes it.
_DRIVE_COLON = re.compile(r"(?<=^file://localhost/[A-Za-z]):")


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
    root = etree.Element("xmeml", version="4")
    children = add_element(add_element(root, "project", name=cuts.name), "children")
    sequence = add_element(
        children, "sequence", name=cuts.name or "Sequence", duration=cuts.frame_count
    )
    # The second tells Premiere to join each pair of audio tracks into a stereo one.
    sequence.attrib.update({"id": "sequence-1", "explodedTracks": "true"})
    _add_rate(sequence, cuts.rate)
    _add_timecode(sequence, cuts.start_timecode_frame, cuts.rate, is_drop_frame)
    media = add_element(sequence, "media")
    video, audio = add_element(media, "video"), add_element(media, "audio")
    frame = _add_frame_size(add_element(video, "format"), *cuts.size)
    add_element(frame, "pixelaspectratio").text = "square"
    _add_rate(frame, cuts.rate)
    writer = _TrackWriter(cuts.rate)
    for track in cuts.tracks or [CutListTrack("", False)]:
        writer.add_track(audio if track.is_audio else video, track)
    writer.add_links()
    for marker in cuts.markers:
        _add_marker(sequence, marker, 0)
    return serialize_xml(root, "<!DOCTYPE xmeml>")


class _TrackWriter:
    """Writes a sequence's tracks, those with video first."""

    def __init__(self, rate: Fraction) -> None:
        self._rate, self._clip_count = rate, 0
        self._file_ids: dict[Path, str] = {}
        # The clips that belong together, each with a link to it.
        self._groups = defaultdict[object, list[tuple[Element, Element]]](list)

    def add_track(self, parent: Element, track: CutListTrack) -> None:
        """Adds a track. As in Premiere, audio takes one for each channel, and at least two."""
        count = max(2, *(len(_channels(e)) for e in track.events)) if track.is_audio else 1
        for channel in range(count):
            element = add_element(parent, "track")
            if count == 2:
                element.set("currentExplodedTrackIndex", str(channel))
                element.attrib.update(
                    {"premiereTrackType": "Stereo", "totalExplodedTrackCount": "2"}
                )
            place = {"mediatype": parent.tag, "trackindex": len(parent.findall("track"))}
            events = (event for event in track.events if channel < len(_channels(event)))
            for index, event in enumerate(events, 1):
                item, group = self._add_clip(element, event, channel), self._groups[event.link_key]
                # Premiere links only one video clip, so of several panes that is the first.
                if track.is_audio or not (group or event.is_background):
                    link = add_element(
                        item, "link", linkclipref=item.get("id"), **place, clipindex=index
                    )
                    if track.is_audio and len(_channels(event)) == 2:
                        add_element(link, "groupindex").text = "1"
                    group.append((item, link))
            if count == 2:
                add_element(element, "outputchannelindex").text = str(channel + 1)

    def add_links(self) -> None:
        """Gives each clip the links to its whole group, or none if it is alone."""
        for group in self._groups.values():
            for item, own in group:
                if len(group) == 1:
                    item.remove(own)
                else:
                    item.extend([link if link is own else copy(link) for _, link in group])

    def _add_clip(self, track: Element, event: CutListEvent, channel: int) -> Element:
        self._clip_count += 1
        out = event.source_frame + event.frame_count
        # That of all the media at this speed, which is how far the clip can be dragged open.
        duration = first_frame_from(_seconds_of(event.media) / abs(event.speed), self._rate)
        item = add_element(
            track,
            "clipitem",
            name=event.name,
            enabled=str(event.enabled).upper(),
            duration=max(duration, out),
            start=event.start_frame,
            end=event.end_frame,
            **{"in": event.source_frame},
            out=out,
        )
        item.set("id", f"clipitem-{self._clip_count}")
        item.set("frameBlend", "FALSE")
        _add_rate(item, self._rate)
        self._add_file(item, event.media)
        if audio := event.audio_track:
            before = sum(t.channels for t in event.media.audio_tracks if t.index < audio.index)
            number = before + _channels(event)[channel] + 1
            add_element(item, "sourcetrack", mediatype="audio", trackindex=number)
            item.set("premiereChannelType", "stereo" if len(_channels(event)) == 2 else "mono")
        for marker in event.markers:
            _add_marker(item, marker, event.source_frame - event.start_frame)
        write_filters(item, event)
        return item

    def _add_file(self, item: Element, media: MediaInfo) -> None:
        """Describes a file at its first use, and refers to that at the others."""
        if id := self._file_ids.get(media.path):
            etree.SubElement(item, "file", id=id)
            return
        has_timecode = RationalTime.is_smpte_timecode_rate(float(media.rate or 0))
        rate = media.rate if media.rate and has_timecode else self._rate
        url = _DRIVE_COLON.sub("%3a", file_url(media.path, "localhost"))
        duration = max(1, first_frame_from(_seconds_of(media), rate))
        file = add_element(item, "file", name=media.path.name, pathurl=url, duration=duration)
        file.set("id", self._file_ids.setdefault(media.path, f"file-{len(self._file_ids) + 1}"))
        _add_rate(file, rate)
        start = nearest_frame(media.timecode_start_seconds, rate)
        _add_timecode(file, start, rate, ";" in media.timecode_label)
        streams = add_element(file, "media")
        if video := media.video:
            _add_frame_size(add_element(streams, "video"), video.width, video.height)
        if tracks := media.audio_tracks:
            add_element(streams, "audio", channelcount=sum(track.channels for track in tracks))


def _seconds_of(media: MediaInfo) -> Fraction:
    return _STILL_DURATION_SECONDS if media.is_photo else media.duration


def _channels(event: CutListEvent) -> Sequence[int]:
    return event.channels or range(event.audio_track.channels if event.audio_track else 1)


def _add_marker(parent: Element, marker: CutListMarker, shift: int) -> None:
    start = marker.start_frame + shift
    # A marker on one frame has no out point.
    frames = {"in": start, "out": start + marker.frame_count if marker.frame_count > 1 else -1}
    add_element(parent, "marker", name=marker.title, comment=marker.note, **frames)


def _add_frame_size(parent: Element, width: int, height: int) -> Element:
    size = {"width": width, "height": height} if width else {}
    return add_element(parent, "samplecharacteristics", **size)


def _add_rate(parent: Element, rate: Fraction) -> None:
    add_element(parent, "rate", timebase=round(rate), ntsc=str(rate.denominator != 1).upper())


def _add_timecode(parent: Element, frame: int, rate: Fraction, is_drop_frame: bool) -> None:
    is_drop_frame = is_drop_frame and supports_drop_frame(rate)
    label, display = (
        timecode_from_frames(frame, rate, is_drop_frame),
        "DF" if is_drop_frame else "NDF",
    )
    _add_rate(
        add_element(parent, "timecode", string=label, frame=frame, displayformat=display), rate
    )
