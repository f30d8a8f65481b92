"""Writes stories as a CSV table or as YouTube chapters, and reads chapter lists."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

from nextcut.timeline.parse_time import parse_seconds
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import read_text
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import Story

# YouTube requires three or more chapters of ten seconds or more, the first of them at 0:00.
_MIN_CHAPTER_SECONDS, MIN_CHAPTERS = 10, 3
_MAX_INTRO_SECONDS, _FALLBACK_TITLE = 180, "Other topics"
_TIME = r"(?<![\d:.])(\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,3})?)(?![\d:])"
_LEADING_TIME = re.compile(rf"^\W*+(?:\d+[.)]\s\W*+)?{_TIME}")
_TIMECODE = re.compile(r"(?<![\d:])\d\d?[:;]\d\d[:;]\d\d[:;]\d\d(?![\d:])")
_TRAILING_TIME = re.compile(rf"{_TIME}\W*$")


def format_csv(
    stories: Sequence[Story],
    kept: Callable[[Span], Sequence[Span]] | None = None,
    struck: Sequence[Span] = (),
) -> str:
    """Returns a CSV table of the stories, which must be ordered best first.

    For tightened stories, `kept` gives the ranges of a span that play. They add two columns.
    `struck` is where words were cut on purpose, which adds a third.
    It starts with a byte-order mark, so that Excel reads it as UTF-8.
    """
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(
        (
            "rank",
            "start",
            "end",
            "start_time",
            "end_time",
            "score",
            "title",
            "first_sentence",
            "last_sentence",
            *(("length", "kept") if kept else ()),
            *(("struck",) if struck else ()),
        )
    )
    for rank, story in enumerate(stories, 1):
        # An edge outside the kept ranges would look like one that the user has moved.
        parts = kept(story.span) if kept else [story.span]
        ends = parts[0].start, parts[-1].end
        times = [_format_seconds(time) for time in ends]
        # A spreadsheet would take `1:05` for an hour and five minutes.
        times += [format_clock(Fraction(int(time)), with_hours=True) for time in ends]
        texts = story.title, story.first_sentence, story.last_sentence
        row = (rank, *times, f"{story.score:.3f}", *map(_escape_formula, texts))
        own = [_format_spans(list(filter(story.span.overlap, struck)))] if struck else []
        table.writerow((*row, *(_kept_cells(parts) if kept else ()), *own))
    return f"\ufeff{text.getvalue()}"


def _kept_cells(parts: Sequence[Span]) -> tuple[str, str]:
    """Returns the parts' total length, and their list."""
    return _format_seconds(sum((p.duration for p in parts), Fraction(0))), _format_spans(parts)


def _format_spans(spans: Sequence[Span]) -> str:
    """Returns a list such as `1.000-4.200; 5.000-9.000`."""
    return "; ".join(f"{_format_seconds(s.start)}-{_format_seconds(s.end)}" for s in spans)


def _format_seconds(seconds: Fraction) -> str:
    return f"{float(seconds):.3f}"


def _escape_formula(text: str) -> str:
    """Quotes text that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def unescape_formula(cell: str) -> str:
    """Returns a cell's text without the quote that kept it from being run as a formula."""
    return cell[1:] if _escape_formula(cell[1:]) == cell else cell


