"""What the reader and the writer of every timeline format are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from opentimelineio import schema

from nextcut.formats.document import Document
from nextcut.formats.relink import Relinker
from nextcut.formats.xml_text import Element, read_xml
from nextcut.timeline.cut_list import CutList, CutListEvent
from nextcut.timeline.edit import Probe
from nextcut.timeline.media_index import MediaIndex
from nextcut_proto.timecode import supports_drop_frame
from nextcut_proto.values import MediaRange, TrimRequest, TrimResult

# Cuts a range out of a media file, and passes the new file's bytes to a callback: `Engine.trim`.
TrimFunction = Callable[[TrimRequest, Callable[[bytes], object]], TrimResult]


class Editor(StrEnum):
    """The editor that a file is written for. Each needs its own dialect of OTIO."""

    resolve = "resolve"
    kdenlive = "kdenlive"


@dataclass(frozen=True)
class Subclip:
    """A named range of a media file, which an editor's bin lists under the file's clip."""

    name: str
    event: CutListEvent


@dataclass(frozen=True)
class ReadRequest:
    """A timeline file to read, and the means to find and inspect its media."""

    path: Path
    probe: Probe
    relinker: Relinker
    # The frame rate that the user gave, for a format that does not state it.
    rate: Fraction | None

    @cached_property
    def xml_root(self) -> Element:
        """The file parsed as XML. Final Cut exports a folder, with the XML inside."""
        return read_xml(self.path / "Info.fcpxml" if self.path.is_dir() else self.path)


@dataclass(frozen=True)
class WriteRequest:
    """A timeline to write to `path`. The writer may modify it."""

    timeline: schema.Timeline
    media_index: MediaIndex
    path: Path
    editor: Editor
    # The file that the timeline was read from, or None for a new timeline.
    source: Document | None
    # For a format that has a bin.
    subclips: Sequence[Subclip]
    # These two are for a format that holds the media itself.
    uncut: Sequence[MediaRange]
    trim: TrimFunction | None

    @cached_property
    def cuts(self) -> CutList:
        """The timeline as plain cuts, for the formats that do not hold all of OTIO."""
        size = self.source.size if self.source else None
        return CutList.from_timeline(self.timeline, self.media_index, size)

    @property
    def is_drop_frame(self) -> bool:
        """Whether to write drop-frame timecode: as the source does, or else as all the media do."""
        if not supports_drop_frame(self.cuts.rate):
            return False
        if self.source:
            return self.source.is_drop_frame
        return {";" in event.media.timecode_label for event in self.cuts.events} == {True}
