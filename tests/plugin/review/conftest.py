"""The browser that the tests of the pages share, and reviews that wait for no user."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from requirements import skip_or_fail
from review_page import launch_chromium


@pytest.fixture(autouse=True)
def no_waiting_for_the_user(monkeypatch):
    monkeypatch.setattr("nextcut.review.stories.search._SETTLE_SECONDS", 0)
    monkeypatch.setattr("nextcut.review.next_shot.suggesting._TRIM_DELAY_SECONDS", 0)
    monkeypatch.setattr("nextcut.review.server.run._LINGER_SECONDS", 0)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        skip_or_fail("needs Chromium")
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab whose scripts must not fail, run a user's text, or reach another computer."""
    faults, addresses = [], []
    with browser.new_context(viewport={"width": 1366, "height": 680}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: addresses.append(request.url))
        yield page
        assert not page.evaluate("window.hacked")
    assert not faults
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", item) for item in addresses)
