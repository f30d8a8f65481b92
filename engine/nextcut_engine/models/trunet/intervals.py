"""Measures the overlap of intervals, and selects among scored ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints

_NMS_IOU = 0.6


@dataclass(frozen=True)
class ScoredIntervals:
    """Intervals of a recording, each with a score."""

    # Starts and exclusive ends in seconds, with shape (intervals, 2).
    spans: np.ndarray
    # From 0 to 1.
    scores: Floats

    def take(self, rows: np.ndarray) -> "ScoredIntervals":
        """Returns the intervals that these indices or this mask select."""
        return ScoredIntervals(self.spans[rows], self.scores[rows])

    def apply_nms(self) -> "ScoredIntervals":
        """Returns the intervals best first, without near duplicates. They may still overlap."""
        return self.take(nms(self.spans, self.scores, _NMS_IOU))


def iou(spans: np.ndarray, others: np.ndarray) -> Floats:
    """Returns the intersection over union of every pair, with shape (len(spans), len(others))."""
    starts, ends = spans[:, :1], spans[:, 1:]
    intersection = (np.minimum(ends, others[:, 1]) - np.maximum(starts, others[:, 0])).clip(0, None)
    union = ends - starts + others[:, 1] - others[:, 0] - intersection
    return np.asarray(intersection / np.maximum(union, 1e-9))


def nms(spans: np.ndarray, scores: Floats, max_iou: float) -> Ints:
    """Applies non-maximum suppression, and returns the rows that remain, best first.

    A span is dropped if its IoU with a better one that remains is above `max_iou`.
    """
    order = np.argsort(-scores, kind="stable")
    keep = []
    while len(order):
        keep.append(order[0])
        order = order[1:][iou(spans[order[:1]], spans[order[1:]])[0] <= max_iou]
    return np.array(keep, int)


def max_weight_non_overlapping(spans: np.ndarray, weights: Floats) -> Ints:
    """Returns the rows of the non-overlapping spans with the greatest total weight, in time order.

    This is weighted interval scheduling, solved by dynamic programming.
    """
    order = np.argsort(spans[:, 1], kind="stable")
    num_before = np.searchsorted(spans[order, 1], spans[order, 0], "right")
    totals = np.zeros(len(order) + 1)
    for position, row in enumerate(order):
        totals[position + 1] = max(totals[position], totals[num_before[position]] + weights[row])
    chosen = []
    position = len(order)
    while position:
        if totals[position] > totals[position - 1]:
            chosen.append(order[position - 1])
            position = num_before[position - 1]
        else:
            position -= 1
    return np.array(chosen[::-1], int)


def crosses(spans: np.ndarray, seconds: Ints) -> Flags:
    """Returns whether each span has one of these sorted times strictly inside it."""
    return np.searchsorted(seconds, spans[:, 0], "right") < np.searchsorted(seconds, spans[:, 1])


def expected_overlap_scores(
    spans: np.ndarray,
    others: np.ndarray,
    probabilities: Floats,
    score: Callable[[Floats], np.ndarray],
    chunk_size: int,
) -> Floats:
    """Sums, for each span, the `score` of its IoU with each of the `others` times its probability.

    An IoU of 0 must score 0. It is quickest if the spans are in time order.
    """
    expected = []
    for chunk in np.array_split(spans, len(spans) // chunk_size + 1):
        near = (others[:, 1] > chunk[:, 0].min()) & (others[:, 0] < chunk[:, 1].max())
        expected.append(score(iou(chunk, others[near])) @ probabilities[near])
    return np.concatenate(expected)
