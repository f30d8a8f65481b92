"""Reads and writes .otio files."""

import math
from pathlib import Path

import opentimelineio as otio
from opentimelineio import schema

from nextcut.output import SUFFIX, write_text
from nextcut_proto.errors import UnreadableFileError, file_error

_REMEDY = "Export the timeline from your editor as OpenTimelineIO (.otio)."


def read_timeline(path: Path) -> schema.Timeline:
    if path.suffix.lower() != SUFFIX and path.exists():
        raise UnreadableFileError.about(path, f"is not an {SUFFIX} file. {_REMEDY}")
    try:
        root = otio.core.deserialize_json_from_string(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise file_error(path, error) from error
    except UnicodeDecodeError as error:
        raise UnreadableFileError.about(path, f"is not UTF-8 text. {_REMEDY}") from error
    except otio.exceptions.UnsupportedSchemaError as error:
        reason = (
            f"needs a newer OpenTimelineIO than {otio.__version__}. Export it for that version."
        )
        raise UnreadableFileError.about(path, reason) from error
    except (otio.exceptions.OTIOError, ValueError, KeyError, TypeError) as error:
        detail = " ".join(str(error).split())[:120]
        raise UnreadableFileError.about(path, f"is damaged ({detail}). {_REMEDY}") from error
    timeline = _as_timeline(root, path)
    for item in timeline.find_children(descended_from_type=otio.core.Item):
        if item.source_range is not None and not _is_a_length(item.source_range.duration):
            reason = f"is damaged (the item {item.name!r} has no valid length). {_REMEDY}"
            raise UnreadableFileError.about(path, reason)
    return timeline


def write_timeline(timeline: schema.Timeline, path: Path) -> None:
    write_text(path, otio.core.serialize_json_to_string(timeline, indent=4) + "\n")


def is_from_kdenlive(timeline: schema.Timeline) -> bool:
    return "kdenlive" in timeline.metadata


def _is_a_length(time: otio.opentime.RationalTime) -> bool:
    return bool(time.value == 0 or (0 < time.value < math.inf and 0 < time.rate < math.inf))


def _as_timeline(root: object, path: Path) -> schema.Timeline:
    if isinstance(root, schema.SerializableCollection) and len(root) == 1:
        root = root[0]
    if isinstance(root, schema.Clip):
        root = schema.Track("Video 1", children=[root])
    if isinstance(root, schema.Track):
        root = schema.Stack(children=[root])
    if isinstance(root, schema.Stack):
        timeline = schema.Timeline()
        timeline.tracks = root
        return timeline
    if not isinstance(root, schema.Timeline):
        raise UnreadableFileError.about(path, f"does not hold exactly one timeline. {_REMEDY}")
    return root
