"""Lists the computer's folders for the page's file picker. It gives names, and opens no file."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Literal
from urllib.request import url2pathname

from pydantic import AfterValidator, BaseModel, Field

from nextcut.files import network_shares
from nextcut.files.bins import (
    AUDIO_SUFFIXES,
    PHOTO_SUFFIXES,
    VISUAL_SUFFIXES,
    absolute_path,
    is_valid_text,
)
from nextcut.files.places import drives, usual_folders
from nextcut.formats.table import FORMAT_BY_SUFFIX
from nextcut_proto.errors import BadRequestError, MissingFileError, UnreadableFileError
from nextcut_proto.values import SUBTITLE_SUFFIXES

Kind = Literal["folder", "video", "audio", "photo", "timeline", "subtitles"]

MAX_ENTRIES = 50_000
_SUFFIXES: dict[Kind, Collection[str]] = {
    "video": VISUAL_SUFFIXES,
    "photo": PHOTO_SUFFIXES,
    "audio": AUDIO_SUFFIXES,
    "timeline": FORMAT_BY_SUFFIX,
    "subtitles": SUBTITLE_SUFFIXES,
}
_KIND_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes}


def _existing(path: Path) -> Path:
    """Checks a path that the user has picked or typed."""
    if "\0" in str(path) or not path.is_absolute():
        raise BadRequestError("That is not the whole path of a file or a folder.")
    network_shares.allow_hosts_of([path])
    try:
        path.stat()
    except PermissionError as error:
        raise _closed_error(path, error) from error
    except OSError as error:
        raise MissingFileError.at(path) from error
    return absolute_path(path)


# The type of an action's argument that comes from `chooseFile` on the page.
PickedPath = Annotated[Path, AfterValidator(_existing)]


class BrowseRequest(BaseModel):
    """Asks for the subfolders of a folder, and for its files of some kinds."""

    # As typed or pasted. A file stands for its folder, and "" for the first of the usual places.
    path: Annotated[str, Field(max_length=32_767)] = ""
    kinds: list[Kind]
    hidden: bool = False


def browse(request: BrowseRequest) -> dict[str, object]:
    """Returns a folder's entries as (name, kind), folders first, and the places to go to."""
    places = usual_folders(), drives()
    path = _existing(_typed_path(request.path) if request.path.strip() else next(iter(places[0])))
    folder = path if kind_of(path) == "folder" else path.parent
    if folder != path and kind_of(path) not in request.kinds:
        raise BadRequestError("is not a kind of file that can be chosen here.", path=path)
    try:
        entries = sorted(_entries(folder, request.kinds, request.hidden, path), key=_sort_key)
    except OSError as error:
        raise _closed_error(folder, error) from error
    shown = entries[:MAX_ENTRIES]
    # A file that was typed is listed even past the limit.
    shown[-1:] = [entry for entry in entries[MAX_ENTRIES:] if entry[0] == path.name] or shown[-1:]
    return {
        "folder": str(folder),
        # With a name after it, this is that entry's path.
        "prefix": str(folder).removesuffix(os.sep) + os.sep,
        "parent": str(folder.parent) if folder.parent != folder else None,
        "entries": shown,
        "more": max(0, len(entries) - MAX_ENTRIES),
        "named": path.name if folder != path else None,
        "places": [[[name, str(place)] for place, name in group.items()] for group in places],
    }


def kind_of(path: Path) -> Kind | None:
    """Returns what a path is by its suffix, or None for a file that nextcut does not read."""
    return _kind(path.name, network_shares.may_open(path) and os.path.isdir(path))  # noqa: PTH112


def _kind(name: str, is_folder: bool) -> Kind | None:
    suffix = name[name.rfind(".") :].lower()
    # A Final Cut package is a folder on disk, but a single document to the user.
    return "folder" if is_folder and suffix != ".fcpxmld" else _KIND_BY_SUFFIX.get(suffix)


def _typed_path(text: str) -> Path:
    """Reads a path as file managers copy it: plain, in quotes or as a `file:` address."""
    text = re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())
    if address := re.fullmatch(r"file:(?://(?:localhost)?(?=/))?(/.*)", text):
        text = url2pathname(address[1])
    return Path(text).expanduser() if Path(text).parts[:1] == ("~",) else Path(text)


def _entries(
    folder: Path, kinds: Collection[Kind], with_hidden: bool, named: Path
) -> Iterator[tuple[str, Kind]]:
    with os.scandir(folder) as found:
        for entry in found:
            try:
                kind = _kind(entry.name, entry.is_dir())
                is_shown = with_hidden or entry.name == named.name or not _is_hidden(entry)
            except OSError:
                continue
            if kind and kind in ("folder", *kinds) and is_shown and is_valid_text(entry.name):
                yield entry.name, kind


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    # Only on Windows does the listing bring the attributes along.
    facts = entry.stat(follow_symlinks=False) if os.name == "nt" else None
    attributes = getattr(facts, "st_file_attributes", 0)
    return entry.name.startswith(".") or bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)


def _sort_key(entry: tuple[str, Kind]) -> tuple[bool, str]:
    """Puts folders first, and "take 2" before "take 10"."""
    name, kind = entry
    return kind != "folder", re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _closed_error(path: Path, error: OSError) -> UnreadableFileError:
    reason = f"cannot be opened ({error.strerror}). Check its drive and its permissions."
    return UnreadableFileError(reason, path=path)
