"""ResNet-50 for inference. Importing torchvision for it would cost two seconds and 170 MB."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import conv2d, max_pool2d

_BLOCKS = (3, 4, 6, 3)
_NORM_EPSILON = 1e-5


class ResNet50:
    def __init__(self, weights: Path, device: str) -> None:
        stored = load_file(weights)
        self._layers: dict[str, tuple[Tensor, Tensor]] = {}
        for name in [key.removesuffix(".weight") for key in stored if stored[key].ndim == 4]:
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            # Each batch norm is folded into the convolution before it.
            gain = stored[f"{norm}.weight"] / (stored[f"{norm}.running_var"] + _NORM_EPSILON).sqrt()
            kernel = stored.pop(f"{name}.weight") * gain[:, None, None, None]
            bias = stored[f"{norm}.bias"] - gain * stored[f"{norm}.running_mean"]
            kernel = kernel.to(device, memory_format=torch.channels_last)
            self._layers[name] = kernel, bias.to(device)

    def pooled(self, pictures: Tensor) -> Tensor:
        """The means of the last stage's channels, and then of the second's."""
        maps = max_pool2d(self._convolved("conv1", pictures, 2).relu_(), 3, 2, 1)
        means = []
        for stage, blocks in enumerate(_BLOCKS, 1):
            for block in range(blocks):
                stride = 2 if stage > 1 and block == 0 else 1
                maps = self._block(f"layer{stage}.{block}", maps, stride)
            means.append(maps.mean((2, 3), dtype=torch.float32))
        return torch.cat([means[3], means[1]], 1)

    def _block(self, name: str, maps: Tensor, stride: int) -> Tensor:
        inner = self._convolved(f"{name}.conv1", maps).relu_()
        inner = self._convolved(f"{name}.conv2", inner, stride).relu_()
        if (shortcut := f"{name}.downsample.0") in self._layers:
            maps = self._convolved(shortcut, maps, stride)
        return self._convolved(f"{name}.conv3", inner).add_(maps).relu_()

    def _convolved(self, name: str, maps: Tensor, stride: int = 1) -> Tensor:
        kernel, bias = self._layers[name]
        return conv2d(maps, kernel, bias, stride, kernel.shape[-1] // 2)
