"""The losses and mini-batches of TruNet's networks: the duration prior, the BANs and the FF-LSTM.

Each network is trained on its own. Batches are drawn at random, so a run is a single epoch of
`steps_per_epoch` steps, and its checkpoint is written when the network is finished.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    smooth_l1_loss,
)

from nextcut_engine.models.trunet.ff_lstm import ProposalOutputs
from nextcut_engine.models.trunet.network import BACKGROUND, BAN, BANInput, TruNet
from nextcut_engine.runtime.task import Task
from nextcut_training.common import distributed
from nextcut_training.common.trainer import BatchT, TrainConfig, train_loop, training_device
from nextcut_training.stories.dataset import (
    IOU_THRESHOLDS,
    NEGATIVE_IOU,
    POSITIVE_IOU,
    BANDataset,
    ProposalDataset,
)

# A BAN's batch is this many times the sampling ratio's 14 windows: about the paper's 256.
_RATIO_REPEATS = 18
_PROPOSAL_BATCH_SIZE = 256
# The paper's weight of the boundary loss, and its number of negatives for each positive.
_LAMBDA, _NEGATIVES_PER_POSITIVE = 5, 3
# Stories are selected by the IoU output, so its loss outweighs the paper's two.
_PAPER_LOSS_WEIGHT = 0.1
# A penalty on the streams' weights, which closes the gate on a stream wherever it does not help.
_STREAM_WEIGHT_PENALTY = 0.03


def fit_duration_prior(
    model: TruNet,
    dataset: BANDataset,
    config: TrainConfig,
    task: Task,
    checkpoint: Path | None = None,
) -> None:
    """Trains the duration prior by weighted least squares, on all recordings in every step."""
    weights = dataset.example_weights.sqrt() / dataset.example_weights.sqrt().sum()
    everything = [
        t.to(training_device()) for t in (dataset.global_features, dataset.log_durations, weights)
    ]

    def loss(batch: list[Tensor]) -> Tensor:
        contexts, log_durations, weights = batch
        errors: Tensor = (model.pace(contexts) - log_durations).square()
        return errors @ weights

    batches = random_batches(lambda _: everything, config)
    train_loop(model.pace, batches, loss, config, task, checkpoint=checkpoint)


def fit_ban(
    model: TruNet,
    member: int,
    dataset: BANDataset,
    config: TrainConfig,
    task: Task,
    checkpoint: Path | None = None,
) -> None:
    """Trains one BAN of the ensemble to classify windows, and sets the model's class prior."""
    ban, device = model.bans[member], training_device()
    assert isinstance(ban, BAN)

    def sample(rng: Generator) -> tuple[BANInput, Tensor]:
        windows, classes = dataset.sample_batch(
            math.ceil(_RATIO_REPEATS / distributed.world_size()), rng
        )
        features = {name: rows.to(device) for name, rows in windows.features.items()}
        on_device = BANInput(
            features, windows.position.to(device), windows.global_features.to(device)
        )
        return on_device, classes.to(device)

    def loss(batch: tuple[BANInput, Tensor]) -> Tensor:
        windows, classes = batch
        return (
            cross_entropy(ban(windows), classes)
            + _STREAM_WEIGHT_PENALTY * ban.stream_weights(windows.global_features).mean()
        )

    if (log_odds := dataset.background_log_odds) is not None:
        model.class_prior[BACKGROUND] = log_odds
    # Weight decay would keep the gate from ever closing.
    gate = list(ban.gate.parameters())
    batches = random_batches(sample, config)
    train_loop(ban, batches, loss, config, task, checkpoint=checkpoint, no_decay=gate)


def fit_ff_lstm(
    model: TruNet,
    dataset: ProposalDataset,
    config: TrainConfig,
    task: Task,
    checkpoint: Path | None = None,
) -> None:
    """Trains the FF-LSTM to score proposals and to correct their boundaries."""

    def sample(rng: Generator) -> list[Tensor]:
        rows = torch.from_numpy(
            dataset.sample_rows(_PROPOSAL_BATCH_SIZE // distributed.world_size(), rng)
        )
        ious, shifts = dataset.ious[rows].float(), dataset.boundary_offsets[rows].float()
        thresholds_passed = (ious[:, None] >= torch.from_numpy(IOU_THRESHOLDS)).float().mean(1)
        batch = dataset.features[rows].float(), ious, shifts, thresholds_passed
        return [tensor.to(training_device()) for tensor in batch]

    def loss(batch: list[Tensor]) -> Tensor:
        features, ious, shifts, thresholds_passed = batch
        outputs: ProposalOutputs = model.judge(features)
        iou_loss = binary_cross_entropy_with_logits(outputs.iou_logit, thresholds_passed)
        return iou_loss + _PAPER_LOSS_WEIGHT * paper_loss(outputs, ious, shifts)

    batches = random_batches(sample, config)
    train_loop(model.judge, batches, loss, config, task, checkpoint=checkpoint)


def paper_loss(outputs: ProposalOutputs, ious: Tensor, shifts: Tensor) -> Tensor:
    """Returns the paper's loss: classification, plus boundary regression on the positives.

    The negatives together weigh three times as much as the positives. A proposal whose IoU lies
    between the two thresholds is ignored.
    """
    positive, negative = ious > POSITIVE_IOU, ious < NEGATIVE_IOU
    positive_weights = positive / positive.sum().clamp(min=1)
    negative_weights = _NEGATIVES_PER_POSITIVE * negative / negative.sum().clamp(min=1)
    weights = (positive_weights + negative_weights) / (1 + _NEGATIVES_PER_POSITIVE)
    class_loss = binary_cross_entropy_with_logits(
        outputs.story_logit, positive.float(), reduction="none"
    )
    boundary_loss = smooth_l1_loss(outputs.boundary_offsets, shifts, reduction="none").sum(1)
    return weights @ (class_loss + _LAMBDA * positive * boundary_loss)


def random_batches(
    sample: Callable[[Generator], BatchT], config: TrainConfig
) -> Callable[[int], Iterator[BatchT]]:
    """Returns the `epoch_batches` of `train_loop`, for batches that `sample` draws at random."""

    def epoch_batches(epoch: int) -> Iterator[BatchT]:
        # Each process draws its own part of a batch.
        rng = np.random.default_rng([config.seed, distributed.rank(), epoch])
        return (sample(rng) for _ in range(config.steps_per_epoch))

    return epoch_batches
