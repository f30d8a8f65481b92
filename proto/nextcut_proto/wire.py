"""Turns a value into the protobuf message of the same name, and back."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message

from nextcut_proto import engine_pb2
from nextcut_proto.values import Scale

Value = TypeVar("Value")


def message_type(kind: type) -> type[Message]:
    message: type[Message] = getattr(engine_pb2, kind.__name__)
    return message


def to_message(value: Any) -> Message:
    fields = {f.name: _encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return message_type(type(value))(**fields)


def from_message(message: Message, kind: type[Value]) -> Value:
    """Raises ValueError for a message that breaks a rule of its type."""
    fields = {}
    for name, hint in _field_types(kind).items():
        if not isinstance(hint, UnionType):
            fields[name] = _decode(getattr(message, name), hint)
        elif message.HasField(name):
            fields[name] = _decode(getattr(message, name), get_args(hint)[0])
        else:
            fields[name] = None
    return kind(**fields)


_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def _encode(value: Any) -> Any:
    if isinstance(value, Fraction):
        return engine_pb2.Rational(numerator=value.numerator, denominator=value.denominator)
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    return to_message(value) if dataclasses.is_dataclass(value) else value


def _decode(field: Any, hint: Any) -> Any:
    if hint is Fraction:
        if field.denominator <= 0:
            raise ValueError("a fraction is missing, or its denominator is not positive")
        return Fraction(field.numerator, field.denominator)
    if hint in (Path, Scale):
        return hint(field)
    if get_origin(hint) is tuple:
        return tuple(_decode(item, get_args(hint)[0]) for item in field)
    return from_message(field, hint) if isinstance(field, Message) else field
