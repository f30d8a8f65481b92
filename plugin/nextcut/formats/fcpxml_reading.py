"""Reads Final Cut Pro X XML through OTIO's adapter.

The adapter rounds rates and times down (29.97 becomes 29), and knows only the plainest clips of
FCPXML 1.8. So it is given those alone, timed in whole ticks, and the rest is put back afterwards.
"""

import re
from copy import deepcopy
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from lxml import etree
from opentimelineio import adapters, schema
from opentimelineio.core import Item

from nextcut.formats.checking import only_timeline
from nextcut.formats.document import Document, adapter_faults, not_just_one
from nextcut.formats.xml_text import Element, tags_beyond, xml_of
from nextcut.timeline.times import ZERO, Grid, span_of
from nextcut_proto.time import Span, exact_rate

ADAPTER = "fcpx_xml"
TIMES = ("offset", "start", "duration")
_TICKS_A_FRAME = 1000
_CLIPS = ("clip", "asset-clip", "ref-clip")
_STORY = (*_CLIPS, "video", "audio", "gap", "title", "spine", "mc-clip", "sync-clip", "audition")
_WRITTEN_AGAIN = """
fcpxml resources format asset media-rep library event project sequence spine gap clip asset-clip
video audio marker conform-rate
"""
# Compound clips that use one another could otherwise multiply without end.
_MOST_CLIPS = 100_000


def read(root: Element, path: Path) -> Document:
    projects = list(root.iter("project"))
    if len(projects) != 1:
        raise not_just_one(path, [project.get("name", "") for project in projects])
    unread = tags_beyond(root, _WRITTEN_AGAIN)
    unread += ["markers on gaps"] if root.find(".//gap/marker") is not None else []
    with adapter_faults(path):
        (resources,), (sequence,) = root.findall("resources"), projects[0].findall("sequence")
        reader = _Reader(resources, sequence)
        timeline = only_timeline(reader.timeline(projects[0]), path)
        shape = reader.shape
        size = int(shape.get("width", 1920)), int(shape.get("height", 1080))
    return Document(path, timeline, unread, size, sequence.get("tcFormat") == "DF")


def time_of(element: Element, name: str) -> Fraction:
    if not re.fullmatch(r"-?\d+([./]\d+)?s?", text := element.get(name, "0s")):
        raise ValueError(f"{text} is no time")
    return Fraction(text.removesuffix("s"))


