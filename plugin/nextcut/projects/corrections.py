"""Stores the user's corrections and terms: one JSON file for each media file, found by its content.

The fields of `_Stored` and of `Correction` are the keys of the JSON, so they must not be renamed.
See docs/transcripts.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from nextcut.projects.fingerprints import fingerprint
from nextcut.projects.versioned import read_versioned, write_versioned
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.home import data_folder, run_folder
from nextcut_proto.values import Correction, FileCorrections, StorySource

VERSION = 1


@dataclass(frozen=True)
class _Stored:
    version: int
    # The media file's name when this was saved. It is only for people who look through the folder.
    name: str
    corrections: tuple[Correction, ...] = ()
    terms: tuple[str, ...] = ()
    exported: tuple[str, ...] = ()


def files_of(source: StorySource) -> list[Path]:
    """Returns the files whose words a recording may have, those that are heard first."""
    if (layout := source.layout) is None:
        return [source.path]
    return list(dict.fromkeys(clip.range.path for clip in (*layout.sounds, *layout.pictures)))


def with_corrections(source: StorySource) -> StorySource:
    """Returns the source with all that is stored for its files."""
    files = files_of(source) if _folder().is_dir() else []
    stored = [(path, file) for path in files if (file := _file_for(path)) and file.exists()]
    return replace(source, corrections=tuple(read_corrections(file, path) for path, file in stored))


def read_corrections(file: Path, media: Path) -> FileCorrections:
    """Reads a stored file. It refuses one that is damaged or from a newer nextcut."""
    stored = read_versioned(file, _Stored, VERSION, f"the corrections of {media.name}")
    return FileCorrections(media, stored.corrections, stored.terms, stored.exported)


def change_corrections(media: Path, change: Callable[[FileCorrections], FileCorrections]) -> None:
    """Changes what is stored for a media file. Another process that does so waits its turn."""
    if (file := _file_for(media)) is None:
        reason = "cannot be read on this computer, which keeps the corrections. Connect its drive."
        raise UnreadableFileError(reason, path=media)
    with FileLock(run_folder() / "corrections.lock"):
        new = change(read_corrections(file, media) if file.exists() else FileCorrections(media))
        write_versioned(
            file, _Stored(VERSION, media.name, new.corrections, new.terms, new.exported)
        )


def _file_for(media: Path) -> Path | None:
    return _folder() / f"{key}.json" if (key := fingerprint(media)) else None


def _folder() -> Path:
    return data_folder() / "corrections"
