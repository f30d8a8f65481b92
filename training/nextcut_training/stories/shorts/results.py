"""Runs the networks for shorts on judged recordings, and accumulates their metrics."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from torch import nn

from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.intervals import ScoredIntervals, iou
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.shorts.proposals import MATCHING_IOU, LengthRange
from nextcut_engine.models.trunet.shorts.selection import select
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts_ranking import rank_spoken
from nextcut_engine.stories.shorts import with_shorts_networks
from nextcut_proto.values import Metric, StoryScores
from nextcut_training.stories.examples import Example
from nextcut_training.stories.results import Prediction, SegmentationMeter
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.labels import SAME_PLACE_IOU

TOP = 5


@dataclass(frozen=True)
class ShortsPrediction:
    """What one method predicts for one recording, in seconds of the streams."""

    proposals: ScoredIntervals
    # The best `TOP` that do not overlap, or fewer.
    top: np.ndarray


def predict(model: TruNet, example: JudgedShorts) -> ShortsPrediction:
    """Runs a model on a recording as the engine does."""
    model = with_shorts_networks(model)
    assert model.shorts is not None
    return predict_with(model.shorts.judge, example.sentence_scores(model), example.lengths)


def predict_with(
    judge: nn.Module | None, sentences: SentenceScores, lengths: LengthRange
) -> ShortsPrediction:
    """Ranks and selects the shorts with this network in the FF-LSTM's place, or with none."""
    ranked = rank_spoken(judge, sentences, lengths)
    spans = ranked.points.times(ranked.edges)
    rows, _ = select(ranked.edges, ranked.scores, sentences.content(ranked.edges), TOP)
    return ShortsPrediction(ScoredIntervals(spans, ranked.scores), spans[rows[:TOP]])


class ShortsMeter:
    """Accumulates the metrics of shorts over recordings, for several methods.

    Precision and recall need complete labels. A review has metrics of its own.
    """

    def __init__(self) -> None:
        self._retrieval = SegmentationMeter()
        # By method and metric: a value for each short, or for each pair of them.
        self._values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, example: JudgedShorts, predictions: Mapping[str, ShortsPrediction]) -> None:
        """Scores each method's prediction for one recording."""
        passages = example.passages
        for method, prediction in predictions.items():
            values = self._values[method]
            if example.labels.is_complete:
                # A place among the best five that stays empty is a miss.
                matches = np.zeros((TOP, len(passages)))
                matches[: len(prediction.top)] = iou(prediction.top, passages) >= MATCHING_IOU
                values["top_5_any"].extend(matches.max(1))
                values["top_5_good"].extend((matches * example.is_good).max(1))
                self._retrieval.add(
                    Example(example.name, example.sources, example.streams, passages),
                    {method: Prediction(ranked=prediction.proposals.apply_nms())},
                )
            else:
                scores, overlaps = _score_and_overlap(prediction.proposals, passages)
                leads = scores[example.is_good, None] - scores[~example.is_good]
                values["kept_above_dropped"].extend((np.sign(leads).ravel() + 1) / 2)
                values["kept_iou"].extend(overlaps[example.is_good])

    def totals(self) -> tuple[StoryScores, ...]:
        """Returns each method's metrics over all the recordings added, in percent."""
        retrieval = {row.method: row for row in self._retrieval.totals()}
        rows = []
        for method, by_name in self._values.items():
            row = retrieval.get(method, StoryScores(method, ()))
            means = (Metric(name, round(100 * fmean(v), 2)) for name, v in by_name.items() if v)
            rows.append(replace(row, metrics=(*means, *row.metrics)))
        return tuple(rows)


def _score_and_overlap(proposals: ScoredIntervals, passages: Floats) -> tuple[Floats, Floats]:
    """Returns the score and the IoU of the best proposal at each passage's place, or zeros."""
    overlaps = np.vstack([np.zeros(len(passages)), iou(proposals.spans, passages)])
    scores = np.append(0, proposals.scores)[:, None] * (overlaps >= SAME_PLACE_IOU)
    return scores.max(0), overlaps[scores.argmax(0), np.arange(len(passages))]
