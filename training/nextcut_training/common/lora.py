"""Low-rank adaptation (LoRA, Hu et al., 2021): fine-tunes a large model through a small adapter."""

import re

import torch
from torch import Tensor, nn

from nextcut_training.common.precision import trains_in_bfloat16


class _AdaptedLinear(nn.Module):
    """A frozen linear layer whose weight has `up @ down` added to it."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    @property
    def weight(self) -> Tensor:
        """The frozen weight, whose type T5 looks at."""
        return self.base.weight

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = torch.addmm(self.base(rows), rows @ self.down.T, self.up.T)
        return outputs.reshape(*inputs.shape[:-1], -1)


def add_adapter(model: nn.Module, pattern: str, rank: int) -> None:
    """Freezes a model, and adapts each linear layer whose name matches the regular expression.

    The frozen layers may be kept in bfloat16, so the model must run under `mixed_precision`.
    """
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear):
            if trains_in_bfloat16():
                module.to(torch.bfloat16)
            if re.search(pattern, name):
                model.set_submodule(name, _AdaptedLinear(module, rank))


def adapter_of(model: nn.Module) -> dict[str, Tensor]:
    """Returns the adapter as `convert_to_ct2` takes it: LAYER.up and LAYER.down, in 16 bits."""
    return {
        name: parameter.detach().half()
        for name, parameter in model.named_parameters()
        if name.endswith((".up", ".down"))
    }
