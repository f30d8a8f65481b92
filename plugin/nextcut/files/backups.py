"""Backs up a file that an output would replace, unless it is unchanged since nextcut wrote it."""

import filecmp
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from nextcut_proto.atomic import retry_while_busy
from nextcut_proto.home import run_folder

_notes: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Yields a list that collects a note for the user about each backup made inside the block."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def back_up(path: Path, new: Path) -> None:
    """Renames the file at `path` to `NAME-old`, just before `new` takes its place.

    No backup is made of a file that is empty, identical to `new`, or unchanged since nextcut wrote
    it. A Kdenlive project's subtitle files are renamed along with it.
    """
    if not os.path.lexists(path) or (path.is_file() and _needs_no_backup(path, new)):
        return
    # Kdenlive finds `a.kdenlive.srt` by the name `a.kdenlive`.
    stem, dot, rest = path.name.rpartition(".kdenlive" if ".kdenlive" in path.name else ".")
    names = (f"{stem}-old{f'-{n}' if n > 1 else ''}{dot}{rest}" for n in count(1))
    backup = next(
        candidate for candidate in map(path.with_name, names) if not os.path.lexists(candidate)
    )
    # If another program holds one of the files, those that have moved go back.
    with ExitStack() as undo:
        for old in (*_subtitles_of(path), path):
            moved = old.with_name(backup.name + old.name.removeprefix(path.name))
            if not os.path.lexists(moved):
                retry_while_busy(old.rename, moved)
                undo.callback(retry_while_busy, moved.rename, old)
        undo.pop_all()
    _notes.get([]).append(f"There was a {path.name} already. It is kept as {backup}.")


def record_written(path: Path) -> None:
    """Records that nextcut wrote a file, so that it can be replaced without a backup.

    Failure is ignored, since it only leads to a needless backup.
    """
    with suppress(OSError):
        (record := _record_path(path)).parent.mkdir(exist_ok=True)
        record.write_text(_stat_key(path))


def was_written(path: Path) -> bool:
    """Whether nextcut has written a file at this path, even if the user has changed it since."""
    return _record_path(path).exists()


def _needs_no_backup(path: Path, new: Path) -> bool:
    return (
        is_unchanged_output(path)
        or not path.stat().st_size
        or filecmp.cmp(path, new, shallow=False)
    )


def is_unchanged_output(path: Path) -> bool:
    """Whether nextcut wrote this file, and nobody has changed it since."""
    with suppress(OSError):
        return _record_path(path).read_text() == _stat_key(path)
    return False


def _subtitles_of(project: Path) -> list[Path]:
    """Returns a Kdenlive project's subtitle files, except unchanged ones that nextcut wrote."""
    if project.suffix.lower() != ".kdenlive":
        return []
    pattern = re.compile(rf"{re.escape(project.name)}.*\.(srt|ass)")
    return [
        path
        for path in project.parent.iterdir()
        if pattern.fullmatch(path.name) and not is_unchanged_output(path)
    ]


def _record_path(path: Path) -> Path:
    return run_folder() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]


def _stat_key(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
