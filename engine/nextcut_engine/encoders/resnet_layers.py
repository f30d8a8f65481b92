"""A ResNet-50 for inference only. Importing torchvision's would cost two seconds and 170 MB."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import conv2d, max_pool2d

BLOCKS = (3, 4, 6, 3)
_NORM_EPSILON = 1e-5
# In bfloat16, these would make the embeddings' error ten times as large.
_PRECISE_LAYERS = "conv1", "layer1"
# The first two stages have large maps and small kernels. The maps of so few images stay in a CPU's
# cache.
_EARLY_STAGE_IMAGES = 2


class ResNet50:
    """ResNet-50's convolutional layers, loaded from a safetensors file in timm's layout."""

    def __init__(self, weights: Path, device: str, uses_bfloat16: bool) -> None:
        stored = load_file(weights)
        self._layers: dict[str, tuple[Tensor, Tensor]] = {}
        for name in [key.removesuffix(".weight") for key in stored if stored[key].ndim == 4]:
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            # Each batch norm is folded into the convolution before it.
            gain = stored[f"{norm}.weight"] / (stored[f"{norm}.running_var"] + _NORM_EPSILON).sqrt()
            kernel = stored.pop(f"{name}.weight") * gain[:, None, None, None]
            bias = stored[f"{norm}.bias"] - gain * stored[f"{norm}.running_mean"]
            is_rounded = uses_bfloat16 and not name.startswith(_PRECISE_LAYERS)
            dtype = torch.bfloat16 if is_rounded else torch.float32
            kernel = kernel.to(device, dtype, memory_format=torch.channels_last)
            self._layers[name] = kernel, bias.to(device, dtype)

    def pooled_features(self, images: Tensor) -> Tensor:
        """Returns the average-pooled channels of the last stage (2048), then the second (512).

        `images` is normalised, and has shape (batch, 3, height, width).
        """
        parts = images.split(_EARLY_STAGE_IMAGES) if images.is_cpu else [images]
        second = torch.cat([self._stage(2, self._stage(1, self._stem(part))) for part in parts])
        last = self._stage(4, self._stage(3, second))
        return torch.cat([maps.mean((2, 3), dtype=torch.float32) for maps in (last, second)], 1)

    def _stem(self, images: Tensor) -> Tensor:
        return max_pool2d(self._conv("conv1", images, 2).relu_(), 3, 2, 1)

    def _stage(self, stage: int, maps: Tensor) -> Tensor:
        for block in range(BLOCKS[stage - 1]):
            stride = 2 if stage > 1 and block == 0 else 1
            maps = self._bottleneck(f"layer{stage}.{block}", maps, stride)
        return maps

    def _bottleneck(self, name: str, maps: Tensor, stride: int) -> Tensor:
        inner = self._conv(f"{name}.conv1", maps).relu_()
        inner = self._conv(f"{name}.conv2", inner, stride).relu_()
        if (shortcut := f"{name}.downsample.0") in self._layers:
            maps = self._conv(shortcut, maps, stride)
        return self._conv(f"{name}.conv3", inner).add_(maps).relu_()

    def _conv(self, name: str, maps: Tensor, stride: int = 1) -> Tensor:
        kernel, bias = self._layers[name]
        if kernel.dtype == torch.bfloat16:
            maps = maps.bfloat16()
        return conv2d(maps, kernel, bias, stride, kernel.shape[-1] // 2)
