"""Defines the size limits on input, and reads the user's files within those limits."""

import hashlib
import stat
from fractions import Fraction
from pathlib import Path

from nextcut_proto.atomic import retry_while_busy
from nextcut_proto.errors import UnreadableFileError, file_error

MAX_TIMELINE_MEGABYTES = 200
MAX_TEXT_MEGABYTES = 50
MAX_NESTED_TIMELINES = 64
MAX_TIMELINE_CLIPS = 100_000
MAX_MEDIA_HOURS = 24
MAX_FRAME_SIDE = 16_384
MAX_BIN_FILES = 100_000


def too_large_error(path: Path, megabytes: int) -> Exception:
    """Returns the error for a file that is over its size limit."""
    return UnreadableFileError(
        f"is over {megabytes} MB, which is the limit. Split it, or name another file.", path=path
    )


def check_duration(path: Path, seconds: Fraction | float) -> None:
    """Refuses media that lasts longer than the limit."""
    if seconds > MAX_MEDIA_HOURS * 3600:
        reason = f"lasts over {MAX_MEDIA_HOURS} hours, which is the limit. Split it first."
        raise UnreadableFileError(reason, path=path)


def read_bytes(path: Path, megabytes: int = MAX_TIMELINE_MEGABYTES) -> bytes:
    """Reads a regular file, and refuses one that is larger than `megabytes`."""
    try:
        status = path.stat()
        # A pipe or a device would never end.
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError("is not a file. Name one file.", path=path)
        if status.st_size > megabytes * 10**6:
            raise too_large_error(path, megabytes)
        return retry_while_busy(path.read_bytes)
    except OSError as error:
        raise file_error(path, error) from error


def text_digest(path: Path) -> str:
    """Returns the SHA-256 of a text file, in hex."""
    return hashlib.sha256(read_bytes(path, MAX_TEXT_MEGABYTES)).hexdigest()


def read_text(path: Path, megabytes: int = MAX_TEXT_MEGABYTES) -> str:
    """Reads a text file in any encoding, dropping its byte-order mark and normalising line ends."""
    # Imported here because it is slow to import, and most commands read no text.
    import chardet

    data = read_bytes(path, megabytes)
    detected = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    text = data.decode(detected["encoding"] or "utf-8", errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
