"""Tests the stories that a review shows while its recording is transcribed, with a fake engine."""

from queue import SimpleQueue

import pytest
from playwright.sync_api import expect

from folders import move_user
from nextcut.projects.store import review_files
from nextcut.projects.story_choices import StoryChoices
from open_home import HomeEngine, recordings, served_home
from open_review import open_review, served_review
from page_audit import audit
from review_page import ReviewClient, frame_ranges
from speaking_engine import RATE, SpeakingEngine


class TranscribingEngine(SpeakingEngine):
    """Has enough of an engine for the home page too."""

    list_downloads, missing = HomeEngine.list_downloads, ()

    def __init__(self):
        super().__init__()
        self.transcribed = SimpleQueue()


@pytest.fixture
def engine():
    return TranscribingEngine()


@pytest.fixture
def talk(never_the_users_home, tmp_path_factory, tmp_path, monkeypatch):
    """A recording, in a home without the reviews and projects of the tests before."""
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path_factory.mktemp("home")))
    return recordings(tmp_path, "talk.mp4")[0]


def transcribe(engine, review, seconds):
    """Lets the transcript reach so far, and returns the state that shows its stories."""
    engine.transcribed.put(seconds)
    return review.until(lambda state: state["early"] and state["early"]["end"] == seconds * RATE)


def test_early_stories_are_neither_edited_nor_written_nor_stored(engine, talk):
    with served_review(talk, engine) as address:
        review = ReviewClient(address)
        first, state = (transcribe(engine, review, seconds) for seconds in (15, 30))
        assert [len(one["stories"]) for one in (first, state)] == [1, 2]
        assert state["search"]["kind"] == "working"
        assert state["preview"]["frameCount"] == 60 * RATE
        revision = state["transcript"]["revision"]
        words = {"first": 0, "end": 2, "revision": revision}
        for name, values in {
            "tick": {"is_ticked": False},
            "rename": {"id": 1, "title": "Mine"},
            "trim": {"id": 1, "edge": "end", "frame": 500},
            "strike": {"words": words},
            "correct": {"words": words, "text": "other"},
            "make_clip": {"words": words},
            "set_tightening": {"tighten": True},
            "set_shape": {"shape": "9:16"},
            "export": {"preset": "table"},
            "export_story": {"preset": "videos", "id": 1},
        }.items():
            assert review.refusal(name, **values) == state["early"]["refusal"]
        assert not review_files(StoryChoices) and not engine.asked("Titles")
        engine.transcribed.put(None)
        final = review.wait_for_search()
    assert final["early"] is None and final["transcript"]["revision"] > revision
    with open_review(talk, SpeakingEngine()) as plain:
        assert final["stories"] == plain.review.state()["stories"]


def test_early_stories_outlast_a_cancel_but_not_another_length(engine, talk):
    with served_review(talk, engine) as address:
        review = ReviewClient(address)
        stories = frame_ranges(transcribe(engine, review, 30)["stories"])
        stopped = review.act("stop")
        assert stopped["search"]["kind"] == "stopped" and stopped["early"]
        assert frame_ranges(stopped["stories"]) == stories
        assert not review.act("set_query", length="10-20")["stories"]


def test_a_list_that_was_worked_on_is_not_shown_early(engine, talk):
    with open_review(talk, SpeakingEngine()) as page:
        page.act("rename", id=1, title="Mine")
    with open_review(talk, engine) as page:
        assert page.review.state()["stories"][0]["title"] == "Mine"
    assert not engine.asked("Stories")[0].with_early_stories


def test_the_home_page_leads_to_the_first_stories_and_the_rest_follow(
    page, engine, talk, monkeypatch
):
    move_user(monkeypatch, talk.parent)
    with served_home(engine) as home:
        page.goto(home.address)
        page.get_by_role("button", name="Choose files").click()
        page.get_by_role("option", name="talk.mp4").click()
        page.get_by_role("button", name="Choose", exact=True).click()
        page.get_by_role("radio", name="Chapters").check()
        page.get_by_role("button", name="Start").last.click()
        expect(page.locator("#jobs .job")).to_be_visible()
        engine.transcribed.put(30)
        expect(page.locator("#early")).to_contain_text("first 0:30 of 1:00More are coming")
        page.get_by_role("link", name="Home").click()
        page.get_by_role("button", name="See the first stories").click()
        expect(page.locator(".story")).to_have_count(2)
        expect(page.locator("#export")).to_be_disabled()
        audit(page)
        page.keyboard.press("t")
        expect(page.locator("#toast")).to_contain_text("edit and write them when")

        page.locator(".story .rank").last.click()
        expect(page.locator("#playing output")).to_have_text("0:00.00")
        page.keyboard.press("ArrowRight")
        engine.transcribed.put(None)
        expect(page.locator("#early")).to_be_hidden()
        expect(page.locator('.story[aria-selected="true"] .rank')).to_have_text("4")
        expect(page.locator("#playing output")).to_have_text("0:00.04")
        expect(page.locator("#transcript p")).to_have_count(12)
        expect(page.locator("#export")).to_be_enabled()
