"""Turns the files and folders that a user names into a list of media files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nextcut_proto.errors import FileError, MissingFileError, UnreadableFileError
from nextcut_proto.values import MediaRange, Skipped


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# Some of these cannot be decoded. They are here so that they are listed as skipped, not missed.
VIDEO_SUFFIXES = _suffixes(
    "3gp avi braw crm dv flv gif insv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt r3d ts "
    "vob webm wmv"
)
PHOTO_SUFFIXES = _suffixes("bmp heic jpeg jpg png tif tiff webp")
SOUND_SUFFIXES = _suffixes("aac aif aiff flac m4a mp3 oga ogg opus wav wma")
PICTURE_SUFFIXES = VIDEO_SUFFIXES | PHOTO_SUFFIXES


@dataclass(frozen=True)
class Bin:
    files: tuple[Path, ...]
    skipped: tuple[Skipped, ...] = ()
    # The editor's subclips. While a file has one that is unused, only those are offered from it.
    subclips: tuple[MediaRange, ...] = ()
    # Offered before, and passed over.
    declined: tuple[MediaRange, ...] = ()
    # Not wanted at all, nor is the same view elsewhere in their files.
    rejected: tuple[MediaRange, ...] = ()


def skipped_lines(skipped: Iterable[Skipped]) -> list[str]:
    return [f"Skipped {entry.path}: {entry.reason}" for entry in skipped]


def is_valid_text(text: str) -> bool:
    """Bytes that the system could not decode arrive as surrogates, which cannot cross the wire."""
    return re.search(r"[\ud800-\udfff]", text) is None


def absolute(path: Path) -> Path:
    """Keeps links unresolved where it can, since the editor knows a file by the user's name."""
    path = path.expanduser()
    whole = path.resolve() if ".." in path.parts else path.absolute()
    if not is_valid_text(str(whole)):
        raise UnreadableFileError.about(whole, "its name is not valid text. Rename it.")
    return whole


def gather(places: Iterable[Path], suffixes: Collection[str]) -> Bin:
    """A file that is named is always taken; a folder gives its files with these suffixes."""
    files: dict[Path, None] = {}
    skipped: list[Skipped] = []
    for place in places:
        place = place.expanduser()
        found = list(_walk(place, suffixes, skipped)) if place.is_dir() else [place]
        if not found:
            skipped.append(Skipped(place.absolute(), "holds no media files. Name another folder."))
        for path in found:
            try:
                if not os.path.lexists(path):
                    raise MissingFileError.at(path.absolute())
                files[absolute(path)] = None
            except FileError as error:
                skipped.append(error.as_skipped(path.absolute()))
    return Bin(tuple(files), tuple(skipped))


def without_live_photo_twins(files: Iterable[Path], in_edit: Collection[Path]) -> list[Path]:
    """Resolve crashes on a timeline with a photo and a video of one name, so one stands for both.

    That is the one already in the edit, or else the video.
    """
    files = list(files)
    videos = _stems((*files, *in_edit), VIDEO_SUFFIXES)
    photos_in_edit = _stems(in_edit, PHOTO_SUFFIXES)
    return [
        path
        for path in files
        if path in in_edit
        or path.with_suffix("")
        not in (videos if path.suffix.lower() in PHOTO_SUFFIXES else photos_in_edit)
    ]


def live_photo_pairs(files: Collection[Path]) -> list[Path]:
    """The photos that have a video of their name."""
    videos = _stems(files, VIDEO_SUFFIXES)
    photos = (path for path in files if path.suffix.lower() in PHOTO_SUFFIXES)
    return sorted(path for path in photos if path.with_suffix("") in videos)


def _stems(files: Iterable[Path], suffixes: Collection[str]) -> set[Path]:
    return {path.with_suffix("") for path in files if path.suffix.lower() in suffixes}


def _walk(root: Path, suffixes: Collection[str], skipped: list[Skipped]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        reason = f"cannot be listed ({error.strerror}). Check its permissions."
        skipped.append(Skipped(Path(error.filename).absolute(), reason))

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=note, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        # Hidden names are the system's: ._clip.mov, .Trashes. THMBNL holds a Sony card's icons.
        subfolders[:] = sorted(n for n in subfolders if not n.startswith(".") and n != "THMBNL")
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in suffixes:
                yield Path(folder, name)
