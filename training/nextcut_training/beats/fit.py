"""Trains the beat network."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from nextcut_engine.models.beats.network import BeatNetwork
from nextcut_engine.runtime.task import Task
from nextcut_training.beats.augment import ExcerptSampler
from nextcut_training.beats.examples import Example
from nextcut_training.common.precision import mixed_precision
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device

# Each batch has this many excerpts of each kind of example.
_EXCERPTS = 4


def fit_beats(
    network: BeatNetwork, kinds: Sequence[Sequence[Example]], steps: int, seed: int, task: Task
) -> None:
    """Trains the network on equal shares of some kinds of example."""
    rng, device = np.random.default_rng(seed), training_device()
    samplers = [ExcerptSampler(examples, rng) for examples in kinds]

    def batches(_: int) -> Iterator[list[Tensor]]:
        for _ in range(steps):
            excerpts = [vars(own.draw()).values() for own in samplers for _ in range(_EXCERPTS)]
            yield [
                torch.from_numpy(np.stack(own)).to(device) for own in zip(*excerpts, strict=True)
            ]

    def loss(batch: list[Tensor]) -> Tensor:
        levels, harmony, targets, weights = batch
        with mixed_precision():
            logits = network(levels, harmony)
        return binary_cross_entropy_with_logits(logits.float(), targets, weights)

    config = TrainConfig(
        steps_per_epoch=steps, learning_rate=4e-3, weight_decay=0.05, max_grad_norm=0.5, seed=seed
    )
    train_loop(network, batches, loss, config, task)
