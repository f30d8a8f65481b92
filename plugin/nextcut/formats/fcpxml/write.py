"""Writes Final Cut Pro X XML, version 1.8."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from nextcut.files import output
from nextcut.formats.fcpxml.conform import conform_speed, rate_name
from nextcut.formats.fcpxml.effects import write_level, write_motion
from nextcut.formats.fcpxml.times import format_time
from nextcut.formats.interface import WriteRequest
from nextcut.formats.xml_text import Element, file_url, sanitize_text, serialize_xml
from nextcut.timeline.cut_list import CutList, CutListEvent, CutListMarker, CutListTrack
from nextcut.timeline.times import ZERO
from nextcut_proto.time import frame_seconds
from nextcut_proto.values import MediaInfo

_BLUR_UID = ".../Effects.localized/Blur.localized/Gaussian.localized/Gaussian.moef"
_BLUR_AMOUNT_KEY = "9999/986883370/100/986883376/2/100"
# Final Cut refuses the whole file if a name has one of these.
_NOT_IN_NAME = re.compile(r"[/\r\n]")


def write(request: WriteRequest) -> list[str]:
    """Writes the timeline's cut list as FCPXML. It has no notes for the user."""
    output.write_text(request.path, serialize(request.cuts, request.is_drop_frame))
    return []


def serialize(cuts: CutList, is_drop_frame: bool) -> str:
    """Returns the cut list as FCPXML."""
    root = etree.Element("fcpxml", version="1.8")
    writer = _FcpxmlWriter(cuts, etree.SubElement(root, "resources"))
    library_event = etree.SubElement(etree.SubElement(root, "library"), "event", name="nextcut")
    sequence = etree.SubElement(
        etree.SubElement(library_event, "project", name=_name(cuts.name)),
        "sequence",
        duration=format_time(cuts.frame_count / cuts.rate),
        format=writer.format_id(cuts.rate, *cuts.size),
        tcFormat="DF" if is_drop_frame else "NDF",
        tcStart=format_time(cuts.start_timecode_frame / cuts.rate),
        audioLayout="stereo",
        audioRate="48k",
    )
    writer.fill(etree.SubElement(sequence, "spine"))
    return serialize_xml(root, "<!DOCTYPE fcpxml>")


def is_conformed(media: MediaInfo, speed: Fraction, rate: Fraction) -> bool:
    """Returns whether `speed` is Final Cut's own conform of the file to the timeline's `rate`."""
    if speed == 1 or media.rate is None:
        return False
    return speed == conform_speed(media.rate, rate) and rate_name(media.rate) is not None


def _name(text: str) -> str:
    return _NOT_IN_NAME.sub("-", sanitize_text(text))


class _Item(NamedTuple):
    """A clip or a gap that was written, which starts at `start` in its own local time.

    `rate` is the number of the timeline's frames in a second of that time.
    """

    element: Element
    start_frame: int
    start: Fraction
    rate: Fraction
    markers: tuple[CutListMarker, ...] = ()

    def time_at(self, frame: int) -> Fraction:
        """Returns its local time at a frame of the timeline."""
        later = frame - self.start_frame
        return self.start + frame_seconds(later, self.rate) if later else self.start

    def add_markers(self, markers: Iterable[CutListMarker]) -> None:
        for marker in markers:
            attributes = {
                "start": format_time(self.time_at(marker.start_frame)),
                "duration": format_time(marker.frame_count / self.rate),
                "value": sanitize_text(marker.title),
                "note": sanitize_text(marker.note),
            }
            etree.SubElement(self.element, "marker", attributes)


