"""Trains or evaluates a model: collects examples, runs the training process, adopts a winner."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nextcut.client.engine import Engine, ProgressCallback
from nextcut.projects import models
from nextcut.projects.models import ModelKind
from nextcut.workflows.learning.runner import collect_edit_examples, run_training
from nextcut.workflows.learning.story_labels import collect_story_examples
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import Skipped, TrainingRequest, TrainingResult


@dataclass(frozen=True)
class TrainingData:
    """The user's files and reviews that a model is trained or evaluated on."""

    kind: ModelKind
    # Files and folders. Without any, the user's reviews are used.
    paths: Sequence[Path]
    with_reviews: bool = False
    # For next shots: the raw takes that the timelines were cut from.
    bins: Sequence[Path] = ()
    # For evaluating stories: score the shorts, and not the chapters or scenes.
    shorts: bool = False


def is_main_process() -> bool:
    """Whether this process reports and saves the model. Under torchrun, only the first does."""
    return os.environ.get("RANK", "0") == "0" or "WORLD_SIZE" not in os.environ


def train(
    data: TrainingData, inputs: str, seed: int, on_progress: ProgressCallback
) -> tuple[TrainingResult, Path]:
    """Trains a new model, and makes it the default if it wins. Returns its scores and its file."""
    path = models.new_model_path(data.kind) if is_main_process() else Path(os.devnull)
    current = models.resolve(None, data.kind)
    settings = TrainingRequest((), model=current, output=path, inputs=inputs, seed=seed)
    result = _run(data, settings, on_progress)
    if result.wins and is_main_process():
        models.set_default(path.stem, data.kind)
    return result, path


def evaluate(
    data: TrainingData,
    model: str | None,
    folds: int | None,
    seed: int,
    on_progress: ProgressCallback,
) -> TrainingResult:
    """Scores one model, or with `folds` cross-validates the training procedure instead."""
    settings = TrainingRequest((), model=models.resolve(model, data.kind), folds=folds, seed=seed)
    return _run(data, replace(settings, shorts=data.shorts), on_progress)


def _run(
    data: TrainingData, settings: TrainingRequest, on_progress: ProgressCallback
) -> TrainingResult:
    """Adds the collected examples to `settings`, and runs the training process on them."""
    collect = _collect_stories if data.kind is models.STORIES else _collect_edits
    examples, skipped = collect(data, Engine(on_progress))
    if not (examples.files or examples.edits or examples.stories):
        if skipped:
            raise BadRequestError.from_skipped(skipped[0])
        raise BadRequestError(
            "There is no training data. Name finished edits, or use `nextcut review` first."
        )
    request = replace(
        settings, files=examples.files, edits=examples.edits, stories=examples.stories
    )
    result = run_training(request, on_progress if is_main_process() else lambda _: None)
    return replace(result, skipped=tuple(dict.fromkeys((*skipped, *result.skipped))))


def _collect_edits(data: TrainingData, engine: Engine) -> tuple[TrainingRequest, list[Skipped]]:
    # Reviews are read with pydantic, which is slow to import.
    from nextcut.workflows.learning.from_reviews import iter_reviewed_edits

    request, skipped = collect_edit_examples(data.paths, data.bins, engine)
    reviewed = iter_reviewed_edits(skipped) if data.with_reviews or not data.paths else ()
    return replace(request, edits=(*request.edits, *reviewed)), skipped


def _collect_stories(data: TrainingData, engine: Engine) -> tuple[TrainingRequest, list[Skipped]]:
    from nextcut.workflows.learning.from_reviews import iter_reviewed_shorts, iter_reviewed_stories

    request, skipped = collect_story_examples(data.paths, engine)
    if data.paths and not data.with_reviews:
        return request, skipped
    reviewed = () if data.shorts else tuple(iter_reviewed_stories(skipped))
    # A review takes the place of a recording's other labels.
    paths = {example.source.path for example in reviewed if example.source.layout is None}
    others = (example for example in request.stories if example.source.path not in paths)
    return replace(request, stories=(*others, *reviewed, *iter_reviewed_shorts(skipped))), skipped
