"""Checks the options that several jobs take, whichever front end they come from."""

from collections.abc import Sequence
from enum import Enum, StrEnum
from pathlib import Path
from typing import TypeVar

from nextcut.files.bins import is_valid_text
from nextcut.formats.read import ReadOptions
from nextcut.timeline.parse_time import parse_rate
from nextcut_proto.errors import BadRequestError

Member = TypeVar("Member", bound=Enum)


class SpeechModel(StrEnum):
    """The speech models that a user can choose: Parakeet, and three sizes of Whisper."""

    parakeet = "parakeet"
    tiny = "tiny"
    base = "base"
    small = "small"


def check_text(option: str, text: str) -> None:
    """Refuses text that holds bytes which the system could not decode."""
    if not is_valid_text(text):
        raise BadRequestError("is not valid text. Type it again.", option=option)


def check_count(option: str, count: int | None, limit: int) -> None:
    """Refuses a count that is not a whole number from 1 to `limit`. None is allowed."""
    if count is not None and not (isinstance(count, int) and 1 <= count <= limit):
        reason = f"give a whole number from 1 to {limit:,}."
        raise BadRequestError(reason, option=option, value=str(count))


def named_member(option: str, name: str, kind: type[Member]) -> Member:
    """Returns the member of an enumeration that a user has named, such as "bold"."""
    members = {member.name.lower(): member for member in kind}
    if name not in tuple(members):
        raise BadRequestError(f"give one of {', '.join(members)}.", option=option, value=str(name))
    return members[name]


def read_options(
    relink: Sequence[Path] | None, rate: str | None, bin: Sequence[Path] | None = None
) -> ReadOptions:
    """Returns the options for reading a timeline. `rate` is text, such as "29.97"."""
    for place in relink or ():
        if not place.exists():
            raise BadRequestError("not found. Check the name.", option="relink", value=str(place))
    return ReadOptions(relink or (), bin or (), None if rate is None else parse_rate(rate))
