"""Trained weights on disk: the shipped ones, and the versioned format of a next-shot model."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.numpy

from nextcut_engine.models.scale import ScaleHead
from nextcut_proto.atomic import write_atomically
from nextcut_proto.errors import UnreadableFileError, file_error
from nextcut_proto.values import SHIPPED_MODEL

if TYPE_CHECKING:
    from nextcut_engine.models.tcc import TCC

WEIGHTS = Path(__file__).parent / "weights"
SHIPPED_SCALE_HEAD = WEIGHTS / "scale.safetensors"
SHIPPED_NEXT_SHOT = WEIGHTS / "next_shot.safetensors"
_HEADER = "nextcut next-shot model"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class NextShotModel:
    network: "TCC"
    # Digests of the files that it learnt from.
    trained_on: frozenset[str]


@cache
def shipped_scale_head() -> ScaleHead:
    return ScaleHead(**safetensors.numpy.load_file(SHIPPED_SCALE_HEAD))


def save_next_shot_model(path: Path, network: "TCC", trained_on: Iterable[str]) -> None:
    header = {
        "version": _FORMAT_VERSION,
        "design": asdict(network.design),
        "trained_on": sorted(trained_on),
    }
    arrays = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER: json.dumps(header)}))


def load_next_shot_model(name: str) -> NextShotModel:
    """`name` is "shipped" or a path. The result is shared: copy its network before training it."""
    path = SHIPPED_NEXT_SHOT if name == SHIPPED_MODEL else Path(name)
    try:
        return _load(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise file_error(path, error) from error


@lru_cache(maxsize=4)
def _load(path: Path, modified_ns: int) -> NextShotModel:
    from safetensors.torch import load

    from nextcut_engine.models.tcc import TCC, Design

    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER])
        if header["version"] > _FORMAT_VERSION:
            raise UnreadableFileError.about(path, "is from a newer nextcut. Upgrade nextcut.")
        network = TCC(Design(**header["design"]))
        network.load_state_dict(load(path.read_bytes()))
        return NextShotModel(network.eval(), frozenset(header["trained_on"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = "is not a next-shot model, or is damaged. Use --model shipped, or train it again."
        raise UnreadableFileError.about(path, reason) from error
