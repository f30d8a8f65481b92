"""The recipes for training TruNet: which data, starting weights and hyperparameters each uses."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from nextcut_engine.models.trunet.inputs import TextStream
from nextcut_engine.models.trunet.network import TruNet, TruNetConfig, film_ff_lstm
from nextcut_engine.models.trunet.talk import is_talk
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_training.common.trainer import TrainConfig
from nextcut_training.stories import augment
from nextcut_training.stories.dataset import BANDataset, ProposalDataset
from nextcut_training.stories.examples import Example
from nextcut_training.stories.fit import fit_ban, fit_duration_prior, fit_ff_lstm
from nextcut_training.stories.talk.recipes import fine_tune_talk

# Generates the training examples for a seed. Augmented examples are generated again for each
# use, because all of them together would not fit in memory.
_ExampleFactory = Callable[[int], Iterator[Example]]

# For training from scratch. Each recipe sets the steps of the BANs and of the FF-LSTM.
_PRIOR_CONFIG = TrainConfig(steps_per_epoch=1000, learning_rate=1e-2, weight_decay=0.1)
_BAN_CONFIG = TrainConfig(learning_rate=4e-3, weight_decay=1.0)
_FF_LSTM_CONFIG = TrainConfig(learning_rate=4e-3, weight_decay=0.1)
_SYNTHETIC_TALKS, _SYNTHETIC_WITHOUT_SPEECH, _CROPS_PER_PROGRAMME = 520, 250, 8
# For fine-tuning. They are divided by the number of stories and of recordings, so that with
# little data a model stays close to its starting weights.
_L2_SP_SCALE = 4.0
_PRIOR_L2_SP_SCALE = 1.0


@dataclass(frozen=True)
class Corpus:
    """The labelled data from which the shipped weights' training examples are generated."""

    # Meetings and talks, which have only a text stream.
    transcripts: Sequence[Example]
    # Programmes, which have only a video stream.
    programmes: Sequence[Example]
    # Phrases with which a speaker turns to a new topic.
    transition_phrases: TextStream

    def generate_examples(self, seed: int) -> Iterator[Example]:
        """Yields the augmented and the synthetic examples, each with its weight in training."""
        rng = np.random.default_rng(seed)
        yield from augment.synthesise_talks(
            self.transcripts, self.transition_phrases, _SYNTHETIC_TALKS, rng
        )
        for example in self.transcripts:
            yield replace(augment.add_synthetic_av(example, rng), weight=example.weight / 2)
        for example in augment.synthesise_without_speech(_SYNTHETIC_WITHOUT_SPEECH, rng):
            yield replace(example, weight=0.25)
        for example in list(self.programmes) * _CROPS_PER_PROGRAMME * 2:
            yield replace(augment.augment_programme(example, self.transcripts, rng), weight=0.5)


@dataclass(frozen=True)
class _NetworkConfigs:
    """The hyperparameters for each kind of network in a TruNet."""

    duration_prior: TrainConfig
    ban: TrainConfig
    ff_lstm: TrainConfig


def train_from_corpus(corpus: Corpus, seed: int, task: Task) -> TruNet:
    """Trains a new TruNet on similarity features. The shipped weights are made this way."""
    configs = _NetworkConfigs(
        duration_prior=_PRIOR_CONFIG,
        ban=replace(_BAN_CONFIG, steps_per_epoch=3000 if corpus.programmes else 2000),
        ff_lstm=replace(_FF_LSTM_CONFIG, steps_per_epoch=1500),
    )
    return _train_networks("relations", corpus.generate_examples, configs, seed, task)


def fine_tune(
    start: TruNet,
    examples: Sequence[Example],
    seed: int,
    task: Task,
    checkpoint: Path | None = None,
) -> TruNet:
    """Returns a fine-tuned copy of `start`. The less data there is, the closer to it it stays.

    Each example trains the networks that would read it: those for talk, or the others.
    """
    model = copy.deepcopy(start)
    talks = [e for e in examples if model.talk is not None and is_talk(e.streams)]
    others = [e for e in examples if model.talk is None or not is_talk(e.streams)]
    parts = bool(talks) + bool(others)
    if talks:
        fine_tune_talk(model, talks, seed, task.part(0, parts), partial(checkpoint_of, checkpoint))
    if others:
        _fine_tune_by_second(model, others, seed, task.part(parts - 1, parts), checkpoint)
    return model.eval()


def _fine_tune_by_second(
    model: TruNet, examples: Sequence[Example], seed: int, task: Task, checkpoint: Path | None
) -> None:
    ban = TrainConfig(
        steps_per_epoch=_ban_steps(examples),
        learning_rate=2e-3,
        l2_sp_weight=_L2_SP_SCALE / _story_count(examples),
    )
    configs = _NetworkConfigs(
        duration_prior=replace(
            _PRIOR_CONFIG, weight_decay=0.0, l2_sp_weight=_PRIOR_L2_SP_SCALE / len(examples)
        ),
        ban=ban,
        ff_lstm=replace(ban, steps_per_epoch=min(ban.steps_per_epoch, 200)),
    )
    _train_networks(model, _with_augmentation(examples), configs, seed, task, checkpoint)


