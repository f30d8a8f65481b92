"""The models that a user has trained, and which one is their default."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from nextcut.bins import absolute
from nextcut.output import write_text
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.home import data_folder
from nextcut_proto.values import NEAREST_MODEL, SHIPPED_MODEL

BUILT_IN = (SHIPPED_MODEL, NEAREST_MODEL)
_SUFFIX = ".safetensors"
_SETTINGS_VERSION = 1
_DEFAULT_KEY = "next_shot_model"


def trained_models() -> dict[str, Path]:
    paths = sorted(_folder().glob(f"*{_SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
    return {path.stem: path for path in paths}


def new_model_path() -> Path:
    """Training never replaces an earlier model."""
    paths = (_folder() / f"next-shot-{number}{_SUFFIX}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def default_name() -> str:
    return str(_settings().get(_DEFAULT_KEY, SHIPPED_MODEL))


def set_default(name: str) -> None:
    found = resolve(name)
    try:
        settings = _settings()
    except _DamagedSettingsError:
        settings = {"version": _SETTINGS_VERSION}
    settings[_DEFAULT_KEY] = name if name in trained_models() else found
    write_text(_settings_path(), json.dumps(settings, indent=2) + "\n")


def resolve(name: str | None) -> str:
    """A name or a path, or None for the default, as the engine takes it."""
    chosen = default_name() if name is None else name
    if chosen in BUILT_IN:
        return chosen
    trained = trained_models()
    if chosen in trained:
        return str(trained[chosen])
    if Path(chosen).expanduser().is_file():
        return str(absolute(Path(chosen)))
    if name is None:
        raise BadRequestError(
            f"Your default model, {chosen}, is gone. Run `nextcut models --use shipped`."
        )
    known = ", ".join((*BUILT_IN, *trained))
    raise BadRequestError(f"{name}: no such model. Give a model file, or one of {known}.")


class _DamagedSettingsError(UnreadableFileError):
    pass


def _settings() -> dict[str, Any]:
    path = _settings_path()
    try:
        settings: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = settings["version"] > _SETTINGS_VERSION
    except FileNotFoundError:
        return {"version": _SETTINGS_VERSION}
    except (ValueError, KeyError, TypeError) as error:
        reason = "is damaged. Run `nextcut models --use shipped` to write it anew."
        raise _DamagedSettingsError.about(path, reason) from error
    if is_newer:
        raise UnreadableFileError.about(path, "is from a newer nextcut. Upgrade nextcut.")
    return settings


def _settings_path() -> Path:
    return data_folder() / "settings.json"


def _folder() -> Path:
    folder = data_folder() / "models"
    folder.mkdir(exist_ok=True)
    return folder
