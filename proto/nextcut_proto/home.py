"""Locates the folders in which nextcut keeps its files. `NEXTCUT_HOME` moves all of them."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Returns the folder of cached analysis results. Deleting it loses nothing but time."""
    return _private_folder("cache", platformdirs.user_cache_path)


def run_folder() -> Path:
    """Returns the folder of the running engine's address, token, locks and log."""
    return _private_folder("run", platformdirs.user_state_path)


def data_folder() -> Path:
    """Returns the folder of the user's trained models and reviews, which nextcut never clears."""
    return _private_folder("data", platformdirs.user_data_path)


def exchange_folder() -> Path:
    """Returns the folder that an editor's exports and their results go into. It may not exist.

    It is among the user's videos, where even the App Store's Resolve may read and write.
    """
    home = moved_home()
    return home / "exchange" if home else platformdirs.user_videos_path() / "nextcut"


def log_file() -> Path:
    """Returns the path of the engine's log."""
    return run_folder() / "engine.log"


def _private_folder(name: str, platform_folder: Callable[..., Path]) -> Path:
    """Returns one of nextcut's folders. A missing one is created with access for its owner only."""
    folder = (moved_home() or platform_folder("nextcut", appauthor=False)).absolute() / name
    # On Windows, Python turns exactly this mode into an owner-only access list.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def moved_home() -> Path | None:
    """Returns the folder that `NEXTCUT_HOME` names, if it is set."""
    home = os.environ.get("NEXTCUT_HOME")
    return Path(home).expanduser().absolute() if home else None
