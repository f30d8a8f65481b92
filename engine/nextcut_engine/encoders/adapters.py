"""The low-rank adapters (LoRA) that ship with the package, each for one downloaded model."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.numpy

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.hub import FLAN_T5, MINILM, HubModel

if TYPE_CHECKING:
    from torch import nn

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

    @cached_property
    def head(self) -> tuple[Floats, Floats]:
        """The weight and the bias of the linear layer that some adapters come with."""
        tensors = safetensors.numpy.load_file(self.path)
        return tensors["head.weight"], tensors["head.bias"]

    def merge_into(self, model: "nn.Module") -> None:
        """Adds the adapter to the weights of the base model."""
        from safetensors.torch import load_file

        tensors = load_file(self.path)
        for layer in (name.removesuffix(".up") for name in tensors if name.endswith(".up")):
            up, down = tensors[f"{layer}.up"].float(), tensors[f"{layer}.down"].float()
            model.get_parameter(f"{layer}.weight").data += up @ down


TITLE_ADAPTER = Adapter(FLAN_T5, _WEIGHTS / "titles.safetensors")
# The text model's upper third is left out, for speed.
CONTEXT_ADAPTER = Adapter(MINILM, _WEIGHTS / "context.safetensors", {"num_hidden_layers": 8})
OPENINGS_ADAPTER = Adapter(MINILM, _WEIGHTS / "openings.safetensors", {"num_hidden_layers": 8})
