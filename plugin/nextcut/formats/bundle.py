"""An .otioz: a zip of a timeline and its media.

OTIO's own adapter cuts a path at `#`, refuses two files of one name and drops offline clips' links.
"""

import shutil
import zipfile
import zlib
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from opentimelineio import schema
from opentimelineio.adapters import file_bundle_utils as layout

from nextcut import output
from nextcut.formats.document import Document, damaged
from nextcut.formats.otio_json import text_of, timeline_from
from nextcut.timeline.footage import Footage
from nextcut.timeline.media_paths import plain_path
from nextcut_proto.errors import StorageError, file_error

_UNPACKED = "nextcut-media"


def read_bundle(path: Path) -> Document:
    """The media is unpacked for good, since the results point at it."""
    folder = output.folder_beside(path) / _UNPACKED
    try:
        with zipfile.ZipFile(path) as bundle:
            timeline = timeline_from(bundle.read(layout.BUNDLE_PLAYLIST_PATH), path)
            members = {member.filename: member for member in bundle.infolist()}
            for clip in timeline.find_clips():
                for reference in clip.media_references().values():
                    name = plain_path(getattr(reference, "target_url", "")).removeprefix("./")
                    if member := members.get(name) or members.get(unquote(name)):
                        reference.target_url = str(_unpacked(bundle, member, folder))
    except OSError as error:
        raise file_error(path, error) from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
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


def _unpacked(bundle: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> Path:
    # Only the last name is used, so that nothing lands outside the folder.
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
