"""Tests that the page does what was meant, whenever and in whichever order the answers come."""

import threading

import pytest
from playwright.sync_api import expect

from browsing import late_answers, press, settled, stopped_clock
from open_home import recordings
from open_review import served_review
from review_page import ReviewClient
from speaking_engine import SpeakingEngine
from waiting import TIMEOUT_SECONDS


@pytest.fixture
def talk(tmp_path):
    return recordings(tmp_path, "talk.mp4")[0]


@pytest.fixture
def review(page, talk):
    with served_review(talk, SpeakingEngine()) as address:
        page.goto(address)
        expect(page.locator(".story")).to_have_count(4)
        settled(page, review := ReviewClient(address))
        yield review


def let_the_poll_arrive(page):
    """Fetches the state in the page, which takes longer than the answer to a waiting poll."""
    page.evaluate("async () => (await fetch('state')).json()")


def test_keys_and_buttons_act_on_what_was_shown_and_add_up(page, review):
    with late_answers(page):
        press(page, "x")
        review.until(lambda state: state["stories"][0]["isDropped"])
        let_the_poll_arrive(page)
        # Whatever follows an answer must come before the user can go on from its result.
        assert not page.locator(".story.dropped").count()
        press(page, "ArrowDown", "b", "ArrowDown")
    stories = settled(page, review)["stories"]
    assert [story["isDropped"] for story in stories] == [True, False, False, False]
    assert [story["isTicked"] for story in stories[1:]] == [False, True, True]

    press(page, "v")
    page.get_by_role("button", name="Bold").click()
    expect(page.get_by_role("button", name="Top")).to_be_visible()
    with late_answers(page):
        for name in ("Clean", "Top"):
            page.get_by_role("button", name=name).click()
    look = settled(page, review)["look"]
    assert (look["style"], look["position"]) == ("clean", "top")


def test_a_slow_search_is_cancelled_and_continued(page, talk):
    engine, gate = SpeakingEngine(), threading.Event()
    engine.hooks["before"] = lambda _: gate.wait(TIMEOUT_SECONDS)
    with served_review(talk, engine) as address:
        page.goto(address)
        search = page.locator("#search")
        search.get_by_role("button", name="Cancel").click()
        expect(search).to_contain_text("Stopped.")
        gate.set()
        search.get_by_role("button", name="Continue").click()
        expect(page.locator(".story")).to_have_count(4)


def test_a_card_that_changes_during_a_click_gets_it(page, review):
    card, story = page.locator(".story").nth(1), review.state()["stories"][1]
    card.locator(".rank").hover()
    # However long the test takes, the press stays a click.
    with stopped_clock(page):
        page.mouse.down()
        review.act("trim", id=story["id"], edge="end", frame=story["first"] + 100)
        let_the_poll_arrive(page)
        page.mouse.up()
    expect(card.locator(".length")).to_have_text("4.0 s")
    expect(card).to_have_attribute("aria-selected", "true")
