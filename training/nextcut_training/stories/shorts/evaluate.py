"""`nextcut eval stories --shorts`: scores one model's shorts, and with folds its rivals' too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import SHIPPED_MODEL, TrainingRequest, TrainingResult
from nextcut_training.common.splits import cross_validation_folds, describe_leakage
from nextcut_training.stories.shorts.ablations import predict_ablations, train_rivals
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.fine_tuning import fine_tune_shorts
from nextcut_training.stories.shorts.results import ShortsMeter, predict_with


def evaluate(
    examples: Sequence[JudgedShorts], request: TrainingRequest, task: Task
) -> TrainingResult:
    """Scores the request's model beside its ablations, or cross-validates if it names folds."""
    meter, model = ShortsMeter(), load_stories_model(request.model)
    if request.folds is not None or model.network.shorts is None:
        model = load_stories_model(SHIPPED_MODEL)
    notes = describe_leakage(examples, model.trained_on, "The model")
    if request.folds is None:
        for index, example in enumerate(examples):
            task.progress("Scoring", index / len(examples))
            sentences = example.sentence_scores(model.network)
            meter.add(example, predict_ablations(model.network, example, sentences))
    else:
        splits = cross_validation_folds(examples, request.folds)
        for fold, (training, test) in enumerate(splits):
            subtask = task.part(fold, len(splits))
            _score_fold(meter, model.network, training, test, request.seed, subtask)
        notes.append(
            "The default is the shipped model. In each fold, the networks that take its "
            "FF-LSTM's place were trained on the other folds only."
        )
    return with_shorts_scores(TrainingResult((), (), 0, notes=tuple(notes)), meter, examples)


def with_shorts_scores(
    result: TrainingResult, meter: ShortsMeter, examples: Sequence[JudgedShorts]
) -> TrainingResult:
    """Adds the meter's totals, and the recordings that it has scored, to a result."""
    names = dict.fromkeys([*result.recordings, *(example.name for example in examples)])
    count = sum(example.size for example in examples)
    return replace(result, recordings=tuple(names), shorts_scores=meter.totals(), shorts=count)


def _score_fold(
    meter: ShortsMeter,
    model: TruNet,
    training: Sequence[JudgedShorts],
    test: Sequence[JudgedShorts],
    seed: int,
    task: Task,
) -> None:
    rng = np.random.default_rng(seed)
    proposals = [example.labelled_proposals(model, rng) for example in training]
    judges = train_rivals(proposals, seed, task.part(0, 2))
    if not any(example.labels.is_complete for example in (*training, *test)):
        tuned = fine_tune_shorts(model, training, seed, task.part(1, 2)).shorts
        assert tuned is not None
        judges["fine-tuned"] = tuned.judge
    for example in test:
        task.progress("Scoring")
        sentences = example.sentence_scores(model)
        others = {name: predict_with(j, sentences, example.lengths) for name, j in judges.items()}
        meter.add(example, predict_ablations(model, example, sentences) | others)
