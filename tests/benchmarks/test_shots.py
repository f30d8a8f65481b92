"""Tests how the shot benchmark matches detected cuts with labelled ones."""

from fractions import Fraction as F

import pytest

from benchmarks.shots import match_cuts
from benchmarks.transitions import judge
from fake_engine import media_info
from nextcut_proto.time import Span


def test_the_benchmark_matches_cuts_one_to_one():
    result = match_cuts([1.0, 1.05, 5.0, 9.5], [1.02, 5.2, 9.5], tolerance=0.1)
    assert (result.matched, result.found, result.labelled) == (2, 4, 3)
    assert result.f1 == pytest.approx(4 / 7)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(0, 20), (40, 60)], (True, True, True, 0)),
        ([(0, 30), (30, 60)], (True, True, False, 0)),
        ([(0, 5), (5, 20), (50, 60)], (True, False, True, 1)),
        ([(0, 60)], (False, False, False, 0)),
    ],
)
def test_a_transition_is_judged_by_its_middle_and_by_its_span(edges, expected):
    shots = [Span(F(first, 24), F(end, 24)) for first, end in edges]
    assert judge(Span(F(20, 24), F(40, 24)), media_info("a.mp4", F(24)), shots) == expected
