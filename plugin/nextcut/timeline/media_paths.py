"""Finds the file that a clip refers to. Each editor writes paths and URLs in its own way."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from opentimelineio import schema

from nextcut.files import network_shares
from nextcut.timeline.otio_access import resolve_setting
from nextcut.timeline.times import to_seconds, trimmed_span

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_REMOTE_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# Many clips name the same file, and a new `Path` is slow to make, to hash and to compare.
_CACHED_PATHS = 1 << 14


@lru_cache(maxsize=_CACHED_PATHS)
def decode_file_url(reference: str) -> str:
    """Converts a `file:` URL to a path, and returns any other text unchanged.

    A bare path is not decoded, because there `%20` and `#` are part of the name.
    """
    if not reference.lower().startswith("file:"):
        return reference
    path = unquote(reference[len("file:") :])
    path = re.sub(r"^//(localhost(?=/)|(?=/))", "", path, flags=re.IGNORECASE)
    path = re.sub(r"^/{3,}", "//", path)
    # `//S:/a.mov` and `/S:/a.mov` name a drive, `//clip.mov` a file, and `//host/a.mov` a share.
    return re.sub(r"^/+(?=[A-Za-z]:)|^//(?=[^/]+$)", "", path)


def is_relative(path: str) -> bool:
    """Whether a path is neither absolute, on any operating system, nor a URL."""
    return not (path.startswith("/") or _WINDOWS_PATH.match(path) or _REMOTE_URL.match(path))


def media_path(clip: schema.Clip, folder: Path) -> Path | None:
    """Returns the path of a clip's file, or None for a title, a generator or an adjustment clip.

    Relative paths start at `folder`, which holds the timeline's file. An image sequence is
    represented by the image in the middle of the clip.
    """
    reference = clip.media_reference
    if isinstance(reference, schema.ExternalReference):
        text = reference.target_url
    elif isinstance(reference, schema.ImageSequenceReference):
        text = _middle_image(clip)
    else:
        # Resolve writes offline media as a missing reference that remembers its path.
        text = resolve_setting(reference, "Media Url")
    if not text or not isinstance(text, str) or text.endswith(".kdenlivetitle"):
        return None
    return path_from_reference(text, folder)


def path_from_reference(reference: str, folder: Path) -> Path:
    """Converts a path or `file:` URL from a timeline to a path. Relative ones start at `folder`."""
    return match_unicode_form(_joined_path(reference, folder))


@lru_cache(maxsize=_CACHED_PATHS)
def _joined_path(reference: str, folder: Path) -> Path:
    path = decode_file_url(reference)
    return folder / path if is_relative(path) else Path(path)


def match_unicode_form(path: Path) -> Path:
    """Returns the path in the Unicode normal form in which it exists, or else unchanged.

    macOS writes é as two code points and other systems as one, and only macOS finds a file by
    either.
    """
    text = str(path)
    if text.isascii() or network_shares.exists(path):
        return path
    forms = {unicodedata.normalize(form, text): None for form in ("NFC", "NFD")}
    return Path(next(filter(network_shares.exists, forms), text))


def _middle_image(clip: schema.Clip) -> str | None:
    images = clip.media_reference
    if images.available_range is None or images.number_of_images_in_sequence() < 1:
        return None
    offset = trimmed_span(clip).middle - to_seconds(images.available_range.start_time)
    number = min(
        int(offset * images.rate / images.frame_step), images.number_of_images_in_sequence() - 1
    )
    return str(images.target_url_for_image_number(max(0, number)))


def make_paths_absolute(timeline: schema.Timeline, folder: Path) -> None:
    """Makes a timeline's relative media paths absolute, so that it can be saved elsewhere."""
    for clip in timeline.find_clips():
        for reference in clip.media_references().values():
            is_sequence = isinstance(reference, schema.ImageSequenceReference)
            text = getattr(
                reference, field := "target_url_base" if is_sequence else "target_url", ""
            )
            if text and is_relative(path := decode_file_url(text)):
                setattr(reference, field, str(folder / path) + "/" * path.endswith("/"))