class _FcpxmlWriter:
    """Writes a cut list into a `<spine>`, and its formats and assets into `<resources>`."""

    def __init__(self, cuts: CutList, resources: Element) -> None:
        self._cuts, self._resources = cuts, resources
        self._ids: dict[str | tuple[Fraction | None, int, int], str] = {}
        self._assets: dict[Path, Element] = {}

    def fill(self, spine: Element) -> None:
        """Writes the lowest video track as the primary storyline, and connects the rest to it.

        A background is connected below the storyline.
        """
        cuts = self._cuts
        video = [t for t in cuts.tracks if not t.is_audio and not t.is_background]
        video = video or [CutListTrack("", False)]
        below = [track for track in reversed(cuts.tracks) if track.is_background]
        below += [track for track in cuts.tracks if track.is_audio]
        storyline = list(self._add_storyline(spine, video[0].events))
        starts = [parent.start_frame for parent in storyline]
        connected = [*enumerate(video[1:], 1), *((-n, track) for n, track in enumerate(below, 1))]
        for lane, track in connected:
            for event in track.events:
                parent = storyline[bisect_right(starts, event.start_frame) - 1]
                clip = self._add_clip(parent.element, event, parent.time_at(event.start_frame))
                clip.element.set("lane", str(lane))
                clip.add_markers(event.markers)
                if event.is_background:
                    self._add_blur(clip.element)
        # Within an element, markers must come after the connected clips.
        for parent in storyline:
            parent.add_markers(parent.markers)
        for marker in cuts.markers:
            storyline[bisect_right(starts, marker.start_frame) - 1].add_markers((marker,))

    def format_id(self, rate: Fraction | None, width: int, height: int) -> str:
        """Returns the id of a `<format>`, which is added if it is new. A still has no rate."""
        if (key := (rate, width, height)) not in self._ids:
            self._ids[key] = self._unused_id()
            element = etree.SubElement(self._resources, "format", id=self._ids[key])
            element.attrib.update({"width": str(width), "height": str(height)})
            if rate:
                element.set("frameDuration", f"{rate.denominator}/{rate.numerator}s")
            else:
                element.set("name", "FFVideoFormatRateUndefined")
        return self._ids[key]

    def _add_storyline(self, spine: Element, events: list[CutListEvent]) -> Iterator[_Item]:
        """Adds the clips, and gaps between them, and yields each."""
        cuts, end = self._cuts, 0
        for event in (*events, None):
            if (at := event.start_frame if event else cuts.frame_count) > end:
                gap = etree.SubElement(spine, "gap", name="Gap", start="0s")
                gap.set("offset", format_time((cuts.start_timecode_frame + end) / cuts.rate))
                gap.set("duration", format_time((at - end) / cuts.rate))
                yield _Item(gap, end, ZERO, cuts.rate)
            if event:
                offset = frame_seconds(cuts.start_timecode_frame + at, cuts.rate)
                yield self._add_clip(spine, event, offset)
                end = event.end_frame

    def _add_clip(self, parent: Element, event: CutListEvent, offset: Fraction) -> _Item:
        media, rate = event.media, self._cuts.rate
        local_rate = rate / event.speed if is_conformed(media, event.speed, rate) else rate
        start = frame_seconds(event.source_frame, local_rate)
        if origin := media.timecode_start_seconds:
            start += origin
        attributes = {
            "name": _name(event.name),
            "offset": format_time(offset),
            "start": format_time(start),
            "duration": format_time(frame_seconds(event.frame_count, rate)),
        }
        # As in Final Cut's own files, a still stands alone.
        clip = etree.SubElement(parent, "video" if media.is_photo else "clip", attributes)
        if not event.enabled:
            clip.set("enabled", "0")
        self._retime(clip, event)
        if event.motion:
            write_motion(clip, event.motion, start, local_rate)
        if event.gain:
            write_level(clip, event.level, start, local_rate)
        if media.is_photo:
            clip.set("ref", self._asset(media).attrib["id"])
        else:
            self._add_media(clip, event)
        return _Item(clip, event.start_frame, start, local_rate, event.markers)

    def _add_media(self, clip: Element, event: CutListEvent) -> None:
        media, asset = event.media, self._asset(event.media)
        if format_id := asset.get("format"):
            # Without it, a clip has the shape and the rate of whatever it is in or connected to.
            clip.set("format", format_id)
        times = dict.fromkeys(("offset", "start"), asset.attrib["start"])
        times["duration"] = format_time(max(media.duration, event.media_span(self._cuts.rate).end))
        if event.audio_track is None:
            etree.SubElement(clip, "video", times, ref=asset.attrib["id"])
        else:
            gap = etree.SubElement(clip, "gap", times, name="Gap")
            audio = etree.SubElement(gap, "audio", times, ref=asset.attrib["id"], lane="-1")
            audio.set("srcID", str(event.audio_track.index + 1))
            if event.channels:
                audio.set("srcCh", ", ".join(str(channel + 1) for channel in event.channels))

    def _retime(self, clip: Element, event: CutListEvent) -> None:
        media, rate = event.media, self._cuts.rate
        if media.rate and media.rate != rate:
            conform = etree.SubElement(clip, "conform-rate")
            if name := rate_name(media.rate):
                conform.set("srcFrameRate", name)
            if is_conformed(media, event.speed, rate):
                return
            # Without this, Final Cut would play 25 fps media frame for frame at 24 fps.
            conform.set("scaleEnabled", "0")
        if event.speed != 1:
            time_map, origin = etree.SubElement(clip, "timeMap"), media.timecode_start_seconds
            values = (origin, origin + media.duration)[:: 1 if event.speed > 0 else -1]
            times = (origin, origin + media.duration / abs(event.speed))
            for time, value in zip(times, values, strict=True):
                point = {"time": format_time(time), "value": format_time(value), "interp": "linear"}
                etree.SubElement(time_map, "timept", point)

    def _add_blur(self, clip: Element) -> None:
        if _BLUR_UID not in self._ids:
            id = self._ids[_BLUR_UID] = self._unused_id()
            etree.SubElement(self._resources, "effect", id=id, name="Gaussian", uid=_BLUR_UID)
        blur = etree.SubElement(clip, "filter-video", ref=self._ids[_BLUR_UID], name="Gaussian")
        etree.SubElement(blur, "param", name="Amount", key=_BLUR_AMOUNT_KEY, value="1")

    def _asset(self, media: MediaInfo) -> Element:
        """Returns the file's `<asset>`, which is added if it is new."""
        if media.path not in self._assets:
            attributes = {"name": _name(media.path.stem), "src": file_url(media.path)}
            attributes |= {
                "start": format_time(media.timecode_start_seconds),
                "duration": format_time(media.duration),
            }
            if media.video:
                format_id = self.format_id(media.rate, *media.size_or(self._cuts.size))
                attributes |= {"hasVideo": "1", "format": format_id}
            if tracks := media.audio_tracks:
                attributes |= {"hasAudio": "1", "audioSources": str(len(tracks))}
                attributes |= {"audioChannels": str(sum(track.channels for track in tracks))}
            attributes = {"id": self._unused_id(), **attributes}
            self._assets[media.path] = etree.SubElement(self._resources, "asset", attributes)
        return self._assets[media.path]

    def _unused_id(self) -> str:
        return f"r{len(self._ids) + len(self._assets) + 1}"
