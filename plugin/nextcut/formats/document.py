"""An editor's file as it was read, and what its readers share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import opentimelineio as otio
from opentimelineio import schema

from nextcut_proto.errors import FileError, UnreadableFileError
from nextcut_proto.limits import NESTED_TIMELINES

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


def too_deep(path: Path) -> FileError:
    reason = f"is nested deeper than the limit of {NESTED_TIMELINES}, or in a ring."
    return UnreadableFileError.about(path, f"{reason} Flatten it in your editor.")


def damaged(path: Path, cause: object) -> FileError:
    detail = " ".join(str(cause).split())[:120]
    return UnreadableFileError.about(path, f"is damaged ({detail}). {EXPORT_AGAIN}")


@contextmanager
def malformed_as_damaged(path: Path) -> Iterator[None]:
    """For a reader that takes a file at its word, and fails wherever that first surprises it."""
    faults = (ArithmeticError, AttributeError, LookupError, StopIteration, SyntaxError, TypeError)
    try:
        yield
    except RecursionError as error:
        raise too_deep(path) from error
    except (otio.exceptions.OTIOError, ValueError, *faults) as error:
        raise damaged(path, error) from error


def not_just_one(path: Path, names: Sequence[str]) -> FileError:
    listed = f" ({', '.join(names[:5])})" if names else ""
    reason = f"must hold exactly one timeline, and holds {len(names)}{listed}."
    return UnreadableFileError.about(path, f"{reason} Export only the timeline that you mean.")
