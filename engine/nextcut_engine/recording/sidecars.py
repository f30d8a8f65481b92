"""Finds the subtitle files that lie beside a recording, by their names."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from nextcut_proto.values import SUBTITLE_SUFFIXES

# Whisper writes these too, beside an SRT file that its user may since have corrected.
DATA_SUFFIXES = (".json", ".tsv")
_SUFFIXES = (*SUBTITLE_SUFFIXES, *DATA_SUFFIXES)
# As in `talk.en.srt`, `talk.pt-BR.vtt`, `talk.en.sdh.srt`, and Zoom's `talk.transcript.vtt`.
_TAGS = re.compile(r"(?:\.(?!cc\b|sdh\b)([a-z]{2,3})(?:[-_]\w{2,8})?)?(?:\.(?:cc|sdh|transcript))?")
# Zoom adds the view and the size to the name of a video, but not to that of its transcript.
_ZOOMS_VIEW = re.compile(r"(?<=_recording)(_(as|avo|gallery|gvo))?(_\d+x\d+)?$")


@dataclass(frozen=True)
class Sidecar:
    path: Path
    # Empty if its name does not say.
    language: str


def sidecars_of(path: Path, language: str) -> list[Sidecar]:
    """The likeliest first."""
    names = (_plain(path.name), _plain(path.stem), _ZOOMS_VIEW.sub("", _plain(path.stem)))
    found = []
    for file in path.parent.glob("*"):
        if file.suffix.lower() in _SUFFIXES and (stem := _plain(file.stem)).startswith(names):
            tags = (_TAGS.fullmatch(stem[len(name) :]) for name in names if stem.startswith(name))
            found += [Sidecar(file, own[1] or "") for own in filter(None, tags)][:1]

    def order(own: Sidecar) -> tuple[object, ...]:
        kind = _SUFFIXES.index(own.path.suffix.lower())
        is_data = own.path.suffix.lower() in DATA_SUFFIXES
        return is_data, own.language != (language or None), len(own.path.stem), kind, own.path.name

    return sorted(found, key=order)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
