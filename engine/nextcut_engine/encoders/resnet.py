"""ResNet-50's pooled features: what a picture shows, and its textures and colours."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.encoders.batches import Batches, inferred
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import RESNET
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.task import Task

if TYPE_CHECKING:
    from torch.nn import Sequential

FEATURES, TEXTURES = 2048, 512
# ImageNet's plaque, digital clock, envelope, scoreboard, web site, book jacket and menu.
_LETTERED = [458, 530, 549, 781, 916, 921, 922]
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class PictureEncoder:
    def __init__(self) -> None:
        self._model = LazyModel(RESNET, _load)
        self.batches = Batches(on_a_cpu=8)

    def encode(self, pictures: Sequence[Image], task: Task) -> Floats:
        return self.encode_with_textures(pictures, task)[0]

    def encode_with_textures(self, pictures: Sequence[Image], task: Task) -> tuple[Floats, Floats]:
        """The last layer's and the second's, a row for each RGB picture. All have one size."""
        with self._model.in_use(task) as network:
            rows = np.array(self.batches.map(partial(_pooled, network), pictures))
        return rows[:, :FEATURES], rows[:, FEATURES:]


def _pooled(network: "Sequential", pictures: Sequence[Image]) -> list[Floats]:
    import torch

    inputs = torch.from_numpy(normalised(pictures)).permute(0, 3, 1, 2).to(best_device())

    def both() -> torch.Tensor:
        middle = network[0](inputs)
        return torch.cat([layer.float().mean((2, 3)) for layer in (network[1](middle), middle)], 1)

    return list(inferred(both))


def normalised(pictures: Sequence[Image]) -> Floats:
    return np.asarray((np.stack(pictures) - _IMAGENET_MEAN) / _IMAGENET_SPREAD, np.float32)


def lettering(features: Floats, task: Task) -> Floats:
    """For each row, the chance that the picture is text on a plain ground."""
    with safe_open(RESNET.fetch(task) / "model.safetensors", "numpy") as weights:
        logits = features @ weights.get_tensor("fc.weight").T + weights.get_tensor("fc.bias")
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(odds[:, _LETTERED].sum(1) / odds.sum(1))


def _load(folder: Path) -> "Sequential":
    import torch
    from safetensors.torch import load_file
    from torchvision.models import resnet50

    with torch.device("meta"):
        network = resnet50()
    network.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
    *early, layer3, layer4, _, _ = (
        network.eval().to(best_device(), memory_format=torch.channels_last).children()
    )
    return torch.nn.Sequential(torch.nn.Sequential(*early), torch.nn.Sequential(layer3, layer4))