def train_on_raw_features(
    examples: Sequence[Example], seed: int, task: Task, checkpoint: Path | None = None
) -> TruNet:
    """Trains a new TruNet of the paper's own form, which reads the embeddings directly."""
    if not have_one_backbone(examples):
        raise BadRequestError(
            "programme files and videos have unlike features. Give one kind.",
            option="inputs",
            value="raw",
        )
    configs = _NetworkConfigs(
        duration_prior=_PRIOR_CONFIG,
        ban=replace(_BAN_CONFIG, steps_per_epoch=_ban_steps(examples)),
        ff_lstm=replace(_FF_LSTM_CONFIG, steps_per_epoch=_ff_lstm_steps(examples)),
    )
    return _train_networks("raw", lambda _: iter(examples), configs, seed, task, checkpoint)


def train_lstm_ablation(
    model: TruNet, examples: Sequence[Example], seed: int, task: Task
) -> list[TruNet]:
    """Returns two copies of `model`, one with a new FF-LSTM and one with a plain stacked LSTM.

    Both are trained from scratch in the same way, to measure what the fast-forward connections add.
    """
    dataset = ProposalDataset.from_examples(model, _with_augmentation(examples)(seed))
    config = replace(_FF_LSTM_CONFIG, steps_per_epoch=_ff_lstm_steps(examples), seed=seed)
    variants = []
    for index, fast_forward in enumerate((True, False)):
        torch.manual_seed(seed)
        variant = copy.deepcopy(model)
        variant.judge = film_ff_lstm(replace(model.config, fast_forward=fast_forward))
        fit_ff_lstm(variant, dataset, config, task.part(index, 2))
        variants.append(variant)
    return variants


def have_one_backbone(examples: Sequence[Example]) -> bool:
    """Returns whether the video embeddings of all examples have the same width."""
    return len({shots.embeddings.shape[1] for e in examples if (shots := e.streams.picture)}) < 2


def _story_count(examples: Sequence[Example]) -> int:
    return sum(example.size for example in examples)


def _ban_steps(examples: Sequence[Example]) -> int:
    return int(np.clip(2 * _story_count(examples), 40, 3000))


def _ff_lstm_steps(examples: Sequence[Example]) -> int:
    return int(np.clip(5 * _story_count(examples), 40, 300))


def _with_augmentation(examples: Sequence[Example]) -> _ExampleFactory:
    """Adds random crops of the video-only examples, and copies of others without one stream."""

    def generate(seed: int) -> Iterator[Example]:
        rng = np.random.default_rng(seed)
        for example in examples:
            yield example
            present = example.streams.present
            if present == ("picture",):
                yield from (
                    augment.crop_and_retime(example, rng) for _ in range(_CROPS_PER_PROGRAMME)
                )
            for dropped in present if len(present) > 1 else ():
                yield replace(example.only(*set(present) - {dropped}), weight=0.15)

    return generate


def _train_networks(
    start: TruNet | str,
    make_examples: _ExampleFactory,
    configs: _NetworkConfigs,
    seed: int,
    task: Task,
    checkpoint: Path | None = None,
) -> TruNet:
    """Trains the duration prior, then each BAN, and then the FF-LSTM on the BANs' proposals.

    `start` is a model to train in place, or the kind of inputs of a new one. Each network gets a
    file of its own beside `checkpoint`, so an interrupted run resumes after the last finished one.
    """
    file_of = partial(checkpoint_of, checkpoint)
    inputs = start if isinstance(start, str) else start.config.inputs
    windows = BANDataset(_with_progress(make_examples(seed), task), inputs)
    torch.manual_seed(seed)
    if isinstance(start, str):
        members = 1 if inputs == "raw" else TruNetConfig.members
        model = TruNet(
            TruNetConfig(inputs=inputs, features=windows.feature_widths, members=members)
        )
    else:
        model = start

    config = replace(configs.duration_prior, seed=seed)
    fit_duration_prior(model, windows, config, task.silent(), file_of("duration-prior"))
    *ban_tasks, ff_lstm_task = (
        task.part(index, len(model.bans) + 1) for index in range(len(model.bans) + 1)
    )
    for member, ban_task in enumerate(ban_tasks):
        config = replace(configs.ban, seed=seed * 100 + member)
        fit_ban(model, member, windows, config, ban_task, file_of(f"ban-{member}"))
    del windows

    proposals = ProposalDataset.from_examples(model, _with_progress(make_examples(seed + 1), task))
    config = replace(configs.ff_lstm, seed=seed)
    fit_ff_lstm(model, proposals, config, ff_lstm_task, file_of("ff-lstm"))
    return model.eval()


def checkpoint_of(checkpoint: Path | None, network: str) -> Path | None:
    """Returns the file beside `checkpoint` in which one network's training is saved."""
    return checkpoint.with_stem(f"{checkpoint.stem}-{network}") if checkpoint else None


def _with_progress(examples: Iterator[Example], task: Task) -> Iterator[Example]:
    """Passes the examples on, reporting progress and checking for cancellation before each."""
    for example in examples:
        task.progress("Preparing the examples")
        yield example
