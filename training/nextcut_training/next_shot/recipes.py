"""The recipes for training TCC: which data, starting weights and hyperparameters each one uses.

The settings were chosen on folds 1 and 2 of the programmes, so scores on those are optimistic.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nextcut_engine.models.tcc.network import TCC, TCCConfig
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_training.common.trainer import TrainConfig
from nextcut_training.next_shot.dataset import build_raw_datasets, build_similarity_datasets
from nextcut_training.next_shot.fit import fit, info_nce, new_model, nt_xent
from nextcut_training.next_shot.windows import EditedSequence

# What all the recipes share.
_BASE_CONFIG = TrainConfig(warmup_fraction=0.2, max_grad_norm=5)
_FROM_SCRATCH_WEIGHT_DECAY = 0.05
# A small dataset gets more epochs, until about this many windows have been seen in all.
_TARGET_WINDOWS_SEEN = 8000


def train_from_scratch(
    recordings: Sequence[EditedSequence], compare_candidates: bool, seed: int, task: Task
) -> TCC:
    """Trains a new TCC on similarity features.

    With `compare_candidates`, the model also sees how each candidate resembles the others.
    """
    task.progress("Computing shot similarities")
    design = TCCConfig(rivals=compare_candidates)
    datasets = build_similarity_datasets(recordings, seed, add_reversed=True)
    model = new_model(design, datasets, seed)
    config = replace(
        _BASE_CONFIG,
        epochs=_epoch_count(recordings, min_epochs=4),
        learning_rate=4e-3,
        weight_decay=_FROM_SCRATCH_WEIGHT_DECAY,
        seed=seed,
    )
    fit(model, datasets, config, task)
    return model


def fine_tune(
    start: TCC,
    recordings: Sequence[EditedSequence],
    seed: int,
    task: Task,
    checkpoint: Path | None = None,
) -> TCC:
    """Returns a fine-tuned copy of `start`. The less data there is, the closer to it it stays."""
    task.progress("Computing shot similarities")
    datasets = build_similarity_datasets(recordings, seed, add_reversed=False)
    model = copy.deepcopy(start)
    config = replace(
        _BASE_CONFIG,
        epochs=_epoch_count(recordings, min_epochs=4),
        learning_rate=3e-3,
        l2_sp_weight=2 / _window_count(recordings),
        seed=seed,
    )
    fit(model, datasets, config, task, checkpoint)
    return model


def have_one_backbone(recordings: Sequence[EditedSequence]) -> bool:
    """Returns whether the features of all recordings have the same widths."""
    return len({(r.shots.embeddings.shape[1], r.shots.hue.shape[1]) for r in recordings}) == 1


def train_on_raw_features(
    recordings: Sequence[EditedSequence],
    seed: int,
    task: Task,
    checkpoint: Path | None = None,
    as_ave_nss: bool = False,
) -> TCC:
    """Trains a new TCC of the paper's own form, which reads the backbone's embeddings directly.

    With `as_ave_nss`, it is trained with the loss of AVE-NSS, the method that TCC is compared with.
    """
    if not have_one_backbone(recordings):
        raise BadRequestError("Raw features of different backbones cannot be mixed. Give one kind.")
    datasets = build_raw_datasets(recordings, seed)
    width = recordings[0].shots.embeddings.shape[1]
    model_config = TCCConfig(inputs="raw", rivals=False, members=1, picture_features=width)
    model = new_model(model_config, datasets, seed)
    config = replace(
        _BASE_CONFIG,
        epochs=_epoch_count(recordings, min_epochs=3),
        learning_rate=1e-3,
        weight_decay=_FROM_SCRATCH_WEIGHT_DECAY,
        seed=seed,
    )
    fit(model, datasets, config, task, checkpoint, loss_fn=nt_xent if as_ave_nss else info_nce)
    return model


def _window_count(recordings: Sequence[EditedSequence]) -> int:
    return sum(recording.window_count for recording in recordings)


def _epoch_count(recordings: Sequence[EditedSequence], min_epochs: int) -> int:
    return int(np.clip(_TARGET_WINDOWS_SEEN // _window_count(recordings), min_epochs, 24))