def format_chapters(
    stories: Sequence[Story], left_out: Sequence[Story] = (), add_intro: bool = True
) -> list[str]:
    """Returns the lines of a YouTube chapter list, such as `1:30 Title`.

    The `left_out` parts of the recording get chapters too, so that no chapter runs on into another
    topic. A part that is too short for YouTube is merged into its neighbour. The time before the
    first part gets a chapter of its own with `add_intro`, and else belongs to that part.
    """
    # A title is None for a story without words, and empty for a stretch that is no story.
    selected = [(story.span, story.title if story.has_title else None) for story in stories]
    used_titles = {story.title for story in stories}
    others: list[tuple[Span, str | None]] = []
    for story in left_out:
        uncovered = story.span.without(span for span, _ in (*selected, *others))
        # A title is used once, so the longest part gets it.
        for part in sorted(uncovered, key=lambda part: -part.duration):
            if part.duration >= _MIN_CHAPTER_SECONDS:
                title = story.title if story.has_title else None
                others.append((part, "" if story.title in used_titles else title))
                used_titles.add(story.title)
    parts = sorted([*selected, *others], key=lambda part: part[0])
    if add_intro and parts[0][0].start >= _MIN_CHAPTER_SECONDS:
        parts.insert(0, (Span(Fraction(0), parts[0][0].start), ""))
    # Each chapter's start, with the title and the length of the longest part that it holds.
    chapters: dict[int, tuple[str | None, Fraction]] = {}
    for span, title in parts:
        start, last = math.floor(span.start) if chapters else 0, max(chapters, default=0)
        is_too_soon = start < last + _MIN_CHAPTER_SECONDS
        is_too_late = start > parts[-1][0].end - _MIN_CHAPTER_SECONDS
        if chapters and (is_too_soon or is_too_late or title == chapters[last][0] == ""):
            chapters[last] = max(chapters[last], (title, span.duration), key=lambda entry: entry[1])
        else:
            chapters[start] = title, span.duration
    first_title = (
        "Intro" if min([*chapters, math.inf][1:]) <= _MAX_INTRO_SECONDS else _FALLBACK_TITLE
    )
    titles = (
        (_FALLBACK_TITLE if start else first_title) if title == "" else title
        for start, (title, _) in chapters.items()
    )
    return [
        f"{format_clock(Fraction(start))} {_chapter_title(title, number)}"
        for number, (start, title) in enumerate(zip(chapters, titles, strict=True), 1)
    ]


def place_end_to_end(stories: Sequence[Story], length: Callable[[Span], Fraction]) -> list[Story]:
    """Returns the stories in time order, moved to their times in a timeline that joins them.

    `length` gives how long a story's span plays there.
    """
    in_order = sorted(stories, key=lambda story: story.span)
    edges = accumulate((length(story.span) for story in in_order), initial=Fraction(0))
    return [
        replace(story, span=Span(*ends))
        for story, ends in zip(in_order, pairwise(edges), strict=True)
    ]


def _chapter_title(title: str | None, number: int) -> str:
    """Returns a title that YouTube accepts, or "Part N" for a story that has none.

    YouTube refuses angle brackets, and would take a time in a title for another chapter.
    """
    if title is None:
        return f"Part {number}"
    title = " ".join(title.split())
    return re.sub(r"(?<=\d):(?=\d)", ".", title).translate({ord("<"): "\u2039", ord(">"): "\u203a"})


def read_chapter_starts(path: Path) -> list[Fraction]:
    """Returns the start times in a chapter list, in seconds.

    A chapter is a line that starts with a time or, if no line does, one that ends with a time.
    Other lines are taken for the video's description, and ignored.
    """
    lines = read_text(path).splitlines()
    for number, line in enumerate(lines, 1):
        if code := _TIMECODE.search(line):
            reason = f"line {number}: {code[0]} is timecode. Give the time from the start, as 1:30."
            raise UnreadableFileError(reason, path=path)
    times_by_line: dict[int, str] = {}
    for pattern in (_LEADING_TIME, _TRAILING_TIME):
        times_by_line = times_by_line or {
            n: m[1] for n, line in enumerate(lines, 1) if (m := pattern.search(line))
        }
    starts: list[Fraction] = []
    for number, text in times_by_line.items():
        start = parse_seconds(text)
        if start is None or (starts and start <= starts[-1]):
            fault = "is no time" if start is None else "is not later than the chapter before"
            raise UnreadableFileError(f"line {number}: {text} {fault}. Correct it.", path=path)
        starts.append(start)
    if len(starts) < 2:
        raise UnreadableFileError("is no chapter list. Give lines such as `1:30 Title`.", path=path)
    return starts
