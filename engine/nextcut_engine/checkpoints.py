"""Loads and saves model checkpoints, and locates the ones that ship with the package.

A checkpoint is a safetensors file that holds a network's `state_dict`. Its metadata has one JSON
header, under the key "nextcut KIND model", with the format `version`, the network's config as
`design`, and `trained_on`.

PyTorch is slow to import, so it is imported only when a network is loaded.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import safetensors.numpy

from nextcut_engine.models.shot_scale import ScaleHead
from nextcut_engine.models.subjects import SubjectModel
from nextcut_proto.atomic import write_atomically
from nextcut_proto.codes import Code
from nextcut_proto.errors import StorageError, UnreadableFileError, file_error
from nextcut_proto.values import SHIPPED_MODEL, model_header_key

if TYPE_CHECKING:
    from nextcut_engine.models.beats.network import BeatNetwork
    from nextcut_engine.models.tcc.network import TCC
    from nextcut_engine.models.trunet.network import TruNet

WEIGHTS = Path(__file__).parent / "weights"
SHIPPED_SCALE_HEAD = WEIGHTS / "scale.safetensors"
SHIPPED_SUBJECTS = WEIGHTS / "subjects.safetensors"
SHIPPED_BEATS = WEIGHTS / "beats.safetensors"
SHIPPED_SHOTS = WEIGHTS / "shots.safetensors"
SHIPPED_NEXT_SHOT = WEIGHTS / "next_shot.safetensors"
SHIPPED_STORIES = WEIGHTS / "stories.safetensors"
# Trained without programmes or talks, so that cross-validation on those has a fair start.
STARTER_STORIES = WEIGHTS / "stories_starter.safetensors"
_FORMAT_VERSIONS = {"next-shot": 2, "stories": 3}

Network = TypeVar("Network")


@dataclass(frozen=True)
class Checkpoint(Generic[Network]):
    """A loaded network, and a record of the data that it was trained on.

    Loading is cached, so callers share the network. Copy it before training it.
    """

    network: Network
    # The digests of the training files.
    trained_on: frozenset[str]


@cache
def load_scale_head() -> ScaleHead:
    """Loads the shot scale classifier that ships with the package."""
    return ScaleHead(**safetensors.numpy.load_file(SHIPPED_SCALE_HEAD))


@cache
def load_beat_network() -> "BeatNetwork":
    """Loads the network that finds beats, which ships with the package."""
    from safetensors.torch import load_file

    from nextcut_engine.models.beats.network import BeatNetwork

    network = BeatNetwork()
    network.load_state_dict(load_file(SHIPPED_BEATS))
    return network.eval()


@cache
def load_subject_model() -> SubjectModel:
    """Loads the model that matches speech with pictures, which ships with the package."""
    stored = safetensors.numpy.load_file(SHIPPED_SUBJECTS)
    return SubjectModel(**{name: array.astype(np.float32) for name, array in stored.items()})


def save_subject_model(path: Path, model: SubjectModel) -> None:
    """Writes a subject model. Its embeddings are stored in half precision."""
    arrays = {n: a.astype("f2" if a.ndim > 1 else "f4") for n, a in vars(model).items()}
    write_atomically(path, safetensors.numpy.save(arrays))


def save_next_shot_model(path: Path, network: "TCC", trained_on: Iterable[str]) -> None:
    """Writes a TCC checkpoint. `trained_on` holds the digests of the training files."""
    _save(path, "next-shot", network, trained_on)


def save_stories_model(path: Path, network: "TruNet", trained_on: Iterable[str]) -> None:
    """Writes a TruNet checkpoint. `trained_on` holds the digests of the training files."""
    _save(path, "stories", network, trained_on)


def load_next_shot_model(name: str) -> Checkpoint["TCC"]:
    """Loads a TCC checkpoint in eval mode. `name` is "shipped" or a path."""
    return _load(
        SHIPPED_NEXT_SHOT if name == SHIPPED_MODEL else Path(name), "next-shot", _build_tcc
    )


def load_stories_model(name: str) -> Checkpoint["TruNet"]:
    """Loads a TruNet checkpoint in eval mode. `name` is "shipped" or a path."""
    return _load(SHIPPED_STORIES if name == SHIPPED_MODEL else Path(name), "stories", _build_trunet)


def _build_tcc(config: dict[str, Any]) -> "TCC":
    from nextcut_engine.models.tcc.network import TCC, TCCConfig

    return TCC(TCCConfig(**config))


def _build_trunet(config: dict[str, Any]) -> "TruNet":
    from nextcut_engine.models.trunet.network import TruNet, TruNetConfig

    return TruNet(TruNetConfig(**config))


def _save(path: Path, kind: str, network: "TCC | TruNet", trained_on: Iterable[str]) -> None:
    header = {
        "version": _FORMAT_VERSIONS[kind],
        "design": asdict(network.config),
        "trained_on": sorted(trained_on),
    }
    arrays = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
    data = safetensors.numpy.save(arrays, {model_header_key(kind): json.dumps(header)})
    try:
        write_atomically(path, data)
    except OSError as error:
        raise StorageError(
            f"cannot be written ({error.strerror}). Free some space.", path=path
        ) from error


def _load(path: Path, kind: str, build: Callable[[dict[str, Any]], Network]) -> Checkpoint[Network]:
    try:
        return _load_cached(path, path.stat().st_mtime_ns, kind, build)
    except OSError as error:
        raise file_error(path, error) from error


@lru_cache(maxsize=6)
def _load_cached(
    path: Path, modified_ns: int, kind: str, build: Callable[..., Any]
) -> Checkpoint[Any]:
    """Reads a checkpoint. `modified_ns` is part of the cache key, so a new file is read again."""
    from safetensors.torch import load

    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[model_header_key(kind)])
        if header["version"] > _FORMAT_VERSIONS[kind]:
            raise UnreadableFileError("is from a newer nextcut. Upgrade nextcut.", path=path)
        network = build(header["design"])
        network.load_state_dict(load(path.read_bytes()))
        return Checkpoint(network.eval(), frozenset(header["trained_on"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = f"is not a {kind} model, or is damaged."
        raise UnreadableFileError(reason, path=path, code=Code.UNUSABLE_MODEL) from error
