"""Writes Final Cut Pro 7 XML for Premiere."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from opentimelineio.opentime import RationalTime

from nextcut.files import output
from nextcut.formats.fcp7.effects import write_filters
from nextcut.formats.fcp7.nodes import Node
from nextcut.formats.interface import WriteRequest
from nextcut.formats.xml_text import file_url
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
    root = Node("xmeml")
    root.attributes["version"] = "4"
    children = root.add("project", name=cuts.name).add("children")
    sequence = children.add("sequence", name=cuts.name or "Sequence", duration=cuts.frame_count)
    # The second tells Premiere to join each pair of audio tracks into a stereo one.
    sequence.attributes = {"id": "sequence-1", "explodedTracks": "true"}
    _add_rate(sequence, cuts.rate)
    _add_timecode(sequence, cuts.start_timecode_frame, cuts.rate, is_drop_frame)
    media = sequence.add("media")
    video, audio = media.add("video"), media.add("audio")
    frame = _add_frame_size(video.add("format"), *cuts.size)
    frame.add_texts(pixelaspectratio="square")
    _add_rate(frame, cuts.rate)
    writer = _TrackWriter(cuts.rate)
    for track in cuts.tracks or [CutListTrack("", False)]:
        writer.add_track(audio if track.is_audio else video, track)
    writer.add_links()
    for marker in cuts.markers:
        _add_marker(sequence, marker, 0)
    return f"<?xml version='1.0' encoding='utf-8'?>\n<!DOCTYPE xmeml>\n{root}"


class _TrackWriter:
    """Writes a sequence's tracks, those with video first."""

    def __init__(self, rate: Fraction) -> None:
        self._rate, self._clip_count = rate, 0
        self._track_counts = {"video": 0, "audio": 0}
        self._file_ids: dict[Path, str] = {}
        self._durations: dict[tuple[Path, tuple[int, int]], int] = {}
        # The clips that belong together, each with a link to it.
        self._groups = defaultdict[object, list[tuple[Node, str]]](list)

    def add_track(self, parent: Node, track: CutListTrack) -> None:
        """Adds a track. As in Premiere, audio takes one for each channel, and at least two."""
        count = max(2, *(len(_channels(e)) for e in track.events)) if track.is_audio else 1
        for channel in range(count):
            element = parent.add("track")
            if count == 2:
                element.attributes = {
                    "currentExplodedTrackIndex": str(channel),
                    "premiereTrackType": "Stereo",
                    "totalExplodedTrackCount": "2",
                }
            self._track_counts[parent.tag] += 1
            place = {"mediatype": parent.tag, "trackindex": self._track_counts[parent.tag]}
            events = (event for event in track.events if channel < len(_channels(event)))
            for index, event in enumerate(events, 1):
                item, group = self._add_clip(element, event, channel), self._groups[event.link_key]
                # Premiere links only one video clip, so of several panes that is the first.
                if track.is_audio or not (group or event.is_background):
                    link = item.add(
                        "link", linkclipref=item.attributes["id"], **place, clipindex=index
                    )
                    if track.is_audio and len(_channels(event)) == 2:
                        link.add_texts(groupindex=1)
                    group.append((item, str(item.children.pop())))
            if count == 2:
                element.add_texts(outputchannelindex=channel + 1)

    def add_links(self) -> None:
        """Gives each clip the links to its whole group, or none if it is alone."""
        for group in self._groups.values():
            links = [link for _, link in group] if len(group) > 1 else []
            for item, _ in group:
                item.children += links

    def _add_clip(self, track: Node, event: CutListEvent, channel: int) -> Node:
        self._clip_count += 1
        out = event.source_frame + event.frame_count
        item = track.add(
            "clipitem",
            name=event.name,
            enabled=str(event.enabled).upper(),
            duration=max(self._whole_duration(event), out),
            start=event.start_frame,
            end=event.end_frame,
            **{"in": event.source_frame},
            out=out,
        )
        item.attributes = {"id": f"clipitem-{self._clip_count}", "frameBlend": "FALSE"}
        _add_rate(item, self._rate)
        self._add_file(item, event.media)
        if audio := event.audio_track:
            before = sum(t.channels for t in event.media.audio_tracks if t.index < audio.index)
            number = before + _channels(event)[channel] + 1
            item.add("sourcetrack", mediatype="audio", trackindex=number)
            is_stereo = len(_channels(event)) == 2
            item.attributes["premiereChannelType"] = "stereo" if is_stereo else "mono"
        for marker in event.markers:
            _add_marker(item, marker, event.source_frame - event.start_frame)
        write_filters(item, event)
        return item

    def _whole_duration(self, event: CutListEvent) -> int:
        """Returns the frames of all the media at its speed: how far a clip can be dragged open."""
        if (key := (event.media.path, event.speed.as_integer_ratio())) not in self._durations:
            seconds = _seconds_of(event.media) / abs(event.speed)
            self._durations[key] = first_frame_from(seconds, self._rate)
        return self._durations[key]

    def _add_file(self, item: Node, media: MediaInfo) -> None:
        """Describes a file at its first use, and refers to that at the others."""
        if id := self._file_ids.get(media.path):
            item.add("file").attributes["id"] = id
            return
        has_timecode = RationalTime.is_smpte_timecode_rate(float(media.rate or 0))
        rate = media.rate if media.rate and has_timecode else self._rate
        url = _DRIVE_COLON.sub("%3a", file_url(media.path, "localhost"))
        duration = max(1, first_frame_from(_seconds_of(media), rate))
        file = item.add("file", name=media.path.name, pathurl=url, duration=duration)
        file.attributes["id"] = self._file_ids[media.path] = f"file-{len(self._file_ids) + 1}"
        _add_rate(file, rate)
        start = nearest_frame(media.timecode_start_seconds, rate)
        _add_timecode(file, start, rate, ";" in media.timecode_label)
        streams = file.add("media")
        if video := media.video:
            _add_frame_size(streams.add("video"), video.width, video.height)
        if tracks := media.audio_tracks:
            streams.add("audio", channelcount=sum(track.channels for track in tracks))


def _seconds_of(media: MediaInfo) -> Fraction:
    return _STILL_DURATION_SECONDS if media.is_photo else media.duration


def _channels(event: CutListEvent) -> Sequence[int]:
    return event.channels or range(event.audio_track.channels if event.audio_track else 1)


def _add_marker(parent: Node, marker: CutListMarker, shift: int) -> None:
    start = marker.start_frame + shift
    # A marker on one frame has no out point.
    frames = {"in": start, "out": start + marker.frame_count if marker.frame_count > 1 else -1}
    parent.add("marker", name=marker.title, comment=marker.note, **frames)


def _add_frame_size(parent: Node, width: int, height: int) -> Node:
    size = {"width": width, "height": height} if width else {}
    return parent.add("samplecharacteristics", **size)


def _add_rate(parent: Node, rate: Fraction) -> None:
    parent.add("rate", timebase=round(rate), ntsc=str(rate.denominator != 1).upper())


def _add_timecode(parent: Node, frame: int, rate: Fraction, is_drop_frame: bool) -> None:
    is_drop_frame = is_drop_frame and supports_drop_frame(rate)
    label, display = (
        timecode_from_frames(frame, rate, is_drop_frame),
        "DF" if is_drop_frame else "NDF",
    )
    _add_rate(parent.add("timecode", string=label, frame=frame, displayformat=display), rate)
