"""Embeds images and phrases in one space with SigLIP, so that they can be compared."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, l2_normalize
from nextcut_engine.encoders.batching import Batcher, run_inference
from nextcut_engine.encoders.device import best_device, prefers_bfloat16
from nextcut_engine.encoders.hub import SIGLIP
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.runtime.task import Task

SIGLIP_DIM = 768
_IMAGE_SIZE = 224


class SiglipEncoder:
    """SigLIP's image encoder and text encoder."""

    def __init__(self) -> None:
        self._model = LazyModel(SIGLIP, _load)
        self.batcher = Batcher(cpu_batch_size=4)

    def encode_images(self, images: Sequence[Image], task: Task) -> Floats:
        """Returns an L2-normalised embedding for each RGB image, one a row."""
        with self._model.in_use(task) as (model, _):
            return np.array(self.batcher.map(partial(_encode_batch, model), images))

    def encode_texts(self, texts: Sequence[str], task: Task) -> Floats:
        """Returns an L2-normalised embedding for each text, one a row."""
        with self._model.in_use(task) as (model, tokenizer):
            # SigLIP was trained on text padded to the full 64 tokens, and needs the same here.
            tokens = tokenizer(
                list(texts), padding="max_length", truncation=True, return_tensors="pt"
            )
            with _quick_precision():
                return _embed(model.text_model, input_ids=tokens.input_ids)


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, SiglipModel

    model: Any = SiglipModel.from_pretrained(folder)
    return model.eval().to(best_device()), AutoTokenizer.from_pretrained(folder)


def _quick_precision() -> Any:
    """Returns a context that computes in bfloat16, where the CPU does that three times as fast."""
    import torch

    return torch.autocast("cpu", torch.bfloat16, enabled=prefers_bfloat16())


def _encode_batch(model: Any, images: Sequence[Image]) -> list[Floats]:
    import torch

    squares = np.stack([cv2.resize(image, (_IMAGE_SIZE, _IMAGE_SIZE)) for image in images])
    pixels = torch.from_numpy(squares).permute(0, 3, 1, 2) / 127.5 - 1
    return list(_embed(model.vision_model, pixel_values=pixels))


def _embed(tower: Any, **inputs: Any) -> Floats:
    on_device = {name: tensor.to(best_device()) for name, tensor in inputs.items()}
    return l2_normalize(run_inference(lambda: tower(**on_device).pooler_output.float()))
