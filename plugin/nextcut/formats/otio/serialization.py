"""Reads and writes .otio files."""

from itertools import accumulate
from pathlib import Path

import opentimelineio as otio
from opentimelineio import schema

from nextcut.files.output import write_text
from nextcut.formats.errors import EXPORT_AGAIN, damaged_error, too_deep_error
from nextcut.formats.validation import validate_timeline
from nextcut.timeline.effects import METADATA_KEY, detach_effects
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import MAX_NESTED_TIMELINES, read_bytes

# A nested timeline takes four levels, and a clip's metadata some more.
_MAX_JSON_DEPTH = 4 * MAX_NESTED_TIMELINES + 100
_AS_BRACKETS = bytes.maketrans(b"{}", b"[]")
_DEPTH_STEPS = {ord("["): 1, ord("]"): -1}
_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))


def read_timeline(path: Path) -> schema.Timeline:
    """Reads and validates an .otio file, without adapting it from any editor's dialect."""
    return parse_timeline(read_bytes(path), path)


def parse_timeline(content: bytes, path: Path) -> schema.Timeline:
    """Parses and validates OTIO JSON. `path` is used only in error messages."""
    if _json_depth(content) > _MAX_JSON_DEPTH:
        raise too_deep_error(path)
    try:
        root = otio.core.deserialize_json_from_string(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UnreadableFileError(f"is not UTF-8 text. {EXPORT_AGAIN}", path=path) from error
    except otio.exceptions.UnsupportedSchemaError as error:
        reason = (
            f"needs a newer OpenTimelineIO than {otio.__version__}. Export it for that version."
        )
        raise UnreadableFileError(reason, path=path) from error
    except (otio.exceptions.OTIOError, ValueError, KeyError, TypeError) as error:
        raise damaged_error(path, error) from error
    timeline = validate_timeline(root, path)
    # JSON can also spell the key with escapes.
    may_have_key = METADATA_KEY.encode() in content or b"\\" in content
    return _strip_attached_effects(timeline) if may_have_key else timeline


def _strip_attached_effects(timeline: schema.Timeline) -> schema.Timeline:
    """Removes the metadata of `Effects.attach_to` in place. It is internal, and never in a file."""
    for item in (timeline.tracks, *timeline.find_children()):
        detach_effects(item)
    return timeline


def _json_depth(content: bytes) -> int:
    """Returns how deeply the JSON nests, without parsing it.

    OTIO's parser recurses without a limit, so a deep file would crash the process.
    """
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    plain = content.translate(_AS_BRACKETS, _OTHER_BYTES)
    outside_strings = b"".join(plain.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(map(_DEPTH_STEPS.__getitem__, outside_strings)), default=0)


def serialize_timeline(timeline: schema.Timeline) -> str:
    """Returns the timeline as OTIO JSON. Attached `Effects` are first removed from it, in place."""
    text: str = otio.core.serialize_json_to_string(_strip_attached_effects(timeline), indent=4)
    # In place, which spares a copy of tens of megabytes.
    text += "\n"
    return text


def write_timeline(timeline: schema.Timeline, path: Path) -> None:
    """Writes an .otio file, without adapting it to any editor's dialect."""
    write_text(path, serialize_timeline(timeline))
