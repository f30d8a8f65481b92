"""Fits the filler classifier and the phonetic projection."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from nextcut_engine.analysis.catalog import SPEECH_STATES
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Flags, Floats
from nextcut_engine.encoders.speech import PHONETIC_DIM, SAMPLES_PER_STATE
from nextcut_engine.encoders.vad import VAD_WINDOW_SAMPLES, speech_probability
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_training.speech.augment import splice_fillers, vary
from nextcut_training.speech.clips import SpeechClip, read_clips, read_samples

# Of a clip with fillers, and of one without.
_VARIATIONS, _VARIATIONS_WITHOUT_FILLERS = 8, 2
_MAX_SAMPLES = 30 * SAMPLE_RATE
# Of the states outside fillers, only every so many are used.
_NEGATIVE_STRIDE = 5
_WEIGHT_DECAY = 0.02


@dataclass(frozen=True)
class EncodedClip:
    """A clip or a variation of it, with one row for every 20 ms."""

    name: str
    states: Floats
    is_filler: Flags
    is_speech: Flags


def encode_examples(store: AnalysisStore, data: Path, seed: int, task: Task) -> list[EncodedClip]:
    """Encodes the clips in DATA/speech and variations of them, some over DATA/music."""
    rng = np.random.default_rng(seed)
    music = [read_samples(store, path, task) for path in sorted(data.glob("music/*.ogg"))]
    clips, examples = read_clips(store, data / "speech", task), []
    for number, clip in enumerate(clips):
        task.progress("Encoding speech", number / len(clips))
        examples.append(_encode(store, clip, task))
        for index in range(_VARIATIONS if clip.is_filler.any() else _VARIATIONS_WITHOUT_FILLERS):
            varied = vary(splice_fillers(clip, rng) if index % 2 else clip, music, rng)
            examples.append(_encode(store, varied, task))
    return examples


def _encode(store: AnalysisStore, clip: SpeechClip, task: Task) -> EncodedClip:
    samples = clip.samples[:_MAX_SAMPLES]

    def compute() -> Arrays:
        states, _ = store.encoders.speech.encode(samples, task)
        return {"states": states.astype(np.float16), "speech": speech_probability(samples)}

    digest = hashlib.sha256(samples.tobytes()).hexdigest()
    entry = store.get_or_compute(SPEECH_STATES, [], compute, task, [digest])
    middles = SAMPLES_PER_STATE * np.arange(len(entry["states"])) + SAMPLES_PER_STATE // 2
    is_speech = entry["speech"][middles // VAD_WINDOW_SAMPLES] > 0.5
    return EncodedClip(clip.name, entry["states"], clip.is_filler[middles], is_speech)


def fit_heads(examples: Sequence[EncodedClip]) -> dict[str, Floats]:
    """Returns the tensors of a `SpeechHeads` file."""
    states, is_filler, is_speech = (
        np.concatenate([getattr(example, field) for example in examples])
        for field in ("states", "is_filler", "is_speech")
    )
    is_used = is_filler | (np.arange(len(states)) % _NEGATIVE_STRIDE == 0)
    heads = {
        "filler": _logistic_regression(states[is_used].astype(np.float32), is_filler[is_used]),
        "phonetic": _whitening(states[is_speech & ~is_filler].astype(np.float32)),
    }
    return {
        f"{head}.{part}": np.ascontiguousarray(tensor, np.float16)
        for head, tensors in heads.items()
        for part, tensor in zip(("weight", "bias"), tensors, strict=True)
    }


def _logistic_regression(states: Floats, labels: Flags) -> tuple[Floats, Floats]:
    mean, deviation = states.mean(0), states.std(0)
    inputs, targets = (
        torch.from_numpy((states - mean) / deviation),
        torch.from_numpy(labels).float(),
    )
    weight = torch.zeros(states.shape[1], requires_grad=True)
    bias = targets.mean().logit().requires_grad_()
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        error = torch.nn.functional.binary_cross_entropy_with_logits(
            inputs @ weight + bias, targets
        )
        total = error + _WEIGHT_DECAY * weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    scaled = weight.detach().numpy() / deviation
    return scaled, bias.item() - mean @ scaled


def _whitening(states: Floats) -> tuple[Floats, Floats]:
    """Returns the map onto the first principal components, each scaled to a variance of 1.

    Unscaled, the few that hold a state's place in the clip would outweigh all those of its sound.
    """
    variances, components = np.linalg.eigh(np.cov(states.T))
    weight = (components / np.sqrt(variances))[:, -PHONETIC_DIM:]
    return weight, -states.mean(0) @ weight
