"""Computes the version that a client and its engine must agree on."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from nextcut_proto.atomic import write_atomically
from nextcut_proto.home import run_folder


@cache
def build_version() -> str:
    """Returns the release number, plus a digest of the engine's files and of torch's version.

    The digest is needed because an install from git, or another build of torch, changes the engine
    but not the release number.
    """
    digest = hashlib.sha256(version("torch").encode())
    for source in _engine_files():
        digest.update(Path(source).read_bytes())
    return f"{version('nextcut')}+{digest.hexdigest()[:10]}"


def record_version() -> None:
    """Writes down the build version, for `recorded_version`."""
    write_atomically(_record_file(), f"{_files_stamp()} {build_version()}".encode())


@cache
def recorded_version() -> str:
    """Returns the build version, without reading 30 MB if no file has changed since its record."""
    with suppress(OSError):
        stamp, _, recorded = _record_file().read_text("ascii", "replace").partition(" ")
        if stamp == _files_stamp():
            return recorded
    return build_version()


def _record_file() -> Path:
    return run_folder() / "version.txt"


def _files_stamp() -> str:
    """Returns a digest of the paths, sizes and times of all that the version depends on."""
    files = [*_engine_files(), str(_folder_of("torch") / "version.py")]
    facts = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, files)]
    return hashlib.sha256(ascii([files, facts]).encode()).hexdigest()


def _engine_files() -> list[str]:
    """Returns the engine's code and weights. `Path.rglob` would take five times as long."""
    files: list[str] = []
    for package in ("nextcut_proto", "nextcut_engine"):
        for folder, subfolders, names in os.walk(_folder_of(package)):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
            kept = (name for name in sorted(names) if name.endswith((".py", ".safetensors")))
            files += (f"{folder}{os.sep}{name}" for name in kept)
    return files


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent
