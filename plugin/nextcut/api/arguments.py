"""Turns the API's arguments into the workflows' own types, and OTIO objects into documents."""

import json
import math
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Integral, Real
from pathlib import Path
from typing import Literal, TypeVar

from opentimelineio import schema
from opentimelineio.opentime import RationalTime

from nextcut.client.engine import Engine
from nextcut.files import network_shares
from nextcut.files.bins import absolute_path
from nextcut.files.output import safe_file_name
from nextcut.formats.document import Document, is_from_kdenlive
from nextcut.formats.otio import dialects
from nextcut.formats.range_table import RangeRow, RangeTable, read_range_table
from nextcut.formats.read import ReadOptions, open_document
from nextcut.formats.relink import Relinker
from nextcut.formats.validation import validate_timeline
from nextcut.formats.write import Editor
from nextcut.timeline.media_paths import make_paths_absolute
from nextcut.timeline.parse_time import parse_duration, parse_fill, parse_length
from nextcut.workflows.options import check_text, read_options
from nextcut.workflows.stories.job import story_source
from nextcut.workflows.timelines import UnsavedDocument
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import StorySource

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Seconds = float | Fraction
Rate = float | Fraction | str
Ranges = PathLike | Iterable[Sequence[Seconds | str]]
EditorName = Literal["resolve", "kdenlive"]
AspectName = Literal["9:16", "1:1", "4:5", "16:9"]
LayoutName = Literal["auto", "follow", "split", "slide", "fit"]
Count = TypeVar("Count", bound=int | None)

# OTIO has no fields for a frame's size or for drop-frame timecode, so they travel in metadata.
_DOCUMENT_KEY = "nextcut_document"


def to_path(path: PathLike) -> Path:
    return absolute_path(Path(path))


