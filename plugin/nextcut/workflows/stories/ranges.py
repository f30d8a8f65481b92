"""Turns a table of the user's own ranges into stories, and checks it against the recording."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from nextcut.formats import cell_times
from nextcut.formats.range_table import RangeRow, RangeTable
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut_proto.errors import NextcutError
from nextcut_proto.limits import MAX_MEDIA_HOURS
from nextcut_proto.time import Span, format_clock, format_span
from nextcut_proto.timecode import frames_from_timecode, is_timecode, timecode_from_frames
from nextcut_proto.values import Story

_LONGEST = Fraction(MAX_MEDIA_HOURS * 3600)
# A player rounds a recording's length, so an end up to this far past it means the very end.
_MAX_SECONDS_PAST_END = 1
# Nobody means a range that is shorter, so a reading of the table that gives one is wrong.
_MIN_LIKELY_SECONDS = 2
# The title of a story that has none: see `format_span`.
_TIMES_AS_TITLE = re.compile(r"[\d:]+:\d\d to [\d:]+:\d\d")


@dataclass(frozen=True)
class _Range:
    row: RangeRow
    span: Span
    # As the row lists them.
    kept: Sequence[Span]
    struck: Sequence[Span]

    @property
    def parts(self) -> list[Span]:
        """What plays: all from the start to the end, but for the gaps between kept ranges."""
        gaps = (Span(before.end, after.start) for before, after in pairwise(self.kept))
        return self.span.without(
            gap for gap in gaps if self.span.start < gap.start and gap.end < self.span.end
        )


def with_given_ranges(empty: StorySet, table: RangeTable, duration: Fraction | None) -> StorySet:
    """Returns a recording's set of stories with one story for each row, in the table's order.

    `duration` is the recording's, which subtitles alone do not tell.
    """
    rows = [row for row in table.rows if any(_edge_cells(row))]
    if not rows:
        raise table.error("holds no range. Give a start and an end in each row.")
    reader = _RowReader(table, empty, _LONGEST if duration is None else duration)
    ranges, notes = reader.read_all(rows)
    parts: dict[Span, _Range] = {}
    for given in ranges:
        if (twin := parts.setdefault(given.span, given)).parts != given.parts:
            reason = f"starts and ends as row {twin.row.number} does, but keeps other ranges."
            raise table.error(f"{reason} Put it in a table of its own.", given.row)
    return replace(
        empty,
        stories=[_story(given) for given in ranges],
        origin=Origin.GIVEN,
        given_parts={span: given.parts for span, given in parts.items() if len(given.parts) > 1},
        struck=sorted({span for given in ranges for span in given.struck}),
        notes=(*empty.notes, *notes, *_notes_on_rows(table, ranges)),
    )


def _edge_cells(row: RangeRow) -> tuple[str, str]:
    return row.start or row.start_clock, row.end or row.end_clock


def _story(given: _Range) -> Story:
    title = "" if _TIMES_AS_TITLE.fullmatch(given.row.title) else given.row.title
    return Story(given.span, 0, title or format_span(given.span), has_title=bool(title))


class _RowReader:
    """Reads rows as times of one recording."""

    def __init__(self, table: RangeTable, recording: StorySet, duration: Fraction) -> None:
        self._table, self._recording, self._duration = table, recording, duration

    def read_all(self, rows: Sequence[RangeRow]) -> tuple[list[_Range], list[str]]:
        """Returns the ranges, and a note if a spreadsheet may have taken minutes for hours."""
        retyped = self._read_as_typed(rows)
        example = next((c for row in rows for c in _edge_cells(row) if cell_times.has_hours(c)), "")
        try:
            ranges = [self._read(row) for row in rows]
        except NextcutError:
            if retyped is None:
                raise
            return retyped, [
                f"Read {example} as {cell_times.as_typed(example)}, and the other times likewise, "
                "since a spreadsheet takes minutes and seconds for hours and minutes."
            ]
        note = (
            f"Read {example} as hours, minutes and seconds. If a spreadsheet has made that of "
            f"{cell_times.as_typed(example)}, give the times in seconds."
        )
        return ranges, [note] if retyped else []

    def _read_as_typed(self, rows: Sequence[RangeRow]) -> list[_Range] | None:
        """Reads every h:mm:00 as m:ss, if no time with hours has seconds and that makes sense."""
        long = {cell for row in rows for cell in _edge_cells(row) if cell_times.has_hours(cell)}
        if not long or not all(map(cell_times.as_typed, long)):
            return None
        ranges = []
        for row in rows:
            start, end = (cell_times.as_typed(cell) or cell for cell in _edge_cells(row))
            try:
                ranges.append(self._read(replace(row, start=start, end=end)))
            except NextcutError:
                return None
        return ranges if all(r.span.duration >= _MIN_LIKELY_SECONDS for r in ranges) else None

    def _read(self, row: RangeRow) -> _Range:
        first, last = _edge_cells(row)
        start = self._time(row, "start", first, row.start_clock)
        end = self._time(row, "end", last, row.end_clock)
        if start >= self._duration or end > self._duration + _MAX_SECONDS_PAST_END:
            edge, cell = ("start", first) if start >= self._duration else ("end", last)
            raise self._outside_error(row, edge, cell)
        if end <= start:
            raise self._table.error(f"its end, {last}, is not after its start, {first}.", row)
        span = self._to_frames(Span(start, min(end, self._duration)))
        if span.duration < 1 / self._recording.rate:
            raise self._table.error(f"{first} to {last} is shorter than a frame.", row)
        kept = [self._to_frames(part) for part in self._spans(row, "kept", row.kept)]
        return _Range(row, span, kept, self._spans(row, "struck", row.struck))

    def _spans(self, row: RangeRow, column: str, text: str) -> list[Span]:
        pairs = [re.split("[-\N{EN DASH}]", pair) for pair in text.split(";") if pair.strip()]
        times = [
            next(iter(cell_times.readings_of(cell.strip(), ".")), None)
            for pair in pairs
            for cell in pair
        ]
        edges = [time for time in times if time is not None]
        if any(len(pair) != 2 for pair in pairs) or times != sorted(edges):
            reason = f"{column}, {text}, is not a list in order, such as 10-14.5; 16-20."
            raise self._table.error(f"{reason} Correct it, or clear it.", row)
        return [Span(*ends) for ends in zip(edges[::2], edges[1::2], strict=True)]

    def _time(self, row: RangeRow, edge: str, cell: str, clock: str) -> Fraction:
        """`clock` is the same time from another column, if there is one."""
        if not cell:
            raise self._table.error(f"has no {edge}.", row)
        if is_timecode(cell):
            return self._timecode(row, edge, cell)
        readings = cell_times.readings_of(cell, self._table.decimal_mark)
        if not readings:
            reason = f"its {edge}, {cell}, is no time. Give seconds, m:ss, h:mm:ss or timecode."
            raise self._table.error(reason, row)
        possible = [t for t in readings if t <= self._duration + _MAX_SECONDS_PAST_END] or readings
        possible = [t for t in possible if _agrees(t, clock)] or possible
        if len(possible) > 1 and possible[0] <= self._duration:
            short, long = (format_clock(time, 3, with_hours=True) for time in possible)
            reason = f"its {edge}, {cell}, can mean {short} or {long}. Give it as one of those."
            raise self._table.error(reason, row)
        return possible[0]

    def _timecode(self, row: RangeRow, edge: str, cell: str) -> Fraction:
        recording = self._recording
        if not recording.has_frames:
            reason = f"its {edge}, {cell}, is timecode, but the recording has no frame rate."
            raise self._table.error(f"{reason} Give seconds or h:mm:ss.", row)
        try:
            time = frames_from_timecode(cell, recording.rate) / recording.rate
        except ValueError as error:
            raise self._table.error(f"its {edge}, {cell}, is no timecode: {error}.", row) from None
        if time < self._timecode_start:
            raise self._outside_error(row, edge, cell)
        return time - self._timecode_start

    @property
    def _timecode_start(self) -> Fraction:
        timeline, media = self._recording.timeline, self._recording.media
        if timeline:
            return timeline.start_seconds
        return media.timecode_start_seconds if media else Fraction(0)

    def _outside_error(self, row: RangeRow, edge: str, cell: str) -> NextcutError:
        extent = f"lasts {format_clock(self._duration, 2)}"
        if is_timecode(cell):
            rate, start = self._recording.rate, self._timecode_start
            first, end = (
                timecode_from_frames(round(time * rate), rate, ";" in cell)
                for time in (start, start + self._duration)
            )
            extent = f"runs from {first} to {end}"
        reason = f"its {edge}, {cell}, is outside the recording, which {extent}."
        return self._table.error(reason, row)

    def _to_frames(self, span: Span) -> Span:
        return self._recording.to_frames(span) if self._recording.has_frames else span


def _agrees(time: Fraction, clock: str) -> bool:
    """Whether a clock in whole seconds shows a time, which may since have moved to a frame."""
    shown = cell_times.readings_of(clock, ".")
    return any(-Fraction(1, 10) < time - math.floor(whole) < Fraction(11, 10) for whole in shown)


def _notes_on_rows(table: RangeTable, ranges: Sequence[_Range]) -> Iterator[str]:
    """Yields a note on whatever in the table has no effect."""

    def has_other_clock(given: _Range) -> bool:
        row, span = given.row, given.span
        edges = (row.start, row.start_clock, span.start), (row.end, row.end_clock, span.end)
        return any(cell and clock and not _agrees(time, clock) for cell, clock, time in edges)

    def is_wider(given: _Range) -> bool:
        kept, span = given.kept, given.span
        return bool(kept) and (span.start < kept[0].start or span.end > kept[-1].end)

    remarks = {
        "no start or end, and so no story": [r for r in table.rows if not any(_edge_cells(r))],
        "start and end count, not start_time and end_time, which differ from them": [
            given.row for given in ranges if has_other_clock(given)
        ],
        "start or end lies outside the kept ranges, which are extended to it": [
            given.row for given in ranges if is_wider(given)
        ],
    }
    for remark, rows in remarks.items():
        if rows:
            numbers = ", ".join(str(row.number) for row in rows)
            yield f"{'Row' if len(rows) == 1 else 'Rows'} {numbers}: {remark}."
