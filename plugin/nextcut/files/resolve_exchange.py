"""The folder through which timelines go to and from the Lua entries in Resolve's menu.

The free Resolve 21.1 and later lets a script export and import timelines, but start no program.
"""

from contextlib import suppress
from pathlib import Path

from nextcut.files import output
from nextcut_proto.atomic import retry_while_busy, write_atomically
from nextcut_proto.errors import StorageError
from nextcut_proto.home import exchange_folder

EXPORT_LABEL, IMPORT_LABEL = "Export to nextcut", "Import from nextcut"


def inbox() -> Path:
    """Returns the folder that Resolve exports into. Installing the entries creates it."""
    return exchange_folder() / "inbox"


def latest_result() -> Path:
    """Returns the file that Resolve imports."""
    return exchange_folder() / "latest result.otio"


def waiting_exports() -> list[Path]:
    """Returns the timelines that Resolve has exported, and the user has not taken yet."""
    with suppress(OSError):
        return sorted(inbox().glob("[!.]*.otio"))
    return []


def take_export(path: Path) -> Path:
    """Moves an export out of the inbox, to a name that no later export replaces."""
    kept = output.choose_output_path(f"{exchange_folder()}/", path, "export", path.suffix)
    try:
        return retry_while_busy(path.rename, kept)
    except OSError as error:
        raise StorageError(f"cannot be moved ({error.strerror}). Try again.", path=path) from error


def offer_result(path: Path) -> tuple[str, ...]:
    """Makes a timeline the one that Resolve imports, and returns the notes for the user."""
    if not inbox().is_dir():
        return ()
    try:
        write_atomically(latest_result(), path.read_bytes())
    except OSError as error:
        return (f"Import it by hand, since {IMPORT_LABEL} cannot have it ({error.strerror}).",)
    return (f"To open it in Resolve, choose Workspace > Scripts > {IMPORT_LABEL}.",)
