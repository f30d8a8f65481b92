"""An editor's file as it was read, and what its readers share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import opentimelineio as otio
from opentimelineio import schema

from nextcut_proto.errors import FileError, UnreadableFileError, file_error

if TYPE_CHECKING:
    from nextcut.kdenlive.project import Project

EXPORT_AGAIN = "Export it from your editor again, as OpenTimelineIO (.otio) if you can."


@dataclass(frozen=True)
class Document:
    path: Path
    timeline: schema.Timeline
    # What the file holds and `timeline` does not, in words.
    unread: Sequence[str] = ()
    size: tuple[int, int] | None = None
    is_drop_frame: bool = False
    project: "Project | None" = None
    # For the user.
    notes: list[str] = field(default_factory=list)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise file_error(path, error) from error


def damaged(path: Path, cause: object) -> FileError:
    detail = " ".join(str(cause).split())[:120]
    return UnreadableFileError.about(path, f"is damaged ({detail}). {EXPORT_AGAIN}")


@contextmanager
def adapter_faults(path: Path) -> Iterator[None]:
    """The adapters check nothing, and fail wherever a file first surprises them."""
    faults = (ArithmeticError, AttributeError, LookupError, RecursionError, SyntaxError, TypeError)
    try:
        yield
    except (otio.exceptions.OTIOError, ValueError, *faults) as error:
        raise damaged(path, error) from error


def not_just_one(path: Path, names: Sequence[str]) -> FileError:
    listed = f" ({', '.join(names[:5])})" if names else ""
    reason = f"must hold exactly one timeline, and holds {len(names)}{listed}."
    return UnreadableFileError.about(path, f"{reason} Export only the timeline that you mean.")


def only_timeline(root: object, path: Path) -> schema.Timeline:
    if isinstance(root, schema.SerializableCollection):
        if len(root) != 1:
            raise not_just_one(path, [t.name for t in root if isinstance(t, schema.Timeline)])
        root = root[0]
    if isinstance(root, schema.Clip):
        root = schema.Track("Video 1", children=[root])
    if isinstance(root, schema.Track):
        root = schema.Stack(children=[root])
    if isinstance(root, schema.Stack):
        timeline = schema.Timeline()
        timeline.tracks, root = root, timeline
    if not isinstance(root, schema.Timeline):
        raise not_just_one(path, [])
    for item in root.find_children(descended_from_type=otio.core.Item):
        if item.source_range is not None and not _is_a_length(item.source_range.duration):
            raise damaged(path, f"the item {item.name!r} has no valid length")
    return root


def _is_a_length(time: otio.opentime.RationalTime) -> bool:
    return bool(time.value == 0 or (0 < time.value < math.inf and 0 < time.rate < math.inf))
