"""The folders and drives where people usually keep their footage."""

import os
import string
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs


def usual_folders() -> dict[Path, str]:
    """Returns the user's own folders that can be read, each with its name."""
    folders = (
        platformdirs.user_videos_path(),
        platformdirs.user_desktop_path(),
        platformdirs.user_documents_path(),
        platformdirs.user_downloads_path(),
        platformdirs.user_pictures_path(),
        platformdirs.user_music_path(),
    )
    named = {folder: folder.name for folder in folders if os.access(folder, os.R_OK)}
    return named | {Path.home(): "Home folder"}


def drives() -> dict[Path, str]:
    """Returns the drives and cards that are connected, each with its name."""
    if sys.platform == "win32":
        import ctypes

        # Asking each letter whether it exists would wait for every disconnected network drive.
        used = ctypes.windll.kernel32.GetLogicalDrives()
        letters = (letter for bit, letter in enumerate(string.ascii_uppercase) if used >> bit & 1)
        return {Path(f"{letter}:\\"): f"Drive {letter}:" for letter in letters}
    user = Path.home().name
    parents = ("/Volumes", f"/run/media/{user}", f"/media/{user}", "/media", "/mnt")
    mounted = (path for parent in parents for path in _mounts_in(Path(parent)))
    return {path: path.name for path in mounted} | {Path("/"): "Computer"}


def _mounts_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(filter(os.path.ismount, folder.iterdir()))
    return []
