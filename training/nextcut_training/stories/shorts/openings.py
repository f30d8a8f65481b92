"""Trains the adapter that reads a passage's first words, and says whether they stand alone."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from nextcut_engine.encoders.adapters import OPENINGS_ADAPTER
from nextcut_engine.encoders.context_windows import OPENING_SENTENCES, opening_tokens
from nextcut_engine.encoders.minilm import TEXT_EMBEDDING_DIM, load_tokenizer
from nextcut_engine.runtime.task import Task
from nextcut_training.common.lora import adapter_of
from nextcut_training.common.precision import mixed_precision
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.stories.podcasts import read_show
from nextcut_training.stories.shorts.context_encoder import PADDING, adaptable_minilm, unpunctuated

# Model-labelled: the start of a sentence, and 2 if a clip can open there, 1 if roughly, else 0.
LABELS = Path(__file__).with_name("openings.csv")
_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 3, 32, 1.5e-3
_UNPUNCTUATED_FRACTION = 0.1


class GradedOpening(NamedTuple):
    """The first sentences of a passage, and their grade."""

    sentences: Sequence[str]
    grade: int


def read_openings(podcasts: Path) -> list[GradedOpening]:
    """Returns the labelled openings, from the shows in the folder `podcasts`."""
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = list(csv.DictReader(file))
    openings = []
    for show, of_show in groupby(labels, lambda label: label["show"]):
        episodes = {episode.id: episode for episode in read_show(podcasts, show)}
        for label in of_show:
            episode = episodes.pop(label["episode"])
            for start, grade in re.findall(r"(\S+):(\d)", label["openings"]):
                row = np.abs(episode.sentence_boundaries[:-1] - float(start)).argmin()
                sentences = episode.sentences[row : row + OPENING_SENTENCES]
                openings.append(GradedOpening([s.text for s in sentences], int(grade)))
    return openings


def train_openings_adapter(
    openings: Sequence[GradedOpening], seed: int, task: Task
) -> dict[str, Tensor]:
    """Returns the adapter's tensors, with those of its linear head."""
    device, tokenizer = training_device(), load_tokenizer(OPENINGS_ADAPTER.base.fetch(task))
    encoder, head = adaptable_minilm(OPENINGS_ADAPTER, seed, task), nn.Linear(TEXT_EMBEDDING_DIM, 1)
    steps = len(openings) // _BATCH_SIZE

    def batches(epoch: int) -> Iterator[tuple[Tensor, Tensor]]:
        rng = np.random.default_rng([seed, epoch])
        for rows in rng.permutation(len(openings))[: steps * _BATCH_SIZE].reshape(steps, -1):
            passages = [openings[row].sentences for row in rows]
            passages = [
                list(map(unpunctuated, p)) if rng.random() < _UNPUNCTUATED_FRACTION else p
                for p in passages
            ]
            tokens = [torch.tensor(opening_tokens(passage, tokenizer)) for passage in passages]
            targets = torch.tensor([openings[row].grade / 2 for row in rows])
            yield pad_sequence(tokens, True, PADDING).to(device), targets.to(device)

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        tokens, targets = batch
        is_token = tokens != PADDING
        with mixed_precision():
            states = encoder(tokens, is_token).last_hidden_state
        means = (states.float() * is_token[..., None]).sum(1) / is_token.sum(1, keepdim=True)
        return binary_cross_entropy_with_logits(head(means)[:, 0], targets)

    config = TrainConfig(
        epochs=_EPOCHS, steps_per_epoch=steps, learning_rate=_LEARNING_RATE, seed=seed
    )
    train_loop(nn.ModuleList([encoder, head]), batches, loss, config, task)
    return adapter_of(encoder) | {f"head.{name}": t for name, t in head.state_dict().items()}
