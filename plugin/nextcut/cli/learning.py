"""`nextcut train`, `nextcut eval` and `nextcut models`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from nextcut import user_models
from nextcut.cli import display
from nextcut.cli.next_shot import ModelName
from nextcut.cli.running import AsJson, new_app
from nextcut.client import Engine
from nextcut.training import examples_in, run_training
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import MethodScores, Recall, TrainingResult

train_app = new_app("Teach a model from your own edits.")
eval_app = new_app("Score a model on finished edits.")

Data = Annotated[
    list[Path],
    typer.Argument(
        help="Finished videos, .otio timelines and .npz programmes, or folders of them."
    ),
]
Bins = Annotated[
    list[Path] | None,
    typer.Option("--bin", metavar="DIR", help="The raw takes that the timelines were cut from."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same model.")]


class Inputs(StrEnum):
    relations = "relations"
    raw = "raw"


@train_app.command("next-shot")
def train_next_shot(
    data: Data,
    bin: Bins = None,
    inputs: Annotated[
        Inputs, typer.Option(help="raw is the paper's own input, and needs a very large corpus.")
    ] = Inputs.relations,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Learn your way of cutting. The new model becomes the default only if it does better."""
    path, current = user_models.new_model_path(), user_models.resolve(None)
    result = _run(data, bin, model=current, output=path, inputs=inputs.value, seed=seed)
    if result.wins:
        user_models.set_default(path.stem)
    if as_json:
        display.print_json(_as_json(result) | {"model": str(path), "adopted": result.wins})
        return
    display.say(f"Held out: {', '.join(Path(name).name for name in result.recordings)}")
    _print_scores(result)
    if result.wins:
        display.say(f"{path.stem} wins and is your default. Undo: nextcut models --use shipped")
    else:
        display.say(f"{path.stem} does not win, so your default stays. Try it: --model {path.stem}")


@eval_app.command("next-shot")
def eval_next_shot(
    data: Data,
    bin: Bins = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, max=100, help="Train and test by cross-validation instead."),
    ] = None,
    model: ModelName = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """How often the editor's real next shot is ranked first, beside plain baselines."""
    if folds and model:
        raise BadRequestError("--folds trains models of its own. Leave out --model or --folds.")
    result = _run(data, bin, model=user_models.resolve(model), folds=folds, seed=seed)
    if as_json:
        display.print_json(_as_json(result))
    else:
        _print_scores(result)


def models(
    use: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make this model the default.")
    ] = None,
) -> None:
    """List the next-shot models, or choose the default."""
    if use is not None:
        user_models.set_default(use)
    default = user_models.default_name()
    listed: dict[str, object] = dict(
        zip(user_models.BUILT_IN, ("comes with nextcut", "the plain baseline"), strict=True)
    )
    listed |= user_models.trained_models()
    listed.setdefault(default, "")
    rows = ((name, "yes" * (name == default), place) for name, place in listed.items())
    display.print_table(("Model", "Default", ""), rows)


def _run(data: list[Path], bins: list[Path] | None, **settings: Any) -> TrainingResult:
    with display.progress_display() as show:
        request, skipped = examples_in(data, bins or [], Engine(show))
        if skipped and not request.files and not request.edits:
            raise BadRequestError(f"{skipped[0].path}: {skipped[0].reason}")
        result = run_training(replace(request, **settings), show)
    result = replace(result, skipped=tuple(dict.fromkeys((*skipped, *result.skipped))))
    display.tell_skipped(result.skipped)
    for note in result.notes:
        display.tell(note)
    return result


def _recalls(scores: MethodScores) -> dict[str, Recall]:
    return {
        "recall_at_1": scores.at_1,
        "recall_at_3": scores.at_3,
        "recall_at_1_of_50": scores.at_1_of_50,
        "recall_at_3_of_50": scores.at_3_of_50,
    }


def _as_json(result: TrainingResult) -> dict[str, object]:
    def figures(scores: MethodScores) -> dict[str, object]:
        recalls = _recalls(scores).items()
        values: dict[str, object] = {name: recall.value for name, recall in recalls}
        return values | {f"{name}_interval": [r.low, r.high] for name, r in recalls}

    return figures(result.scores[0]) | {
        "methods": {scores.method: figures(scores) for scores in result.scores},
        "windows": result.windows,
        "recordings": result.recordings,
        "notes": result.notes,
        "skipped": display.skipped_json(result.skipped),
    }


def _print_scores(result: TrainingResult) -> None:
    display.print_table(
        ("Method", "Recall@1 of 5", "Recall@3 of 5", "Recall@1 of 50", "Recall@3 of 50"),
        (
            (s.method, *(f"{r.value:.1f} ({r.low:.1f}-{r.high:.1f})" for r in _recalls(s).values()))
            for s in result.scores
        ),
    )
    edits = len(result.recordings)
    display.say(f"Percent, with 95% intervals, over {result.windows} cuts in {edits} edit(s).")
