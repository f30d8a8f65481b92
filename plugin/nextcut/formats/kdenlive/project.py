"""A Kdenlive project's XML: its sequences, playhead and bin."""

from fractions import Fraction
from itertools import count
from pathlib import Path

from nextcut.files import network_shares
from nextcut.files.bins import VISUAL_SUFFIXES, Bin
from nextcut.formats.kdenlive.mlt import PRODUCERS, MltFile, get_property, set_properties
from nextcut.formats.relink import ExpectedMedia, Relinker
from nextcut.formats.xml_text import Element
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange

# The prefixes of the properties that hold the project's settings and a sequence's.
DOCUMENT_PREFIX, SEQUENCE_PREFIX = "kdenlive:docproperties.", "kdenlive:sequenceproperties."
BIN_ID, UUID, SUBCLIPS = "kdenlive:id", "kdenlive:uuid", "kdenlive:clipzones"
_PATH_PROPERTIES = (
    "resource",
    "warp_resource",
    "kdenlive:originalurl",
    "kdenlive:original.resource",
)


def is_project(root: Element) -> bool:
    """Returns whether MLT XML is a Kdenlive project, which has a bin, and not a plain playlist."""
    return root.find("playlist[@id='main_bin']") is not None


class KdenliveProject(MltFile):
    """A parsed .kdenlive file. `clips` are the services in its bin.

    From Kdenlive 23.04 on, a project has sequences, which `sequences` holds by UUID. An older
    project has none, and its one timeline is taken as the active sequence.
    """

    def __init__(self, root: Element, path: Path) -> None:
        super().__init__(root, path)
        self.main_bin = self.by_id["main_bin"]
        self.clips = [self.service_of(entry) for entry in self.main_bin.iterfind("entry")]
        self.clips_by_id = {
            get_property(clip, BIN_ID): clip for clip in self.clips if get_property(clip, BIN_ID)
        }
        self.sequences = {
            get_property(c, UUID): c
            for c in self.clips
            if c.tag == "tractor" and get_property(c, UUID)
        }
        if not (tractors := root.findall("tractor")) or not self.tracks(tractors[-1]):
            raise UnreadableFileError("holds no timeline. Save it in Kdenlive again.", path=path)
        # From 23.04 on, this only wraps the active sequence.
        self.last_tractor = tractors[-1]
        wrapped = (self.service_of(track) for track in self.tracks(self.last_tractor)[:1])
        uuids = (
            self.setting("activetimeline"),
            *(get_property(s, UUID) for s in wrapped),
            *self.sequences,
        )
        found = (self.sequences[uuid] for uuid in uuids if uuid in self.sequences)
        self.active_sequence = next(found, self.last_tractor)

    @property
    def playhead(self) -> Fraction:
        """The playhead's position in the active sequence, in seconds."""
        position = (
            get_property(self.active_sequence, f"{SEQUENCE_PREFIX}position")
            or self.setting("position")
            or "0"
        )
        return max(0, self.parse_frames(position)) / self.rate

    @property
    def files(self) -> list[Path]:
        """The files of the bin's clips, each once."""
        return list(dict.fromkeys(filter(None, map(self.file_of, self.clips))))

    def setting(self, name: str) -> str:
        """Returns one of the project's document properties, or "" if it is not set."""
        return get_property(self.main_bin, f"{DOCUMENT_PREFIX}{name}")

    def bin(self) -> Bin:
        """Returns the bin's videos and photos, and the subclips that the user made."""
        paths = [path for path in self.files if path.suffix.lower() in VISUAL_SUFFIXES]
        refused = tuple(entry for path in paths if (entry := network_shares.refusal_reason(path)))
        subclips = [
            MediaRange(path, Span(first / self.rate, (last + 1) / self.rate))
            for clip in self.clips
            if (path := self.file_of(clip)) is not None
            for zone in self.json_list(clip, SUBCLIPS)
            if not str(zone.get("name")).startswith("nextcut")
            for first, last in [[self.parse_frames(str(zone.get(end, 0))) for end in ("in", "out")]]
            if 0 <= first <= last < 10**9
        ]
        return Bin(tuple(filter(network_shares.may_open, paths)), refused, tuple(subclips))

    def subtitle_infix(self, sequence: Element) -> str:
        """Returns what follows the project's file name in the names of a sequence's subtitle files.

        That is the sequence's UUID, or nothing for the project's first sequence.
        """
        uuid = get_property(sequence, UUID)
        return "" if uuid == self.setting("uuid") else uuid

    def relink(self, relinker: Relinker | None) -> None:
        """Points producers at media that `relinker` finds, or that was copied with the project."""
        producers = [(p, path) for p in self.root.iter(*PRODUCERS) if (path := self.file_of(p))]
        wanted: dict[Path, list[ExpectedMedia]] = {path: [] for _, path in producers}
        in_bin = set(self.clips)
        for producer, path in producers:
            if get_property(producer, "mlt_service").startswith("avformat") and producer in in_bin:
                length = (
                    max(0, self.parse_frames(get_property(producer, "length", "0"))) / self.rate
                )
                wanted[path].append(ExpectedMedia(available_range=Span(Fraction(0), length)))
        moved = relinker.find(wanted) if relinker else {}
        for producer, path in producers:
            # The file is beside a copied project, whose `root` still names the old folder.
            is_beside = self.folder != self.path.parent and path.is_relative_to(self.path.parent)
            if found := moved.get(path) or (is_beside and network_shares.exists(path) and path):
                self._set_path(producer, path.name, found)

    def new_id(self, stem: str) -> str:
        """Returns an unused element id that starts with `stem`, and reserves it."""
        id = next(name for n in count(len(self.by_id)) if (name := f"{stem}{n}") not in self.by_id)
        self.by_id[id] = self.root
        return id

    def insert(self, element: Element, before: Element) -> Element:
        """Inserts an element and returns it. MLT requires it to come before its first use."""
        before.addprevious(element)
        self.by_id[element.attrib["id"]] = element
        return element

    def _set_path(self, producer: Element, name: str, found: Path) -> None:
        is_retimed = get_property(producer, "mlt_service") == "timewarp"
        for field in _PATH_PROPERTIES:
            if get_property(producer, field).endswith(name):
                speed = f"{get_property(producer, 'warp_speed')}:" * (
                    is_retimed and field == "resource"
                )
                set_properties(producer, {field: f"{speed}{found}"})
