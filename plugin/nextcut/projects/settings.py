"""Reads and writes the user's settings.json."""

import json
from pathlib import Path
from typing import Any

from nextcut.files.output import save_text
from nextcut_proto.atomic import retry_while_busy
from nextcut_proto.codes import Code
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.home import data_folder

_VERSION = 1


class _DamagedSettingsError(UnreadableFileError):
    pass


def read_settings() -> dict[str, Any]:
    """Returns the settings by key. It refuses a file that is damaged or from a newer nextcut."""
    path = _settings_path()
    try:
        settings: dict[str, Any] = json.loads(retry_while_busy(path.read_bytes))
        is_newer = settings["version"] > _VERSION
    except FileNotFoundError:
        return {"version": _VERSION}
    except (ValueError, KeyError, TypeError) as error:
        raise _DamagedSettingsError("is damaged.", path=path, code=Code.SETTINGS_DAMAGED) from error
    if is_newer:
        raise UnreadableFileError("is from a newer nextcut. Upgrade nextcut.", path=path)
    return settings


def save_setting(key: str, value: str) -> None:
    """Changes one setting. A damaged file is replaced."""
    try:
        settings = read_settings()
    except _DamagedSettingsError:
        settings = {"version": _VERSION}
    save_text(_settings_path(), json.dumps(settings | {key: value}, indent=2) + "\n")


def _settings_path() -> Path:
    return data_folder() / "settings.json"
