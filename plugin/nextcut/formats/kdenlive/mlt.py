"""Reads and builds MLT XML, the format of Kdenlive's projects and playlist clips.

In MLT's terms, a producer (or chain) supplies media, a playlist is a row of entries and blanks, and
a tractor plays several tracks at once. Each of these is a service, with `<property>` children.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

from lxml import etree

from nextcut.files import network_shares
from nextcut.formats.errors import damaged_error
from nextcut.formats.xml_text import Element, sanitize_text, text_of
from nextcut.timeline.cut_list import CutListEvent
from nextcut.timeline.media_paths import is_relative, match_unicode_form
from nextcut_proto.time import DEFAULT_RATE, nearest_frame
from nextcut_proto.timecode import frames_from_timecode, is_timecode
from nextcut_proto.values import MediaInfo

PRODUCERS = ("producer", "chain")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,9}))?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}", re.ASCII)
_FILE_SERVICES = ("avformat", "qimage", "pixbuf", "timewarp", "xml", "consumer")
_PLAYLIST_SUFFIXES = (".mlt", ".kdenlive")


def get_property(element: Element, name: str, default: str = "") -> str:
    """Returns the text of an element's property, or `default` if it is absent or empty."""
    return text_of(_find_property(element, name)) or default


def _find_property(element: Element, name: str) -> Element | None:
    for child in element.iterchildren("property"):
        if child.get("name") == name:
            return child
    return None


def set_properties(element: Element, values: Mapping[str, object]) -> None:
    """Sets an element's properties. None removes a property, and a list is stored as JSON.

    New properties go before the other children, because MLT ignores any that come later.
    """
    for name, value in values.items():
        found = _find_property(element, name)
        if found is None:
            found = etree.Element("property", name=name)
            index = next((i for i, c in enumerate(element) if c.tag != "property"), len(element))
            element.insert(index, found)
        if value is None:
            element.remove(found)
        else:
            found.text = (
                json.dumps(value, indent=4)
                if isinstance(value, list)
                else sanitize_text(str(value))
            )


def make_element(
    tag: str, values: Mapping[str, object] | None = None, **attributes: object
) -> Element:
    """Returns a new element with `values` as its properties and the keywords as its attributes."""
    element = etree.Element(tag, {name: str(value) for name, value in attributes.items()})
    set_properties(element, values or {})
    return element


def in_out_attributes(first: int, count: int) -> dict[str, Any]:
    """Returns the `in` and `out` attributes for `count` frames. MLT's out point is inclusive."""
    return {"in": str(first), "out": str(first + count - 1)}


def make_profile(rate: Fraction, size: tuple[int, int]) -> Element:
    """Returns a progressive Rec. 709 `<profile>` with square pixels. Odd sizes are rounded up."""
    width, height = (side + side % 2 for side in size)
    aspect = Fraction(width, height)
    return make_element(
        "profile",
        description=f"{width}x{height} {float(rate):.4g} fps",
        width=width,
        height=height,
        progressive=1,
        sample_aspect_num=1,
        sample_aspect_den=1,
        display_aspect_num=aspect.numerator,
        display_aspect_den=aspect.denominator,
        frame_rate_num=rate.numerator,
        frame_rate_den=rate.denominator,
        colorspace=709,
    )


def make_producer(media: MediaInfo, rate: Fraction, id: str, min_frames: int) -> Element:
    """Returns a producer for a media file, at least `min_frames` long.

    A photo lasts five seconds, unless it needs to be longer.
    """
    count = max(min_frames, round((5 if media.is_photo else media.duration) * rate))
    service = "qimage" if media.is_photo else "avformat"
    values = {"length": count, "eof": "pause", "resource": media.path, "mlt_service": service}
    if media.is_photo:
        return make_element(
            "producer", values | {"kdenlive:duration": count}, id=id, **in_out_attributes(0, count)
        )
    return make_element("chain", values, id=id, **in_out_attributes(0, count))


def retime(producer: Element, media: MediaInfo, speed: Fraction, rate: Fraction) -> None:
    """Makes a producer play at `speed`. Its frame numbers then count the retimed frames."""
    count = math.ceil(media.duration * rate / abs(speed))
    producer.tag = "producer"
    producer.attrib.update(in_out_attributes(0, count))
    warp = {"warp_speed": float(speed), "warp_resource": media.path, "warp_pitch": 1}
    set_properties(
        producer, {"resource": f"{float(speed)}:{media.path}", "mlt_service": "timewarp", **warp}
    )
    set_properties(producer, {"length": count})


def volume_filters(event: CutListEvent) -> list[Element]:
    """Returns the filters for the volume and the fades of an event's entry, if it has any.

    Their frames count from the start of the file.
    """
    level, first, filters = event.level, event.source_frame, []

    def add(id: str, values: Mapping[str, object], **attributes: object) -> None:
        names = {"mlt_service": "volume", "kdenlive_id": id}
        filters.append(make_element("filter", {**names, **values}, **attributes))

    if level.decibels:
        add("volume", {"level": ";".join(f"{first + at}={db:.2f}" for at, db in level.decibels)})
    if level.fade_in:
        add("fadein", {"gain": 0, "end": 1}, **in_out_attributes(first, level.fade_in + 1))
    if level.fade_out:
        start = first + event.frame_count - level.fade_out
        add("fadeout", {"gain": 1, "end": 0}, **in_out_attributes(start, level.fade_out))
    return filters


def select_audio_stream(producer: Element, media: MediaInfo, index: int) -> None:
    """Makes a producer play the file's audio stream `index`, counting audio streams from 0."""
    # MLT before 7.20 counts all streams, and the video stream nearly always comes first.
    set_properties(producer, {"astream": index, "audio_index": index + bool(media.video)})


