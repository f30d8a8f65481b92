"""Timed words from subtitles: SRT, VTT and ASS, rolling captions included."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import pysubs2

from nextcut_engine.text.words import UNSPACED, Word, split_words, spread
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import read_text

_REMEDY = "Save it again as SRT, in UTF-8."
# pysubs2 takes any line with two times for a cue's timing, so these are put out of its sight.
_WORD_TIME = re.compile(r"<(?:(\d{1,4}):)?(\d\d):(\d\d\.\d{3})>")
_MARKED_TIME = re.compile("\ue000([\\d.]+)\ue001")
# It also adds a VTT file's notes, styles and cue names to the text of the cue before.
_VTT_EXTRAS = re.compile(
    r"(?<=\n\n)(?:(?:NOTE|STYLE|REGION)\b.*\n(?:.+\n)*|(?!.*-->).+\n(?=.*-->))"
)
_NOT_SPEECH = re.compile(r"\[[^\]]*\]|^\s*\([^)]*\)\s*$|[\u266a\u266b]|>>+|^\s*-\s", re.M)
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")
_STARTS_UNSPACED = re.compile(f"[{UNSPACED}]")
# Captions stay up after the words are said. Nobody speaks more slowly than this.
_LONGEST_WORD_SECONDS = 1.2


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def read_cues(path: Path) -> list[Cue]:
    text = read_text(path)
    if text.lstrip().startswith("WEBVTT"):
        text = _VTT_EXTRAS.sub("", _WORD_TIME.sub(_marked, text))
    try:
        events = pysubs2.SSAFile.from_string(text)
    except (pysubs2.Pysubs2Error, ValueError, KeyError, TypeError, IndexError) as error:
        reason = f"holds no timed subtitles that can be read. {_REMEDY}"
        raise UnreadableFileError.about(path, reason) from error
    return [Cue(e.start / 1000, e.end / 1000, e.plaintext) for e in events if e.is_text]


def _marked(time: re.Match[str]) -> str:
    return f"\ue000{int(time[1] or 0) * 3600 + int(time[2]) * 60 + float(time[3])}\ue001"


def words_of(cues: Iterable[Cue]) -> list[Word]:
    """Empty for a camera's log of its settings, which drones save as subtitles."""
    spoken = [replace(cue, text=_spoken(cue.text)) for cue in dict.fromkeys(cues)]
    spoken = sorted((cue for cue in spoken if cue.text), key=lambda cue: cue.start)
    pieces = [split_words(_MARKED_TIME.sub("", cue.text)) for cue in spoken]
    if sum(any(map(str.isdigit, p)) for cue in pieces for p in cue) > 0.3 * sum(map(len, pieces)):
        return []
    repeats = _repeats(spoken, pieces)
    fresh = [(c, n) for c, n, said in zip(spoken, repeats, pieces, strict=True) if n < len(said)]
    words: list[Word] = []
    for index, (cue, repeated) in enumerate(fresh):
        following = fresh[index + 1][0].start if index + 1 < len(fresh) else cue.end
        start = max(cue.start, words[-1].end if words else 0)
        # Two cues that start together share their time.
        end = min(cue.end, following) if following > start else (start + cue.end) / 2
        words += _timed(cue.text, repeated, start, max(start, end))
    return words


def _spoken(text: str) -> str:
    text = _CONTROLS.sub("", unicodedata.normalize("NFC", html.unescape(text)))
    text = " ".join(_NOT_SPEECH.sub(" ", text).split())
    return text if not text or _STARTS_UNSPACED.match(text) else f" {text}"


def _repeats(cues: Sequence[Cue], pieces: Sequence[list[str]]) -> list[int]:
    """How many of each cue's words were already on screen, if these captions roll."""
    bare = [[piece.strip() for piece in cue] for cue in pieces]
    repeats = [0] * len(cues[:1])
    for (earlier, before), (later, now) in pairwise(zip(cues, bare, strict=True)):
        sizes = (
            range(min(len(before), len(now), 100), 0, -1) if later.start - earlier.end < 1 else ()
        )
        repeats.append(next((size for size in sizes if before[-size:] == now[:size]), 0))
    return repeats if sum(size > 1 for size in repeats) > 0.3 * len(cues) else [0] * len(cues)


def _timed(text: str, skipped: int, start: float, end: float) -> list[Word]:
    parts = _MARKED_TIME.split(re.sub(f"( )({_MARKED_TIME.pattern})", r"\2\1", text))
    marks = [min(max(float(time), start), end) for time in parts[1::2]]
    words: list[Word] = []
    for part, (first, last) in zip(parts[::2], pairwise([start, *sorted(marks), end]), strict=True):
        texts = split_words(part)
        texts, skipped = texts[skipped:], max(0, skipped - len(texts))
        longest = (
            len(texts) * _LONGEST_WORD_SECONDS / 2
            if marks
            else 4 + len(texts) * _LONGEST_WORD_SECONDS
        )
        words += spread(texts, first, min(last, first + longest))
    return words
