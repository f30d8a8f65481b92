"""The low-rank adapters (LoRA) that ship with the package, each for one downloaded model."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.hub import FLAN_T5, MINILM, HubModel

_WEIGHTS = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class Adapter:
    """A file with the tensors LAYER.up and LAYER.down, whose product adds to LAYER's weight."""

    base: HubModel
    path: Path
    # What it changes in the base model's configuration.
    config: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def revision(self) -> str:
        """A string that changes whenever the adapted weights do."""
        return hashlib.sha256(self.base.revision.encode() + self.path.read_bytes()).hexdigest()[:40]

    @property
    def head(self) -> tuple[Floats, Floats]:
        """The weight and the bias of the linear layer that some adapters come with."""
        return self._tensors["head.weight"], self._tensors["head.bias"]

    def adapt(self, name: str, values: Floats, rows: slice = slice(None)) -> Floats:
        """Returns the base model's tensor of that name, or some rows of it, with the adapter."""
        layer = name.removesuffix(".weight")
        if f"{layer}.up" not in self._tensors:
            return values
        up, down = (self._tensors[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
        return values + up[rows] @ down

    @cached_property
    def _tensors(self) -> dict[str, Floats]:
        return safetensors.numpy.load_file(self.path)


TITLE_ADAPTER = Adapter(FLAN_T5, _WEIGHTS / "titles.safetensors")
# The text model's upper third is left out, for speed.
CONTEXT_ADAPTER = Adapter(MINILM, _WEIGHTS / "context.safetensors", {"num_hidden_layers": 8})
OPENINGS_ADAPTER = Adapter(MINILM, _WEIGHTS / "openings.safetensors", {"num_hidden_layers": 8})
