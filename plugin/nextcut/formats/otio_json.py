"""Reads and writes .otio files."""

from pathlib import Path

import opentimelineio as otio
from opentimelineio import schema

from nextcut.formats.document import EXPORT_AGAIN, damaged, only_timeline, read_bytes
from nextcut.output import write_text
from nextcut_proto.errors import UnreadableFileError


def read_timeline(path: Path) -> schema.Timeline:
    return timeline_from(read_bytes(path), path)


def timeline_from(content: bytes, path: Path) -> schema.Timeline:
    try:
        root = otio.core.deserialize_json_from_string(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UnreadableFileError.about(path, f"is not UTF-8 text. {EXPORT_AGAIN}") from error
    except otio.exceptions.UnsupportedSchemaError as error:
        reason = (
            f"needs a newer OpenTimelineIO than {otio.__version__}. Export it for that version."
        )
        raise UnreadableFileError.about(path, reason) from error
    except (otio.exceptions.OTIOError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error
    return only_timeline(root, path)


def text_of(timeline: schema.Timeline) -> str:
    return f"{otio.core.serialize_json_to_string(timeline, indent=4)}\n"


def write_timeline(timeline: schema.Timeline, path: Path) -> None:
    write_text(path, text_of(timeline))
