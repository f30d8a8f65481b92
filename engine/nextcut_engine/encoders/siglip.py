"""SigLIP, which puts pictures and English phrases in one space."""

import threading
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, unit
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import SIGLIP
from nextcut_engine.task import Task

_SIDE = 224


class SubjectEncoder:
    """Both methods give rows of length 1."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def encode_pictures(self, pictures: Sequence[Image], task: Task) -> Floats:
        squares = np.stack([cv2.resize(picture, (_SIDE, _SIDE)) for picture in pictures])
        with task.holding(self._lock):
            model, _ = self._load(task)
            import torch

            pixels = torch.from_numpy(squares).permute(0, 3, 1, 2) / 127.5 - 1
            return _pooled(model.vision_model, pixel_values=pixels)

    def encode_texts(self, texts: Sequence[str], task: Task) -> Floats:
        with task.holding(self._lock):
            model, tokenizer = self._load(task)
            # It was trained on text padded to its full 64 tokens, and needs that.
            tokens = tokenizer(
                list(texts), padding="max_length", truncation=True, return_tensors="pt"
            )
            return _pooled(model.text_model, input_ids=tokens.input_ids)

    def _load(self, task: Task) -> tuple[Any, Any]:
        if self._loaded is None:
            folder = SIGLIP.fetch(task)
            task.aside().progress(f"Loading the {SIGLIP.title}")
            from transformers import AutoTokenizer, SiglipModel

            model: Any = SiglipModel.from_pretrained(folder)
            self._loaded = model.eval().to(best_device()), AutoTokenizer.from_pretrained(folder)
        return self._loaded


def _pooled(tower: Any, **inputs: Any) -> Floats:
    import torch

    with torch.inference_mode():
        output = tower(**{name: tensor.to(best_device()) for name, tensor in inputs.items()})
    return unit(output.pooler_output.cpu().numpy())
