"""A trial for each network that can use the GPU. It runs the code that the jobs run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.encoders import resnet, siglip, speech
from nextcut_engine.encoders.batching import Batcher, run_inference
from nextcut_engine.encoders.hub import FASTEST_WHISPER, RESNET, SIGLIP, WHISPERS, HubModel
from nextcut_engine.encoders.whisper import TransformersBackend, words_in
from nextcut_engine.jobs.gpu_check.measuring import (
    Measurement,
    sampling,
    time_runs,
    torch_memory_reader,
)
from nextcut_engine.jobs.gpu_check.random_weights import write_resnet, write_siglip, write_whisper
from nextcut_engine.media.audio import SAMPLE_RATE

_TEXTS = "a dog runs along the beach", "two people talk in a kitchen"
_CLIP_SECONDS, _MAX_TRANSCRIBED_CLIPS = 29, 3

Load = Callable[[Path, str], object]


@dataclass(frozen=True)
class NetworkTrial:
    """A network, and some work for it. `run` returns a row for each input of one full batch."""

    name: str
    unit: str
    source: HubModel
    load: Load
    write_random_weights: Callable[[Path], None]
    run: Callable[[Any, str], Floats]
    # More work, whose result cannot be compared. It must not fail, and it counts for the memory.
    also: Callable[[Any, str], object] | None = None


def network_trials(whisper_sizes: Sequence[str]) -> list[NetworkTrial]:
    """Returns the trials, the slowest last. `whisper_sizes` are the Whispers that transcribe."""

    def whisper(size: str, load: Load) -> tuple[HubModel, Load, Callable[[Path], None]]:
        return WHISPERS[size], load, partial(write_whisper, size)

    def transcribing(size: str) -> NetworkTrial:
        model = whisper(size, TransformersBackend)
        return NetworkTrial(f"Whisper {size}", "clips", *model, _logits, _transcribe)

    with_siglip = SIGLIP, siglip.load_siglip, write_siglip
    for_fillers, smallest = (
        whisper(size, speech.load_speech_encoder)
        for size in (speech.SPEECH_WHISPER_SIZE, FASTEST_WHISPER)
    )
    return [
        NetworkTrial("ResNet-50", "images", RESNET, resnet.load_resnet, write_resnet, _features),
        NetworkTrial("SigLIP, images", "images", *with_siglip, _image_embeddings),
        NetworkTrial("SigLIP, text", "texts", *with_siglip, _text_embeddings),
        NetworkTrial("Word times, language", "clips", *smallest, _attention),
        NetworkTrial("Fillers", "clips", *for_fillers, _speech_states),
        *map(transcribing, whisper_sizes),
    ]


def measure_network(
    model: object, device: str, trial: NetworkTrial, is_under_test: bool
) -> Measurement:
    """Runs a trial on its loaded network, in a worker."""
    with sampling(torch_memory_reader(device), 0.01) as readings:
        output, seconds = time_runs(lambda: trial.run(model, device), device)
        if is_under_test and trial.also:
            trial.also(model, device)
    return Measurement(output, len(output) / seconds, max(readings, default=None))


def _images(batcher: Batcher, device: str) -> list[Image]:
    """Returns a full batch of blurred noise, of the size at which 16:9 video is analysed."""
    noise = np.random.default_rng(0).integers(0, 256, (batcher.cpu_batch_size, 9, 16, 3), np.uint8)
    images = [np.asarray(cv2.resize(image, (224, 128)), np.uint8) for image in noise]
    return list(islice(cycle(images), batcher.size_on(device)))


def _clip() -> Floats:
    """Returns a buzz that rises, falls and pauses like a voice."""
    seconds = np.arange(_CLIP_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    turns = np.cumsum(140 + 40 * np.sin(1.3 * seconds)) / SAMPLE_RATE
    return np.asarray((turns % 1 - 0.5) * np.sin(20 * seconds).clip(0) / 2, np.float32)


def _features(model: Any, device: str) -> Floats:
    return resnet.pooled_features(model, device, _images(resnet.ResNetEncoder.batcher, device))


def _image_embeddings(model: Any, device: str) -> Floats:
    return siglip.embed_images(model, device, _images(siglip.SiglipEncoder.batcher, device))


def _text_embeddings(model: Any, device: str) -> Floats:
    return siglip.embed_texts(model, device, _TEXTS)


def _attention(model: Any, device: str) -> Floats:
    """The tokens are fixed: those of a job depend on a language, and the clip has none."""
    tokens = [*model.language_tokens[:1], *range(1000, 1060)]
    return run_inference(lambda: model.decode(tokens, model.encode(_clip()))[1][None], device)


def _speech_states(model: Any, device: str) -> Floats:
    return speech.speech_states(model, device, _clip())[0][None]


def _logits(model: TransformersBackend, device: str) -> Floats:
    return model.first_logits([_clip()] * model.batcher.size_on(device))


def _transcribe(model: TransformersBackend, device: str) -> object:
    """The clip has no words, so any rounding could change those that Whisper makes up."""
    clips = [_clip()] * min(model.batcher.size_on(device), _MAX_TRANSCRIBED_CLIPS)
    return words_in(model, device, clips, None, "transcribe", "")
