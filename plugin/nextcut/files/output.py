"""Chooses the paths of output files, and writes them without damaging existing files."""

import os
import re
import stat
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import BaseFileLock, FileLock, Timeout

from nextcut.files import backups, network_shares
from nextcut_proto.atomic import (
    atomic_file,
    delete_file,
    new_partial_path,
    remove_abandoned,
    write_atomically,
)
from nextcut_proto.errors import BadRequestError, StorageError
from nextcut_proto.home import run_folder

VIDEO_SUFFIX = ".mp4"
_MAX_TITLE_BYTES = 80
_NOT_ON_WINDOWS = re.compile(r'[\x00-\x1f<>:"/\\|?*]|[ .]$')
# Windows takes such a name for a device, whatever suffixes follow it.
_DEVICE_NAME = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))", re.IGNORECASE)
# By the lock's name: the lock that keeps other processes out, and the thread that has the claim.
_claims: dict[str, tuple[BaseFileLock, threading.Thread]] = {}
_claims_lock = threading.Lock()


def is_folder_path(out: str) -> bool:
    """Whether an output path means a folder: it ends in a separator, or is an existing folder."""
    path = Path(out).expanduser()
    # A Final Cut package is a folder on disk, but a single document to the user.
    return path.suffix.lower() != ".fcpxmld" and (out.endswith(("/", os.sep)) or path.is_dir())


def check_output_path(out: str | None, inputs: Iterable[Path], suffixes: Sequence[str]) -> None:
    """Refuses an output that would replace an input, has none of these suffixes or is unwritable.

    Call it before any long work starts.
    """
    if out is None:
        return
    path = Path(out).expanduser()
    if is_folder_path(out):
        check_writable(path)
        return
    replaced = [path, path.parent] if path.parent.suffix.lower() == ".fcpxmld" else [path]
    if path.exists() and any(_is_same(one, other) for other in inputs for one in replaced):
        raise BadRequestError("is an input, and is never replaced. Choose another name.", path=path)
    if path.suffix.lower() not in suffixes:
        raise BadRequestError(
            f"cannot be written in that format. End the name in {', '.join(suffixes)}, "
            f"or in {os.sep} for a folder.",
            path=path,
        )
    check_writable(path.parent)


def check_writable(folder: Path) -> None:
    """Refuses a folder that cannot take new files or, if it is missing, cannot be made."""
    folder = folder.absolute()
    existing = next(filter(os.path.lexists, (folder, *folder.parents)), None)
    if existing is None or not existing.exists():
        cause = "its drive is not connected"
    elif not existing.is_dir():
        cause = f"{existing.name} is a file"
    elif not is_writable(existing):
        cause = "it is read-only"
    else:
        return
    raise _cannot_write_error(folder, cause)


def _is_same(path: Path, other: Path) -> bool:
    try:
        return network_shares.may_open(other) and path.samefile(other)
    except OSError:
        # An offline clip's path may be missing, too long, or in a folder that cannot be read.
        return False


def choose_output_path(out: str | None, source: Path, label: str, suffix: str) -> Path:
    """Returns the file that `out` names, or else claims an unused name like `SOURCE-label.suffix`.

    The new name is in the folder that `out` names, or beside the source if `out` is None.
    """
    if out is not None and not is_folder_path(out):
        return Path(out).expanduser().absolute()
    folder = default_output_folder(source) if out is None else Path(out).expanduser().absolute()
    # File systems allow 255 bytes.
    stem = source.stem.encode()[:200].decode(errors="ignore")
    names = (f"{stem}-{label}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(folder / name for name in names if claim_path(folder / name))


def new_video_path(folder: Path, stem: str) -> Path:
    """Claims an unused path for an .mp4 file, whose .srt name is unused too."""
    videos = (folder / f"{stem.strip()}{f' ({n})' if n > 1 else ''}.mp4" for n in count(1))
    return next(v for v in videos if not os.path.lexists(v.with_suffix(".srt")) and claim_path(v))


def claim_path(path: Path) -> bool:
    """Reserves a path that does not exist yet, and returns whether that succeeded.

    No other thread or nextcut process can claim it until it is written or this thread ends.
    """
    if os.path.lexists(path):
        return False
    name, thread = _lock_name(path), threading.current_thread()
    with _claims_lock:
        unclaimed = FileLock(run_folder() / "names" / name, thread_local=False), thread
        lock, owner = _claims.get(name, unclaimed)
        if owner is not thread and owner.is_alive():
            return False
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        _claims[name] = lock, thread
    return not os.path.lexists(path)


def _lock_name(path: Path) -> str:
    return f"{zlib.crc32(os.fsencode(os.path.realpath(path).casefold())):08x}"


def default_output_folder(source: Path) -> Path:
    """Returns the source's folder if it is writable, or else the working directory."""
    return source.parent if is_writable(source.parent) else Path.cwd()


def safe_file_name(title: str) -> str:
    """Turns a title into a short file name that is valid on every system."""
    words = re.sub(
        r'[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069<>"/\\|?*%\u2026]',
        " ",
        title.replace(":", "-"),
    ).split()
    name = " ".join(words).encode()[:_MAX_TITLE_BYTES].decode(errors="ignore").strip(" .")
    return portable_name(name)


def portable_name(name: str) -> str:
    """Returns a file name with `_` for whatever Windows refuses, as a Mac's names may have it."""
    return _DEVICE_NAME.sub(r"\1_", _NOT_ON_WINDOWS.sub("_", name))


def write_text(path: Path, text: str) -> None:
    """Writes an output file as UTF-8, with the guarantees of `new_file`."""
    with new_file(path) as file:
        file.write(text.encode())


def save_text(path: Path, text: str) -> None:
    """Replaces a file atomically and without a backup. This is for settings and saved choices."""
    with _writing_to(path):
        write_atomically(path, text.encode(errors="surrogateescape"))


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Opens an output file, which appears complete or not at all when the block ends.

    An existing file of that name is backed up beside it, unless it is unchanged since nextcut wrote
    it.
    """
    with _writing_to(path), atomic_file(path, before_replace=backups.back_up) as file:
        yield file
    backups.record_written(path)
    # Once the file exists, its name needs no lock.
    if claim := _claims.pop(_lock_name(path), None):
        claim[0].release(force=True)


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    """Prepares a file's folder, and turns an `OSError` inside the block into a `StorageError`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(path.parent)
        yield
    except OSError as error:
        if isinstance(error, PermissionError) and sys.platform == "win32" and os.path.lexists(path):
            reason = "cannot be replaced. Close it in any other program, or choose another name."
            raise StorageError(reason, path=path) from error
        raise _cannot_write_error(path, error.strerror) from error


def _cannot_write_error(path: Path, cause: str | None) -> StorageError:
    return StorageError(f"cannot be written ({cause}). Choose another place.", path=path)


def is_writable(folder: Path) -> bool:
    """Whether an existing folder can take new files."""
    if sys.platform == "win32":
        # There, `os.access` is true of every folder, even on a locked card.
        try:
            (trial := new_partial_path(folder)).touch()
            delete_file(trial)
        except OSError:
            return False
        return True
    # An administrator may write anywhere, but a folder marked read-only was meant to stay so.
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & stat.S_IWUSR)
