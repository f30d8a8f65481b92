"""`nextcut train stories`: trains TruNet on some of the recordings, and scores it on the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nextcut_engine.checkpoints import Checkpoint, load_stories_model, save_stories_model
from nextcut_engine.encoders.resnet import EMBEDDING_DIM, TEXTURE_DIM
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import SHIPPED_MODEL, StoryScores, TrainingRequest, TrainingResult
from nextcut_training.common.adoption import NEW_MODEL, TrainingJob, train_and_compare
from nextcut_training.common.splits import Split, group_by_footage, hold_out
from nextcut_training.stories import recipes
from nextcut_training.stories.evaluate import summarise
from nextcut_training.stories.examples import Example
from nextcut_training.stories.results import BaselineGrid, SegmentationMeter, predict
from nextcut_training.stories.shorts import results as shorts_results
from nextcut_training.stories.shorts.evaluate import with_shorts_scores
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.fine_tuning import (
    can_take_shorts_of,
    fine_tune_shorts,
    with_shorts_of,
)

# A recording with its chapters or scenes, or with one reviewed list of its shorts.
Recording = Example | JudgedShorts

# With fewer held-out stories or shorts than this, a win is mostly luck.
_MIN_HELD_OUT = 10
# What the user left alone is the reviewed model's own choice, which no other can quite match. So
# one figure for shorts may fall by this many points, if the other rises by more.
_SHORTS_TOLERANCE = 10


def train(recordings: Sequence[Recording], request: TrainingRequest, task: Task) -> TrainingResult:
    """Trains and saves a stories model. The result says whether it should become the default."""
    split, notes = _split(recordings, request.inputs)
    job = _StoriesTraining(load_stories_model(request.model))
    result = train_and_compare(job, split, request, task)
    return replace(result, notes=(*notes, *result.notes))


def _by_kind(recordings: Sequence[Recording]) -> tuple[list[Example], list[JudgedShorts]]:
    return (
        [recording for recording in recordings if isinstance(recording, Example)],
        [recording for recording in recordings if isinstance(recording, JudgedShorts)],
    )


def _split(recordings: Sequence[Recording], inputs: str) -> tuple[Split[Recording], list[str]]:
    """Holds recordings out, and returns notes on any that are not used.

    Stories or shorts that are too few to check are left out, so that they do not block the others.
    """
    stories, shorts = _by_kind(recordings)
    if not shorts:
        return hold_out(recordings), []
    if inputs == "raw":
        if not stories:
            raise BadRequestError(
                "cannot learn from reviews of shorts. Leave it out.", option="inputs", value="raw"
            )
        return hold_out([*stories]), ["The shorts were not used: a raw model cannot learn them."]
    if len(group_by_footage(recordings)) < 2 and not stories:
        raise BadRequestError(
            "Training needs reviewed shorts of at least two recordings: one to learn from, "
            "and one to check the result on. Review the shorts of another."
        )
    stories_split, shorts_split = _hold_out_if_possible(stories), _hold_out_if_possible(shorts)
    too_few = f"were not used: they are too few to hold {_MIN_HELD_OUT} out and learn from others."
    if not _is_enough(stories_split) and (_is_enough(shorts_split) or not stories_split[1]):
        return hold_out([*shorts]), [f"The stories {too_few}"] if stories else []
    # A recording with both kinds of labels stays on the side that its stories are on.
    training, held_out = stories_split
    held_shorts, shorts_split = shorts_split[1], ([], [])
    for short in shorts:
        is_held = any(short is other for other in held_shorts)
        for side, others in enumerate(stories_split):
            if any(len(group_by_footage([short, other])) == 1 for other in others):
                is_held = bool(side)
        shorts_split[is_held].append(short)
    if not _is_enough(shorts_split):
        return stories_split, [f"The shorts {too_few}"]
    return ([*training, *shorts_split[0]], [*held_out, *shorts_split[1]]), []


def _hold_out_if_possible(recordings: Sequence[Recording]) -> Split[Recording]:
    return hold_out(recordings) if len(group_by_footage(recordings)) > 1 else ([*recordings], [])


def _is_enough(split: Split[Recording]) -> bool:
    return bool(split[0]) and sum(recording.size for recording in split[1]) >= _MIN_HELD_OUT


class _StoriesTraining(TrainingJob[Recording, TruNet]):
    """What the data says nothing of, the chapters or the shorts, stays as in the current model."""

    def __init__(self, current: Checkpoint[TruNet]) -> None:
        self._current = current
        # The digests of the files that the networks taken from the current model were trained on.
        self._inherited: frozenset[str] = frozenset()

    def load(self, name: str) -> Checkpoint[TruNet]:
        return load_stories_model(name)

    def save(self, path: Path, network: TruNet, trained_on: Iterable[str]) -> None:
        save_stories_model(path, network, {*trained_on, *self._inherited})

    def identifying_arrays(self, recording: Recording) -> Iterator[np.ndarray]:
        streams = recording.streams
        if isinstance(recording, Example):
            yield recording.stories
        else:
            lengths = np.array([recording.lengths.shortest, recording.lengths.longest])
            yield from (recording.labels.spans, recording.labels.grades, lengths)
        if streams.picture is not None:
            yield from (streams.picture.starts, streams.picture.embeddings, streams.picture.hue)
        if streams.sound is not None:
            yield streams.sound
        if streams.words is not None:
            yield from (streams.words.starts, streams.words.ends, streams.words.embeddings)

    def fine_tune(
        self, start: TruNet, training: Sequence[Recording], seed: int, task: Task, checkpoint: Path
    ) -> TruNet:
        (stories, shorts), current, model = _by_kind(training), self._current.network, start
        parts = bool(stories) + bool(shorts)
        if stories:
            model = recipes.fine_tune(start, stories, seed, task.part(0, parts), checkpoint)
        elif can_take_shorts_of(current, start):
            model, self._inherited = with_shorts_of(current, start), self._current.trained_on
        if shorts:
            path = recipes.checkpoint_of(checkpoint, "shorts")
            return fine_tune_shorts(model, shorts, seed, task.part(parts - 1, parts), path)
        if _has_own_shorts(current):
            model, self._inherited = with_shorts_of(model, current), self._current.trained_on
        return model

    def train_on_raw_features(
        self, training: Sequence[Recording], seed: int, task: Task, checkpoint: Path
    ) -> TruNet:
        return recipes.train_on_raw_features(_by_kind(training)[0], seed, task, checkpoint)

    def score(
        self,
        networks: Mapping[str, TruNet],
        training: Sequence[Recording],
        held_out: Sequence[Recording],
        task: Task,
    ) -> TrainingResult:
        (stories, shorts), tuning = _by_kind(held_out), _by_kind(training)[0]
        meter, shorts_meter = SegmentationMeter(), shorts_results.ShortsMeter()
        if stories:
            baselines = BaselineGrid([*tuning, *stories], task).tune_on(tuning)
            for example in stories:
                predictions = {name: predict(model, example) for name, model in networks.items()}
                meter.add(example, predictions | baselines(example))
        for review in shorts:
            task.progress("Scoring")
            shorts_meter.add(
                review, {name: shorts_results.predict(n, review) for name, n in networks.items()}
            )
        return with_shorts_scores(summarise(meter, stories, []), shorts_meter, shorts)

    def objections(self, network: TruNet, result: TrainingResult) -> list[str]:
        video_width = network.config.features.get("picture")
        if network.config.inputs == "raw" and video_width not in (
            None,
            EMBEDDING_DIM + TEXTURE_DIM,
        ):
            return ["It learnt another backbone's raw features, so it cannot read footage."]
        # For stories, `windows` is the number of true stories.
        for kind, count in (("stories", result.windows), ("shorts", result.shorts)):
            if 0 < count < _MIN_HELD_OUT:
                return [f"{count} held-out {kind} are too few; {_MIN_HELD_OUT} are needed."]
        if not (result.story_scores or can_take_shorts_of(self._current.network, network)):
            return [
                "Your current model cannot take shorts of its own, and the new one lacks its "
                "chapters. Train again with your reviews and the data of your current model."
            ]
        return []

    def beats(self, result: TrainingResult, other: str) -> bool:
        """Needs better stories or better shorts, and neither of them worse."""
        gains = []
        if result.story_scores:
            lead = _lead(result.story_scores, other)
            # A higher mean F1 means more exact boundaries.
            gains.append(lead["mean_f1"] if lead["f1_at_50"] >= 0 else -1)
        if result.shorts_scores:
            leads = _lead(result.shorts_scores, other).values()
            gains.append(sum(leads) if min(leads, default=0) >= -_SHORTS_TOLERANCE else -1)
        return min(gains) >= 0 and max(gains) > 0


def _has_own_shorts(model: TruNet) -> bool:
    """Returns whether a model's FF-LSTM for shorts has learnt from the user."""
    shipped = load_stories_model(SHIPPED_MODEL).network.shorts
    assert shipped is not None
    return model.shorts is not None and not all(
        own.equal(other)
        for own, other in zip(
            model.shorts.judge.parameters(), shipped.judge.parameters(), strict=True
        )
    )


def _lead(rows: Sequence[StoryScores], other: str) -> dict[str, float]:
    """Returns how far the new model is ahead of another, in each metric."""
    scores = {row.method: row for row in rows}
    return {m.name: m.value - scores[other][m.name] for m in scores[NEW_MODEL].metrics}
