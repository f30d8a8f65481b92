"""Adds clips and subclips to a Kdenlive project's bin."""

import itertools
import uuid
from collections.abc import Iterable, Iterator
from functools import cached_property

from nextcut.formats.interface import Subclip
from nextcut.formats.kdenlive import mlt
from nextcut.formats.kdenlive.mlt import get_property, make_element, set_properties
from nextcut.formats.kdenlive.project import BIN_ID, SUBCLIPS, KdenliveProject
from nextcut.formats.xml_text import Element
from nextcut.timeline.cut_list import CutListEvent

FOLDER_NAME = "nextcut"
_FOLDER, _EXPANDED = "kdenlive:folder.", "kdenlive:expandedFolders"


def new_uuid() -> str:
    """Returns a random UUID in braces, as Kdenlive writes them."""
    return f"{{{uuid.uuid4()}}}"


class BinWriter:
    """Edits a project's bin in place. New clips go into a folder named "nextcut"."""

    def __init__(self, project: KdenliveProject) -> None:
        self._project = project
        self._by_file = {project.file_of(clip): clip for clip in reversed(project.clips)}

    def clip_for(self, event: CutListEvent) -> Element:
        """Returns the bin clip of an event's file, and adds it if there is none.

        A photo's clip is lengthened if the event needs that.
        """
        project, media = self._project, event.media
        min_frames = event.source_frame + event.frame_count if event.speed == 1 else 0
        if (clip := self._by_file.get(media.path)) is None:
            clip = mlt.make_producer(media, project.rate, project.new_id("chain"), min_frames)
            self._by_file[media.path] = self.add(clip, new_uuid())
        elif (
            media.is_photo and project.parse_frames(get_property(clip, "length", "0")) < min_frames
        ):
            set_properties(clip, {"length": min_frames})
            clip.set("out", str(min_frames - 1))
        return clip

    def add(self, clip: Element, control_uuid: str) -> Element:
        """Adds a producer or a sequence to the bin, and returns it."""
        project = self._project
        # Without a control UUID, Kdenlive reports that it has repaired the project.
        set_properties(
            clip, {"kdenlive:folderid": self._folder_id, "kdenlive:control_uuid": control_uuid}
        )
        set_properties(clip, {BIN_ID: next(self._unused_ids)})
        project.insert(clip, project.main_bin)
        ends = {end: clip.get(end, "0") for end in ("in", "out")}
        project.main_bin.append(make_element("entry", None, producer=clip.get("id"), **ends))
        project.clips.append(clip)
        return clip

    def add_subclip(self, clip: Element, name: str, first: int, count: int) -> None:
        """Adds a subclip of `count` frames from `first`, unless the clip has one of that range."""
        zones = self._project.json_list(clip, SUBCLIPS)
        ends = {"in": first, "out": first + count - 1}
        if not any(zone.items() >= ends.items() for zone in zones):
            set_properties(clip, {SUBCLIPS: [*zones, {"name": name, **ends}]})

    def add_subclips(self, subclips: Iterable[Subclip]) -> None:
        """Adds the subclips, and bin clips for their files where needed. Photos are skipped."""
        for subclip in subclips:
            if not (event := subclip.event).media.is_photo:
                self.add_subclip(
                    self.clip_for(event), subclip.name, event.source_frame, event.frame_count
                )

    def _folders(self) -> dict[str, str]:
        """Returns the names of the bin's folders, by id."""
        names = ((p.get("name", ""), p.text) for p in self._project.main_bin.iterfind("property"))
        return {n.rpartition(".")[2]: text or "" for n, text in names if n.startswith(_FOLDER)}

    @cached_property
    def _folder_id(self) -> str:
        """The id of nextcut's folder, which is added if there is none."""
        for id, name in self._folders().items():
            if name == FOLDER_NAME:
                return id
        id = str(next(self._unused_ids))
        main_bin = self._project.main_bin
        expanded = ";".join(filter(None, (get_property(main_bin, _EXPANDED), id)))
        set_properties(main_bin, {f"{_FOLDER}-1.{id}": FOLDER_NAME, _EXPANDED: expanded})
        return id

    @cached_property
    def _unused_ids(self) -> Iterator[int]:
        ids = [*self._folders(), *(get_property(clip, BIN_ID) for clip in self._project.clips)]
        numbers = (self._project.parse_int(id) for id in ids if id.isdecimal())
        return itertools.count(1 + max([1, *numbers]))
