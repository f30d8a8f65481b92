"""Transcripts as JSON and as tables: those of Whisper and its variants, YouTube and Premiere."""

import csv
import io
import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.transcripts.times import TIME, TIMECODE, Clock, number, with_ends
from nextcut_engine.text.words import Word, spaced

Record = Mapping[str, Any]

_LISTS = ("segments", "transcription", "chunks", "events", "utterances", "lines", "words")
_PARTS = ("words", "tokens", "segs")
_TEXTS = ("text", "word", "utf8")
# whisper.cpp's tokens for a time or the start of a segment.
_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")
_COLUMNS = {
    "start": r"start|begin|from|in$|time(stamp|code)?$",
    "end": r"end|to$|out$",
    "text": r"text|transcript|content|caption|subtitle",
    "speaker": r"speaker|name",
}


def from_json(text: str, rate: Fraction | None) -> list[Cue]:
    if not re.match(r'\s*(\{\s*"|\[\s*\{)', text):
        return []
    root = json.loads(text)
    whole = root if isinstance(root, dict) else {}
    listed: Sequence[Record] = next(
        (whole[key] for key in _LISTS if whole.get(key)), [] if whole else root
    )
    # insanely-fast-whisper lists its chunks again under this name, each with its speaker.
    turns = [own for own in whole.get("speakers", ()) if isinstance(own, dict) and _text(own)]
    listed = turns or listed
    names = {
        own.get("id"): own.get("name") for own in whole.get("speakers", ()) if hasattr(own, "get")
    }
    cues = with_ends(cue for record in listed for cue in _cues(record, names, rate))
    if "segments" in whole and whole.get("words") and not any(cue.tokens for cue in cues):
        # OpenAI's service lists the words apart from their segments.
        words = list(_tokens(whole["words"], 0, rate))
        middles = [word.middle for word in words]
        parts = (
            slice(bisect_left(middles, cue.start), bisect_left(middles, cue.end)) for cue in cues
        )
        cues = [
            replace(cue, tokens=tuple(words[part])) for cue, part in zip(cues, parts, strict=True)
        ]
    return _in_seconds(cues)


def _cues(record: Record, names: Mapping[Any, Any], rate: Fraction | None) -> Iterator[Cue]:
    if (times := _times(record, rate)) is None:
        return
    listed: Sequence[Any] = next((record[key] for key in _PARTS if record.get(key)), [])
    parts = [part for part in listed if isinstance(part, dict)]
    said = (str(_text(part) or "") for part in parts)
    has_spaces = "segs" in record or any(str(_text(part))[:1] == " " for part in parts)
    text = _text(record) or (
        "".join(said) if has_spaces else "".join(map(_spaced_token, said)).strip()
    )
    speaker = record.get("speaker") or ""
    speaker = (
        speaker.get("name", "") if isinstance(speaker, dict) else names.get(speaker) or speaker
    )
    yield Cue(*times, str(text), str(speaker), tuple(_tokens(parts, times[0], rate)))


def _spaced_token(text: str) -> str:
    """Premiere lists punctuation as words."""
    return text if re.fullmatch(r"[.,!?;:]+", text) else spaced(text)


def _tokens(parts: Sequence[Record], start: float, rate: Fraction | None) -> Iterator[Word]:
    """WhisperX gives no times for a number, and YouTube none for a line's first word."""
    is_youtubes = any("tOffsetMs" in part for part in parts)
    for part in parts:
        offset = start + number(part.get("tOffsetMs", 0)) / 1000
        times = (offset, math.nan) if is_youtubes else _times(part, rate)
        if times and not _SPECIAL_TOKEN.fullmatch(text := str(_text(part) or "")):
            speaker = part.get("speaker")
            yield Word(*times, text, speaker=speaker if isinstance(speaker, str) else "")


def _text(record: Record) -> object:
    return next((record[key] for key in _TEXTS if key in record), None)


def _times(record: Record, rate: Fraction | None) -> tuple[float, float] | None:
    """The end is NaN where none is given."""

    def seconds(value: object) -> float:
        if isinstance(value, str) and ":" in value:
            return Clock([value], rate).seconds(value.strip())
        return math.nan if value is None else number(value)

    if isinstance(offsets := record.get("offsets"), dict):
        return seconds(offsets["from"]) / 1000, seconds(offsets["to"]) / 1000
    if "tStartMs" in record:
        start = seconds(record["tStartMs"]) / 1000
        return start, start + seconds(record.get("dDurationMs")) / 1000
    if (stamp := record.get("timestamp")) is not None:
        ends: Sequence[Any] = stamp if isinstance(stamp, list) else str(stamp).split("-")
        first, last = ends[0], ends[1] if ends[1:] else None
    else:
        first, last = (record.get(end, record.get(f"{end}Time")) for end in ("start", "end"))
    if first is None or (isinstance(first, float) and math.isnan(first)):
        return None
    start = seconds(first)
    return start, start + seconds(record.get("duration")) if last is None else seconds(last)


def from_table(text: str, rate: Fraction | None) -> list[Cue]:
    # stable-ts and WhisperX write no header, and Premiere's is in the user's language.
    if re.match(r"[\d.]+\t[\d.]+\t", text):
        text = f"start\tend\ttext\n{text}"
    text = re.sub(rf'\A.+(?=\n+"[^"]*"(?:,"{TIMECODE}"){{2}},")', "speaker,start,end,text", text)
    head = re.search(
        r"(?im)\A(?:.*\n){0,5}?(?=.*(?:start|begin|time).*$)(?=.*(?:text|transcript|content))", text
    )
    if head is None:
        return []
    text = text[head.end() :]
    divider = max("\t,;", key=text.partition("\n")[0].count)
    # Whisper's TSV quotes nothing.
    quote = None if divider == "\t" and text[:1] != '"' else '"'
    try:
        header, *rows = csv.reader(io.StringIO(text), delimiter=divider, quotechar=quote)
    except csv.Error as error:
        raise ValueError(error) from error
    found = {
        name: next((n for n, own in enumerate(header) if re.match(word, own.strip(), re.I)), None)
        for name, word in _COLUMNS.items()
    }
    if found["start"] is None or found["text"] is None:
        return []
    columns = {name: index for name, index in found.items() if index is not None}
    records = [
        {name: row[index].strip() for name, index in columns.items() if index < len(row)}
        for row in rows
        if any(cell.strip() for cell in row)
    ]
    times = (own.get(end, "") for own in records for end in ("start", "end"))
    clock = Clock([time for time in times if re.fullmatch(TIME, time)], rate)
    return _in_seconds(
        with_ends(
            Cue(
                start=clock.seconds(own.get("start", "")),
                end=clock.seconds(own["end"]) if own.get("end") else math.nan,
                text=own.get("text", ""),
                speaker=own.get("speaker", ""),
            )
            for own in records
        )
    )


def _in_seconds(cues: list[Cue]) -> list[Cue]:
    """Some count milliseconds, and do not say so. Nobody takes ten seconds over each letter."""
    paces = sorted((cue.end - cue.start) / len(cue.text) for cue in cues if cue.text.strip())
    if not paces or paces[len(paces) // 2] < 10:
        return cues if paces else []
    return [
        replace(
            cue,
            start=cue.start / 1000,
            end=cue.end / 1000,
            tokens=tuple(replace(t, start=t.start / 1000, end=t.end / 1000) for t in cue.tokens),
        )
        for cue in cues
    ]
