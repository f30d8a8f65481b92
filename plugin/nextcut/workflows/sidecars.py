"""Tells the user's own subtitles beside a recording from the files that nextcut writes there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nextcut.files import network_shares
from nextcut.projects.corrections import change_corrections, files_of
from nextcut_proto.errors import BadRequestError, FileError, UnreadableFileError
from nextcut_proto.limits import text_digest
from nextcut_proto.values import FileCorrections, StorySource

_MAX_EXPORTED = 100


def is_named_after(path: Path, recordings: Sequence[Path]) -> bool:
    """Whether a file lies beside one of the recordings, under a name that a sidecar may have."""
    name, folder = path.name.casefold(), os.path.realpath(path.parent)
    return any(
        name.startswith(f"{recording.stem.casefold()}.")
        and network_shares.may_open(recording)
        and os.path.realpath(recording.parent) == folder
        for recording in recordings
    )


def check_not_own_subtitles(path: Path, source: StorySource, inputs: Sequence[Path]) -> None:
    """Refuses an output that would replace what may be the user's subtitles of an input."""
    if path.is_file() and is_named_after(path, inputs) and not _is_exported(path, source):
        reason = "may be the recording's subtitles, and is never replaced. Choose another name."
        raise BadRequestError(reason, path=path)


def record_export(path: Path, source: StorySource) -> None:
    """Keeps the engine from taking a file as the source's subtitles, wherever it is moved to."""
    digest = text_digest(path)

    def add(old: FileCorrections) -> FileCorrections:
        return replace(old, exported=tuple(dict.fromkeys((digest, *old.exported)))[:_MAX_EXPORTED])

    for file in files_of(source):
        # An offline clip, or a file that only a remote engine has, cannot be recognised.
        with suppress(UnreadableFileError):
            change_corrections(file, add)


def _is_exported(path: Path, source: StorySource) -> bool:
    with suppress(FileError):
        digest = text_digest(path)
        return any(digest in file.exported for file in source.corrections)
    return False
