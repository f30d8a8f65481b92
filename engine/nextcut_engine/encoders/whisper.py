"""Whisper, for the gist of a few seconds of speech."""

import threading
from typing import Any

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import WHISPER
from nextcut_engine.task import Task

_SAMPLE_RATE = 16_000


class Transcriber:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def in_english(self, samples: Floats, task: Task) -> str:
        """What is said in up to 30 seconds at 16 kHz, translated if need be."""
        with task.holding(self._lock):
            model, processor = self._load(task)
            import torch

            heard = processor(samples, sampling_rate=_SAMPLE_RATE, return_tensors="pt")
            with torch.inference_mode():
                features = heard.input_features.to(best_device())
                tokens = model.generate(features, task="translate", max_new_tokens=96)
            return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()

    def _load(self, task: Task) -> tuple[Any, Any]:
        if self._loaded is None:
            folder = WHISPER.fetch(task)
            task.aside().progress(f"Loading the {WHISPER.title}")
            from transformers import WhisperForConditionalGeneration, WhisperProcessor

            model: Any = WhisperForConditionalGeneration.from_pretrained(folder)
            self._loaded = model.eval().to(best_device()), WhisperProcessor.from_pretrained(folder)
        return self._loaded
