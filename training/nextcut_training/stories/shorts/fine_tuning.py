"""Teaches the FF-LSTM for shorts the user's taste. The BANs stay as they are."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.runtime.task import Task
from nextcut_training.common.trainer import TrainConfig
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.fit_judge import fit_judge

# It is divided by the number of judged shorts, so that with few the FF-LSTM changes little.
_L2_SP_SCALE = 1.0
_EPOCHS = 4


def can_take_shorts_of(model: TruNet, other: TruNet) -> bool:
    """The networks for shorts need some for talk of their own width, which format 1 lacks."""
    return model.talk is not None and model.config.talk_width == other.config.talk_width


def with_shorts_of(model: TruNet, other: TruNet) -> TruNet:
    """Returns a copy of `model` with the networks for shorts of `other`."""
    model = copy.deepcopy(model)
    model.config = replace(model.config, shorts_members=other.config.shorts_members)
    model.shorts = copy.deepcopy(other.shorts)
    return model


def fine_tune_shorts(
    start: TruNet,
    reviews: Sequence[JudgedShorts],
    seed: int,
    task: Task,
    checkpoint: Path | None = None,
) -> TruNet:
    """Returns a copy of `start` whose FF-LSTM for shorts has learnt from the reviews."""
    model, rng, proposals = copy.deepcopy(start), np.random.default_rng(seed), []
    assert model.shorts is not None
    for review in reviews:
        task.progress("Preparing the examples")
        proposals.append(review.labelled_proposals(model, rng))
    count = sum(review.size for review in reviews)
    config = TrainConfig(
        epochs=_EPOCHS,
        steps_per_epoch=int(np.clip(count // 2, 10, 150)),
        l2_sp_weight=_L2_SP_SCALE / count,
        seed=seed,
    )
    fit_judge(model.shorts.judge, proposals, config, task, checkpoint)
    return model.eval()
