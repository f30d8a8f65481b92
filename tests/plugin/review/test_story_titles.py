"""Tests how the story review gets its titles in the background, against a fake engine."""

import json
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from dividing_engine import DividingEngine
from locations import STORED
from nextcut.projects.corrections import change_corrections
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.store import read_choices, review_files
from nextcut.projects.story_choices import StoryChoices
from nextcut_proto.errors import ModelUnavailableError
from nextcut_proto.time import Span
from nextcut_proto.values import Correction, TitleKind
from open_review import open_review, titles
from review_page import is_settled

WRITTEN = ["From 0 to 15", "From 15 to 30", "From 30 to 45", "From 45 to 60"]
RATE = 25


@pytest.fixture
def engine():
    return DividingEngine()


@pytest.fixture
def gate(engine):
    """Holds up the engine's titles while it is clear."""
    event = threading.Event()
    engine.before_titles = lambda _: event.wait(60)
    yield event
    event.set()


@pytest.fixture
def opened(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    (path := tmp_path / "talk.mp4").write_bytes(b"video")
    return partial(open_review, path, engine)


@pytest.fixture
def page(opened):
    with opened() as page:
        yield page


def due(state):
    return [story["isTitleDue"] for story in state["stories"]]


def written_lines(page):
    exported = page.until(lambda state: state["export"]["kind"] != "working")["exported"]
    return Path(exported["folder"], exported["files"][0]).read_text().splitlines()


def fail(_):
    raise ModelUnavailableError("The text model crashed.")


def test_the_stories_come_first_and_their_titles_a_few_at_a_time(opened, engine, gate):
    with opened(waits=False, count=6) as page:
        assert due(page.review.state()) == [True] * 6
        gate.set()
        state = page.until(is_settled)
    assert titles(state) == [f"From {n} to {n + 10}" for n in range(0, 60, 10)]
    assert {request.titles for request in engine.requests} == {TitleKind.NONE}
    first, second = engine.title_requests
    assert (len(first.spans), len(second.spans), list(second.taken)) == (4, 2, titles(state)[:4])


def test_a_late_title_replaces_no_typed_one_and_is_no_step_to_undo(opened, gate):
    with opened(waits=False) as page:
        page.review.act("rename", {"id": 1, "title": "Mine"})
        page.review.act("drop", {"id": 4})
        page.review.act("undo", {})
        gate.set()
        assert titles(page.until(is_settled)) == ["Mine", *WRITTEN[1:]]
        assert titles(page.act("redo")) == ["Mine", *WRITTEN[1:]]
        page.act("undo")
        state = page.act("undo")
        assert (titles(state), state["canUndo"]) == (WRITTEN, False)


def test_a_split_and_a_merge_get_new_titles(page, engine):
    assert titles(page.act("merge", id=1)) == ["From 0 to 30", *WRITTEN[2:]]
    split = page.act("split", id=1, frame=28 * RATE)
    assert titles(split) == ["From 0 to 28", "From 28 to 30", *WRITTEN[2:]]
    assert engine.title_requests[-1].taken == tuple(WRITTEN[2:])
    engine.title_requests.clear()
    page.act("undo")
    assert (titles(page.act("undo")), engine.title_requests) == (WRITTEN, [])


@pytest.mark.parametrize("id", [1, 2])
def test_a_typed_title_outlasts_a_merge_a_split_and_a_trim_until_it_is_cleared(page, id):
    page.act("rename", id=id, title="Mine")
    assert titles(page.act("merge", id=1))[0] == "Mine"
    assert titles(page.act("split", id=1, frame=20 * RATE))[:2] == ["Mine", "From 20 to 30"]
    assert titles(page.act("trim", id=1, edge="end", frame=2 * RATE))[0] == "Mine"
    assert titles(page.act("rename", id=1, title=" "))[0] == "From 0 to 2"


def test_small_moves_of_an_edge_keep_the_title_until_they_add_up(page):
    for seconds in (13, 11):
        assert titles(page.act("trim", id=1, edge="end", frame=seconds * RATE)) == WRITTEN
    assert titles(page.act("trim", id=1, edge="end", frame=9 * RATE))[0] == "From 0 to 9"
    assert titles(page.act("add", frame=9 * RATE))[-1] == "From 9 to 15"


def test_a_story_without_words_is_called_by_its_times_at_once(page, engine):
    engine.title_requests.clear()
    assert titles(page.act("trim", id=1, edge="end", frame=5))[0] == "0:00 to 0:00"
    assert not engine.title_requests


def test_a_subject_and_a_return_to_a_count_ask_for_no_title_again(page, engine):
    page.step(1)
    engine.title_requests.clear()
    page.step(-1)
    assert (titles(page.act("set_query", about="bread")), engine.title_requests) == (WRITTEN, [])


def test_writing_waits_for_the_titles_of_its_own_list(opened, gate):
    with opened(waits=False, count=6) as page:
        page.review.act("export", {"preset": "chapters"})
        page.until(lambda state: state["titling"]["isAwaited"])
        page.review.act("set_query", {"count": 2})
        gate.set()
        assert written_lines(page) == [f"0:{n:02} From {n} to {n + 10}" for n in range(0, 60, 10)]


def test_writing_can_be_cancelled_while_it_waits(opened, gate, tmp_path):
    with opened(waits=False) as page:
        page.review.act("export", {"preset": "chapters"})
        page.until(lambda state: state["titling"]["isAwaited"])
        page.review.act("stop", {})
        page.review.export_job.join()
        assert not page.review.state()["titling"]["isAwaited"]
        gate.set()
        assert titles(page.until(is_settled)) == WRITTEN
    assert not list(tmp_path.glob("*.txt"))


def test_titles_that_were_due_at_closing_come_on_reopening_and_are_kept(opened, engine, gate):
    with opened(waits=False) as page:
        page.review.act("merge", {"id": 1})
        page.review.act("rename", {"id": 3, "title": "Mine"})
    gate.set()
    with opened() as page:
        assert titles(page.review.state()) == ["From 0 to 30", "Mine", WRITTEN[3]]
    engine.before_titles = fail
    with opened() as page:
        assert titles(page.review.state()) == ["From 0 to 30", "Mine", WRITTEN[3]]


def test_after_a_failure_the_review_goes_on_and_can_try_again(opened, engine):
    engine.before_titles = fail
    with opened() as page:
        state = page.act("rename", id=1, title="Mine")
        assert (titles(state)[:2], due(state)) == (["Mine", "0:15 to 0:30"], [False] * 4)
        assert (state["titling"]["kind"], len(engine.title_requests)) == ("failed", 1)
        page.review.act("export", {"preset": "chapters"})
        assert written_lines(page)[:2] == ["0:00 Mine", "0:15 Part 2"]
        notes = page.review.state()["exported"]["notes"]
        assert notes == ["Some titles were not written. The text model crashed."]
        engine.before_titles = lambda _: None
        assert titles(page.act("write_titles")) == ["Mine", *WRITTEN[1:]]


def test_a_title_model_that_cannot_be_had_is_noted_and_asked_for_once(opened, engine):
    engine.title_notes.append("The titles are only key phrases.")
    with opened(count=6) as page:
        assert page.step(1)["notes"] == engine.title_notes
    first, *others = (request.titles for request in engine.title_requests)
    assert (first, set(others)) == (TitleKind.WRITTEN, {TitleKind.KEYPHRASES})


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_titles_of_an_older_format_count_as_the_users(opened, engine, version):
    with opened() as page:
        page.act("drop", id=1)
    (path,) = review_files(StoryChoices)
    stored = json.loads(path.read_text())
    old = json.loads((STORED / f"review_stories_v{version}.json").read_text("utf-8"))
    stored["lists"][0]["stories"] = old["lists"][0]["stories"]
    path.write_text(json.dumps(stored | {"version": version}))
    engine.title_requests.clear()
    with opened() as page:
        assert titles(page.review.state()) == ["Café", "0:40 to 1:30"]
        assert titles(page.act("trim", id=1, edge="end", frame=5 * RATE))[0] == "Café"
    saved = read_choices(path, StoryChoices)
    assert (saved.version, [s.title for s in saved.lists[0].stories]) == (5, ["Café", ""])
    assert not engine.title_requests


def test_choices_of_format_4_open_whole():
    shots = read_choices(STORED / "review_shots_v4.json", ShotChoices)
    assert shots == replace(read_choices(STORED / "review_shots_v3.json", ShotChoices), version=4)
    (counted,) = read_choices(STORED / "review_stories_v4.json", StoryChoices).lists
    assert [(story.title, story.is_renamed, story.titled_span) for story in counted.stories] == [
        ("Café", True, None),
        ("Planets", False, Span(40, 70)),
        ("", False, None),
    ]


def test_a_title_with_words_that_were_corrected_since_is_written_again(opened, engine, tmp_path):
    with opened() as page:
        first, second = page.review.state()["stories"][:2]
        page.act("rename", id=first["id"], title="Up to 30, in my words")
    corrected = Correction("to 30", "to thirty")
    change_corrections(tmp_path / "talk.mp4", lambda old: replace(old, corrections=(corrected,)))
    engine.title_requests.clear()
    with opened() as page:
        assert titles(page.act("drop", id=second["id"]))[0] == "Up to 30, in my words"
    (request,) = engine.title_requests
    assert request.spans == (Span(15, 30),)
    assert request.source.corrections[0].corrections == (corrected,)
    (file,) = review_files(StoryChoices)
    assert read_choices(file, StoryChoices).source.corrections == ()
