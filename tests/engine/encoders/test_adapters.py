"""Tests that merging an adapter gives the model that was trained."""

from copy import deepcopy

import torch
from safetensors.torch import save_file
from torch import nn

from nextcut_engine.encoders.adapters import Adapter
from nextcut_engine.encoders.hub import FLAN_T5
from nextcut_training.common.lora import adapter_of, add_adapter


@torch.no_grad()
def test_the_merged_weights_give_the_adapted_models_output(tmp_path):
    torch.manual_seed(0)
    inner = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 3))
    base, inputs = nn.Sequential(nn.Linear(5, 8), inner), torch.randn(2, 4, 5)
    adapted, merged = deepcopy(base), deepcopy(base)
    add_adapter(adapted, r"^1\.", rank=2)
    for name, parameter in adapted.named_parameters():
        if name.endswith(".up"):
            parameter.normal_()
    save_file(adapter_of(adapted), path := tmp_path / "adapter.safetensors")
    adapter = Adapter(FLAN_T5, path)
    for name, tensor in merged.state_dict().items():
        tensor[:] = torch.from_numpy(adapter.adapt(name, tensor.numpy()))

    with torch.autocast("cpu", torch.bfloat16):
        expected = adapted(inputs).float()
    assert (base(inputs) - expected).abs().max() > 0.5
    torch.testing.assert_close(merged(inputs), expected, atol=0.03, rtol=0.02)
    assert torch.equal(merged[0].weight, base[0].weight)
