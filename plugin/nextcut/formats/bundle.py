"""An .otioz: a zip of a timeline and its media.

OTIO's own adapter cuts a path at `#`, refuses two files of one name and drops offline clips' links.
"""

import shutil
import zipfile
import zlib
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

from opentimelineio import schema
from opentimelineio.adapters import file_bundle_utils as layout

from nextcut import output
from nextcut.formats.document import EXPORT_AGAIN, Document, damaged
from nextcut.formats.otio_json import text_of, timeline_from
from nextcut.timeline.footage import Footage
from nextcut.timeline.media_paths import plain_path
from nextcut_proto.errors import StorageError, UnreadableFileError, file_error
from nextcut_proto.limits import TIMELINE_MEGABYTES, too_large

_UNPACKED = "nextcut-media"
# Footage hardly packs at all.
_MOST_GROWTH = 4


def read_bundle(path: Path) -> Document:
    """The media is unpacked for good, since the results point at it."""
    folder = output.folder_beside(path) / _UNPACKED
    try:
        with zipfile.ZipFile(path) as bundle:
            _check(bundle, path)
            with bundle.open(playlist := bundle.getinfo(layout.BUNDLE_PLAYLIST_PATH)) as file:
                if playlist.file_size > TIMELINE_MEGABYTES * 10**6:
                    raise too_large(path / playlist.filename, TIMELINE_MEGABYTES)
                # With a size, zipfile unpacks no more than that, whatever the data holds.
                timeline = timeline_from(file.read(playlist.file_size + 1), path)
            members = {member.filename: member for member in bundle.infolist()}
            for clip in timeline.find_clips():
                for reference in clip.media_references().values():
                    name = plain_path(getattr(reference, "target_url", "")).removeprefix("./")
                    if member := members.get(name) or members.get(unquote(name)):
                        reference.target_url = str(_unpacked(bundle, member, folder))
    except OSError as error:
        raise file_error(path, error) from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error
    notes = [f"The bundle's media is in {folder}. Keep it while you use the result."]
    return Document(path, timeline, notes=notes if folder.exists() else [])


def write_bundle(timeline: schema.Timeline, footage: Footage, path: Path) -> None:
    """Offline clips keep their paths."""
    timeline = timeline.clone()
    names: dict[Path, str] = {}
    for clip, info in footage.online_clips(timeline):
        if info.path not in names:
            taken = {name.casefold() for name in names.values()}
            stems = (f"{info.path.stem}{f'-{n}' if n > 1 else ''}" for n in count(1))
            spelt = (f"{layout.BUNDLE_DIR_NAME}/{stem}{info.path.suffix}" for stem in stems)
            names[info.path] = next(name for name in spelt if name.casefold() not in taken)
        clip.media_reference.target_url = names[info.path]
    with output.new_file(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as zip:
        zip.writestr(layout.BUNDLE_VERSION_FILE, layout.BUNDLE_VERSION, zipfile.ZIP_DEFLATED)
        zip.writestr(layout.BUNDLE_PLAYLIST_PATH, text_of(timeline), zipfile.ZIP_DEFLATED)
        for source, name in names.items():
            zip.write(source, name)


def _check(bundle: zipfile.ZipFile, path: Path) -> None:
    for member in bundle.infolist():
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise damaged(path, f"it would unpack {member.filename!r} outside its folder")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(path, "it is packed as no bundle is")
    most = _MOST_GROWTH * path.stat().st_size + TIMELINE_MEGABYTES * 10**6
    if sum(member.file_size for member in bundle.infolist()) > most:
        reason = f"would unpack to over {most // 10**6} MB, which is the limit for its size."
        raise UnreadableFileError.about(path, f"{reason} {EXPORT_AGAIN}")


def _unpacked(bundle: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> Path:
    name = PurePosixPath(member.filename.replace("\\", "/").replace(":", "/")).name
    if name in ("", ".."):
        raise zipfile.BadZipFile(f"it names a file {member.filename!r}")
    path = folder / f"{member.CRC:08x}-{member.file_size}" / name
    if not path.exists():
        if member.file_size > shutil.disk_usage(folder.parent).free:
            raise StorageError(f"{folder.parent}: has no room to unpack {name}. Free some space.")
        with output.new_file(path) as file, bundle.open(member) as packed:
            shutil.copyfileobj(packed, file)
    return path
