"""Tests what is reported of the shots that the engine has found."""

from fractions import Fraction as F

from fake_engine import media_info
from nextcut.workflows.shots import ShotList
from nextcut_proto.time import Span
from nextcut_proto.values import Scale, Shot


def test_a_transition_has_its_whole_span_and_one_cut_at_its_middle_frame():
    edges = [(0, 50), (50, 100), (110, 200), (205, 300)]
    shots = tuple(Shot(Span(F(a, 25), F(b, 25)), Scale.LONG) for a, b in edges)
    found = ShotList(media_info("film.mp4"), shots)
    assert [25 * time for time in found.cuts] == [50, 105, 203]
    assert found.transitions[:2] == [Span(F(4), F(110, 25)), Span(F(8), F(205, 25))]
