"""The windows and the loss of the BAN for shorts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.sentence_features import SentenceFeatures
from nextcut_engine.models.trunet.sentence_network import SentenceBatch
from nextcut_engine.models.trunet.shorts.ban import ShortsBAN
from nextcut_engine.runtime.task import Task
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.stories.fit import random_batches
from nextcut_training.stories.talk.dataset import random_window, with_noise

_WINDOWS_PER_BATCH, _WINDOW_SENTENCES = 24, 96
# In the order of the BAN's logits.
_LOSS_WEIGHTS = (4.0, 4.0, 0.7, 0.5, 0.5, 1.0)
# The context encoder has seen these episodes, so the BAN would otherwise trust it too much.
_WORDING_DROPOUT = 0.3


class TargetSentences(NamedTuple):
    """One recording's inputs and targets, with a row for each sentence."""

    features: SentenceFeatures
    wording: Floats
    targets: Floats
    # How often its windows are drawn.
    weight: float


def fit_shorts_ban(
    ban: ShortsBAN, recordings: Sequence[TargetSentences], config: TrainConfig, task: Task
) -> None:
    """Trains one BAN for shorts."""
    device, weights = training_device(), np.array([recording.weight for recording in recordings])

    def sample(rng: Generator) -> list[Tensor]:
        picks = rng.choice(len(weights), _WINDOWS_PER_BATCH, p=weights / weights.sum())
        features, wording, targets = zip(*(_window(recordings[i], rng) for i in picks), strict=True)
        rest = (torch.from_numpy(np.stack(arrays)).float() for arrays in (wording, targets))
        return [tensor.to(device) for tensor in (*SentenceBatch.of(features), *rest)]

    def loss(batch: list[Tensor]) -> Tensor:
        *inputs, wording, targets = batch
        weight = targets.new_tensor(_LOSS_WEIGHTS) * ~targets.isnan()
        logits = ban(SentenceBatch(*inputs), wording)
        return binary_cross_entropy_with_logits(logits, targets.nan_to_num(), weight)

    train_loop(ban, random_batches(sample, config), loss, config, task, no_decay=[ban.heads.bias])


def _window(recording: TargetSentences, rng: Generator) -> tuple[SentenceFeatures, Floats, Floats]:
    length = len(recording.targets)
    wanted = random_window(length, _WINDOW_SENTENCES, rng)
    rows = wanted.clip(0, length - 1)
    return (
        with_noise(SentenceFeatures(*(array[rows] for array in recording.features)), rng),
        recording.wording[rows] * (rng.random() > _WORDING_DROPOUT),
        np.where((wanted < length)[:, None], recording.targets[rows], np.nan),
    )
