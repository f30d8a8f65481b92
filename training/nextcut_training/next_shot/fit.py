"""TCC's losses and mini-batches, and the call that trains it with them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from nextcut_engine.arrays import Ints
from nextcut_engine.models.tcc.batches import Batch
from nextcut_engine.models.tcc.network import TCC, RawMember, SemanticStream, TCCConfig
from nextcut_engine.runtime.task import Task
from nextcut_training.common import distributed
from nextcut_training.common.trainer import TrainConfig, train_loop
from nextcut_training.next_shot.dataset import WindowDataset

_BATCH_SIZE = 64


def info_nce(model: TCC, batch: Batch) -> Tensor:
    """Returns the InfoNCE loss of the true next shot against the window's other candidates.

    Each member of the ensemble has a loss of its own, so that their errors differ.
    """
    loss: Tensor = -model(batch).total.log_softmax(-1)[..., 0].mean()
    return loss


def nt_xent(model: TCC, batch: Batch) -> Tensor:
    """Returns AVE-NSS's loss, NT-Xent.

    A context and its next shot are a positive pair, and the rest of the batch are the negatives.
    """
    (member,) = model.members
    assert isinstance(member, RawMember)
    context, candidates = member.embed(batch.to(next(model.parameters()).device))
    embeddings = torch.cat([context, candidates[:, 0]])
    rows = torch.arange(len(embeddings), device=embeddings.device)
    scores = (embeddings @ embeddings.T / 0.1).masked_fill(rows[:, None] == rows, -math.inf)
    return cross_entropy(scores, rows.roll(len(context)))


def new_model(model_config: TCCConfig, datasets: Sequence[WindowDataset], seed: int) -> TCC:
    """Returns an untrained TCC that standardises its inputs by the statistics of `datasets`."""
    torch.manual_seed(seed)
    model = TCC(model_config)
    streams = [module for module in model.modules() if isinstance(module, SemanticStream)]
    if streams:
        batches = [dataset.batch(np.arange(0, len(dataset), 7)) for dataset in datasets]
        rows = torch.cat([batch.candidates.flatten(0, 2) for batch in batches]).float()
        for stream in streams:
            stream.centre.copy_(rows.mean(0)[: stream.features])
            stream.spread.copy_(rows.std(0)[: stream.features].clamp(min=0.05))
    return model


def fit(
    model: TCC,
    datasets: Sequence[WindowDataset],
    config: TrainConfig,
    task: Task,
    checkpoint: Path | None = None,
    loss_fn: Callable[[TCC, Batch], Tensor] = info_nce,
) -> None:
    """Trains the parameters that require gradients. An epoch is one pass over all `datasets`.

    The datasets set the steps per epoch, and `config.l2_sp_weight` is shared out among the members
    of the ensemble, because the loss is their mean.
    """

    def epoch_batches(epoch: int) -> Iterator[tuple[Batch, int]]:
        """Yields this process's part of each batch, with the number of windows that count."""
        for dataset, all_rows in _shuffle(datasets, np.random.default_rng([config.seed, epoch])):
            rows = all_rows[distributed.rank() :: distributed.world_size()]
            # A process that gets no window must still take part in the step, with a weight of 0.
            yield dataset.batch(rows if len(rows) else all_rows), len(rows)

    def weighted_loss(item: tuple[Batch, int]) -> Tensor:
        """Gives every window the same weight, whatever the size of its batch."""
        batch, window_count = item
        return loss_fn(model, batch) * window_count * distributed.world_size() / _BATCH_SIZE

    loop_config = replace(
        config,
        steps_per_epoch=sum(map(_batch_count, datasets)),
        l2_sp_weight=config.l2_sp_weight / len(model.members),
        # The loop adds the epoch, and two seeds must not get each other's dropout.
        seed=config.seed * 1000,
    )
    train_loop(model, epoch_batches, weighted_loss, loop_config, task, checkpoint=checkpoint)


def _batch_count(dataset: WindowDataset) -> int:
    return math.ceil(len(dataset) / _BATCH_SIZE)


def _shuffle(
    datasets: Sequence[WindowDataset], rng: np.random.Generator
) -> list[tuple[WindowDataset, Ints]]:
    """Splits each dataset's rows into random batches, and returns them all in random order."""
    batches = [
        (dataset, rows)
        for dataset in datasets
        for rows in np.array_split(rng.permutation(len(dataset)), _batch_count(dataset))
    ]
    return [batches[index] for index in rng.permutation(len(batches))]
