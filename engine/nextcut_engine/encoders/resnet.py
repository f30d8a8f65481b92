"""ResNet-50's pooled features: what a picture shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import RESNET
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.task import Task

if TYPE_CHECKING:
    from torch.nn import Module

FEATURES = 2048
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class PictureEncoder:
    def __init__(self) -> None:
        self._model = LazyModel(RESNET, _load)

    def encode(self, pictures: Sequence[Image], task: Task) -> Floats:
        """One row for each RGB picture; all must have one size."""
        batch = (np.stack(pictures) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        with self._model.in_use(task) as network:
            import torch

            with torch.inference_mode():
                inputs = torch.from_numpy(batch).permute(0, 3, 1, 2).to(best_device())
                features: Floats = network(inputs).cpu().numpy()
        return features


def _load(folder: Path) -> "Module":
    import torch
    from safetensors.torch import load_file
    from torchvision.models import resnet50

    with torch.device("meta"):
        network = resnet50()
    network.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
    network.fc = torch.nn.Identity()
    ready: Module = network.eval().to(best_device(), memory_format=torch.channels_last)
    return ready
