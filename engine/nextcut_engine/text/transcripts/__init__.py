"""Reads subtitles and transcripts as their programs write them, by content and not by name."""

import json
import re
import zipfile
from fractions import Fraction
from io import BytesIO
from pathlib import Path

from lxml import etree

from nextcut_engine.text.cues import Cue
from nextcut_engine.text.transcripts import markup, paragraphs, records, srt
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import TEXT_MEGABYTES, read_bytes, read_text, too_large

_FAULTS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
# In what was saved from whisper.cpp's console.
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def read_cues(path: Path, rate: Fraction | None = None) -> list[Cue]:
    """`rate` is the recording's, for a file that gives timecode."""
    try:
        text = _TEXT_OF.get(path.suffix.lower(), read_text)(path)
        text = _TERMINAL_COLOUR.sub("", text).replace("\xa0", " ")
        if text.startswith("Scenarist_SCC"):
            raise UnreadableFileError.about(path, "holds broadcast captions. Export them as SRT.")
        readers = (records.from_json, markup.from_xml, markup.from_ass, records.from_table)
        for reader in (*readers, srt.from_blocks, paragraphs.from_text, markup.from_others):
            if cues := reader(text, rate):
                return cues
    except (*_FAULTS, etree.XMLSyntaxError, zipfile.BadZipFile) as error:
        reason = f"is damaged ({' '.join(str(error).split())[:100]}). Export it again, as SRT."
        raise UnreadableFileError.about(path, reason) from error
    raise UnreadableFileError.about(
        path, "holds no timed subtitles that can be read. Export it with times, or as SRT."
    )


def _text_of_document(path: Path) -> str:
    with zipfile.ZipFile(BytesIO(read_bytes(path, TEXT_MEGABYTES))) as document:
        if (member := document.getinfo("word/document.xml")).file_size > TEXT_MEGABYTES * 10**6:
            raise too_large(path, TEXT_MEGABYTES)
        root = markup.parsed_xml(document.read(member))
    spaces = {f"{_WORD}p": "\n\n", f"{_WORD}br": "\n", f"{_WORD}tab": " "}
    return "".join(
        spaces.get(str(own.tag), own.text or "") for own in root.iter(*spaces, f"{_WORD}t")
    )


def _text_of_json(path: Path) -> str:
    """JSON is Unicode, though whisper.cpp splits some letters between two tokens."""
    data = read_bytes(path, TEXT_MEGABYTES)
    return data.decode(json.detect_encoding(data), errors="replace")


_TEXT_OF = {".docx": _text_of_document, ".json": _text_of_json}
