"""Reads and writes dataclasses as JSON files that state the version of their format."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nextcut.files import output
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import read_bytes

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Stored = TypeVar("Stored")

# Making one takes longer than saving with it, which is done at every change.
_adapters: "dict[type, TypeAdapter[Any]]" = {}


def read_versioned(path: Path, kind: type[Stored], version: int, contents: str) -> Stored:
    """Reads a file of up to that version. `contents` says what it holds, for an error."""
    data = read_bytes(path)
    try:
        if json.loads(data)["version"] > version:
            raise UnreadableFileError("is from a newer nextcut. Upgrade nextcut.", path=path)
        stored: Stored = _adapter(kind).validate_json(data)
    except (ValueError, KeyError, TypeError, ArithmeticError) as error:
        reason = f"holds {contents}, and is damaged. Move it away to start afresh."
        raise UnreadableFileError(reason, path=path) from error
    return stored


def write_versioned(path: Path, stored: object) -> None:
    """Replaces a file atomically."""
    output.save_text(path, _adapter(type(stored)).dump_json(stored).decode())


def _adapter(kind: type) -> "TypeAdapter[Any]":
    # Imported here because it is slow to import, and most commands read no such file.
    from pydantic import TypeAdapter

    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]