class _Reader:
    def __init__(self, resources: Element, sequence: Element) -> None:
        self._resources, self._sequence = resources, sequence
        self._by_id = {resource.get("id"): resource for resource in resources}
        self.shape = self._by_id[sequence.get("format")]
        self._grid = Grid.at(exact_rate(1 / time_of(self.shape, "frameDuration")))
        self._tick = 1 / (self._grid.rate * _TICKS_A_FRAME)
        # Each clip as it was. The adapter sees its place in this list as its name.
        self._originals: list[Element] = []
        # A file at another rate starts between two ticks.
        self._whole = {
            asset.get("id"): Span(ZERO, time_of(asset, "duration")).shifted(time_of(asset, "start"))
            for asset in resources.iterfind("asset")
        }

    def timeline(self, project: Element) -> schema.Timeline:
        root = etree.Element("fcpxml")
        root.extend([self._resources, project])
        for asset in self._resources.iterfind("asset"):
            files = asset.findall("media-rep[@kind='original-media']") or asset.findall("media-rep")
            asset.set("src", (files[0] if files else asset).get("src", ""))
        for element in reversed(list(root.iter(*_STORY))):
            self._simplify(element)
        self._count_clips(self._sequence, {})
        start = time_of(self._sequence, "tcStart")
        for sequence in root.iter("sequence"):
            self._count_from_zero(sequence)
        self._time_in_ticks(root)
        timeline = adapters.read_from_string(xml_of(root), ADAPTER)
        self._restore(timeline.tracks)
        timeline.global_start_time = self._grid.time(start)
        return timeline

    def _simplify(self, element: Element) -> None:
        if element.tag == "audition":
            chosen = next(element.iterchildren(*_STORY))
            element.tag, element[:] = chosen.tag, list(chosen)
            element.attrib.update({**dict(chosen.attrib), **dict(element.attrib)})
        elif element.tag in ("video", "audio"):
            is_file = self._by_id[element.get("ref")].tag == "asset"
            element.set("srcEnable", str(element.tag))
            element.tag = "asset-clip" if is_file else "gap"
        elif element.tag == "title":
            element.tag = "gap"
        elif element.tag in ("clip", "sync-clip", "mc-clip"):
            self._make_compound(element)
        if element.tag == "ref-clip":
            inner = self._by_id[element.get("ref")].find("sequence")
            element.set("origin", "0s" if inner is None else inner.get("tcStart", "0s"))

    def _make_compound(self, element: Element) -> None:
        """A clip that only trims one file becomes that; any other holds a sequence."""
        own = [e for e in element.iterchildren(*_STORY) if not int(e.get("lane", "0"))]
        if element.tag == "sync-clip":
            own += [e for e in element.iterchildren(*_STORY) if int(e.get("lane", "0")) < 0]
        if element.tag == "mc-clip":
            own = self._active_angles(element)
        files = [file for part in own for file in part.iter("asset-clip", "ref-clip")]
        if element.tag == "clip" and len(files) == 1 and files[0].tag == "asset-clip":
            (file,) = files
            element.tag = file.tag
            element.attrib.update({name: file.get(name, "all") for name in ("ref", "srcEnable")})
            element.set("origin", f"{time_of(file, 'offset') - time_of(file, 'start')}s")
            for part in own:
                element.remove(part)
            return
        media = etree.SubElement(self._resources, "media", id=f"nested-{len(self._by_id)}")
        etree.SubElement(etree.SubElement(media, "sequence"), "spine").extend(own)
        self._by_id[media.get("id")] = media
        element.tag = "ref-clip"
        element.set("ref", media.attrib["id"])

    def _active_angles(self, clip: Element) -> list[Element]:
        angles = {a.get("angleID"): a for a in self._by_id[clip.get("ref")].iter("mc-angle")}
        parts = []
        for lane, source in enumerate(clip.iterfind("mc-source")):
            if (uses := source.get("srcEnable", "all")) == "none":
                continue
            for part in map(deepcopy, angles[source.get("angleID")].iterchildren(*_STORY)):
                for inner in reversed(list(part.iter(*_STORY))):
                    self._simplify(inner)
                part.attrib.update({"lane": str(lane), "srcEnable": uses})
                parts.append(part)
        return parts

    def _count_clips(self, sequence: Element, counted: dict[str | None, int]) -> int:
        count = len(list(sequence.iter("asset-clip")))
        for clip in sequence.iter("ref-clip"):
            if (ref := clip.get("ref")) not in counted:
                counted[ref] = self._count_clips(self._by_id[ref], counted)
            count += 1 + counted[ref]
        if count > _MOST_CLIPS:
            raise ValueError(f"it holds over {_MOST_CLIPS} clips")
        return count

    def _count_from_zero(self, sequence: Element) -> None:
        """Lays every clip directly in the spine, since the adapter follows only one anchor."""
        spine = etree.Element("spine")

        def lay(parent: Element, shift: Fraction, lane: int) -> None:
            for child in list(parent.iterchildren(*_STORY)):
                at, own_lane = time_of(child, "offset") + shift, lane + int(child.get("lane", "0"))
                lay(child, at - time_of(child, "start"), own_lane)
                if child.tag in _CLIPS and at >= 0:
                    child.attrib.update({"offset": f"{at}s", "lane": str(own_lane)})
                    spine.append(child)

        lay(sequence, -time_of(sequence, "tcStart"), 0)
        sequence[:] = [spine]

    def _time_in_ticks(self, root: Element) -> None:
        for clip in list(root.iter(*_CLIPS)):
            self._originals.append(deepcopy(clip))
            clip[:] = []
            clip.set("name", str(len(self._originals) - 1))
            if clip.tag == "ref-clip":
                # The adapter names a nested stack for its sequence, but does copy its markers.
                etree.SubElement(clip, "marker", value=clip.attrib["name"])
            if self._is_sound(clip):
                clip.set("lane", f"sound {clip.get('lane')}")
        for element in root.iter("asset", "sequence", *_CLIPS):
            element.set("format", self.shape.attrib["id"])
            for name in TIMES:
                element.set(name, f"{round(time_of(element, name) / self._tick)}s")
        for media in root.iter("media"):
            media.set("name", "")
        self.shape.set("frameDuration", "1/1s")

    def _is_sound(self, clip: Element) -> bool:
        asset = self._by_id[clip.get("ref")]
        is_blind = asset.tag == "asset" and asset.get("hasVideo", "0") == "0"
        return is_blind or clip.get("srcEnable") == "audio"

    def _restore(self, stack: schema.Stack) -> None:
        """Also gives a picture's own sound a track."""
        lanes = sorted(stack, key=lambda track: int(track.name.removeprefix("sound ")))
        del stack[:]
        pictures, sounds = list[schema.Track](), list[schema.Track]()
        for track in lanes:
            is_sound = track.name.startswith("sound")
            heard = [self._restore_item(item) for item in track]
            track.name, track.kind = "", "Audio" if is_sound else "Video"
            if is_sound:
                sounds.insert(0, track)
                continue
            pictures.append(track)
            if any(heard):
                own = [
                    item.clone() if has_sound else schema.Gap(source_range=item.source_range)
                    for item, has_sound in zip(track, heard, strict=True)
                ]
                sounds.insert(0, schema.Track(children=own, kind="Audio"))
        for track in pictures + sounds:
            for nested in (item for item in track if isinstance(item, schema.Stack)):
                for other in [inner for inner in nested if inner.kind != track.kind]:
                    nested.remove(other)
        stack.extend(pictures + sounds)

    def _restore_item(self, item: Item) -> bool:
        """Returns whether it is heard."""
        plays = span_of(item.source_range)
        plays = Span(plays.start * self._tick, plays.end * self._tick)
        item.source_range = self._grid.range(plays)
        if isinstance(item, schema.Gap):
            return False
        is_nested = isinstance(item, schema.Stack)
        original = self._originals[int(item.markers.pop().name if is_nested else item.name)]
        item.name, item.enabled = original.get("name", ""), original.get("enabled") != "0"
        if is_nested:
            self._restore(item)
        else:
            item.media_reference.available_range = self._grid.range(
                self._whole[original.get("ref")]
            )
        self._restore_times(item, original)
        has_sound = is_nested or self._by_id[original.get("ref")].get("hasAudio") == "1"
        return has_sound and original.get("srcEnable") != "video"

    def _restore_times(self, item: Item, original: Element) -> None:
        start, duration = time_of(original, "start"), span_of(item.source_range).duration
        origin = time_of(original, "origin")
        first, last = (_source_time(original, t) - origin for t in (start, start + duration))
        item.source_range = self._grid.range(Span(ZERO, duration).shifted(min(first, last)))
        if duration and last - first != duration:
            item.effects.append(schema.LinearTimeWarp(time_scalar=float((last - first) / duration)))
        for own in original.iterchildren("marker", "chapter-marker"):
            marked = Span(ZERO, time_of(own, "duration")).shifted(time_of(own, "start") - origin)
            title, note = own.get("value", ""), own.get("note", "")
            item.markers.append(schema.Marker(title, self._grid.range(marked), comment=note))


def _source_time(clip: Element, time: Fraction) -> Fraction:
    points = [(time_of(p, "time"), time_of(p, "value")) for p in clip.iterfind("timeMap/timept")]
    for index, ((start, first), (end, last)) in enumerate(pairwise(points), 2):
        if start < end and (time <= end or index == len(points)):
            return first + (time - start) * (last - first) / (end - start)
    return time
