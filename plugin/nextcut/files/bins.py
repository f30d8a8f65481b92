"""Turns the files and folders that a user names into a list of media files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

from nextcut_proto.codes import Code
from nextcut_proto.errors import (
    BadRequestError,
    FileError,
    MissingFileError,
    NothingFoundError,
    UnreadableFileError,
)
from nextcut_proto.limits import MAX_BIN_FILES
from nextcut_proto.time import Span
from nextcut_proto.values import CAMERA_RAW, MediaRange, Skipped


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# Some of these cannot be decoded. They are here so that they are listed as skipped, not missed.
VIDEO_SUFFIXES = _suffixes(
    "3gp avi dv flv gif insv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt "
    "tod ts vob webm wmv"
)
PHOTO_SUFFIXES = _suffixes("avif bmp heic heif jpeg jpg png tif tiff webp")
AUDIO_SUFFIXES = _suffixes("aac aif aiff flac m4a mp3 oga ogg opus wav wma")
VISUAL_SUFFIXES = VIDEO_SUFFIXES | PHOTO_SUFFIXES | CAMERA_RAW.keys()
# System folders, and the thumbnail folders of Sony and DJI cards and of Synology drives.
_IGNORED_FOLDERS = {"$recycle.bin", "system volume information", "thmbnl", "thm", "@eadir"}
_PROXY_FOLDERS = {"proxy", "proxies", "sub"}
# Captures the original's name from a proxy's: Sony's C0001S03, Canon's A001_P or an editor's
# clip_proxy.
_PROXY_NAME = re.compile(r"(.+?)(s03|_p|_proxy)?")
# A subclip with less than this left is used up.
_MIN_SUBCLIP_SECONDS = 1
_WHOLE_FILE = Span(Fraction(0), Fraction(10**6))


@dataclass(frozen=True)
class Bin:
    """The footage that shots are suggested from. `skipped` lists the paths that were left out."""

    files: tuple[Path, ...]
    skipped: tuple[Skipped, ...] = ()
    # The editor's subclips. While a file has an unused subclip, only its subclips are suggested.
    subclips: tuple[MediaRange, ...] = ()
    # Ranges that were suggested before, and that the user passed over.
    declined: tuple[MediaRange, ...] = ()
    # Ranges that the user does not want at all, nor the same view elsewhere in their files.
    rejected: tuple[MediaRange, ...] = ()

    def outside_subclips(self, used: Sequence[MediaRange] = ()) -> Iterator[MediaRange]:
        """Yields the rest of each file that has an unused subclip, so that only that is offered."""
        for path in dict.fromkeys(subclip.path for subclip in self.subclips):
            marked = [subclip.span for subclip in self.subclips if subclip.path == path]
            taken = [other.span for other in used if other.path == path]
            free = (part for span in marked for part in span.without(taken))
            if any(part.duration >= _MIN_SUBCLIP_SECONDS for part in free):
                yield from (MediaRange(path, part) for part in _WHOLE_FILE.without(marked))


def is_valid_text(text: str) -> bool:
    """Whether a text has no surrogates, which cannot be sent to the engine.

    Python uses them for the bytes of a file name or argument that it could not decode.
    """
    return re.search(r"[\ud800-\udfff]", text) is None


def absolute_path(path: Path) -> Path:
    """Makes a path absolute and expands `~`. Raises an error if its name is not valid text.

    Symbolic links are resolved only if the path has `..` in it, since the editor knows a file by
    the name that the user gave it.
    """
    return _require_valid_name(_make_absolute(path.expanduser()))


def _make_absolute(path: Path) -> Path:
    return path.resolve() if ".." in path.parts else path.absolute()


def _require_valid_name(path: Path) -> Path:
    if not is_valid_text(str(path)):
        raise UnreadableFileError("its name is not valid text. Rename it.", path=path)
    return path


def gather_bin(places: Iterable[Path], suffixes: Collection[str]) -> Bin:
    """Builds a bin from files and folders.

    A file that is named is taken whatever its suffix. A folder is searched recursively for files
    with these suffixes. Missing files and empty folders are listed in `Bin.skipped`.
    """
    files: dict[Path, None] = {}
    skipped: list[Skipped] = []
    for place in places:
        place = place.expanduser()
        found = [place]
        if place.is_dir():
            found = list(islice(_walk(_make_absolute(place), suffixes, skipped), MAX_BIN_FILES + 1))
        if len(files) + len(found) > MAX_BIN_FILES:
            raise BadRequestError(
                f"makes a bin of over {MAX_BIN_FILES:,} files, which is the limit. "
                "Name fewer folders.",
                path=place,
            )
        if not found:
            skipped.append(
                Skipped(
                    place.absolute(),
                    "holds no media files. Name another folder.",
                    Code.NOTHING_FOUND,
                )
            )
        for path in _drop_proxies_and_raws(found):
            try:
                if path is place and not os.path.lexists(path):
                    raise MissingFileError.at(path.absolute())
                files[absolute_path(path) if path is place else _require_valid_name(path)] = None
            except FileError as error:
                skipped.append(error.as_skipped(path.absolute()))
    return Bin(tuple(files), tuple(skipped))


def check_has_footage(bin: Bin) -> None:
    """Refuses a bin without files, with the reason why its first place gave none."""
    if bin.files:
        return
    if not bin.skipped:
        raise NothingFoundError("There is no video or photo to cut. Add some footage.")
    is_missing = bin.skipped[0].code is Code.MISSING_FILE
    raise (MissingFileError if is_missing else NothingFoundError).from_skipped(bin.skipped[0])


def _drop_proxies_and_raws(files: list[Path]) -> list[Path]:
    """Leaves out each proxy whose original is in the list, and each RAW photo whose JPEG is."""
    named = [(file, *os.path.split(str(file).lower())) for file in files]
    split = [(file, folder, *name.rpartition(".")[::2]) for file, folder, name in named]
    readable = {
        (folder, stem) for _, folder, stem, extension in split if f".{extension}" not in CAMERA_RAW
    }
    proxy_folders = {f for f, _ in readable if f.rpartition(os.sep)[2] in _PROXY_FOLDERS}
    originals = {stem for folder, stem in readable if folder not in proxy_folders}

    def is_duplicate(folder: str, stem: str, extension: str) -> bool:
        if f".{extension}" in CAMERA_RAW:
            return (folder, stem) in readable
        # Insta360 names the proxy of VID_ as LRV_.
        if stem.startswith("lrv_"):
            return (folder, f"vid_{stem[4:]}".replace("_01_", "_00_")) in readable
        # Anyone may call a folder "sub". Only Sony's holds proxies, whose names end in S03.
        if folder.endswith(f"{os.sep}sub") and not stem.endswith("s03"):
            return False
        match = _PROXY_NAME.fullmatch(stem) if folder in proxy_folders else None
        return match is not None and not originals.isdisjoint((stem, match[1]))

    return [file for file, *parts in split if not is_duplicate(*parts)]


def drop_live_photo_duplicates(files: Iterable[Path], in_edit: Collection[Path]) -> list[Path]:
    """Keeps only one of a photo and a video that share a name, as the halves of a Live Photo do.

    Resolve crashes on a timeline that has both. The one that is already in the edit is kept, or
    else the video.
    """
    files, photos_in_edit = list(files), _stems(in_edit, PHOTO_SUFFIXES)
    if not photos_in_edit and not _stems(files, PHOTO_SUFFIXES):
        return files
    videos = _stems((*files, *in_edit), VIDEO_SUFFIXES)
    return [
        path
        for path in files
        if path in in_edit
        or path.with_suffix("")
        not in (videos if path.suffix.lower() in PHOTO_SUFFIXES else photos_in_edit)
    ]


def live_photo_pairs(files: Collection[Path]) -> list[Path]:
    """Returns the photos that have a video of the same name among the files."""
    videos = _stems(files, VIDEO_SUFFIXES)
    photos = (path for path in files if path.suffix.lower() in PHOTO_SUFFIXES)
    return sorted(path for path in photos if path.with_suffix("") in videos)


def _stems(files: Iterable[Path], suffixes: Collection[str]) -> set[Path]:
    return {path.with_suffix("") for path in files if path.suffix.lower() in suffixes}


def _walk(root: Path, suffixes: Collection[str], skipped: list[Skipped]) -> Iterator[Path]:
    """Yields the files under `root` with these suffixes. Unlistable folders go in `skipped`."""

    def note(error: OSError) -> None:
        reason = f"cannot be listed ({error.strerror}). Check its permissions."
        skipped.append(Skipped(Path(error.filename).absolute(), reason))

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=note, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        # Hidden files and folders belong to the system: ._clip.mov, .Trashes.
        subfolders[:] = sorted(
            n for n in subfolders if n[0] != "." and n.lower() not in _IGNORED_FOLDERS
        )
        parent = Path(folder)
        for name in sorted(names):
            if name[0] != "." and name[name.rfind(".") :].lower() in suffixes:
                yield parent / name
