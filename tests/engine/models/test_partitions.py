"""Tests the distribution over partitions, and cutting into a given number of stories."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.models.trunet.intervals import crosses
from nextcut_engine.models.trunet.partitions import Partitions, best_tiling
from programmes import scene_example, text_stream

SHIPPED = load_stories_model("shipped").network


def every_partition(times):
    inner = times[1:-1]
    for size in range(len(inner) + 1):
        for cuts in combinations(inner, size):
            yield list(pairwise([times[0], *cuts, times[-1]]))


@pytest.fixture
def partitions():
    boundary = np.full(301, -10.0)
    boundary[[40, 90, 130, 170, 210, 260]] = 1, 3, -1, 0, 2, -2
    return Partitions.of(BoundaryScores(np.zeros(300), boundary, 100, np.ones(3), None), 3, ())


def test_the_marginals_are_those_of_listing_every_partition(partitions):
    spans = list(map(tuple, partitions.times[partitions.edges].tolist()))
    weights, totals = dict(zip(spans, partitions.log_weights, strict=True)), dict.fromkeys(spans, 0)
    everything = 0
    for stories in every_partition(partitions.times.tolist()):
        weight = np.exp(sum(weights[story] for story in stories))
        everything += weight
        totals |= {story: totals[story] + weight for story in stories}
    assert partitions.marginals == pytest.approx(np.array(list(totals.values())) / everything)
    assert partitions.marginals.sum() == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("count", [1.1, 3, 6.5])
def test_a_reweighted_distribution_can_be_tilted_to_any_count(partitions, count):
    factors = 20 * np.random.default_rng(0).random(len(partitions.edges))
    tilted = partitions.reweighted(factors).with_count(count)
    assert tilted.marginals.sum() == pytest.approx(count, rel=0.05)


@pytest.mark.parametrize("count", [None, 1, 2, 4, 7])
def test_the_tiling_is_the_best_of_all(partitions, count):
    spans = partitions.times[partitions.edges]
    gains = np.random.default_rng(0).standard_normal(len(spans))
    by_span = dict(zip(map(tuple, spans.tolist()), gains, strict=True))
    allowed = (p for p in every_partition(partitions.times.tolist()) if count in (None, len(p)))
    best = max(allowed, key=lambda stories: sum(map(by_span.get, stories)))
    assert list(map(tuple, spans[best_tiling(spans, gains, count)].tolist())) == best


@pytest.mark.parametrize("breaks", [(), (100, 300, 310)])
def test_any_count_is_met_and_the_true_one_finds_the_scenes(breaks):
    example = scene_example(0)
    detector = StoryDetector(SHIPPED, replace(example.streams, breaks=breaks))
    for count in (1, 2, 3, 4, 5, 9, 20, 60):
        spans = detector.divide(count).spans
        assert len(spans) == count
        assert [0, *spans[:, 1]] == [*spans[:, 0], example.streams.seconds]
        assert count <= len(breaks) or not crosses(spans, np.array(breaks, int)).any()
    if not breaks:
        assert detector.divide(example.size).spans == pytest.approx(example.stories, abs=1)


@pytest.mark.parametrize("sentences", [1, 4])
def test_there_are_no_more_stories_than_sentences(sentences):
    text = text_stream([(5 * n, 5 * n + 4.9) for n in range(sentences)])
    assert (
        len(StoryDetector(SHIPPED, Streams(5 * sentences, words=text)).divide(9).spans) == sentences
    )
