"""The `nextcut train` and `nextcut eval` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display, metrics
from nextcut.cli.common import AsJson, ModelName, new_app
from nextcut.projects.models import NEXT_SHOT, STORIES
from nextcut.workflows.learning.job import TrainingData, evaluate, is_main_process, train
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import TrainingResult

train_app = new_app("Train a model on your own edits.")
eval_app = new_app("Score a model on finished edits.")


class InputKind(StrEnum):
    """The kinds of model input that `--inputs` accepts."""

    relations = "relations"
    raw = "raw"


EditPaths = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Finished videos, .otio timelines and .npz programmes, or folders of them."
    ),
]
StoryPaths = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Timelines of clips or range markers, recordings with a chapter list or a .json file "
        "of the same name, or folders of them."
    ),
]
Bins = Annotated[
    list[Path] | None,
    typer.Option("--bin", metavar="DIR", help="The raw takes that the timelines were cut from."),
]
Reviews = Annotated[
    bool,
    typer.Option(
        "--reviews", help="Add your reviews' choices, which are used alone if you give no DATA."
    ),
]
Shorts = Annotated[
    bool, typer.Option("--shorts", help="Score the shorts of podcast files or of your reviews.")
]
Inputs = Annotated[
    InputKind, typer.Option(help="raw is the paper's own input, and needs a very large corpus.")
]
Folds = Annotated[
    int | None, typer.Option(min=2, max=100, help="Train and test by cross-validation instead.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same model.")]


@train_app.command("next-shot")
def train_next_shot(
    data: EditPaths = None,
    bin: Bins = None,
    reviews: Reviews = False,
    inputs: Inputs = InputKind.relations,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Learn your way of cutting. The new model becomes the default only if it does better."""
    _train(TrainingData(NEXT_SHOT, data or (), reviews, bin or ()), inputs, seed, as_json)


@train_app.command("stories")
def train_stories(
    data: StoryPaths = None,
    reviews: Reviews = False,
    inputs: Inputs = InputKind.relations,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Learn where you cut stories. The new model becomes the default only if it does better."""
    _train(TrainingData(STORIES, data or (), reviews), inputs, seed, as_json)


@eval_app.command("next-shot")
def eval_next_shot(
    data: EditPaths = None,
    bin: Bins = None,
    reviews: Reviews = False,
    folds: Folds = None,
    model: ModelName = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how often the editor's next shot is ranked first, compared with simple baselines."""
    _evaluate(TrainingData(NEXT_SHOT, data or (), reviews, bin or ()), folds, model, seed, as_json)


@eval_app.command("stories")
def eval_stories(
    data: StoryPaths = None,
    reviews: Reviews = False,
    shorts: Shorts = False,
    folds: Folds = None,
    model: ModelName = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how well the stories found match the true ones, compared with simple baselines."""
    _evaluate(
        TrainingData(STORIES, data or (), reviews, shorts=shorts), folds, model, seed, as_json
    )


def _train(data: TrainingData, inputs: InputKind, seed: int, as_json: bool) -> None:
    with display.progress_display() as show:
        result, path = train(data, inputs.value, seed, show)
    _print_notes_or_exit(result)
    if as_json:
        display.print_json(
            metrics.scores_json(result) | {"model": str(path), "adopted": result.wins}
        )
        return
    display.print_line(f"Held out: {', '.join(Path(name).name for name in result.recordings)}")
    metrics.print_scores(result)
    if result.wins:
        undo = f"nextcut models {data.kind.name} --use shipped"
        display.print_line(f"{path.stem} wins and is your default. Undo: {undo}")
    else:
        display.print_line(
            f"{path.stem} does not win, so your default stays. Try it: --model {path.stem}"
        )


def _evaluate(
    data: TrainingData, folds: int | None, model: str | None, seed: int, as_json: bool
) -> None:
    if folds and model:
        raise BadRequestError("--folds trains models of its own. Leave out --model or --folds.")
    with display.progress_display() as show:
        result = evaluate(data, model, folds, seed, show)
    _print_notes_or_exit(result)
    if as_json:
        display.print_json(metrics.scores_json(result))
    else:
        metrics.print_scores(result)


def _print_notes_or_exit(result: TrainingResult) -> None:
    """Prints the skipped files and notes. Under torchrun, all but the first process exit here."""
    if not is_main_process():
        raise typer.Exit
    display.print_skipped(result.skipped)
    display.print_notes(result.notes)
