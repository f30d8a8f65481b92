"""Tests what the story review says about each short, against a fake engine."""

from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest

from dividing_engine import CHECK, NOTE_ON_FEW, STRENGTH, DividingEngine
from nextcut.review.stories import edits
from nextcut.review.stories.verdicts import is_note_on_few
from nextcut_engine.stories.shorts import _notes_on_few
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import ShortsVerdict, Story
from open_review import open_review

RATE = 25


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    (path := tmp_path / "talk.mp4").write_bytes(b"video")
    return partial(open_review, path, DividingEngine(), length="10-20")


def verdicts(state):
    return [story["verdict"] for story in state["stories"]]


def has_verdict(state):
    return [verdict is not None for verdict in verdicts(state)]


def test_only_a_short_has_a_verdict_whose_checks_are_set_apart(opened):
    with opened() as page:
        first = verdicts(page.review.state())[0]
        assert not any(has_verdict(page.act("set_query", length="")))
    assert first == {
        "standsAlone": 0.5,
        "interest": 0.7,
        "strengths": [STRENGTH],
        "checks": [CHECK],
    }


@pytest.mark.parametrize(
    ("action", "values", "expected"),
    [
        ("trim", {"edge": "first", "frame": 17 * RATE}, [True, False, True, True]),
        ("trim", {"edge": "end", "frame": 33 * RATE}, [True, False, False, True]),
        ("split", {"frame": 20 * RATE}, [True, False, False, True, True]),
        ("merge", {}, [True, False, True]),
    ],
)
def test_an_edit_drops_the_verdicts_of_what_it_changes_until_it_is_undone(
    opened, action, values, expected
):
    with opened() as page:
        before = verdicts(page.review.state())
        assert has_verdict(page.act(action, id=2, **values)) == expected
        assert verdicts(page.act("undo")) == before
        after = verdicts(page.act("redo"))
    with opened() as page:
        assert verdicts(page.review.state()) == after


def test_a_verdict_outlasts_what_leaves_the_edges_alone(opened):
    with opened() as page:
        before = verdicts(page.review.state())
        page.act("trim", id=2, edge="first", frame=15 * RATE)
        page.act("rename", id=2, title="Mine")
        page.act("drop", id=2)
        page.act("restore", id=2)
        assert verdicts(page.act("set_query", about="bread")) == before


def test_a_dropped_short_loses_its_verdict_when_another_grows_into_it(opened):
    with opened() as page:
        page.act("drop", id=2)
        page.act("trim", id=1, edge="end", frame=20 * RATE)
        assert has_verdict(page.act("restore", id=2)) == [False, False, True, True]


def test_a_verdict_outlasts_the_move_to_exact_edges():
    verdict = ShortsVerdict(0.5, 0.5)
    coarse, exact = ([Story(Span(F(0), F(end)), 1, "", verdict=verdict)] for end in (20, 21))
    (story,) = edits.refine_edges(edits.from_stories(coarse), coarse, exact)
    assert (story.span, story.verdict) == (exact[0].span, verdict)


def test_the_note_on_few_goes_with_its_length_even_to_a_saved_list(opened):
    with opened() as page:
        state = page.act("drop", id=4)
        assert (state["noteOnFew"], state["notes"]) == (NOTE_ON_FEW, [])
    with opened(length="30-90") as page:
        assert page.review.state()["noteOnFew"] == ""
        assert page.act("set_query", length="10-20")["noteOnFew"] == NOTE_ON_FEW


def test_a_saved_list_opens_even_if_the_engine_finds_nothing_of_its_length(opened, monkeypatch):
    def find_nothing(engine, request, on_early):
        raise NothingFoundError("There is no passage of that length.")

    with opened() as page:
        page.act("drop", id=4)
    with opened(length="30-90") as page:
        monkeypatch.setattr(DividingEngine, "find_stories", find_nothing)
        state = page.act("set_query", length="10-20")
    assert (state["search"]["kind"], len(state["stories"])) == ("idle", 4)


@pytest.mark.parametrize("good", [0, 1, 2])
def test_each_wording_of_the_engines_note_is_recognised(good):
    (note,) = _notes_on_few(np.arange(9) < good, None, 3600)
    assert is_note_on_few(note)
