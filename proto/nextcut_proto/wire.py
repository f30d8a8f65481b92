"""Turns a value into the protobuf message of the same name, and back."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message

from nextcut_proto import engine_pb2
from nextcut_proto.values import Scale

Value = TypeVar("Value")
# Turns a path as one machine spells it into the other's spelling.
Spelling = Callable[[str], str]


def message_type(kind: type) -> type[Message]:
    message: type[Message] = getattr(engine_pb2, kind.__name__)
    return message


def to_message(value: Any, spell: Spelling = str) -> Message:
    fields = {f.name: _encode(getattr(value, f.name), spell) for f in dataclasses.fields(value)}
    return message_type(type(value))(**fields)


def from_message(message: Message, kind: type[Value], spell: Spelling = str) -> Value:
    """Raises ValueError for a message that breaks a rule of its type."""
    fields = {}
    for name, hint in _field_types(kind).items():
        if not isinstance(hint, UnionType):
            fields[name] = _decode(getattr(message, name), hint, spell)
        elif message.HasField(name):
            fields[name] = _decode(getattr(message, name), get_args(hint)[0], spell)
        else:
            fields[name] = None
    return kind(**fields)


_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)
# A bin's paths come again with each request, and a Path is slow to make, print and hash.
_path: Callable[[str], Path] = lru_cache(maxsize=20_000)(Path)


def _encode(value: Any, spell: Spelling) -> Any:
    if isinstance(value, Path):
        return spell(str(value))
    if isinstance(value, Fraction):
        return engine_pb2.Rational(numerator=value.numerator, denominator=value.denominator)
    if isinstance(value, tuple):
        return [_encode(item, spell) for item in value]
    return to_message(value, spell) if dataclasses.is_dataclass(value) else value


def _decode(field: Any, hint: Any, spell: Spelling) -> Any:
    if hint is Fraction:
        if field.denominator <= 0:
            raise ValueError("a fraction is missing, or its denominator is not positive")
        return Fraction(field.numerator, field.denominator)
    if hint is Path:
        return _path(spell(field))
    if hint is Scale:
        return Scale(field)
    if get_origin(hint) is tuple:
        kind = get_args(hint)[0]
        return tuple([_decode(item, kind, spell) for item in field])
    return from_message(field, hint, spell) if isinstance(field, Message) else field
