"""Creates, copies and adds to a sequence in a project's XML. Existing clips are never moved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from fractions import Fraction
from typing import Any

from nextcut.formats.kdenlive import mlt
from nextcut.formats.kdenlive.bin import BinWriter, new_uuid
from nextcut.formats.kdenlive.mlt import (
    get_property,
    in_out_attributes,
    make_element,
    set_properties,
)
from nextcut.formats.kdenlive.motion import motion_filters
from nextcut.formats.kdenlive.project import (
    BIN_ID,
    DOCUMENT_PREFIX,
    SEQUENCE_PREFIX,
    SUBCLIPS,
    UUID,
    KdenliveProject,
)
from nextcut.formats.kdenlive.read import tracks_of
from nextcut.formats.track_builder import AUDIO
from nextcut.formats.xml_text import Element
from nextcut.timeline.cut_list import CutListEvent, CutListMarker
from nextcut.timeline.suggestions import OPTION_PREFIX

_INTERNAL = {"internal_added": 237, "always_active": 1}
_MIX = {"mlt_service": "mix", "kdenlive_id": "mix", "accepts_blanks": 1, "sum": 1}
_BLEND = {"mlt_service": "qtblend", "kdenlive_id": "qtblend"}
_BLACK = {
    "length": 2**31 - 1,
    "eof": "continue",
    "resource": "black",
    "mlt_service": "color",
    "mlt_image_format": "rgba",
    "kdenlive:playlistid": "black_track",
    "set.test_audio": 0,
}
# These describe a sequence's rendered previews and thumbnails, so a copy must not keep them.
_CACHE_PROPERTIES = ("timelineHash", "previewchunks", "dirtypreviewchunks", "thumbnailFrame")
_GUIDE_TYPES = {"BLUE": 1, "GREEN": 3, "YELLOW": 5, "RED": 8}


class SequenceWriter:
    """Edits one sequence of a project in place. Call `finish` after the last change."""

    def __init__(self, project: KdenliveProject, tractor: Element) -> None:
        self.project, self.tractor, self.bin = project, tractor, BinWriter(project)
        # Before Kdenlive 23.04, the timeline's settings were kept among the project's.
        is_old = not get_property(tractor, UUID)
        self._settings_element, self._prefix = (
            (project.main_bin, DOCUMENT_PREFIX) if is_old else (tractor, SEQUENCE_PREFIX)
        )
        # The new entries' frames and tracks, by their bin clip and its offset on the timeline.
        self._placed: dict[tuple[str, int], list[tuple[range, Element]]] = defaultdict(list)
        # The playlists' lengths in frames, so that adding to the end need not walk through them.
        self._lengths: dict[Element, int] = {}
        self._copies: dict[tuple[Element, Element, int | None, Fraction], Element] = {}

    @classmethod
    def new(cls, project: KdenliveProject, name: str) -> "SequenceWriter":
        """Adds an empty sequence to the project, and makes it the active one."""
        black = make_element(
            "producer", _BLACK, id=project.new_id("producer"), **in_out_attributes(0, 1)
        )
        project.insert(black, project.main_bin)
        tractor = make_element("tractor", None, **in_out_attributes(0, 1))
        tractor.append(make_element("track", producer=black.get("id")))
        return cls._register(project, tractor, name)

    @classmethod
    def copy(cls, project: KdenliveProject, name: str) -> "SequenceWriter":
        """Adds a copy of the active sequence to the project, and makes the copy the active one.

        It keeps the effects, compositions, groups and guides.
        """
        tractor = _copy_with_tracks(project, project.active_sequence)
        set_properties(tractor, {f"{SEQUENCE_PREFIX}{name}": None for name in _CACHE_PROPERTIES})
        set_properties(tractor, {"kdenlive:file_hash": None, SUBCLIPS: None})
        return cls._register(project, tractor, name)

    @classmethod
    def _register(cls, project: KdenliveProject, tractor: Element, name: str) -> "SequenceWriter":
        """Gives a new sequence its UUID and name, adds it to the bin, and opens it."""
        uuid = new_uuid()
        tractor.set("id", uuid)
        set_properties(
            tractor, {UUID: uuid, "kdenlive:clipname": name, "kdenlive:producer_type": 17}
        )
        set_properties(tractor, {f"{SEQUENCE_PREFIX}documentuuid": project.setting("uuid") or uuid})
        BinWriter(project).add(tractor, uuid)
        opened = ";".join(filter(None, (project.setting("opensequences"), uuid)))
        settings = {"activetimeline": uuid, "opensequences": opened}
        settings["uuid"] = project.setting("uuid") or uuid
        set_properties(
            project.main_bin,
            {f"{DOCUMENT_PREFIX}{name}": value for name, value in settings.items()},
        )
        project.tracks(project.last_tractor)[0].set("producer", uuid)
        return cls(project, tractor)

    def add_track(self, is_audio: bool, above: Element | None = None) -> Element:
        """Adds an empty track, and returns its tractor.

        An audio track goes below all others. A video track goes directly above the track `above`,
        or on top of all if that is None.
        """
        project, tracks = self.project, self.project.tracks(self.tractor)
        kind = {"kdenlive:audio_track": 1} if is_audio else {}
        settings = {"kdenlive:trackheight": 70, "kdenlive:timeline_active": 1}
        track = make_element("tractor", kind | settings, id=project.new_id("tractor"), **{"in": 0})
        for _ in range(2):
            playlist = project.insert(
                make_element("playlist", kind, id=project.new_id("playlist")), self.tractor
            )
            track.append(
                make_element(
                    "track", hide="video" if is_audio else "audio", producer=playlist.get("id")
                )
            )
        project.insert(track, self.tractor)
        number = 1 if is_audio else len(tracks) if above is None else self._track_index(above) + 1
        self._renumber_tracks(number)
        tracks[number - 1].addnext(make_element("track", producer=track.get("id")))
        ends = {"a_track": 0, "b_track": number}
        transition = make_element("transition", ends | (_MIX if is_audio else _BLEND) | _INTERNAL)
        transition.set("id", project.new_id("transition"))
        lower = [t for t in self.tractor.iterfind("transition") if self._b_track(t) < number]
        (lower or project.tracks(self.tractor))[-1].addnext(transition)
        return track

    def place_event(self, track: Element, event: CutListEvent) -> None:
        """Places an event on a track, and adds its file to the bin if needed.

        As in Kdenlive's own files, the entry plays a copy of the bin clip with only video or only
        audio.
        """
        clip, audio = self.bin.clip_for(event), event.audio_track
        key = (track, clip, audio.index if audio else None, event.speed)
        if key not in self._copies or event.media.is_photo:
            copy = self._copies[key] = _assign_new_ids(self.project, deepcopy(clip))
            set_properties(
                copy, {"set.test_audio": int(not audio), "set.test_image": int(bool(audio))}
            )
            if audio and len(event.media.audio_tracks) > 1:
                mlt.select_audio_stream(copy, event.media, audio.index)
            if event.speed != 1:
                mlt.retime(copy, event.media, event.speed, self.project.rate)
            self.project.insert(copy, self._playlist(track))
        frames = range(event.source_frame, event.source_frame + event.frame_count)
        entry = self.place(track, self._copies[key], event.start_frame, frames)
        entry.extend(mlt.volume_filters(event))
        if self.project.size:
            entry.extend(motion_filters(event, self.project.size))

    def place(self, track: Element, service: Element, at: int, frames: range) -> Element:
        """Places `frames` of a service at frame `at` of a track, and returns the new entry.

        The track must be empty there.
        """
        playlist, end = self._playlist(track), at + len(frames)
        if playlist not in self._lengths:
            slots = self.project.slots(playlist)
            self._lengths[playlist] = max((s.stop for _, s in slots), default=0)
        filled = self._lengths[playlist]
        self._lengths[playlist] = max(filled, end)
        slots = self.project.slots(playlist) if at < filled else iter(())
        covered = [(blank, s) for blank, s in slots if s.start < end and s.stop > at]
        opening, closing = (covered[0][1].start, covered[-1][1].stop) if covered else (filled, end)
        entry = make_element(
            "entry", {BIN_ID: get_property(service, BIN_ID)}, producer=service.get("id")
        )
        entry.attrib.update(in_out_attributes(frames.start, len(frames)))
        added = [*_blank(at - opening), entry, *_blank(closing - end)]
        if covered:
            index = playlist.index(covered[0][0])
            playlist[index : index + len(covered)] = added
        else:
            playlist.extend(added)
        self._extend(track, end)
        self._placed[get_property(service, BIN_ID), at - frames.start].append(
            (range(at, end), track)
        )
        return entry

    def add_guides(self, markers: Iterable[CutListMarker]) -> None:
        """Adds a guide for each marker, and removes the guides that list earlier alternatives.

        Kdenlive keeps one guide per frame, so a new guide moves on to the next free frame.
        """
        guides = [
            g
            for g in self._list_setting("guides")
            if not str(g.get("comment")).startswith(OPTION_PREFIX)
        ]
        taken = {str(guide.get("pos")) for guide in guides}
        for marker in markers:
            at = next(
                at
                for at in range(marker.start_frame, marker.start_frame + len(taken) + 1)
                if str(at) not in taken
            )
            taken.add(str(at))
            guide = {"comment": marker.text, "pos": at, "type": _GUIDE_TYPES.get(marker.colour, 0)}
            guides.append(
                guide | ({"duration": marker.frame_count} if marker.frame_count > 1 else {})
            )
        self.set("guides", guides)

    def set(self, name: str, value: object) -> None:
        """Sets one of the sequence's settings, such as "position" or "guides"."""
        set_properties(self._settings_element, {f"{self._prefix}{name}": value})

    def finish(self) -> None:
        """Links new video clips to their audio, and updates the length and the track counts."""
        project, tractor = self.project, self.tractor
        self._link_clips()
        tracks = tracks_of(project, tractor)
        ends = [
            s.stop for t in tracks for playlist in t.playlists for _, s in project.slots(playlist)
        ]
        count, track_elements = max([1, *ends]), project.tracks(tractor)
        for element in (tractor, project.service_of(track_elements[0])):
            self._extend(element, count)
        if not get_property(tractor, UUID):
            return
        audio_count = sum(track.kind == AUDIO for track in tracks)
        set_properties(tractor, {"kdenlive:duration": count, "kdenlive:maxduration": count})
        sizes = {
            "tracks": len(tracks),
            "tracksCount": len(tracks),
            "hasAudio": int(audio_count > 0),
        }
        for name, value in (sizes | {"hasVideo": int(audio_count < len(tracks))}).items():
            self.set(name, value)
        uses = (*project.main_bin.iterfind("entry"), *project.tracks(project.last_tractor))
        for use in (*(u for u in uses if project.service_of(u) is tractor), project.last_tractor):
            use.attrib.update(in_out_attributes(0, count))

    def _link_clips(self) -> None:
        """Groups the new entries that overlap and play one clip in sync."""
        groups: list[list[tuple[range, Element]]] = []
        for entries in self._placed.values():
            end = -1
            for frames, track in sorted(entries, key=lambda entry: entry[0].start):
                groups += [[]] if frames.start >= end else []
                groups[-1].append((frames, track))
                end = max(end, frames.stop)
        linked = [self._to_group(group) for group in groups if len(group) > 1]
        self.set("groups", self._list_setting("groups") + linked)

    def _to_group(self, entries: Sequence[tuple[range, Element]]) -> dict[str, object]:
        # The last field is a subtitle layer. Projects without sequences do not have it.
        layer = ":-1" if get_property(self.tractor, UUID) else ""
        leaves = (f"{self._track_index(t) - 1}:{frames.start}{layer}" for frames, t in entries)
        video_count = sum(not get_property(track, "kdenlive:audio_track") for _, track in entries)
        # Kdenlive's link is for one video clip and audio of the same length.
        is_link = video_count <= 1 and len({frames for frames, _ in entries}) == 1
        return {
            "type": "AVSplit" if is_link else "Normal",
            "children": [{"data": data, "leaf": "clip", "type": "Leaf"} for data in leaves],
        }

    def _renumber_tracks(self, number: int) -> None:
        """Updates the references to tracks, to make room for a new track at index `number`.

        Compositions count the black background as track 0. Groups and targets do not count it.
        """
        project = self.project
        for transition in self.tractor.iterfind("transition"):
            for end in ("a_track", "b_track"):
                if (old := project.parse_int(get_property(transition, end, "0"))) >= number:
                    set_properties(transition, {end: old + 1})
        for name in ("activeTrack", "videoTarget", "audioTarget"):
            old = project.parse_int(
                get_property(self._settings_element, f"{self._prefix}{name}", "-1")
            )
            if old >= number - 1:
                self.set(name, old + 1)
        groups = self._list_setting("groups")
        for leaf in _leaves(groups):
            track, _, rest = str(leaf["data"]).partition(":")
            if leaf.get("leaf") != "subtitle" and project.parse_int(track) >= number - 1:
                leaf["data"] = f"{int(track) + 1}:{rest}"
        self.set("groups", groups)

    def _list_setting(self, name: str) -> list[dict[str, Any]]:
        return self.project.json_list(self._settings_element, f"{self._prefix}{name}")

    def _track_index(self, track: Element) -> int:
        return [self.project.service_of(t) for t in self.project.tracks(self.tractor)].index(track)

    def _b_track(self, transition: Element) -> int:
        return self.project.parse_int(get_property(transition, "b_track", "0"))

    def _playlist(self, track: Element) -> Element:
        """Returns a track's first playlist, which is where new entries go."""
        sub_tracks = self.project.tracks(track)
        return self.project.service_of(sub_tracks[0]) if sub_tracks else track

    def _extend(self, element: Element, count: int) -> None:
        if self.project.parse_frames(element.get("out", "-1")) < count - 1:
            element.set("out", str(count - 1))


def _copy_with_tracks(project: KdenliveProject, service: Element) -> Element:
    copy = _assign_new_ids(project, deepcopy(service))
    for track in project.tracks(copy):
        inner = _copy_with_tracks(project, project.service_of(track))
        track.set("producer", project.insert(inner, project.main_bin).attrib["id"])
    return copy


def _assign_new_ids(project: KdenliveProject, copy: Element) -> Element:
    for element in copy.iter("*"):
        if "id" in element.attrib:
            element.set("id", project.new_id(str(element.tag)))
    return copy


def _blank(count: int) -> list[Element]:
    return [make_element("blank", length=count)] if count > 0 else []


def _leaves(groups: Sequence[object]) -> Iterable[dict[str, Any]]:
    """Yields the members of Kdenlive's nested groups: clips, compositions and subtitles."""
    for group in groups:
        if isinstance(group, dict):
            yield from [group] if "data" in group else []
            yield from _leaves(group["children"]) if isinstance(group.get("children"), list) else []
