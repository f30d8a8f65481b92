"""Detects the spoken language with the smallest Whisper."""

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.batching import run_inference
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.encoders.smallest_whisper import SmallestWhisper
from nextcut_engine.encoders.speech import at_usual_level
from nextcut_engine.runtime.task import Task


class LanguageDetector:
    """Whisper's guess at the language, which takes one pass of its encoder and no transcribing."""

    def __init__(self, model: LazyModel[SmallestWhisper]) -> None:
        self._model = model

    def detect(self, samples: Floats, task: Task) -> dict[str, float]:
        """Returns each language's probability, for up to 30 seconds of mono audio at 16 kHz."""
        return self._model.run(task, _probabilities, at_usual_level(samples))


def _probabilities(model: SmallestWhisper, device: str, samples: Floats) -> dict[str, float]:
    network = model.network
    probabilities = run_inference(
        lambda: network.language_logits(network.encode(samples)).float().softmax(0), device
    )
    return dict(zip(network.language_codes, probabilities.tolist(), strict=True))
