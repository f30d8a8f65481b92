"""Shows a file in Finder, File Explorer or the desktop's file manager."""

import os
import subprocess
import sys
import threading
from pathlib import Path, PurePath, PureWindowsPath

from nextcut_proto.errors import BadRequestError


def show_in_folder(path: Path) -> None:
    """Opens a file's folder, with the file selected where the system can do that."""
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            show_command(path), stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise BadRequestError(f"No file manager was found. The file is {path}.") from error
    threading.Thread(target=process.wait, daemon=True).start()


def show_command(path: PurePath, platform: str = sys.platform) -> list[str] | str:
    """Returns the command for an absolute path. No shell reads it."""
    if platform == "win32":
        explorer = PureWindowsPath(os.environ.get("SYSTEMROOT", "C:\\Windows"), "explorer.exe")
        # Explorer wants quotes round the path alone. A path on Windows cannot hold one.
        return f'"{explorer}" /select,"{path}"'
    return ["open", "-R", str(path)] if platform == "darwin" else ["xdg-open", str(path.parent)]
