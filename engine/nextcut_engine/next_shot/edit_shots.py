"""Loads the features of the edit's shots on both sides of the place for a suggestion."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.models.tcc.inputs import CONTEXT_SHOTS
from nextcut_engine.next_shot.shot_features import (
    ShotFeatureLoader,
    ShotFeatures,
    load_coarse_features,
    load_exact_features,
)
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError, UnreadableFileError
from nextcut_proto.values import MediaRange, NextRequest, Skipped


@dataclass(frozen=True)
class EditShots:
    """The edit's part of `RankingInputs`, which describes the fields."""

    context: list[ShotFeatures]
    following: ShotFeatures | None
    jitter: float
    skipped: list[Skipped]


def load_edit_shots(store: AnalysisStore, request: NextRequest, task: Task) -> EditShots:
    """Loads the last shots that can be read, and the following one.

    It is an error if the request has a context and none of that can be read.
    """
    skipped: list[Skipped] = []

    def load_all(shots: Sequence[MediaRange], load: ShotFeatureLoader) -> list[ShotFeatures]:
        def step(index: int, step_task: Task) -> ShotFeatures | Skipped:
            return _try_load(store, shots[index], load, step_task.part(index, len(shots)))

        outcomes = thread_map(len(shots), step, task.part(0, 5))
        skipped.extend(outcome for outcome in outcomes if isinstance(outcome, Skipped))
        return [outcome for outcome in outcomes if not isinstance(outcome, Skipped)]

    newest_first: list[ShotFeatures] = []
    untried = request.context[::-1]
    while untried and (missing := CONTEXT_SHOTS - len(newest_first)):
        newest_first += load_all(untried[:missing], load_exact_features)
        untried = untried[missing:]
    if request.context and not newest_first:
        raise UnreadableFileError.from_skipped(skipped[0])
    drafted = load_all(request.drafted[-CONTEXT_SHOTS:], load_coarse_features)
    after = [request.following] if request.following else []
    following = load_all(after, partial(load_exact_features, at_its_start=True))
    return EditShots(
        context=[*reversed(newest_first), *drafted][-CONTEXT_SHOTS:],
        following=next(iter(following), None),
        jitter=max((shot.jitter for shot in newest_first), default=0),
        skipped=skipped,
    )


def _try_load(
    store: AnalysisStore, shot: MediaRange, load: ShotFeatureLoader, task: Task
) -> ShotFeatures | Skipped:
    try:
        media = store.open(shot.path, task)
        if media.info.video is None:
            raise UnreadableFileError("has no picture. Relink it in your editor.", path=shot.path)
        return load(store, media, shot.span, task)
    except FileError as error:
        return error.as_skipped(shot.path)
