"""The table of timeline formats: how each is read and written, and what it can hold.

To add a format, write a package with a reader and a writer, and add a row to `FORMATS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module

from nextcut.formats.document import Document
from nextcut.formats.edl import write as edl
from nextcut.formats.fcp7 import write as fcp7
from nextcut.formats.fcpxml import write as fcpxml
from nextcut.formats.interface import Editor, ReadRequest, WriteRequest
from nextcut.formats.kdenlive import write as kdenlive
from nextcut.formats.kdenlive.profiles import supported_rate
from nextcut.formats.otio import write as otio
from nextcut.timeline.cut_list import CutList
from nextcut_proto.values import MediaInfo

Reader = Callable[[ReadRequest], Document]
# A writer returns notes for the user.
Writer = Callable[[WriteRequest], list[str]]


@dataclass(frozen=True, kw_only=True)
class TimelineFormat:
    """A kind of timeline file. The defaults describe one that holds a `CutList`."""

    name: str
    # In lower case. The first is written, and all are read.
    suffixes: tuple[str, ...]
    reader: Reader
    writer: Writer
    # An XML file is read as the format that has its root element, whatever its suffix.
    xml_root_tag: str | None = None
    # The editor whose conventions it follows, or None if it has a dialect for each.
    editor: Editor | None = Editor.resolve
    # The suffix that results get by default when the input has this format, if not its own.
    result_suffix: str | None = None
    # Whether a scan of a folder takes such files for projects.
    is_found_in_folders: bool = False

    # Whether it holds a whole OTIO timeline, and not just a cut list.
    holds_otio: bool = False
    # Whether it holds a frame size, and each clip's crop, scale and position in that frame.
    holds_framing: bool = True
    # Whether it holds audio levels and fades in a form that editors import.
    holds_levels: bool = True
    holds_disabled_clips: bool = True
    holds_empty_timeline: bool = True
    # If it may give only the names of media files, they are searched for in the bin too.
    holds_media_paths: bool = True
    holds_relative_paths: bool = False
    # Whether the frame rate must be one that has SMPTE timecode.
    needs_timecode: bool = False
    # Tells from a clip's media, its speed and the timeline's rate if the editor keeps that speed.
    holds_speed: Callable[[MediaInfo, Fraction, Fraction], bool] | None = None
    # Names what it would lose even of a cut list.
    lost_features: Callable[[CutList], list[str]] | None = None
    # Chooses a new timeline's frame rate from the media's rate and size, if not every rate will do.
    choose_rate: Callable[[Fraction, tuple[int, int]], Fraction] | None = None


def _lazy_reader(module: str, function: str = "read") -> Reader:
    """Returns a reader that is imported on first use, since every command loads this table."""

    def read(request: ReadRequest) -> Document:
        reader: Reader = getattr(import_module(module), function)
        return reader(request)

    return read


FORMATS = (
    TimelineFormat(
        name="OpenTimelineIO",
        suffixes=(".otio",),
        reader=_lazy_reader("nextcut.formats.otio.read", "read_otio"),
        writer=otio.write_otio,
        editor=None,
        is_found_in_folders=True,
        holds_otio=True,
        holds_relative_paths=True,
    ),
    TimelineFormat(
        name="OpenTimelineIO bundle",
        suffixes=(".otioz",),
        reader=_lazy_reader("nextcut.formats.otio.read", "read_otioz"),
        writer=otio.write_otioz,
        editor=None,
        # Another bundle would copy all the media again.
        result_suffix=".otio",
        holds_otio=True,
    ),
    TimelineFormat(
        name="Kdenlive project",
        suffixes=(".kdenlive",),
        reader=_lazy_reader("nextcut.formats.kdenlive.read"),
        writer=kdenlive.write_new_project,
        xml_root_tag="mlt",
        editor=Editor.kdenlive,
        is_found_in_folders=True,
        choose_rate=supported_rate,
    ),
    # Folder scans skip this one, because cameras leave .xml files on their cards.
    TimelineFormat(
        name="Final Cut Pro 7 XML",
        suffixes=(".xml",),
        reader=_lazy_reader("nextcut.formats.fcp7.read"),
        writer=fcp7.write,
        xml_root_tag="xmeml",
        needs_timecode=True,
    ),
    TimelineFormat(
        name="Final Cut Pro X XML",
        suffixes=(".fcpxml", ".fcpxmld"),
        reader=_lazy_reader("nextcut.formats.fcpxml.read"),
        writer=fcpxml.write,
        xml_root_tag="fcpxml",
        is_found_in_folders=True,
        holds_speed=fcpxml.is_conformed,
    ),
    TimelineFormat(
        name="CMX 3600 EDL",
        suffixes=(".edl",),
        reader=_lazy_reader("nextcut.formats.edl.read"),
        writer=edl.write,
        holds_framing=False,
        # They are written as comments, which few editors read.
        holds_levels=False,
        holds_disabled_clips=False,
        holds_empty_timeline=False,
        holds_media_paths=False,
        needs_timecode=True,
        lost_features=edl.lost_features,
    ),
    # Keep this row last: the message that lists the formats to export from an editor omits it.
    TimelineFormat(
        name="MLT playlist",
        suffixes=(".mlt",),
        reader=_lazy_reader("nextcut.formats.kdenlive.read"),
        writer=kdenlive.write_playlist,
        xml_root_tag="mlt",
        editor=Editor.kdenlive,
        result_suffix=".kdenlive",
        # It becomes a clip in a project, which has a frame of its own.
        holds_framing=False,
        holds_empty_timeline=False,
    ),
)
FORMAT_BY_SUFFIX = {suffix: row for row in FORMATS for suffix in row.suffixes}
