"""Splits the coarse tier's samples into shots, by how similar each sample is to earlier ones.

This decodes nothing, but places a cut only between two samples, and misses jump cuts. The true cuts
are found by `shot_detection`.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.arrays import Flags, Floats, l2_normalize
from nextcut_proto.time import Span


@dataclass(frozen=True)
class ShotThresholds:
    """The cosine similarities below which a sample starts a new shot. None turns a test off."""

    # Of its embedding to that of the sample before.
    previous: float
    # Of its colour layout to that of the sample before.
    layout: float | None = None
    # Of its embedding to that of its shot's first sample, which ends a shot that drifts slowly.
    first: float | None = None
    # Whether each blank sample is a shot of its own.
    splits_at_blanks: bool = False


# TruNet's shots. Trained models depend on these values, users' own too, so they must not change.
TRUNET_SHOTS = ShotThresholds(previous=0.62, layout=0.5, first=0.45)
# For next-shot candidates. In a raw take, the camera's movement can pass for a possible cut.
POSSIBLE_CUTS = ShotThresholds(previous=0.72)
CERTAIN_CUTS = ShotThresholds(previous=0.5)
# Errs towards a change, because it decides where frames need not be decoded. The layout is needed
# because embeddings alone confuse two similar subjects.
VIEW_CHANGES = ShotThresholds(previous=0.8, layout=0.7, splits_at_blanks=True)


def find_shot_starts(
    features: FrameFeatures, thresholds: ShotThresholds, rows: slice = slice(None)
) -> Flags:
    """Returns whether each of the rows starts a new shot. For the first row, this is False."""
    embeddings = l2_normalize(features.embedding[rows].astype(np.float32))
    starts = np.zeros(len(embeddings), bool)
    starts[1:] = _consecutive_cosines(embeddings) < thresholds.previous
    if thresholds.layout is not None:
        layouts = features.colour_layout[rows].astype(np.float32)
        layouts = l2_normalize(layouts - layouts.mean(1, keepdims=True) + 1)
        starts[1:] |= _consecutive_cosines(layouts) < thresholds.layout
    if thresholds.splits_at_blanks:
        blank = features.is_blank[rows]
        starts[1:] |= blank[1:] | blank[:-1]
    if thresholds.first is not None:
        first = 0
        for row in range(1, len(starts)):
            if starts[row] or embeddings[row] @ embeddings[first] < thresholds.first:
                starts[row], first = True, row
    return starts


def find_view_changes(features: FrameFeatures, span: Span, file_end: Fraction) -> list[Span]:
    """Returns the gaps between two samples in which the view changes, in and around a span.

    The time after a file's last sample counts as one.
    """
    first, end = np.searchsorted(features.seconds, [float(span.start), float(span.end)])
    rows = slice(max(0, first - 1), end + 1)
    times = [Fraction(seconds).limit_denominator(10**6) for seconds in features.seconds[rows]]
    changes = find_shot_starts(features, VIEW_CHANGES, rows)
    gaps = [Span(times[row - 1], times[row]) for row in np.flatnonzero(changes)]
    return gaps + [Span(times[-1], max(times[-1], file_end))] * bool(end == len(features.seconds))


def _consecutive_cosines(unit_rows: Floats) -> Floats:
    return np.asarray(np.sum(unit_rows[1:] * unit_rows[:-1], axis=1))
