"""Encodes speech with Whisper's encoder, and reads fillers and speech sounds off its states."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.encoders.batching import run_inference
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task

if TYPE_CHECKING:
    from nextcut_engine.encoders.whisper_layers import Whisper

# The heads were fitted to this size. The smaller one takes more words for fillers.
SPEECH_WHISPER_SIZE = "base"
SPEECH_WHISPER = WHISPERS[SPEECH_WHISPER_SIZE]
SAMPLES_PER_STATE = SAMPLE_RATE // 50
PHONETIC_DIM = 128
_PEAK, _MIN_PEAK = 0.3, 1e-4


@dataclass(frozen=True)
class SpeechHeads:
    """A file with two linear maps of the encoder's states."""

    path: Path

    @cached_property
    def revision(self) -> str:
        """A string that changes whenever the weights do."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:40]

    def filler_logits(self, states: Floats) -> Floats:
        """Returns the log odds that each state belongs to a filler."""
        return self._apply("filler", states)

    def phonetic_vectors(self, states: Floats) -> Floats:
        """Returns unit vectors that are alike where the same speech sound is said, by anyone."""
        return l2_normalize(self._apply("phonetic", states))

    @cached_property
    def _tensors(self) -> dict[str, Floats]:
        return safetensors.numpy.load_file(self.path)

    def _apply(self, head: str, states: Floats) -> Floats:
        weight, bias = (self._tensors[f"{head}.{part}"] for part in ("weight", "bias"))
        return np.asarray(states @ weight.astype(np.float32) + bias)


SHIPPED_SPEECH_HEADS = SpeechHeads(Path(__file__).parents[1] / "weights" / "speech.safetensors")


class SpeechEncoder:
    """Whisper's encoder, whose states hold the fillers that its decoder leaves out."""

    def __init__(self) -> None:
        self.heads = SHIPPED_SPEECH_HEADS
        self._model = LazyModel(SPEECH_WHISPER, load_speech_encoder, is_large=True)

    def encode(self, samples: Floats, task: Task) -> tuple[Floats, str]:
        """Returns a state for every 20 ms, and the code of the language that is spoken.

        `samples` are up to 30 seconds of mono audio at 16 kHz, at any level.
        """
        return self._model.run(task, speech_states, samples)


def speech_states(network: "Whisper", device: str, samples: Floats) -> tuple[Floats, str]:
    """Returns the result of `SpeechEncoder.encode`."""
    import torch

    states = run_inference(lambda: network.encode(at_usual_level(samples)), device)
    audio = torch.from_numpy(states).to(device)
    logits = run_inference(lambda: network.language_logits(audio), device)
    return states[: len(samples) // SAMPLES_PER_STATE], network.language_codes[logits.argmax()]


def at_usual_level(samples: Floats) -> Floats:
    """Scales samples to the level of ordinary speech, whatever the gain of the recording was."""
    return samples * _PEAK / max(float(np.percentile(np.abs(samples), 99.9)), _MIN_PEAK)


def load_speech_encoder(folder: Path, device: str) -> "Whisper":
    """Loads the network from its download folder."""
    from nextcut_engine.encoders.whisper_layers import Whisper

    return Whisper(folder, device)
