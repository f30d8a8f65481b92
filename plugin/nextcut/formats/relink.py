"""Finds moved media by its name."""

import filecmp
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath

from opentimelineio import schema

from nextcut.bins import PICTURE_SUFFIXES, SOUND_SUFFIXES, VIDEO_SUFFIXES, gather
from nextcut.timeline.media_paths import media_path

_MEDIA = PICTURE_SUFFIXES | SOUND_SUFFIXES


class Relinker:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places = places
        self._found: dict[Path, Path | None] = {}
        self._doubts: list[str] = []

    @property
    def notes(self) -> list[str]:
        moved = sum(found is not None for found in self._found.values())
        return [f"Found {moved} of the timeline's files by name."] * bool(moved) + self._doubts

    def moved(self, path: Path) -> Path | None:
        """None if it is where it should be, is not found, or could be either of two files."""
        if path not in self._found:
            is_there = path.is_absolute() and os.path.exists(path)  # noqa: PTH110 - never raises
            self._found[path] = None if is_there else self._find(path)
        return self._found[path]

    def relink(self, timeline: schema.Timeline, folder: Path) -> None:
        for clip in timeline.find_clips():
            old, path = clip.media_reference, media_path(clip, folder)
            if path is None or (found := self.moved(path)) is None:
                continue
            if isinstance(old, schema.ExternalReference):
                old.target_url = str(found)
            elif isinstance(old, schema.ImageSequenceReference):
                old.target_url_base = f"{found.parent}/"
            else:
                clip.media_reference = schema.ExternalReference(str(found), old.available_range)
                clip.media_reference.name = old.name
                clip.media_reference.metadata.update(old.metadata)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in gather(self._places, _MEDIA).files:
            files[_parts(path)[0]].append(path)
            # An EDL may give a clip's name without its extension.
            if path.suffix.lower() in VIDEO_SUFFIXES:
                files[_parts(path.with_suffix(""))[0]].append(path)
        return files

    def _find(self, path: Path) -> Path | None:
        wanted = _parts(path)
        namesakes = self._by_name.get(wanted[0], [])
        # Cards repeat their file names, so the folders above decide.
        shared = [sum(takewhile(bool, map(eq, wanted[1:], _parts(p)[1:]))) for p in namesakes]
        best = [p for p, depth in zip(namesakes, shared, strict=True) if depth == max(shared)]
        if other := next((p for p in best[1:] if not filecmp.cmp(best[0], p)), None):
            self._doubts.append(
                f"{path}: could be {best[0]} or {other}. Give --relink only the right folder."
            )
            return None
        return next(iter(best), None)


def _parts(path: Path) -> list[str]:
    """From the name upwards, as any system would compare them."""
    text = unicodedata.normalize("NFC", str(PureWindowsPath(path))).casefold()
    return re.split(r"\\+", text)[::-1]
