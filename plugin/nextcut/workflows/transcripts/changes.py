"""Checks the changes that a user asks for in a transcript, whichever front end they come from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nextcut.workflows.options import check_text
from nextcut_proto.errors import BadRequestError, MissingFileError
from nextcut_proto.limits import read_text

MAX_TERMS = 1000
_MAX_TERM_LETTERS, _MAX_CORRECTION_LETTERS = 100, 1000
_TERM_SEPARATORS = re.compile("[,\n\uff0c\u3001]")
_OPENERS = '"(\xa1\xab\xbf\u201c\u201e\u300c\uff08'
_CLOSERS = '").,!?;:\xbb\u201c\u201d\u2026\u3001\u3002\u300d\uff01\uff09\uff0c\uff1f'
_NUMBERS = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?", re.ASCII)


@dataclass(frozen=True)
class Changes:
    """What to change in a recording's corrections and terms."""

    # Pairs of what the transcript has and what it should have.
    correct: Sequence[tuple[str, str]] = ()
    # The time of those words, as typed, or None to correct them everywhere.
    at: str | None = None
    # An exported transcript that the user has edited.
    edited: Path | None = None
    terms: Sequence[str] = ()
    # Each is a correction's number, a range of numbers such as "3-7", or "all".
    undo: Sequence[str] = ()
    remove_terms: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.at is not None and not self.correct:
            raise BadRequestError("is the time of a correction, and none is given.", option="at")
        if self.edited and not self.edited.exists():
            raise MissingFileError.at(self.edited)


def parse_correction(text: str) -> tuple[str, str]:
    """Parses `HEARD=WRITTEN`."""
    heard, sign, written = text.partition("=")
    if not sign:
        reason = 'give the wrong words, "=" and the right ones, as in "Mowie=MAUI".'
        raise BadRequestError(reason, option="correct", value=text)
    return correction_pair(heard, written)


def correction_pair(heard: str, written: str) -> tuple[str, str]:
    """Checks and tidies the two sides of a correction. An empty `written` deletes the words."""
    heard, written = (_tidy("correct", side, _MAX_CORRECTION_LETTERS) for side in (heard, written))
    if not any(map(str.isalnum, heard)) or heard == written:
        reason = "give words of the transcript, and others to write instead."
        raise BadRequestError(reason, option="correct", value=f"{heard}={written}")
    return heard, written


def without_common_punctuation(heard: str, written: str) -> tuple[str, str]:
    """Strips the stops and quotes that both sides share, so that more places match.

    Other signs may be part of a name, as in `.NET` and `C#`.
    """
    while heard and written and heard[0] == written[0] in _OPENERS:
        heard, written = heard[1:], written[1:]
    while heard and written and heard[-1] == written[-1] in _CLOSERS:
        heard, written = heard[:-1], written[:-1]
    return heard, written


def read_terms(given: Iterable[str]) -> list[str]:
    """Returns the terms in some texts or text files, which commas or line ends separate."""
    return tidy_terms(term for item in given for term in _TERM_SEPARATORS.split(_text_of(item)))


def tidy_terms(given: Iterable[str]) -> list[str]:
    """Checks terms, and returns them without repeats, blanks and needless spaces."""
    tidied = dict.fromkeys(_tidy("terms", term, _MAX_TERM_LETTERS) for term in given)
    if len(terms := [term for term in tidied if any(map(str.isalnum, term))]) > MAX_TERMS:
        raise BadRequestError(f"give {MAX_TERMS:,} at most.", option="terms")
    return terms


def numbers_to_undo(given: Iterable[str], count: int) -> set[int]:
    """Returns the numbers that the user means, of `count` corrections that count from 1."""
    numbers: set[int] = set()
    for text in given:
        match = _NUMBERS.fullmatch(f"1-{count}" if text == "all" else text.strip())
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= count:
            reason = f"give a number from 1 to {count}, a range such as 1-{count}, or all."
            raise BadRequestError(
                reason if count else "the recording has no corrections.", option="undo", value=text
            )
        numbers.update(range(first, last + 1))
    return numbers


def _text_of(item: str) -> str:
    """Returns the contents of the file that an item names, or else the item itself."""
    # "Node.js" and "AC/DC" are terms, but a mistyped name of a text file is not.
    is_file = item.lower().endswith((".txt", ".csv"))
    with suppress(OSError, ValueError, RuntimeError):
        is_file = Path(item).expanduser().is_file() or is_file
    return read_text(Path(item).expanduser()) if is_file else item


def _tidy(option: str, text: str, max_letters: int) -> str:
    check_text(option, text)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > max_letters or any(unicodedata.category(letter) == "Cc" for letter in text):
        reason = f"give plain text of up to {max_letters:,} letters."
        raise BadRequestError(reason, option=option, value=text[:20])
    return text
