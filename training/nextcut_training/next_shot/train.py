"""`nextcut train next-shot`: trains TCC on some of the edits, and scores it on the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nextcut_engine.checkpoints import Checkpoint, load_next_shot_model, save_next_shot_model
from nextcut_engine.encoders.resnet import EMBEDDING_DIM
from nextcut_engine.models.tcc.network import TCC
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import NEAREST_MODEL, SHIPPED_MODEL, TrainingRequest, TrainingResult
from nextcut_training.common.adoption import NEW_MODEL, TrainingJob, train_and_compare
from nextcut_training.common.splits import hold_out
from nextcut_training.next_shot import recipes
from nextcut_training.next_shot.evaluate import summarise
from nextcut_training.next_shot.metrics import RecallMeter, baseline_scorers, model_scorer
from nextcut_training.next_shot.windows import EditedSequence

# With fewer held-out windows than this, a win is mostly luck.
_MIN_HELD_OUT_WINDOWS = 20


def train(
    recordings: Sequence[EditedSequence], request: TrainingRequest, task: Task
) -> TrainingResult:
    """Trains and saves a next-shot model. The result says whether it should become the default."""
    # `nearest` is a baseline, which is scored anyway and has no weights to load.
    if request.model == NEAREST_MODEL:
        request = replace(request, model=SHIPPED_MODEL)
    return train_and_compare(_NextShotTraining(), hold_out(recordings), request, task)


class _NextShotTraining(TrainingJob[EditedSequence, TCC]):
    def load(self, name: str) -> Checkpoint[TCC]:
        return load_next_shot_model(name)

    def save(self, path: Path, network: TCC, trained_on: Iterable[str]) -> None:
        save_next_shot_model(path, network, trained_on)

    def identifying_arrays(self, recording: EditedSequence) -> Iterator[np.ndarray]:
        yield from (recording.shots.embeddings, recording.shots.hue)

    def fine_tune(
        self,
        start: TCC,
        training: Sequence[EditedSequence],
        seed: int,
        task: Task,
        checkpoint: Path,
    ) -> TCC:
        return recipes.fine_tune(start, training, seed, task, checkpoint)

    def train_on_raw_features(
        self, training: Sequence[EditedSequence], seed: int, task: Task, checkpoint: Path
    ) -> TCC:
        return recipes.train_on_raw_features(training, seed, task, checkpoint)

    def score(
        self,
        networks: Mapping[str, TCC],
        training: Sequence[EditedSequence],
        held_out: Sequence[EditedSequence],
        task: Task,
    ) -> TrainingResult:
        meter = RecallMeter()
        scorers = {name: model_scorer(network) for name, network in networks.items()}
        for index, recording in enumerate(held_out):
            task.progress("Scoring the held-out edits", index / len(held_out))
            meter.add(recording, scorers | baseline_scorers())
        return summarise(meter, held_out, [])

    def objections(self, network: TCC, result: TrainingResult) -> list[str]:
        if network.config.picture_features not in (0, EMBEDDING_DIM):
            return ["It learnt another backbone's raw features, so it cannot rank footage."]
        if (count := result.windows) < _MIN_HELD_OUT_WINDOWS:
            return [
                f"{count} held-out cuts are too few to judge; {_MIN_HELD_OUT_WINDOWS} are needed."
            ]
        return []

    def beats(self, result: TrainingResult, other: str) -> bool:
        """Needs a higher Recall@1 among 5 candidates, and no lower among 50, as in a real bin."""
        scores = {row.method: row for row in result.scores}
        new, old = scores[NEW_MODEL], scores[other]
        return new.at_1.value > old.at_1.value and new.at_1_of_50.value >= old.at_1_of_50.value
