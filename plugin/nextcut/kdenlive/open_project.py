"""Which project is open. Kdenlive does not say, but its title and recent files do."""

import os
from collections.abc import Sequence
from pathlib import Path

from nextcut.formats.document import Document
from nextcut.formats.relink import Relinker
from nextcut.formats.xml_text import read_xml
from nextcut.kdenlive.reading import read_mlt
from nextcut.kdenlive.window import Window
from nextcut_proto.errors import NothingFoundError

_REMEDY = "Save the project (Ctrl+S), and try again."


def open_project(recent: Sequence[Path], window: Window | None, source: Path) -> Document:
    """`recent` is newest first, and `source` is the clip that was clicked. It may save."""
    named = _named(recent, window)
    if window and named:
        before = list(map(_stamp, named))
        window.save()
        named = [path for path, old in zip(named, before, strict=True) if _stamp(path) != old]
    if len(named) != 1:
        raise NothingFoundError(f"nextcut cannot tell which project is open. {_REMEDY}")
    document = _read(named[0])
    files = document.project.files if document.project else []
    if os.path.realpath(source) not in map(os.path.realpath, files):
        raise NothingFoundError(
            f"nextcut cannot tell which project is open: {named[0]} was saved last, but its bin "
            f"does not hold {source.name}. {_REMEDY}"
        )
    return document


def likely_project(recent: Sequence[Path], window: Window | None) -> Document | None:
    """Without saving, for work that needs no more than its frame rate and size."""
    return next((_read(path) for path in _named(recent, window)), None)


def _named(recent: Sequence[Path], window: Window | None) -> list[Path]:
    if window is None:
        return [path for path in recent[:1] if path.is_file()]
    same = (p for p in recent if window.project_name in (p.stem, p.name) and p.is_file())
    return list({path.resolve(): path for path in same}.values())


def _read(path: Path) -> Document:
    return read_mlt(read_xml(path), path, Relinker(()))


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_ino
