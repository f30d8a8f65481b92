"""Reads a table of ranges, as typed or as a spreadsheet saves it, into rows of text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nextcut.formats.story_lists import unescape_formula
from nextcut_proto.errors import BadRequestError, NextcutError, UnreadableFileError
from nextcut_proto.limits import read_text

# The headings of each column, the usual one first. Our own table repeats its times as a clock.
_HEADINGS = {
    "start": ("start", "in", "from", "begin"),
    "end": ("end", "out", "to", "stop"),
    "start_clock": ("start time", "starttime"),
    "end_clock": ("end time", "endtime"),
    "title": ("title", "name"),
    "kept": ("kept",),
    "struck": ("struck",),
}
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class RangeRow:
    """The cells of one row. `number` is as a spreadsheet shows it."""

    number: int
    start: str = ""
    end: str = ""
    title: str = ""
    kept: str = ""
    start_clock: str = ""
    end_clock: str = ""
    struck: str = ""


@dataclass(frozen=True)
class RangeTable:
    """The rows of a file, or of a list that a program has passed."""

    rows: Sequence[RangeRow]
    path: Path | None = None
    decimal_mark: str = "."

    def error(self, reason: str, row: RangeRow | None = None) -> NextcutError:
        """Returns the error for a fault in the table, or in one of its rows."""
        reason = f"row {row.number}: {reason}" if row else reason
        if self.path is None:
            return BadRequestError(reason, option="ranges")
        return UnreadableFileError(reason, path=self.path)


def read_range_table(path: Path) -> RangeTable:
    """Reads the rows below the first one that has the headings start and end."""
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise UnreadableFileError("is a workbook. Save or export it as CSV.", path=path)
    text = read_text(path)
    for delimiter in ",;\t":
        try:
            records = _split(text, delimiter)
        except csv.Error:
            continue
        for number, headings in enumerate(records, 1):
            columns = _find_columns(headings)
            if all(columns.keys() & {edge, f"{edge}_clock"} for edge in ("start", "end")):
                _check_quotes(text, records, path)
                rows = _read_rows(records[number:], number + 1, headings, columns, delimiter, path)
                # Spreadsheets use semicolons where the comma is the decimal mark.
                return RangeTable(list(rows), path, "," if delimiter == ";" else ".")
    raise UnreadableFileError(
        "has no columns headed start and end. Make its first row: start,end,title", path=path
    )


def _split(text: str, delimiter: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))


def _check_quotes(text: str, records: Sequence[Sequence[str]], path: Path) -> None:
    """Refuses a quotation mark that is never closed, which would swallow all later rows."""
    if text.count('"') % 2 and "\n" in "".join(records[-1]).strip():
        reason = f'row {len(records)}: a " is never closed. Close it, or take it out.'
        raise UnreadableFileError(reason, path=path)


def _find_columns(headings: Sequence[str]) -> dict[str, int]:
    """Returns the index of each column that is there, by the name of its field."""
    # A heading may have a unit after it, as in "Start (s)".
    names = [
        " ".join(re.findall(r"[^\W_]+", re.split(r"[(\[]", heading)[0].casefold()))
        for heading in headings
    ]
    return {
        field: names.index(known[0])
        for field, spellings in _HEADINGS.items()
        if (known := [name for name in spellings if name in names])
    }


def _read_rows(
    records: Sequence[Sequence[str]],
    first_number: int,
    headings: Sequence[str],
    columns: dict[str, int],
    delimiter: str,
    path: Path,
) -> Iterator[RangeRow]:
    for number, cells in enumerate(records, first_number):
        # A spreadsheet that expected another delimiter has saved the whole line as one cell.
        if len(cells) == 1 and cells[0].count(delimiter) >= len(headings) - 1 > 1:
            cells = _split(" ".join(cells[0].splitlines()), delimiter)[0]
        if any(map(str.strip, cells[len(headings) :])):
            raise UnreadableFileError(
                f"row {number}: has more cells than there are headings. Put a cell that holds "
                f'{delimiter!r} between two ".',
                path=path,
            )
        texts = {
            field: _clean(cells[index], is_time=field != "title")
            for field, index in columns.items()
            if index < len(cells)
        }
        if any(texts.values()):
            yield RangeRow(number, **texts)


def _clean(cell: str, is_time: bool) -> str:
    text = unescape_formula(" ".join(cell.split()))
    # Keyboards for Chinese and Japanese type wide digits and colons.
    return unicodedata.normalize("NFKC", text) if is_time else text
