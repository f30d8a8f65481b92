"""The flow of `nextcut train`: hold data out, train, compare, and decide whether to adopt.

A new model is adopted as the user's default only if it beats both the shipped model and the
user's current one on recordings that it was not trained on.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from nextcut_engine.checkpoints import Checkpoint
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder
from nextcut_proto.values import SHIPPED_MODEL, TrainingRequest, TrainingResult
from nextcut_proto.version import build_version
from nextcut_training.common import distributed
from nextcut_training.common.splits import RecordingT, Split, describe_leakage

NetworkT = TypeVar("NetworkT")

# The new model's row in the scores.
NEW_MODEL = "new"


class TrainingJob(ABC, Generic[RecordingT, NetworkT]):
    """The steps of `train_and_compare` that differ between next shots and stories."""

    @abstractmethod
    def load(self, name: str) -> Checkpoint[NetworkT]:
        """Loads a model. `name` is "shipped" or a path."""

    @abstractmethod
    def save(self, path: Path, network: NetworkT, trained_on: Iterable[str]) -> None:
        """Saves a network with the digests of the files that it was trained on."""

    @abstractmethod
    def identifying_arrays(self, recording: RecordingT) -> Iterator[np.ndarray]:
        """Yields the features and labels of a recording, whose hash names the checkpoint."""

    @abstractmethod
    def fine_tune(
        self,
        start: NetworkT,
        training: Sequence[RecordingT],
        seed: int,
        task: Task,
        checkpoint: Path,
    ) -> NetworkT:
        """Returns a fine-tuned copy of `start`."""

    @abstractmethod
    def train_on_raw_features(
        self, training: Sequence[RecordingT], seed: int, task: Task, checkpoint: Path
    ) -> NetworkT:
        """Returns a network of the paper's own form, trained from scratch."""

    @abstractmethod
    def score(
        self,
        networks: Mapping[str, NetworkT],
        training: Sequence[RecordingT],
        held_out: Sequence[RecordingT],
        task: Task,
    ) -> TrainingResult:
        """Scores the networks and the baselines on `held_out`. Baselines may tune on `training`."""

    @abstractmethod
    def objections(self, network: NetworkT, result: TrainingResult) -> list[str]:
        """Returns the reasons why `network` must not be adopted, however well it scored."""

    @abstractmethod
    def beats(self, result: TrainingResult, other: str) -> bool:
        """Returns whether the new model scored better than the model named `other`."""


def train_and_compare(
    job: TrainingJob[RecordingT, NetworkT],
    split: Split[RecordingT],
    request: TrainingRequest,
    task: Task,
) -> TrainingResult:
    """Trains a model, saves it to `request.output`, and scores it on held-out recordings.

    The result's `wins` says whether the caller should adopt it.
    """
    training, held_out = split
    incumbents = {"shipped": job.load(SHIPPED_MODEL)}
    if request.model != SHIPPED_MODEL:
        incumbents["current"] = job.load(request.model)
    network = _train_and_save(job, incumbents["shipped"], training, request, task)

    networks = {NEW_MODEL: network} | {name: model.network for name, model in incumbents.items()}
    result = job.score(networks, training, held_out, task)
    leakage_notes = [
        note
        for name, model in incumbents.items()
        for note in describe_leakage(held_out, model.trained_on, f"The {name} model")
    ]
    objections = job.objections(network, result)
    wins = not objections and all(job.beats(result, name) for name in incumbents)
    return replace(result, wins=wins, notes=(*leakage_notes, *objections))


def _train_and_save(
    job: TrainingJob[RecordingT, NetworkT],
    shipped: Checkpoint[NetworkT],
    training: Sequence[RecordingT],
    request: TrainingRequest,
    task: Task,
) -> NetworkT:
    assert request.output is not None
    checkpoint = _checkpoint_path(job, training, request)
    trained_on = {source for recording in training for source in recording.sources}
    try:
        if request.inputs == "raw":
            network = job.train_on_raw_features(training, request.seed, task, checkpoint)
        else:
            network = job.fine_tune(shipped.network, training, request.seed, task, checkpoint)
            trained_on |= shipped.trained_on
        if distributed.rank() == 0:
            job.save(request.output, network, trained_on)
    except OSError as error:
        raise StorageError(
            f"cannot be written ({error.strerror}). Free some space.",
            path=error.filename and Path(error.filename),
        ) from error
    # A job that trains several networks keeps a file for each, named after this one.
    for path in checkpoint.parent.glob(f"{checkpoint.stem}*{checkpoint.suffix}"):
        path.unlink(missing_ok=True)
    return network


def _checkpoint_path(
    job: TrainingJob[RecordingT, NetworkT], training: Sequence[RecordingT], request: TrainingRequest
) -> Path:
    """Returns a path in the cache that only a run with the same data and settings gets."""
    settings = f"{build_version()} {request.inputs} {request.seed} {request.model}"
    digest = hashlib.sha256(settings.encode(errors="backslashreplace"))
    for recording in training:
        for array in job.identifying_arrays(recording):
            digest.update(array.tobytes())
    return cache_folder() / f"{digest.hexdigest()[:40]}.checkpoint"
