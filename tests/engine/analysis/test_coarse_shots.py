"""Tests where each preset splits the coarse samples into shots."""

from fractions import Fraction as F

import numpy as np
import pytest

from nextcut_engine.analysis.coarse_shots import (
    CERTAIN_CUTS,
    POSSIBLE_CUTS,
    TRUNET_SHOTS,
    VIEW_CHANGES,
    find_shot_starts,
    find_view_changes,
)
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_proto.time import Span


def turning(cosines):
    """Returns unit rows with a mean of 0, of which each has the given cosine to the one before."""
    angles = np.cumsum([0, *np.arccos(cosines)])
    x, y = np.cos(angles), np.sin(angles)
    return np.stack([x, -x, y, -y], axis=1) / np.sqrt(2)


def samples(cosines, layout_cosines=None, blank=()):
    count = len(cosines) + 1
    level, unused = np.where(np.isin(range(count), blank), 0, 100), np.zeros(count)
    return FrameFeatures(
        seconds=2.0 * np.arange(count),
        embedding=turning(cosines),
        texture=unused,
        hue=unused,
        colour_layout=128 + 127 * turning(layout_cosines or np.ones(count - 1)),
        brightness=level,
        contrast=level,
        sharpness=unused,
    )


def starts(features, thresholds):
    return np.flatnonzero(find_shot_starts(features, thresholds)).tolist()


@pytest.mark.parametrize(
    ("thresholds", "cosine"),
    [(TRUNET_SHOTS, 0.62), (POSSIBLE_CUTS, 0.72), (CERTAIN_CUTS, 0.5), (VIEW_CHANGES, 0.8)],
)
def test_a_different_embedding_starts_a_shot(thresholds, cosine):
    assert starts(samples([cosine - 0.005, cosine + 0.005]), thresholds) == [1]
    assert starts(samples([]), thresholds) == []


@pytest.mark.parametrize(("thresholds", "cosine"), [(TRUNET_SHOTS, 0.5), (VIEW_CHANGES, 0.7)])
def test_a_different_layout_starts_a_shot_except_among_candidates(thresholds, cosine):
    features = samples([1, 1], [cosine - 0.005, cosine + 0.005])
    assert starts(features, thresholds) == [1]
    assert starts(features, POSSIBLE_CUTS) == []


def test_a_slow_drift_ends_a_shot_for_trunet_only():
    # Two such steps make a cosine of 0.62, and three of 0.22.
    features = samples([0.9] * 7)
    assert starts(features, TRUNET_SHOTS) == [3, 6]
    assert starts(features, VIEW_CHANGES) == []


def test_a_blank_sample_interrupts_a_view():
    features = samples([1] * 5, blank=[3])
    assert starts(features, VIEW_CHANGES) == [3, 4]
    assert starts(features, TRUNET_SHOTS) == []
    assert find_view_changes(features, Span(F(1), F(3)), F(11)) == []
    assert find_view_changes(features, Span(F(1), F(5)), F(11)) == [Span(F(4), F(6))]
    assert find_view_changes(features, Span(F(10), F(11)), F(11)) == [Span(F(10), F(11))]
