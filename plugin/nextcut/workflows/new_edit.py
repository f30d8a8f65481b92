"""Starts an edit from a folder of footage, for a user who has no timeline yet."""

from collections.abc import Sequence
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, Bin, absolute_path, check_has_footage, gather_bin
from nextcut.formats.document import Document
from nextcut.formats.read import ReadOptions, is_timeline, open_document
from nextcut.formats.write import OTIO
from nextcut.timeline.clips import new_timeline, new_track
from nextcut.timeline.metadata import set_frame_size
from nextcut.timeline.times import FrameGrid
from nextcut.workflows.timelines import UnsavedDocument
from nextcut_proto.frame_format import commonest_rate, commonest_size


def is_footage_folder(path: Path) -> bool:
    """Whether the path is a folder, and not a Final Cut package."""
    return path.is_dir() and not is_timeline(path)


def bin_places(source: Path, bin: Sequence[Path] | None) -> list[Path]:
    """Returns the files and folders to choose from. A folder in place of a timeline is one."""
    return [*([source] if is_footage_folder(source) else ()), *(bin or ())]


def timeline_path_for(footage: Path) -> Path:
    """Returns the path that results are named after: that of a file, or one beside a folder.

    For the working folder it is inside, where the user will look for it.
    """
    if not is_footage_folder(path := absolute_path(footage)):
        return path
    folder = path if path.samefile(Path.cwd()) else path.parent
    return folder / f"{path.name or 'footage'}{OTIO}"


def open_edit(source: Path, engine: Engine, hints: ReadOptions, bin: Bin | None = None) -> Document:
    """Reads a timeline. For a folder, it makes an empty one of the whole bin's rate and size.

    A caller that has gathered that bin passes it, so that its folders are not searched again.
    """
    if not is_footage_folder(source):
        return open_document(source, engine.probe, hints)
    check_has_footage(bin := bin or gather_bin(hints.bin or [source], VISUAL_SUFFIXES))
    uses = [(media, float(media.duration)) for media in engine.probe(bin.files).files]
    grid, size = FrameGrid.from_rate(hints.rate or commonest_rate(uses)), commonest_size(uses)
    path = timeline_path_for(source)
    timeline = new_timeline(path.stem, [new_track("Video 1")], grid)
    set_frame_size(timeline, size)
    return UnsavedDocument(path, timeline, size=size)
