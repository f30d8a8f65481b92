"""The models that a user has trained, and which one is their default for each job."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from nextcut.files.bins import absolute_path
from nextcut.files.output import claim_path
from nextcut.projects.settings import read_settings, save_setting
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.home import data_folder
from nextcut_proto.values import NEAREST_MODEL, SHIPPED_MODEL, model_header_key

_SUFFIX = ".safetensors"
_MAX_HEADER_BYTES = 10**7


@dataclass(frozen=True)
class ModelKind:
    """The kind of model that one job uses.

    `settings_key` is the key of its default in settings.json, and `built_in` names the models that
    need no training.
    """

    name: str
    settings_key: str
    built_in: tuple[str, ...]


NEXT_SHOT = ModelKind("next-shot", "next_shot_model", (SHIPPED_MODEL, NEAREST_MODEL))
STORIES = ModelKind("stories", "stories_model", (SHIPPED_MODEL,))
MODEL_KINDS = (NEXT_SHOT, STORIES)


def trained_models(kind: ModelKind) -> dict[str, Path]:
    """Returns the files of the user's trained models by name, oldest first."""
    paths = sorted(_models_folder().glob(f"*{_SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
    return {path.stem: path for path in paths if _kind_of(path) == kind}


def kinds_of_model(name: str) -> list[ModelKind]:
    """Returns the kinds that have a model of this name or path."""
    if Path(name).expanduser().is_file():
        return [_kind_of(Path(name).expanduser())]
    return [kind for kind in MODEL_KINDS if name in (*kind.built_in, *trained_models(kind))]


def new_model_path(kind: ModelKind) -> Path:
    """Reserves a path for a new model, so that training never replaces an earlier one."""
    paths = (_models_folder() / f"{kind.name}-{number}{_SUFFIX}" for number in count(1))
    return next(path for path in paths if claim_path(path))


def default_name(kind: ModelKind) -> str:
    """Returns the name or path of the user's default model."""
    return str(read_settings().get(kind.settings_key, SHIPPED_MODEL))


def set_default(name: str, kind: ModelKind) -> None:
    """Saves a model's name or path as the user's default. A damaged settings file is replaced."""
    found = resolve(name, kind)
    save_setting(kind.settings_key, name if name in trained_models(kind) else found)


def choose_default(name: str, kinds: Sequence[ModelKind]) -> None:
    """Makes a model the default for each of these kinds that has a model of that name or path."""
    known_kinds = kinds_of_model(name)
    matching = [kind for kind in kinds if kind in known_kinds]
    if known_kinds and not matching:
        raise BadRequestError(f"{name}: is no {kinds[0].name} model.")
    # `set_default` refuses an unknown name, and lists the names that are known.
    for kind in matching or kinds[:1]:
        set_default(name, kind)


def resolve(name: str | None, kind: ModelKind) -> str:
    """Returns what the engine takes for a model: the name of a built-in one, or else a path.

    `name` is a name or a path, or None for the user's default.
    """
    chosen = default_name(kind) if name is None else name
    if chosen in kind.built_in:
        return chosen
    trained = trained_models(kind)
    if chosen in trained:
        return str(trained[chosen])
    if Path(chosen).expanduser().is_file():
        return str(absolute_path(Path(chosen)))
    if name is None:
        reason = f"Your default {kind.name} model, {chosen}, is gone."
        raise BadRequestError(reason, code=Code.DEFAULT_MODEL_LOST)
    known = ", ".join((*kind.built_in, *trained))
    reason = f"no such model. Give a model file, or one of {known}."
    raise BadRequestError(reason, option="model", value=name)


def _kind_of(path: Path) -> ModelKind:
    """Reads a model's kind from its file's header, so that the user may rename the file."""
    # The safetensors library would import numpy, which takes as long as a cached answer.
    with path.open("rb") as file:
        header = file.read(min(int.from_bytes(file.read(8), "little"), _MAX_HEADER_BYTES))
    # The engine reports a damaged file when it is used.
    with suppress(ValueError, KeyError, TypeError):
        if model_header_key(STORIES.name) in json.loads(header)["__metadata__"]:
            return STORIES
    return NEXT_SHOT


def _models_folder() -> Path:
    folder = data_folder() / "models"
    folder.mkdir(exist_ok=True)
    return folder
