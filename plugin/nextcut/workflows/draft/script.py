"""Reads a draft's script, which is a text with a line for each part, or a voice-over."""

import re
from pathlib import Path

from nextcut.files.bins import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import read_text

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown")
_DOCUMENT_STARTS = ("{\\rtf", "%PDF")
_LIST_MARKER = re.compile(r"^\s*(?:[-*+>\u2013\u2022]|#+|\d+[.)])\s+(?:\[[ xX]\]\s+)?")


def is_voice_over(script: Path) -> bool:
    return script.suffix.lower() in AUDIO_SUFFIXES | VIDEO_SUFFIXES


def read_lines(path: Path) -> tuple[str, ...]:
    """Returns the lines that hold words, without their bullets, numbers and Markdown emphasis."""
    text = read_text(path) if path.suffix.lower() in _TEXT_SUFFIXES else None
    # A document that was only renamed is still packed, or full of markup.
    if text is None or "\0" in text or text.startswith(_DOCUMENT_STARTS):
        reason = "is neither plain text nor a recording. Save the script as a .txt file."
        raise UnreadableFileError(reason, path=path)
    texts = (_LIST_MARKER.sub("", line).replace("*", "") for line in text.splitlines())
    if not (lines := tuple(" ".join(t.split()) for t in texts if any(map(str.isalnum, t)))):
        raise UnreadableFileError("is empty. Write a line for each part of the film.", path=path)
    return lines