def to_paths(paths: Paths | None) -> list[Path]:
    if paths is None:
        return []
    return [to_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def to_count(count: Count) -> int | Count:
    """Turns a NumPy integer into an `int`. The workflow refuses anything that is no count."""
    return int(count) if isinstance(count, Integral) else count


def to_audio_tracks(numbers: int | Iterable[int]) -> list[int]:
    return [to_count(n) for n in (numbers if isinstance(numbers, Iterable) else [numbers])]


def to_editor(editor: EditorName | None) -> Editor | None:
    if editor is not None and editor not in tuple(Editor):
        raise BadRequestError(f"give {' or '.join(Editor)}.", option="editor", value=str(editor))
    return None if editor is None else Editor(editor)


def to_length(length: tuple[Seconds, Seconds] | str | None) -> tuple[Fraction, Fraction] | None:
    """Takes a pair of seconds, or text as on the command line."""
    if length is None:
        return None
    if isinstance(length, str):
        return parse_length(length)
    if not isinstance(length, Collection) or len(length) != 2:
        reason = "give the shortest and the longest in seconds, as in (30, 90)."
        raise BadRequestError(reason, option="length", value=str(length))
    return parse_length("-".join(_seconds_text(seconds, "length") for seconds in length))


def to_duration(length: Seconds | str | None) -> Fraction | None:
    """Takes seconds, or text as on the command line."""
    if length is None:
        return None
    return parse_duration(
        "length", length if isinstance(length, str) else _seconds_text(length, "length")
    )


def to_fill(fill: int | str | None) -> int | Fraction | None:
    """Takes a number of shots, or text as on the command line."""
    if isinstance(fill, Fraction):
        raise BadRequestError('give a count, or a time such as "30s".', option="fill")
    return parse_fill(fill) if isinstance(fill, str) else to_count(fill)


def to_position(at: Seconds | RationalTime | str | None) -> str | None:
    """Takes a time from the timeline's start, or text as on the command line."""
    if at is None or isinstance(at, str):
        return at
    return _seconds_text(at.to_seconds() if isinstance(at, RationalTime) else at, "at")


def to_range_table(ranges: Ranges) -> RangeTable:
    """Takes a CSV file, or rows of a start, an end and perhaps a title."""
    if isinstance(ranges, str | os.PathLike):
        return read_range_table(to_path(ranges))
    rows = []
    for number, row in enumerate(ranges, 1):
        if isinstance(row, str) or not isinstance(row, Collection) or len(row) not in (2, 3):
            reason = 'give a start, an end and perhaps a title, as in [(10, 25.5, "Title")].'
            raise BadRequestError(reason, option="ranges", value=str(row))
        start, end, *rest = row
        times = (
            t.strip() if isinstance(t, str) else _seconds_text(t, "ranges") for t in (start, end)
        )
        title = " ".join(str(rest[0] or "").split()) if rest else ""
        check_text("ranges", title)
        rows.append(RangeRow(number, next(times), next(times), title))
    return RangeTable(rows)


def _seconds_text(seconds: Seconds, option: str) -> str:
    if not isinstance(seconds, Real) or not math.isfinite(seconds) or seconds < 0:
        raise BadRequestError("give seconds, from 0 on.", option=option, value=str(seconds))
    return f"{float(seconds):.9f}".rstrip("0").rstrip(".")


def to_texts(values: object) -> list[str]:
    """Returns one value, or each of several, as text."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return [str(value) for value in values]


def to_model_name(model: PathLike | None) -> str | None:
    return None if model is None else os.fspath(model)


def to_read_options(
    relink: Paths | None, rate: Rate | None, bin: Sequence[Path] = ()
) -> ReadOptions:
    text = f"{rate:.6f}" if isinstance(rate, float) else None if rate is None else str(rate)
    return read_options(to_paths(relink), text, bin)


def to_story_source(
    source: PathLike | schema.Timeline,
    engine: Engine,
    hints: ReadOptions,
    transcript: PathLike | None,
    audio_tracks: int | Iterable[int],
    language: str,
    speech_model: str | None,
) -> tuple[StorySource, Document | None]:
    """Returns what to listen to, with its document if it is a timeline that is no file."""
    if isinstance(source, str | os.PathLike):
        path, document = Path(source), None
    else:
        document = to_document(source, engine, hints)
        path = document.path
    named = None if transcript is None else Path(transcript)
    tracks = to_audio_tracks(audio_tracks)
    return story_source(path, named, tracks, language, speech_model or ""), document


def to_document(
    timeline: PathLike | schema.Timeline, engine: Engine, hints: ReadOptions
) -> Document:
    """Reads a file, or copies an OTIO timeline, so that the caller's own never changes."""
    if isinstance(timeline, str | os.PathLike):
        return open_document(to_path(timeline), engine.probe, hints)
    if not isinstance(timeline, schema.Timeline):
        raise TypeError(f"expected a path or an OTIO Timeline, not {type(timeline).__name__}")
    facts = json.loads(timeline.metadata.get(_DOCUMENT_KEY, "{}"))
    unsaved = Path.cwd() / f"{safe_file_name(timeline.name) or 'Timeline'}.otio"
    path = Path(facts.get("path") or unsaved)
    copy = validate_timeline(timeline.clone(), path)
    _check_lengths(copy)
    if facts:
        del copy.metadata[_DOCUMENT_KEY]
        # Its file's paths were made absolute, so any relative one is the caller's own.
        make_paths_absolute(copy, Path.cwd())
    elif is_from_kdenlive(copy):
        # OTIO itself has read it, so the habits of Kdenlive's export are still in it.
        dialects.adapt_from_kdenlive(copy)
    size = facts.get("size")
    document = (Document if facts.get("path") else UnsavedDocument)(
        path,
        copy,
        unsupported=tuple(facts.get("unread", ())),
        size=(size[0], size[1]) if size else None,
        is_drop_frame=facts.get("is_drop_frame", False),
    )
    if not hints.relink:
        return document
    network_shares.allow_hosts_of(hints.relink)
    relinker = Relinker(hints.relink, engine.probe)
    relinker.relink(copy, path.parent)
    return replace(document, notes=relinker.notes)


def _check_lengths(timeline: schema.Timeline) -> None:
    """Refuses a file's clip without any range, which would silently count as empty."""
    for clip in timeline.find_clips():
        reference = clip.media_reference
        has_range = clip.source_range is not None or reference.available_range is not None
        if isinstance(reference, schema.ExternalReference) and not has_range:
            raise BadRequestError(
                f"The clip of {reference.target_url} has no length. Give it a source_range."
            )


def copy_document(document: Document) -> Document:
    return replace(document, timeline=document.timeline.clone())


def to_timeline(timeline: schema.Timeline, source: Document) -> schema.Timeline:
    """Readies a timeline of ours for the caller: with absolute paths, and its document's facts."""
    make_paths_absolute(timeline, source.path.parent)
    facts = {
        "path": None if isinstance(source, UnsavedDocument) else str(source.path),
        "unread": list(source.unsupported),
        "size": source.size,
        "is_drop_frame": source.is_drop_frame,
    }
    timeline.metadata[_DOCUMENT_KEY] = json.dumps(facts)
    return timeline
