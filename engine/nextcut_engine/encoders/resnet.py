"""Computes image embeddings and texture features with a ResNet-50 trained on ImageNet."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.encoders.batching import Batcher, run_inference
from nextcut_engine.encoders.device import prefers_bfloat16
from nextcut_engine.encoders.hub import RESNET
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.runtime.task import Task

if TYPE_CHECKING:
    from nextcut_engine.encoders.resnet_layers import ResNet50

EMBEDDING_DIM, TEXTURE_DIM = 2048, 512
# ImageNet's plaque, digital clock, envelope, scoreboard, web site, book jacket and menu.
_TEXT_CLASSES = [458, 530, 549, 781, 916, 921, 922]
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class ResNetEncoder:
    """An image encoder that returns ResNet-50's average-pooled feature maps."""

    batcher = Batcher(cpu_batch_size=8)

    def __init__(self) -> None:
        self._model = LazyModel(RESNET, load_resnet)

    def encode(self, images: Sequence[Image], task: Task) -> Floats:
        """Returns the embeddings of RGB images of one size, with shape (images, 2048)."""
        return self.encode_with_textures(images, task)[0]

    def encode_with_textures(self, images: Sequence[Image], task: Task) -> tuple[Floats, Floats]:
        """Returns the embeddings and the texture features of RGB images of one size.

        The embeddings, of shape (images, 2048), come from the last stage and describe what an image
        shows. The texture features, of shape (images, 512), come from the second stage and describe
        its textures and colours.
        """
        rows = self._model.run(task, pooled_features, images)
        return rows[:, :EMBEDDING_DIM], rows[:, EMBEDDING_DIM:]


def pooled_features(network: "ResNet50", device: str, images: Sequence[Image]) -> Floats:
    """Returns a row for each image: its embedding, and then its texture features."""
    import torch

    def encode(batch: Sequence[Image]) -> list[Floats]:
        inputs = torch.from_numpy(imagenet_normalize(batch)).permute(0, 3, 1, 2).to(device)
        return list(run_inference(partial(network.pooled_features, inputs), device))

    return np.array(ResNetEncoder.batcher.map(encode, images, device))


def imagenet_normalize(images: Sequence[Image]) -> Floats:
    """Stacks RGB images, and normalises them by ImageNet's mean and standard deviation."""
    return np.asarray((np.stack(images) - _IMAGENET_MEAN) / _IMAGENET_STD, np.float32)


def text_probability(features: Floats, task: Task) -> Floats:
    """Returns, for each embedding, the probability that its image is text on a plain background.

    It applies the model's own ImageNet classifier, and adds up the classes that look like text.
    """
    with safe_open(RESNET.fetch(task) / "model.safetensors", "numpy") as weights:
        logits = features @ weights.get_tensor("fc.weight").T + weights.get_tensor("fc.bias")
    exp_logits = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(exp_logits[:, _TEXT_CLASSES].sum(1) / exp_logits.sum(1))


def load_resnet(folder: Path, device: str) -> "ResNet50":
    """Loads the network from its download folder."""
    from nextcut_engine.encoders.resnet_layers import ResNet50

    return ResNet50(folder / "model.safetensors", device, prefers_bfloat16(device))
