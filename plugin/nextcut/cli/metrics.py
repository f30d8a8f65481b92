"""Formats the scores of `nextcut train` and `nextcut eval` as tables and as JSON."""

from collections.abc import Mapping, Sequence

from nextcut.cli import display
from nextcut_proto.values import MethodScores, Recall, StoryScores, TrainingResult

_STORY_COLUMNS = {
    "f1_at_50": "F1 0.5",
    "mean_f1": "Mean F1",
    "boundary_ap": "Boundary AP",
    "map_at_50": "mAP 0.5",
    "map_at_70": "mAP 0.7",
    "map_at_90": "mAP 0.9",
    "map": "mAP",
    "ar_at_10": "AR@10",
    "ar_at_100": "AR@100",
}
_SHORTS_COLUMNS = {
    "kept_above_dropped": "Kept above dropped",
    "kept_iou": "IoU with kept",
    "top_5_any": "Top 5, any grade",
    "top_5_good": "Top 5, grade 2-3",
} | _STORY_COLUMNS


def scores_json(result: TrainingResult) -> dict[str, object]:
    """Returns all methods' scores for `--json`, with the model's own repeated at the top level."""
    methods = {scores.method: _recalls_json(scores) for scores in result.scores}
    methods |= _metrics_json(result.story_scores)
    shorts = _metrics_json(result.shorts_scores)
    return next(iter((methods or shorts).values())) | {
        "methods": methods,
        "windows" if result.scores else "stories": result.windows,
        **({"shorts_methods": shorts, "shorts": result.shorts} if shorts else {}),
        "recordings": result.recordings,
        "notes": result.notes,
        "skipped": display.skipped_json(result.skipped),
    }


def print_scores(result: TrainingResult) -> None:
    """Prints a table with a row for the model and for each baseline."""
    count = len(result.recordings)
    if not result.scores:
        counts = []
        if result.story_scores:
            _print_metrics(result.story_scores, _STORY_COLUMNS)
            counts.append(f"{result.windows} stories")
        if result.shorts_scores:
            present = {metric.name for row in result.shorts_scores for metric in row.metrics}
            columns = {name: text for name, text in _SHORTS_COLUMNS.items() if name in present}
            _print_metrics(result.shorts_scores, columns)
            counts.append(f"{result.shorts} shorts")
        display.print_line(f"Percent, over {' and '.join(counts)} in {count} recording(s).")
        return
    display.print_table(
        ("Method", "Recall@1 of 5", "Recall@3 of 5", "Recall@1 of 50", "Recall@3 of 50"),
        (
            (s.method, *(f"{r.value:.1f} ({r.low:.1f}-{r.high:.1f})" for r in _recalls(s).values()))
            for s in result.scores
        ),
    )
    display.print_line(
        f"Percent, with 95% intervals, over {result.windows} cuts in {count} edit(s)."
    )


def _print_metrics(scores: Sequence[StoryScores], columns: Mapping[str, str]) -> None:
    rows = (
        (method, *(f"{values[name]:.1f}" if name in values else "" for name in columns))
        for method, values in _metrics_json(scores).items()
    )
    display.print_table(("Method", *columns.values()), rows)


def _metrics_json(scores: Sequence[StoryScores]) -> dict[str, dict[str, object]]:
    return {row.method: {metric.name: metric.value for metric in row.metrics} for row in scores}


def _recalls(scores: MethodScores) -> dict[str, Recall]:
    return {
        "recall_at_1": scores.at_1,
        "recall_at_3": scores.at_3,
        "recall_at_1_of_50": scores.at_1_of_50,
        "recall_at_3_of_50": scores.at_3_of_50,
    }


def _recalls_json(scores: MethodScores) -> dict[str, object]:
    recalls = _recalls(scores).items()
    values: dict[str, object] = {name: recall.value for name, recall in recalls}
    return values | {f"{name}_interval": [r.low, r.high] for name, r in recalls}
