"""The recipes for the networks for talk: training them anew, and fine-tuning them."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.models.trunet.network import TalkNet, TruNet
from nextcut_engine.models.trunet.talk import TalkDetector
from nextcut_engine.runtime.task import Task
from nextcut_training.common.trainer import TrainConfig
from nextcut_training.stories.examples import Example
from nextcut_training.stories.talk import augment
from nextcut_training.stories.talk.dataset import LabelledSentences, choose_vocabulary
from nextcut_training.stories.talk.fit import (
    fit_length,
    fit_sentence_ban,
)

_MEMBERS = 4
_BAN_CONFIG = TrainConfig(steps_per_epoch=1000, learning_rate=4e-3, weight_decay=2.0)
# What the augmented copies of an example weigh, beside 1 for the example itself.
_UNPUNCTUATED_WEIGHT, _CONDENSED_WEIGHT = 0.25, 0.4
# For fine-tuning. It is divided by the number of stories, so little data moves the weights little.
_L2_SP_SCALE = 2.0


def train_talk(start: TruNet, shows: Sequence[Sequence[Example]], seed: int, task: Task) -> TruNet:
    """Returns a copy of `start` with new networks for talk.

    Each BAN leaves a quarter of the shows out. The usual length is then learnt from its scores on
    those shows, which are as unsure as its scores on a user's recording.
    """
    model = with_new_talk_networks(start, seed)
    folds = [[e for show in shows[fold::_MEMBERS] for e in show] for fold in range(_MEMBERS)]
    labelled = [label_sentences(fold, seed, task) for fold in folds]
    for member in range(_MEMBERS):
        others = [r for fold, rows in enumerate(labelled) if fold != member for r in rows]
        train_member(model, member, others, seed, task.part(member, _MEMBERS + 1))
    del labelled, others
    _fit_length_on_held_out(model, folds, task.part(_MEMBERS, _MEMBERS + 1))
    return model.eval()


def with_new_talk_networks(start: TruNet, seed: int) -> TruNet:
    """Returns a copy of `start` whose networks for talk are untrained."""
    model = copy.deepcopy(start)
    model.config = replace(model.config, talk_members=_MEMBERS)
    torch.manual_seed(seed)
    model.talk = TalkNet(model.config)
    return model


def label_sentences(examples: Sequence[Example], seed: int, task: Task) -> list[LabelledSentences]:
    """Returns the BAN's data for the examples and for their augmented copies."""
    rng = np.random.default_rng(seed)
    labelled: list[LabelledSentences] = []
    for example in examples:
        task.progress("Preparing the examples")
        short, rough = augment.condensed(example, rng), augment.without_punctuation(example, rng)
        copies = [
            replace(short, weight=example.weight * _CONDENSED_WEIGHT),
            replace(rough, weight=example.weight * _UNPUNCTUATED_WEIGHT),
        ]
        labelled += map(LabelledSentences.of, [_without_cached_arrays(example), *copies])
    return labelled


def train_member(
    model: TruNet, member: int, recordings: Sequence[LabelledSentences], seed: int, task: Task
) -> None:
    """Chooses one BAN's vocabulary, and trains it."""
    assert model.talk is not None
    ban = model.talk.bans[member]
    ban.get_buffer("vocabulary").copy_(torch.from_numpy(choose_vocabulary(recordings)))
    fit_sentence_ban(ban, recordings, replace(_BAN_CONFIG, seed=seed * 100 + member), task)


def _fit_length_on_held_out(model: TruNet, folds: Sequence[Sequence[Example]], task: Task) -> None:
    """Fits the usual length. BAN i has not seen the examples of fold i."""
    assert model.talk is not None
    features = []
    for member, fold in enumerate(folds):
        for example in fold:
            task.progress("Running the BANs")
            # Speakers' names would make the scores surer than most users' will be.
            streams = without_speakers(example.streams)
            features.append(TalkDetector(model, streams, [member]).length_features)
    examples = [example for fold in folds for example in fold]
    torch.nn.init.zeros_(model.talk.length.weight)
    fit_length(model.talk, torch.from_numpy(np.stack(features)), examples, prior=0.1)


def fine_tune_talk(
    model: TruNet,
    examples: Sequence[Example],
    seed: int,
    task: Task,
    checkpoint_of: Callable[[str], Path | None],
) -> None:
    """Fine-tunes the usual length and the BANs in place."""
    assert model.talk is not None
    features = np.stack([TalkDetector(model, e.streams).length_features for e in examples])
    fit_length(model.talk, torch.from_numpy(features), examples, prior=1)
    labelled, stories = label_sentences(examples, seed, task), sum(e.size for e in examples)
    config = TrainConfig(
        steps_per_epoch=int(np.clip(stories // 4, 10, 400)),
        learning_rate=1e-3,
        l2_sp_weight=_L2_SP_SCALE / stories,
    )
    for member, ban in enumerate(model.talk.bans):
        subtask, checkpoint = (
            task.part(member, len(model.talk.bans)),
            checkpoint_of(f"talk-{member}"),
        )
        fit_sentence_ban(
            ban, labelled, replace(config, seed=seed * 100 + member), subtask, checkpoint
        )


def _without_cached_arrays(example: Example) -> Example:
    """Returns a copy, so that the large arrays which a text stream caches are freed with it."""
    text = example.streams.words
    return replace(example, streams=replace(example.streams, words=text and replace(text)))


def without_speakers(streams: Streams) -> Streams:
    """Returns the streams as they would be if the transcript named nobody."""
    text = streams.words
    return replace(streams, words=text and replace(text, speakers=np.zeros(len(text), int)))
