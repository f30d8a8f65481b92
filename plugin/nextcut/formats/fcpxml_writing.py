"""Writes Final Cut Pro X XML through OTIO's adapter.

The adapter fails on 29.97, on a name with an apostrophe and on source timecode. So it lays out
numbered stand-ins, a second for each frame, and the real times and names are filled in.
"""

from fractions import Fraction
from pathlib import Path

from lxml import etree
from opentimelineio import adapters, schema

from nextcut.formats.fcpxml_reading import ADAPTER, time_of
from nextcut.formats.xml_text import Element, legal, url_of, xml_of
from nextcut.timeline.cut_list import CutList, Lane, Mark, Piece
from nextcut.timeline.times import Grid
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

_STAND_IN = Grid.at(Fraction(25))


def text_of(cuts: CutList, is_drop_frame: bool) -> str:
    pieces: list[Piece] = []
    # Everything hangs on the lowest picture track, which must so run to the end.
    lanes = (
        cuts.lanes if cuts.lanes and not cuts.lanes[0].is_sound else [Lane("", False), *cuts.lanes]
    )
    timeline = schema.Timeline("", [_track(lane, cuts.count, pieces) for lane in lanes])
    laid = etree.fromstring(adapters.write_to_string(timeline, ADAPTER).encode())
    (project,), (sequence,) = laid.findall("project"), laid.findall("project/sequence")
    root = etree.Element("fcpxml", version="1.8")
    writer = _Writer(cuts, pieces, etree.SubElement(root, "resources"))
    project.attrib.clear()
    project.set("name", legal(cuts.name))
    etree.SubElement(etree.SubElement(root, "library"), "event", name="nextcut").append(project)
    sequence.set("format", writer.format_for(cuts.rate, *cuts.size))
    sequence.set("tcFormat", "DF" if is_drop_frame else "NDF")
    sequence.set("tcStart", _time(cuts.start / cuts.rate))
    sequence.set("duration", _time(cuts.count / cuts.rate))
    for element in sequence.iterfind("spine/*"):
        writer.fill_in(element)
    return xml_of(root, "<!DOCTYPE fcpxml>")


def _track(lane: Lane, count: int, pieces: list[Piece]) -> schema.Track:
    track, end = schema.Track(kind="Audio" if lane.is_sound else "Video"), 0
    for piece in lane.pieces:
        track.extend([_STAND_IN.gap(Fraction(piece.at - end))] if piece.at > end else [])
        plays = _STAND_IN.range(Span(Fraction(0), Fraction(piece.count)))
        track.append(schema.Clip(str(len(pieces)), source_range=plays))
        pieces.append(piece)
        end = piece.end
    track.extend([_STAND_IN.gap(Fraction(count - end))] if count > end else [])
    return track


class _Writer:
    def __init__(self, cuts: CutList, pieces: list[Piece], resources: Element) -> None:
        self._cuts, self._pieces, self._resources = cuts, pieces, resources
        self._ids: dict[Path | tuple[Fraction | None, int, int], str] = {}

    def fill_in(self, element: Element) -> None:
        """An item of the spine, with what hangs on it."""
        cuts, at, count = self._cuts, time_of(element, "offset"), time_of(element, "duration")
        piece = self._pieces[int(element.attrib["name"])] if element.tag == "clip" else None
        # What its own clock reads at the timeline's start.
        zero = self._zero(piece) if piece else -at / cuts.rate
        element.set("offset", _time((cuts.start + at) / cuts.rate))
        element.set("start", _time(zero + at / cuts.rate))
        element.set("duration", _time(count / cuts.rate))
        for child in element.iterfind("clip"):
            connected = self._pieces[int(child.attrib["name"])]
            child.set("offset", _time(zero + connected.at / cuts.rate))
            self._fill_in_clip(child, connected)
        if piece:
            self._fill_in_clip(element, piece)
        for mark in (mark for mark in cuts.marks if at <= mark.at < at + count):
            self._mark(element, mark, zero)

    def format_for(self, rate: Fraction | None, width: int, height: int) -> str:
        if (key := (rate, width, height)) not in self._ids:
            self._ids[key] = f"r{len(self._ids) + 1}"
            shape = etree.SubElement(self._resources, "format", id=self._ids[key])
            shape.attrib.update({"width": str(width), "height": str(height)})
            if rate:
                shape.set("frameDuration", f"{rate.denominator}/{rate.numerator}s")
            else:
                shape.set("name", "FFVideoFormatRateUndefined")
        return self._ids[key]

    def _zero(self, piece: Piece) -> Fraction:
        return piece.media.timecode_start_seconds + (piece.first - piece.at) / self._cuts.rate

    def _fill_in_clip(self, clip: Element, piece: Piece) -> None:
        media, rate, zero = piece.media, self._cuts.rate, self._zero(piece)
        clip.set("name", legal(piece.name))
        clip.set("start", _time(zero + piece.at / rate))
        clip.set("duration", _time(piece.count / rate))
        if not piece.enabled:
            clip.set("enabled", "0")
        start = _time(media.timecode_start_seconds)
        whole = _time(max(media.duration, (piece.first + piece.count) / rate))
        for part in (*clip.iterchildren("video", "gap"), *clip.iterfind("gap/audio")):
            part.attrib.update({"offset": start, "start": start, "duration": whole})
            if part.tag != "gap":
                part.set("ref", self._asset(media))
            if part.tag == "audio" and piece.sound:
                part.attrib.update({"lane": "-1", "srcID": str(piece.sound.index + 1)})
        if media.rate not in (None, rate):
            # Or Final Cut would play 25 frames a second as 24, one for one.
            clip.insert(0, etree.Element("conform-rate", scaleEnabled="0"))
        for mark in piece.marks:
            self._mark(clip, mark, zero)

    def _asset(self, media: MediaInfo) -> str:
        if media.path not in self._ids:
            facts = {"name": legal(media.path.stem), "src": url_of(media.path)}
            facts |= {
                "start": _time(media.timecode_start_seconds),
                "duration": _time(media.duration),
            }
            if picture := media.picture:
                size = (picture.width, picture.height) if picture.width else self._cuts.size
                facts |= {"hasVideo": "1", "format": self.format_for(picture.rate, *size)}
            if tracks := media.audio_tracks:
                facts |= {"hasAudio": "1", "audioSources": str(len(tracks))}
                facts |= {"audioChannels": str(sum(track.channels for track in tracks))}
            self._ids[media.path] = f"r{len(self._ids) + 1}"
            etree.SubElement(self._resources, "asset", {"id": self._ids[media.path], **facts})
        return self._ids[media.path]

    def _mark(self, parent: Element, mark: Mark, zero: Fraction) -> None:
        rate = self._cuts.rate
        times = {"start": _time(zero + mark.at / rate), "duration": _time(mark.count / rate)}
        etree.SubElement(parent, "marker", times, value=legal(mark.title), note=legal(mark.note))


def _time(seconds: Fraction) -> str:
    return f"{seconds}s"
