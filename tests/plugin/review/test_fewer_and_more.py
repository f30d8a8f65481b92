"""Tests the story review's Fewer and More, against a fake engine."""

from functools import partial

import pytest

from dividing_engine import MAX_COUNT, MODEL_COUNT, DividingEngine
from nextcut.review.stories import search
from nextcut.workflows.learning.from_reviews import iter_reviewed_stories
from nextcut_proto.errors import BadRequestError
from open_review import open_review, titles

NO_ROOM = f"The recording has room for only {MAX_COUNT} stories."


@pytest.fixture
def engine():
    return DividingEngine()


@pytest.fixture
def opened(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    (path := tmp_path / "talk.mp4").write_bytes(b"video")
    return partial(open_review, path, engine)


@pytest.fixture
def page(opened):
    with opened() as page:
        yield page


def test_each_count_keeps_its_edits_and_so_does_the_models_list(page):
    auto = page.act("rename", id=1, title="Auto")
    assert auto["count"] == {"value": 4, "isAuto": True, "hasFewer": True, "hasMore": True}
    assert titles(page.step(1)) == [f"From {n} to {n + 12}" for n in range(0, 60, 12)]
    five = page.act("merge", id=1)
    assert (len(five["stories"]), five["count"]["value"], five["count"]["isAuto"]) == (4, 5, False)
    assert len(page.step(1)["stories"]) == 6
    assert page.step(-1)["stories"] == five["stories"]
    back = page.step(-1)
    assert (back["stories"], back["count"]) == (auto["stories"], auto["count"])
    page.step(1)
    assert page.act("set_query", count=0)["stories"] == auto["stories"]
    assert page.act("undo")["stories"] == five["stories"]
    assert page.act("redo")["stories"] == auto["stories"]


def test_a_count_outlasts_a_length_a_subject_and_the_review(opened, engine):
    with opened(count=6) as page:
        mine = titles(page.act("rename", id=1, title="Mine"))
        shorts = page.act("set_query", length="10-20")
        assert "Mine" not in titles(shorts)
        assert (engine.requests[-1].count, page.step(1)["stories"]) == (None, shorts["stories"])
        assert titles(page.act("set_query", length="", about="bread")) == mine
        page.act("set_query", length="10-20")
    with opened(count=6) as page:
        assert titles(page.review.state()) == mine
    with opened() as page:
        assert titles(page.review.state()) == mine


def test_a_list_for_the_models_own_number_stays_within_reach(opened):
    with opened(count=MODEL_COUNT) as page:
        page.act("rename", id=1, title="Counted")
        page.act("set_query", count=0)
        page.act("rename", id=1, title="Auto")
        assert titles(page.step(1, -1))[0] == "Counted"
        assert titles(page.act("set_query", count=0))[0] == "Auto"


def test_quick_presses_add_up_and_only_the_last_is_searched_exactly(page, engine, monkeypatch):
    monkeypatch.setattr(search, "_SETTLE_SECONDS", 600)
    monkeypatch.setattr("nextcut.projects.store._GESTURE_SECONDS", 600)
    engine.requests.clear()
    for _ in range(3):
        page.review.act("step_count", {"step": 1})
    page.until(lambda state: len(state["stories"]) == MODEL_COUNT + 3)
    monkeypatch.setattr(search, "_SETTLE_SECONDS", 0)
    assert len(page.step(1)["stories"]) == MODEL_COUNT + 4
    assert [r.count for r in engine.requests if not r.coarse_only] == [MODEL_COUNT + 4]
    assert page.act("undo")["count"]["isAuto"]


def test_fewer_stops_at_one(page):
    state = page.step(*[-1] * (MODEL_COUNT + 1))
    assert (titles(state), state["count"]["hasFewer"]) == (["From 0 to 60"], False)
    assert len(page.step(1)["stories"]) == 2


def test_more_stops_at_what_fits_and_that_list_keeps_its_edits(opened):
    with opened(count=1000) as page:
        full = page.act("rename", id=1, title="Mine")
        assert (full["count"]["value"], full["count"]["hasMore"]) == (MAX_COUNT, False)
        assert full["notes"] == [NO_ROOM]
    with opened() as page:
        assert titles(page.step(1)) == titles(full)
        fewer = page.step(-1)
        assert (len(fewer["stories"]), fewer["notes"]) == (MAX_COUNT - 1, [])
        assert titles(page.step(1)) == titles(full)
    with opened() as page:
        state = page.step(1)
        assert (titles(state), state["notes"]) == (titles(full), [NO_ROOM])


def test_a_list_stays_within_reach_when_the_engine_finds_less_room(opened, monkeypatch):
    with opened(count=9) as page:
        mine = titles(page.act("rename", id=1, title="Mine"))
    monkeypatch.setattr("dividing_engine.MAX_COUNT", 6)
    with opened() as page:
        assert titles(page.review.state()) == mine
        assert len(page.step(-1)["stories"]) == 6
        assert titles(page.step(1)) == mine


@pytest.mark.parametrize("query", [{"count": -1}, {"count": 1001}, {"count": 3, "length": "5-9"}])
def test_a_bad_count_is_refused_and_not_saved(page, query):
    with pytest.raises(BadRequestError, match=r"^count "):
        page.act("set_query", **query)
    assert not page.review.state()["canUndo"]


def test_the_chapters_are_as_many_and_the_list_teaches_the_model(opened, engine):
    engine.start = 15
    with opened(count=3) as page:
        page.act("choose_preset", preset="chapters")
        state = page.act("rename", id=1, title="Mine")
    assert state["chapters"] == [
        "0:00 Mine",
        "0:30 From 30 to 45",
        "0:45 From 45 to 60",
    ]
    (example,) = iter_reviewed_stories([])
    assert [span.end for span in example.stories] == [30, 45, 60]
