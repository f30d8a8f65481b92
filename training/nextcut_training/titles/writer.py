"""Trains the adapter that teaches Flan-T5 to write chapter titles."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream
from nextcut_engine.encoders.hub import FLAN_T5
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.excerpts import excerpt_of, prompt_for, story_embeddings
from nextcut_training.common.lora import adapter_of, add_adapter
from nextcut_training.common.precision import mixed_precision
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.stories.podcasts import read_show

# Model-labelled titles, all for passages of shows with an open licence.
LABELS = Path(__file__).with_name("labels.csv")
# The encoder's lower half stays as it is, which saves a third of the time.
_ADAPTED_LAYERS, _RANK = r"^decoder|^encoder\.block\.([6-9]|1\d)\.", 8
_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 1, 4, 1.2e-3
# This share of the excerpts loses its capitals and punctuation, as automatic captions have none.
_UNPUNCTUATED_FRACTION = 0.15
_PUNCTUATION = re.compile(r'[.,?!;:"]+(?=\s|$)|"')
_FIRST_SECONDS = 10
_IGNORED_LABEL = -100


class TitledExcerpt(NamedTuple):
    """One training example."""

    excerpt: str
    is_first: bool
    is_last: bool
    title: str


def read_titled_excerpts(store: AnalysisStore, podcasts: Path, task: Task) -> list[TitledExcerpt]:
    """Returns the excerpt of each labelled passage, from the shows in the folder `podcasts`."""
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = list(csv.DictReader(file))
    examples = []
    for show, of_show in groupby(labels, lambda label: label["show"]):
        episodes = {episode.id: episode for episode in read_show(podcasts, show)}
        for name, of_episode in groupby(of_show, lambda label: label["episode"]):
            episode = episodes.pop(name)
            text = build_text_stream(store, episode.sentences, task, with_markers=False)
            for label in of_episode:
                start, end = float(label["start"]), float(label["end"])
                rows = range(*np.searchsorted((text.starts + text.ends) / 2, [start, end]))
                sentences = [episode.sentences[row].text for row in rows]
                excerpt = excerpt_of(sentences, story_embeddings(text, rows))
                is_first, is_last = start < _FIRST_SECONDS, end >= episode.duration
                examples.append(TitledExcerpt(excerpt, is_first, is_last, label["title"]))
    return examples


def train_title_adapter(
    examples: Sequence[TitledExcerpt], seed: int, task: Task
) -> dict[str, Tensor]:
    """Returns the adapter's tensors."""
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    folder, device = FLAN_T5.fetch(task), training_device()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    # These are the fastest forms of the same functions on a CPU.
    model = T5ForConditionalGeneration.from_pretrained(
        folder, dropout_rate=0, dense_act_fn="gelu_pytorch_tanh", attn_implementation="eager"
    )
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    add_adapter(model, _ADAPTED_LAYERS, _RANK)
    steps = len(examples) // _BATCH_SIZE

    def batches(epoch: int) -> Iterator[dict[str, Tensor]]:
        rng = np.random.default_rng([seed, epoch])
        prompts = [
            prompt_for(_roughen(e.excerpt, rng.random()), e.is_first, e.is_last) for e in examples
        ]
        # Prompts of about the same length share a batch, so that little of it is padding.
        lengths = np.array([len(ids) for ids in tokenizer(prompts).input_ids])
        order = np.argsort(lengths + rng.uniform(0, 10, len(lengths)))[: steps * _BATCH_SIZE]
        for rows in rng.permutation(order.reshape(steps, _BATCH_SIZE)):
            batch = tokenizer(
                [prompts[row] for row in rows],
                text_target=[examples[row].title for row in rows],
                padding=True,
                return_tensors="pt",
            )
            batch["labels"][batch["labels"] == tokenizer.pad_token_id] = _IGNORED_LABEL
            yield dict(batch.to(device))

    def loss(batch: dict[str, Tensor]) -> Tensor:
        with mixed_precision():
            result: Tensor = model(**batch, use_cache=False).loss
        return result

    config = TrainConfig(
        epochs=_EPOCHS,
        steps_per_epoch=steps,
        learning_rate=_LEARNING_RATE,
        warmup_fraction=0.04,
        seed=seed,
    )
    train_loop(model, batches, loss, config, task)
    return adapter_of(model)


def _roughen(excerpt: str, draw: float) -> str:
    return _PUNCTUATION.sub("", excerpt.lower()) if draw < _UNPUNCTUATED_FRACTION else excerpt
