"""Embeds images and phrases in one space with SigLIP, so that they can be compared."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, l2_normalize
from nextcut_engine.encoders.batching import Batcher, run_inference
from nextcut_engine.encoders.device import prefers_bfloat16
from nextcut_engine.encoders.hub import SIGLIP
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.runtime.task import Task

SIGLIP_DIM = 768
_IMAGE_SIZE = 224


class SiglipEncoder:
    """SigLIP's image encoder and text encoder."""

    batcher = Batcher(cpu_batch_size=4)

    def __init__(self) -> None:
        # The weights are mapped from their file, so only the half that is used takes memory. As two
        # models, the halves take each other's place. On a GPU they are one.
        self._for_images = LazyModel(SIGLIP, load_siglip, is_large=True)
        self._for_texts = LazyModel(SIGLIP, load_siglip, is_large=True)

    def encode_images(self, images: Sequence[Image], task: Task) -> Floats:
        """Returns an L2-normalised embedding for each RGB image, one a row."""
        return self._for_images.run(task, embed_images, images)

    def encode_texts(self, texts: Sequence[str], task: Task) -> Floats:
        """Returns an L2-normalised embedding for each text, one a row."""
        return self._for_texts.run(task, embed_texts, texts)


class Siglip(NamedTuple):
    """The network and its tokenizer."""

    network: Any
    tokenizer: Any


def load_siglip(folder: Path, device: str) -> Siglip:
    """Loads both from the model's download folder."""
    from transformers import AutoTokenizer, SiglipModel

    network: Any = SiglipModel.from_pretrained(folder)
    return Siglip(network.eval().to(device), AutoTokenizer.from_pretrained(folder))


def embed_images(model: Siglip, device: str, images: Sequence[Image]) -> Floats:
    """Returns the result of `SiglipEncoder.encode_images`."""
    import torch

    def encode(batch: Sequence[Image]) -> list[Floats]:
        squares = np.stack([cv2.resize(image, (_IMAGE_SIZE, _IMAGE_SIZE)) for image in batch])
        pixels = torch.from_numpy(squares).permute(0, 3, 1, 2) / 127.5 - 1
        return list(_embed(model.network.vision_model, device, pixel_values=pixels))

    return np.array(SiglipEncoder.batcher.map(encode, images, device))


def embed_texts(model: Siglip, device: str, texts: Sequence[str]) -> Floats:
    """Returns the result of `SiglipEncoder.encode_texts`."""
    import torch

    # SigLIP was trained on text padded to the full 64 tokens, and needs the same here.
    tokens = model.tokenizer(
        list(texts), padding="max_length", truncation=True, return_tensors="pt"
    )
    # Some CPUs compute three times as fast in bfloat16.
    with torch.autocast("cpu", torch.bfloat16, enabled=prefers_bfloat16(device)):
        return _embed(model.network.text_model, device, input_ids=tokens.input_ids)


def _embed(tower: Any, device: str, **inputs: Any) -> Floats:
    on_device = {name: tensor.to(device) for name, tensor in inputs.items()}
    return l2_normalize(run_inference(lambda: tower(**on_device).pooler_output.float(), device))
