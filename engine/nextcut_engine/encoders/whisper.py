"""Whisper, for the gist of a few seconds of speech."""

from pathlib import Path
from typing import Any

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import WHISPER
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.media.sound import SAMPLE_RATE
from nextcut_engine.task import Task


class Transcriber:
    def __init__(self) -> None:
        self._model = LazyModel(WHISPER, _load)

    def in_english(self, samples: Floats, task: Task) -> str:
        """What is said in up to 30 seconds at 16 kHz, translated if need be."""
        with self._model.in_use(task) as (model, processor):
            import torch

            heard = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
            with torch.inference_mode():
                features = heard.input_features.to(best_device())
                tokens = model.generate(features, task="translate", max_new_tokens=96)
            return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    model: Any = WhisperForConditionalGeneration.from_pretrained(folder)
    return model.eval().to(best_device()), WhisperProcessor.from_pretrained(folder)
