"""Embeds images and phrases in one space with SigLIP, so that they can be compared."""

import string
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, l2_normalize
from nextcut_engine.encoders.batching import Batcher, run_inference
from nextcut_engine.encoders.device import prefers_bfloat16
from nextcut_engine.encoders.hub import SIGLIP
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.runtime.task import Task

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from torch import Tensor

    from nextcut_engine.encoders.siglip_layers import SiglipNetwork

SIGLIP_DIM = 768
_IMAGE_SIZE, _TEXT_TOKENS, _PADDING_ID = 224, 64, 1
# SigLIP was trained without any, and tokenizer.json leaves some in.
_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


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

    network: "SiglipNetwork"
    tokenizer: "Tokenizer"


def load_siglip(folder: Path, device: str) -> Siglip:
    """Loads both from the model's download folder."""
    from tokenizers import Tokenizer

    from nextcut_engine.encoders.siglip_layers import SiglipNetwork

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    # SigLIP was trained on text padded to the full 64 tokens, and needs the same here.
    tokenizer.enable_truncation(_TEXT_TOKENS)
    tokenizer.enable_padding(length=_TEXT_TOKENS, pad_id=_PADDING_ID)
    return Siglip(SiglipNetwork(folder, device), tokenizer)


def embed_images(model: Siglip, device: str, images: Sequence[Image]) -> Floats:
    """Returns the result of `SiglipEncoder.encode_images`."""
    import torch

    def encode(batch: Sequence[Image]) -> list[Floats]:
        squares = np.stack([cv2.resize(image, (_IMAGE_SIZE, _IMAGE_SIZE)) for image in batch])
        pixels = torch.from_numpy(squares).permute(0, 3, 1, 2) / 127.5 - 1
        return list(_embed(model.network.embed_images, device, pixels))

    return np.array(SiglipEncoder.batcher.map(encode, images, device))


def embed_texts(model: Siglip, device: str, texts: Sequence[str]) -> Floats:
    """Returns the result of `SiglipEncoder.encode_texts`."""
    import torch

    plain = [text.lower().translate(_WITHOUT_PUNCTUATION) for text in texts]
    tokens = torch.tensor([encoding.ids for encoding in model.tokenizer.encode_batch(plain)])
    # Some CPUs compute three times as fast in bfloat16.
    with torch.autocast("cpu", torch.bfloat16, enabled=prefers_bfloat16(device)):
        return _embed(model.network.embed_texts, device, tokens)


def _embed(embed: Callable[["Tensor"], "Tensor"], device: str, inputs: "Tensor") -> Floats:
    return l2_normalize(run_inference(lambda: embed(inputs.to(device)).float(), device))
