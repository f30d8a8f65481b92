"""Converts the dataclasses in `values.py` to protobuf messages of the same name, and back."""

import dataclasses
from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message

from nextcut_proto import engine_pb2

Value = TypeVar("Value")
# Converts a path on one computer to the path of the same file on another.
PathMapper = Callable[[str], str]


def message_type(kind: type) -> type[Message]:
    """Returns the protobuf message class that has the same name as a dataclass."""
    message: type[Message] = getattr(engine_pb2, kind.__name__)
    return message


def to_message(value: Any, map_path: PathMapper = str) -> Message:
    """Converts a dataclass to its message, passing each path through `map_path`."""
    return message_type(type(value))(**_encode(value, map_path))


def from_message(message: Message, kind: type[Value], map_path: PathMapper = str) -> Value:
    """Converts a message to a dataclass of type `kind`, passing each path through `map_path`.

    It raises ValueError for a message that breaks a rule of its type.
    """
    fields = {}
    for name, hint in _field_types(kind).items():
        if not isinstance(hint, UnionType):
            fields[name] = _decode(getattr(message, name), hint, map_path)
        elif message.HasField(name):
            fields[name] = _decode(getattr(message, name), get_args(hint)[0], map_path)
        else:
            fields[name] = None
    return kind(**fields)


_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)
# Cached because each request repeats the bin's paths, and a new Path is slow to print and hash.
_path: Callable[[str], Path] = lru_cache(maxsize=20_000)(Path)


def _encode(value: Any, map_path: PathMapper) -> Any:
    # A nested message is given as a dictionary, since a message would be built and then copied.
    if isinstance(value, Path):
        return map_path(str(value))
    if type(value) is Fraction:
        return {"numerator": value.numerator, "denominator": value.denominator}
    if isinstance(value, tuple):
        return [_encode(item, map_path) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    return {name: _encode(getattr(value, name), map_path) for name in _field_types(type(value))}


def _decode(field: Any, hint: Any, map_path: PathMapper) -> Any:
    if hint is Fraction:
        if field.denominator <= 0:
            raise ValueError("a fraction is missing, or its denominator is not positive")
        return Fraction(field.numerator, field.denominator)
    if hint is Path:
        return _path(map_path(field))
    if isinstance(field, Message):
        return from_message(field, hint, map_path)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint(field)
    if get_origin(hint) is tuple:
        kind = get_args(hint)[0]
        return tuple([_decode(item, kind, map_path) for item in field])
    return field
