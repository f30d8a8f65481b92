"""Runs models and baselines on examples, and accumulates their metrics."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet import proposals
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.talk import detector_for
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import Metric, StoryScores
from nextcut_training.stories import metrics
from nextcut_training.stories.baselines import BASELINES, BaselineSegmenter, sliding_windows
from nextcut_training.stories.examples import Example

_PROPOSAL_COUNTS = (1, 5, 10, 20, 50, 100)
# By the name of its row: the `EvidenceWeights` that an ablation of the scene model sets to 0.
_SCENE_ABLATIONS = {
    "without the BAN's odds": ("boundary",),
    "without cohesion": ("cohesion",),
    "without persistence": ("persistence",),
    "without the FF-LSTM": ("iou", "classifier"),
    "without its classifier": ("classifier",),
}


@dataclass(frozen=True)
class Prediction:
    """What one method predicts for one recording. A field is None if the method lacks it."""

    # The start and end of each selected story, in seconds of the streams. They do not overlap.
    stories: np.ndarray | None = None
    # Scored proposals, best first, for mAP and average recall.
    ranked: ScoredIntervals | None = None
    # A boundary score for each whole second.
    boundary: Floats | None = None


# By the name of the method.
Predictions = dict[str, Prediction]


def predict(model: TruNet, example: Example) -> Prediction:
    """Runs a model on an example as the engine does."""
    return _predict_with(detector_for(model, example.streams))


def predict_ablations(model: TruNet, example: Example) -> Predictions:
    """Returns the predictions of a model and of its ablations, by the name of their row.

    The ablations give the detector each source of proposals alone, and the model each stream alone.
    For scenes, they also leave out each kind of evidence.
    """
    detector, segmenter = detector_for(model, example.streams), BaselineSegmenter(example.streams)
    scores, default = detector.boundary_scores, _predict_with(detector)
    sources = {
        "TAG + BAN": proposals.with_sections(scores, example.streams.breaks),
        "BAN": proposals.from_ban(scores),
        "TAG": proposals.from_tag(scores),
        "sliding window": sliding_windows(scores.seconds, scores.typical_seconds),
        "KTS proposals": np.unique(
            np.vstack([segment(segmenter) for segment in BASELINES["KTS"]]), axis=0
        ),
    }
    predictions = {"default": default}
    if (scenes := detector.scene_model) is not None:
        for name, left_out in _SCENE_ABLATIONS.items():
            weights = replace(scenes.weights, **dict.fromkeys(left_out, 0.0))
            predictions[name] = Prediction(replace(scenes, weights=weights).detect().spans)
    elif type(detector) is StoryDetector:
        # These are the very proposals that the default selects from.
        del sources["TAG + BAN"]
        predictions["TAG + BAN"] = replace(default, boundary=None)
    predictions |= {
        name: _predict_from_proposals(detector, spans) for name, spans in sources.items()
    }
    predictions["told the count"] = Prediction(detector.divide(example.size).spans)
    predictions["strongest boundaries"] = Prediction(_strongest_boundaries(scores))
    for stream in (present := example.streams.present):
        predictions[f"{stream} alone"] = (
            predict(model, example.only(stream)) if present[1:] else default
        )
    return predictions


def _strongest_boundaries(scores: BoundaryScores) -> Ints:
    """Returns the stories that the BAN gives alone, without proposals."""
    count = round(scores.seconds / scores.typical_seconds)
    peaks = scores.find_peaks(scores.typical_seconds / 4)[: max(0, count - 1)]
    edges = np.unique([0, *peaks, scores.seconds])
    return np.stack([edges[:-1], edges[1:]], 1)


def _predict_with(detector: StoryDetector) -> Prediction:
    ranked = detector.scored_proposals.apply_nms()
    return Prediction(detector.detect().spans, ranked, detector.boundary_scores.boundary)


def _predict_from_proposals(detector: StoryDetector, spans: Ints) -> Prediction:
    """Scores the proposals as the detector does its own, and selects stories from them."""
    scored = detector.score(spans)
    return Prediction(detector.select(scored).spans, scored.apply_nms())


class BaselineGrid:
    """The segmentation of each example by every setting of every baseline.

    They are computed once, so that the settings can be tuned on any subset of the examples.
    """

    def __init__(self, examples: Sequence[Example], task: Task) -> None:
        self._segmentations: dict[str, dict[str, list[Ints]]] = {}
        for index, example in enumerate(examples):
            task.progress("Running the baselines", index / len(examples))
            segmenter = BaselineSegmenter(example.streams)
            self._segmentations[example.name] = {
                name: [segment(segmenter) for segment in settings]
                for name, settings in BASELINES.items()
            }

    def tune_on(self, examples: Sequence[Example]) -> Callable[[Example], Predictions]:
        """Returns a function that gives an example's predictions by all the baselines.

        Each baseline uses the setting that has the best mean F1 on `examples`.
        """

        def f1s(name: str, example: Example) -> list[float]:
            segmentations = self._segmentations[example.name][name]
            return [
                metrics.f1(example.to_recording_time(spans), example.ground_truth).mean()
                for spans in segmentations
            ]

        best = {n: int(np.mean([f1s(n, e) for e in examples], 0).argmax()) for n in BASELINES}

        def predictions(example: Example) -> Predictions:
            segmentations = {
                name: self._segmentations[example.name][name][setting]
                for name, setting in best.items()
            }
            # Baselines do not score their stories, so they get no ranking metrics.
            unranked = {name: Prediction(spans) for name, spans in segmentations.items()}
            distance = BaselineSegmenter(example.streams).neighbour_distance()
            return unranked | {"distance between neighbours": Prediction(boundary=distance)}

        return predictions


class SegmentationMeter:
    """Accumulates F1, boundary AP, average recall and mAP over recordings, for several methods.

    mAP pools the proposals of all recordings. The other metrics are means over the recordings.
    """

    def __init__(self) -> None:
        # By method and metric: one value for each recording.
        self._values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        # By method: each recording's matches, proposal scores and number of true stories.
        self._ranked: dict[str, list[tuple[np.ndarray, Floats, int]]] = defaultdict(list)

    def add(self, example: Example, predictions: Mapping[str, Prediction]) -> None:
        """Scores each method's prediction for one example."""
        truth = example.ground_truth
        for method, prediction in predictions.items():
            values = self._values[method]
            if prediction.stories is not None:
                f1 = metrics.f1(example.to_recording_time(prediction.stories), truth)
                values["f1_at_50"].append(f1[0])
                values["mean_f1"].append(f1.mean())
            if prediction.boundary is not None:
                ap = metrics.boundary_ap(
                    prediction.boundary, example.boundary_candidates(), example.stories
                )
                values["boundary_ap"] += [] if ap is None else [ap]
            if prediction.ranked is not None:
                ranked = ScoredIntervals(
                    example.to_recording_time(prediction.ranked.spans), prediction.ranked.scores
                )
                self._ranked[method].append(
                    (metrics.match_to_truth(ranked.spans, truth), ranked.scores, len(truth))
                )
                for count in _PROPOSAL_COUNTS:
                    values[f"ar_at_{count}"].append(metrics.average_recall(ranked, truth, count))

    def per_recording(self, method: str, metric: str) -> Floats:
        """Returns one metric of a method, in percent, for each recording added so far."""
        return np.array([100 * value for value in self._values[method][metric]])

    def totals(self) -> tuple[StoryScores, ...]:
        """Returns each method's metrics over all the recordings added, in percent."""
        return tuple(StoryScores(method, self._metrics(method)) for method in self._values)

    def _metrics(self, method: str) -> tuple[Metric, ...]:
        totals = {name: fmean(values) for name, values in self._values[method].items() if values}
        if self._ranked[method]:
            hits, scores, counts = zip(*self._ranked[method], strict=True)
            aps = [
                metrics.average_precision(row, np.concatenate(scores), sum(counts))
                for row in np.hstack(hits)
            ]
            totals |= {
                "map": fmean(aps),
                "map_at_50": aps[0],
                "map_at_70": aps[4],
                "map_at_90": aps[8],
            }
        return tuple(Metric(name, round(100 * float(value), 2)) for name, value in totals.items())
