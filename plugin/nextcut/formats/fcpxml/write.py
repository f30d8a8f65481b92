"""Writes Final Cut Pro X XML, version 1.8."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from lxml import etree

from nextcut.files import output
from nextcut.formats.fcpxml.effects import write_level, write_motion
from nextcut.formats.fcpxml.times import conform_speed, format_time
from nextcut.formats.interface import WriteRequest
from nextcut.formats.xml_text import Element, file_url, sanitize_text, serialize_xml
from nextcut.timeline.cut_list import CutList, CutListEvent, CutListMarker, CutListTrack
from nextcut_proto.values import MediaInfo

_BLUR_UID = ".../Effects.localized/Blur.localized/Gaussian.localized/Gaussian.moef"
_BLUR_AMOUNT_KEY = "9999/986883370/100/986883376/2/100"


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
        etree.SubElement(library_event, "project", name=sanitize_text(cuts.name)),
        "sequence",
        duration=format_time(cuts.frame_count / cuts.rate),
        format=writer.format_id(cuts.rate, *cuts.size),
        tcFormat="DF" if is_drop_frame else "NDF",
        tcStart=format_time(cuts.start_timecode_frame / cuts.rate),
    )
    writer.fill(etree.SubElement(sequence, "spine"))
    return serialize_xml(root, "<!DOCTYPE fcpxml>")


def is_conformed(media: MediaInfo, speed: Fraction, rate: Fraction) -> bool:
    """Returns whether `speed` is Final Cut's own conform of the file to the timeline's `rate`."""
    return media.rate is not None and 1 != speed == conform_speed(media.rate, rate)


class _FcpxmlWriter:
    """Writes a cut list into a `<spine>`, and its formats and assets into `<resources>`."""

    def __init__(self, cuts: CutList, resources: Element) -> None:
        self._cuts, self._resources = cuts, resources
        self._ids: dict[str | Path | tuple[Fraction | None, int, int], str] = {}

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
        starts = [at for at, _, _, _ in storyline]
        connected = [*enumerate(video[1:], 1), *((-n, track) for n, track in enumerate(below, 1))]
        for lane, track in connected:
            for event in track.events:
                _, parent, time_origin, _ = storyline[bisect_right(starts, event.start_frame) - 1]
                clip = self._add_clip(parent, event, time_origin + event.start_frame / cuts.rate)
                clip.set("lane", str(lane))
                self._add_markers(clip, event.markers, self._time_origin(event))
                if event.is_background:
                    self._add_blur(clip)
        # Within an element, markers must come after the connected clips.
        for _, parent, time_origin, markers in storyline:
            self._add_markers(parent, markers, time_origin)
        for marker in cuts.markers:
            _, parent, time_origin, _ = storyline[bisect_right(starts, marker.start_frame) - 1]
            self._add_markers(parent, (marker,), time_origin)

    def format_id(self, rate: Fraction | None, width: int, height: int) -> str:
        """Returns the id of a `<format>`, which is added if it is new. A still has no rate."""
        if (key := (rate, width, height)) not in self._ids:
            self._ids[key] = f"r{len(self._ids) + 1}"
            element = etree.SubElement(self._resources, "format", id=self._ids[key])
            element.attrib.update({"width": str(width), "height": str(height)})
            if rate:
                element.set("frameDuration", f"{rate.denominator}/{rate.numerator}s")
            else:
                element.set("name", "FFVideoFormatRateUndefined")
        return self._ids[key]

    def _add_storyline(
        self, spine: Element, events: list[CutListEvent]
    ) -> Iterator[tuple[int, Element, Fraction, tuple[CutListMarker, ...]]]:
        """Adds the clips, and gaps between them.

        For each it yields the start frame, the element, its local time at the timeline's start, and
        its markers.
        """
        cuts, end = self._cuts, 0
        for event in (*events, None):
            if (at := event.start_frame if event else cuts.frame_count) > end:
                gap = etree.SubElement(spine, "gap", name="Gap", start="0s")
                gap.set("offset", format_time((cuts.start_timecode_frame + end) / cuts.rate))
                gap.set("duration", format_time((at - end) / cuts.rate))
                yield end, gap, -end / cuts.rate, ()
            if event:
                clip = self._add_clip(spine, event, (cuts.start_timecode_frame + at) / cuts.rate)
                yield at, clip, self._time_origin(event), event.markers
                end = event.end_frame

    def _time_origin(self, event: CutListEvent) -> Fraction:
        """Returns the clip's local time at the start of the timeline, in seconds."""
        origin, rate = event.media.timecode_start_seconds, self._cuts.rate
        if is_conformed(event.media, event.speed, rate):
            origin /= event.speed
        return origin + (event.source_frame - event.start_frame) / rate

    def _add_clip(self, parent: Element, event: CutListEvent, offset: Fraction) -> Element:
        media, rate = event.media, self._cuts.rate
        start = self._time_origin(event) + event.start_frame / rate
        clip = etree.SubElement(
            parent, "clip", name=sanitize_text(event.name), offset=format_time(offset)
        )
        clip.attrib.update(
            {"start": format_time(start), "duration": format_time(event.frame_count / rate)}
        )
        if not event.enabled:
            clip.set("enabled", "0")
        self._retime(clip, event)
        if event.motion:
            # Without its own format, a clip has the timeline's shape, and is cropped as that.
            clip.set("format", self._format_of(media))
            write_motion(clip, event.motion, start, rate)
        write_level(clip, event.level, start, rate)
        origin = format_time(media.timecode_start_seconds)
        duration = format_time(max(media.duration, event.media_span(rate).end))
        times, ref = (
            {"offset": origin, "start": origin, "duration": duration},
            self._asset_id(media),
        )
        if event.audio_track is None:
            etree.SubElement(clip, "video", times, ref=ref)
            return clip
        gap = etree.SubElement(clip, "gap", times, name="Gap")
        audio = etree.SubElement(gap, "audio", times, ref=ref, lane="-1")
        audio.set("srcID", str(event.audio_track.index + 1))
        if event.channels:
            audio.set("srcCh", ", ".join(str(channel + 1) for channel in event.channels))
        return clip

    def _retime(self, clip: Element, event: CutListEvent) -> None:
        media, rate = event.media, self._cuts.rate
        if media.rate and is_conformed(media, event.speed, rate):
            rate_text = f"{float(media.rate):.2f}".removesuffix(".00")
            etree.SubElement(clip, "conform-rate", srcFrameRate=rate_text)
            return
        if media.rate not in (None, rate):
            # Without this, Final Cut would play 25 fps media frame for frame at 24 fps.
            etree.SubElement(clip, "conform-rate", scaleEnabled="0")
        if event.speed != 1:
            time_map, origin = etree.SubElement(clip, "timeMap"), media.timecode_start_seconds
            values = (origin, origin + media.duration)[:: 1 if event.speed > 0 else -1]
            times = (origin, origin + media.duration / abs(event.speed))
            for time, value in zip(times, values, strict=True):
                point = {"time": format_time(time), "value": format_time(value), "interp": "linear"}
                etree.SubElement(time_map, "timept", point)

    def _add_blur(self, clip: Element) -> None:
        if _BLUR_UID not in self._ids:
            id = self._ids[_BLUR_UID] = f"r{len(self._ids) + 1}"
            etree.SubElement(self._resources, "effect", id=id, name="Gaussian", uid=_BLUR_UID)
        blur = etree.SubElement(clip, "filter-video", ref=self._ids[_BLUR_UID], name="Gaussian")
        etree.SubElement(blur, "param", name="Amount", key=_BLUR_AMOUNT_KEY, value="1")

    def _format_of(self, media: MediaInfo) -> str:
        video = media.video
        size = (video.width, video.height) if video and video.width else self._cuts.size
        return self.format_id(media.rate, *size)

    def _asset_id(self, media: MediaInfo) -> str:
        """Returns the id of the file's `<asset>`, which is added if it is new."""
        if media.path not in self._ids:
            attributes = {"name": sanitize_text(media.path.stem), "src": file_url(media.path)}
            attributes |= {
                "start": format_time(media.timecode_start_seconds),
                "duration": format_time(media.duration),
            }
            if media.video:
                attributes |= {"hasVideo": "1", "format": self._format_of(media)}
            if tracks := media.audio_tracks:
                attributes |= {"hasAudio": "1", "audioSources": str(len(tracks))}
                attributes |= {"audioChannels": str(sum(track.channels for track in tracks))}
            self._ids[media.path] = f"r{len(self._ids) + 1}"
            etree.SubElement(self._resources, "asset", {"id": self._ids[media.path], **attributes})
        return self._ids[media.path]

    def _add_markers(
        self, parent: Element, markers: tuple[CutListMarker, ...], time_origin: Fraction
    ) -> None:
        rate = self._cuts.rate
        for marker in markers:
            element = etree.SubElement(
                parent, "marker", start=format_time(time_origin + marker.start_frame / rate)
            )
            element.set("duration", format_time(marker.frame_count / rate))
            element.attrib.update(
                {"value": sanitize_text(marker.title), "note": sanitize_text(marker.note)}
            )