def is_playlist(path: Path) -> bool:
    """Returns whether a clip's file is itself an MLT timeline, judging by its suffix."""
    return path.suffix.lower() in _PLAYLIST_SUFFIXES


class MltFile:
    """A parsed MLT file. Its methods raise `UnreadableFileError` for malformed values.

    `size` is None if the file has no profile. `folder` is where relative paths start.
    """

    def __init__(self, root: Element, path: Path) -> None:
        self.root, self.path = root, path
        self.by_id = {e.attrib["id"]: e for e in cast(list[Element], root.xpath("//*[@id]"))}
        self.rate, self.size = DEFAULT_RATE, None
        if (profile_element := root.find("profile")) is not None:
            names = ("frame_rate_num", "frame_rate_den", "width", "height")
            numerator, denominator, *size = (
                self.parse_int(profile_element.get(name, "1")) for name in names
            )
            if min(numerator, denominator, *size) < 1:
                raise damaged_error(path, "its profile has no frame rate or size")
            self.rate, self.size = Fraction(numerator, denominator), (size[0], size[1])
        # A project that was moved still names its old folder.
        root_folder = Path(root.get("root") or path.parent)
        self.folder = (
            root_folder
            if root_folder.is_absolute() and network_shares.exists(root_folder)
            else path.parent
        )

    def parse_int(self, text: str) -> int:
        """Parses a whole number."""
        if not _WHOLE_NUMBER.fullmatch(text.strip()):
            raise damaged_error(self.path, f"{text!r} is no number")
        return int(text)

    def parse_frames(self, text: str) -> int:
        """Parses a time as a frame count. MLT writes frames, clock times and SMPTE timecodes."""
        if _WHOLE_NUMBER.fullmatch(text):
            return int(text)
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds, decimals = clock.groups("0")
            frames, per = self.rate.as_integer_ratio()
            # MLT rounds each part by itself, so at 29.97 this is not the time times the rate.
            whole = frames * int(hours) * 3600 // per + frames * int(minutes) * 60 // per
            rest = Fraction(int(seconds + decimals), 10 ** len(decimals))
            return whole + nearest_frame(rest, self.rate)
        try:
            return (
                frames_from_timecode(text, self.rate) if is_timecode(text) else self.parse_int(text)
            )
        except ValueError as error:
            raise damaged_error(self.path, f"{text}: {error}") from error

    def json_list(self, element: Element, name: str) -> list[dict[str, Any]]:
        """Parses a property that holds a JSON list of objects. An absent one is an empty list."""
        try:
            found = json.loads(get_property(element, name, "[]"))
        except (ValueError, RecursionError) as error:
            raise damaged_error(self.path, f"{name} is not JSON") from error
        if not isinstance(found, list) or not all(isinstance(entry, dict) for entry in found):
            raise damaged_error(self.path, f"{name} is not a list")
        return found

    def service_of(self, reference: Element) -> Element:
        """Returns the producer, playlist or tractor that an `<entry>` or a `<track>` refers to."""
        if (found := self.by_id.get(reference.get("producer", ""))) is None:
            raise damaged_error(
                self.path, f"it uses {reference.get('producer')!r}, which it does not hold"
            )
        return found

    def tracks(self, tractor: Element) -> list[Element]:
        """Returns a tractor's `<track>` elements, or an empty list for any other service."""
        return tractor.findall("track") or tractor.findall("multitrack/track")

    def slots(self, playlist: Element) -> Iterator[tuple[Element, range]]:
        """Yields each entry and blank of a playlist, with the playlist frames that it occupies."""
        at = 0
        for child in playlist.iterchildren("entry", "blank"):
            is_blank = child.tag == "blank"
            count = (
                self.parse_frames(child.get("length", "0"))
                if is_blank
                else len(self.source_frames(child))
            )
            yield child, range(at, at := at + max(0, count))

    def in_point(self, entry: Element) -> int:
        """Returns the first frame of its service that an entry plays."""
        return self.parse_frames(entry.get("in") or self.service_of(entry).get("in") or "0")

    def source_frames(self, entry: Element) -> range:
        """Returns the frames of its service that an entry plays."""
        service, first = self.service_of(entry), self.in_point(entry)
        if last := entry.get("out") or service.get("out"):
            return range(first, self.parse_frames(last) + 1)
        if not (length := get_property(service, "length")):
            raise damaged_error(self.path, f"{service.get('id')!r} has no length")
        return range(first, self.parse_frames(length))

    def file_of(self, producer: Element) -> Path | None:
        """Returns a producer's original file, never its proxy.

        It is None for a colour, a title or a slideshow, and for a service that is not a producer.
        """
        service = get_property(producer, "mlt_service", "avformat")
        text = get_property(producer, "warp_resource") or get_property(producer, "resource")
        if get_property(producer, "kdenlive:proxy") not in ("", "-"):
            text = get_property(producer, "kdenlive:originalurl", text)
        is_slideshow = service in ("qimage", "pixbuf") and re.search(r"/\.all\.|%\d*d", f"/{text}")
        if producer.tag not in PRODUCERS or not service.startswith(_FILE_SERVICES) or is_slideshow:
            return None
        text = text.removeprefix("consumer:")
        if not text or text.startswith("<"):
            return None
        if not is_relative(text):
            return match_unicode_form(Path(text))
        candidates = [
            match_unicode_form(folder / text) for folder in (self.folder, self.path.parent)
        ]
        return next(filter(network_shares.exists, candidates), candidates[0])
