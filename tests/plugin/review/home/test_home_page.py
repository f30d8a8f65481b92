"""Tests the home page in Chromium, and smoke-tests the pages in Firefox, against a fake engine."""

import os
import re

import pytest
from playwright.sync_api import expect

from browsing import wait_until
from clips import take, write
from firefox import firefox_tab
from folders import move_user
from nextcut.files import resolve_exchange
from nextcut_proto.errors import UnreadableFileError
from open_home import MISSING, recordings
from page_audit import audit
from timelines import clip, save, timeline, video
from waiting import eventually

MARKUP = '<img src=x onerror="window.hacked=1">'


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    """The folder that the picker starts in."""
    move_user(monkeypatch, tmp_path)
    (folder := tmp_path / "Videos").mkdir()
    return folder


def button(page, name):
    return page.get_by_role("button", name=name).last


def entry(page, name):
    return page.get_by_role("option", name=name)


def sees(page, text):
    """Waits for a text, and audits the page in that state."""
    expect(page.get_by_text(text).last).to_be_visible()
    audit(page)
    assert not re.search(r"(^|\s)--[a-z]", page.locator("body").inner_text())


def tab_to(page, name):
    focused = "(e => e?.ariaLabel ?? e?.innerText ?? '')(document.querySelector(':focus-visible'))"
    for _ in range(40):
        if re.search(name, page.evaluate(focused)):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {name}")


def test_an_export_from_resolve_shows_by_itself_and_starts_a_project(page, home, videos):
    page.goto(home.address)
    sees(page, "Build an edit shot by shot")
    resolve_exchange.inbox().mkdir(parents=True)
    edit = save(timeline(video(clip(*recordings(videos, "a.mp4"), 0, 50))), videos / "edit.otio")
    edit.rename(resolve_exchange.inbox() / "Film - Edit.otio")
    sees(page, "Exported from Resolve")
    button(page, "Use: Film - Edit").click()
    sees(page, "What do you want to make from Film - Edit-export.otio?")
    expect(page.locator("#inbox")).to_be_hidden()


def test_a_newcomer_goes_from_a_video_to_a_playing_short_by_mouse(
    page, home, videos, tmp_path, monkeypatch
):
    recordings(videos, f"day 1/{MARKUP}.mp4")
    home.engine.video = write(tmp_path / "short.mp4", take(1, 10)).read_bytes()
    home.engine.missing += MISSING
    home.engine.gate.clear()
    (shown := tmp_path / "shown").touch()
    (opener := tmp_path / "xdg-open").write_text(f'#!/bin/sh\necho "$1" > {shown}\n')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    page.goto(home.address)
    sees(page, "Build an edit shot by shot")
    button(page, "Choose files").click()
    entry(page, "day 1").dblclick()
    entry(page, MARKUP).click()
    audit(page)
    page.get_by_role("button", name="Choose", exact=True).click()
    sees(page, "This job first downloads up to 2.0 GB")
    page.get_by_label("Length").select_option("15-30")
    assert home.engine.requests == []
    button(page, "Download 2.0 GB and start").click()
    sees(page, f"Transcribing {MARKUP}.mp4")
    home.engine.gate.set()
    expect(page.locator(".story")).to_have_count(4)
    assert home.engine.requests[0].longest_seconds == 30
    home.engine.gate.clear()
    page.locator("#preset").select_option("videos")
    page.locator("#export").click()
    sees(page, "This goes on if you close the tab.")
    page.get_by_role("link", name="Go to the home page").click()
    sees(page, "In progress")
    home.engine.gate.set()
    sees(page, "4 shorts kept")
    expect(page.locator(".project img")).to_have_js_property("naturalWidth", 32)
    button(page, "4 results").click()
    button(page, "Show in folder").click()
    button(page, "Play").click()
    expect(page.locator("video")).to_have_js_property("ended", True)
    audit(page)
    assert eventually(shown.read_text) == f"{videos}/day 1/{MARKUP}-stories\n"


def test_recordings_are_queued_cancelled_and_removed_by_keys(page, home, videos):
    recordings(videos, *(f"card/take {number}.mp4" for number in range(3000)))
    home.engine.gate.clear()
    home.engine.failures["take 2999.mp4"] = UnreadableFileError("It is damaged.")
    press = page.keyboard.press
    page.goto(home.address)
    sees(page, "Start with a video")
    tab_to(page, "Choose files")
    press("Enter")
    expect(entry(page, "card")).to_be_visible()
    page.keyboard.type(f"{videos}/nowhere\n")
    sees(page, "not found")
    press("Control+a")
    page.keyboard.type(f"{videos}/card\n")
    expect(entry(page, "take 0.mp4")).to_be_visible()
    assert page.get_by_role("option").count() < 40
    page.keyboard.type("zzz")
    sees(page, "No name here")
    press("Control+a")
    page.keyboard.type("299\n")
    for key in ("End", "Shift+ArrowUp", "Enter"):
        press(key)
    sees(page, "What do you want to make from 2 items?")
    press("ArrowDown")
    expect(button(page, "Start")).to_be_enabled()
    press("Enter")
    sees(page, "Waiting for its turn")
    tab_to(page, "^Quit")
    press("Enter")
    sees(page, "nextcut is still at work")
    press("Enter")
    tab_to(page, "Cancel: take 2998")
    press("Enter")
    sees(page, "Not finished")
    home.engine.gate.set()
    sees(page, "It is damaged.")
    tab_to(page, "Take take 2999.mp4 off")
    press("Enter")
    sees(page, "No file was deleted")
    expect(page.locator(".project")).to_have_count(1)
    press("Enter")
    expect(page.locator(".project")).to_have_count(2)
    tab_to(page, r"^take 2998.mp4\s+Chapters")
    press("Enter")
    expect(page.locator(".story")).to_have_count(4)
    press("?")
    sees(page, "These keys")
    press("Escape")
    tab_to(page, "^Home$")
    press("Enter")
    sees(page, "Ready to review")
    tab_to(page, "^Quit")
    press("Enter")
    sees(page, "nextcut has quit")


def test_a_moved_recording_is_relinked_and_settings_are_changed(page, home, videos):
    (talk,) = recordings(videos, "old/talk.mp4")
    id = home.start("chapters", talk)
    home.open(id).export("table")
    home.cards()
    talk.parent.rename(videos / "new")
    (videos / "other").mkdir()
    home.engine.missing += MISSING
    page.goto(home.address)
    sees(page, "Moved, or its drive is not connected")
    button(page, "Find files").click()
    for folder, outcome in (("other", "holds none of the missing files"), ("new", "chapters kept")):
        button(page, "Show where they are").click()
        entry(page, folder).click()
        button(page, "Choose this folder").click()
        sees(page, outcome)
    expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "Settings").click()
    sees(page, "Update the driver.")
    page.get_by_label("Transcription").select_option("base")
    button(page, "Choose a folder").click()
    entry(page, "other").click()
    button(page, "Choose this folder").click()
    sees(page, str(videos / "other"))
    home.engine.gate.clear()
    button(page, "Download all now (2.8 GB)").click()
    sees(page, "Downloading the title model")
    home.engine.gate.set()
    sees(page, "nextcut works offline")
    assert home.state()["settings"]["speechModel"] == "base"


def test_a_closed_review_reopens_by_its_address_and_a_player_has_the_keys(page, home, videos):
    id = home.start("chapters", *recordings(videos, "talk.mp4"))
    home.cards()
    home.act("hide", id=id)
    page.goto(f"{home.address}project/{id}/")
    expect(page.locator(".story")).to_have_count(4)
    page.locator("#preset").select_option("videos")
    page.locator("#export").click()
    sees(page, "Show in folder")
    page.locator("#files button").first.click()
    sees(page, "It cannot be played in this browser")
    page.keyboard.press("Escape")
    expect(page.locator("dialog[open] h2")).to_have_text(["Written"])


def test_hidden_tabs_poll_one_at_a_time_and_at_once_when_shown(page, home):
    hidden = [page.context.new_page() for _ in range(3)]
    for tab in hidden:
        tab.add_init_script("Object.defineProperty(document, 'hidden', {value: 1, writable: 1})")
        tab.goto(home.address)
    page.goto(home.address)
    sees(page, "Start with a video")
    takes_turns = "({ held, pending }) => held.length === 1 && pending.length === 2"
    wait_until(page, f"await navigator.locks.query().then({takes_turns})")
    hidden[-1].evaluate(
        "document.hidden = 0; document.dispatchEvent(new Event('visibilitychange'))"
    )
    sees(hidden[-1], "Start with a video")


@pytest.mark.slow
def test_each_page_works_in_firefox(home, videos, tmp_path):
    recordings(videos, "talk.mp4", *(f"trip/{number}.mov" for number in range(5)))
    jobs = ("talk.mp4", "Chapters", ".story"), ("trip", "The next shot", ".card")
    with firefox_tab(tmp_path / "profile") as tab:
        tab.goto(home.address)
        for name, job, suggestion in jobs:
            tab.click("button", "Choose files")
            tab.click("[role=option]", name)
            tab.click(".picker .strong")
            # The dialog changes its height when it knows the downloads, which enables this button.
            tab.find("button", "Start")
            tab.click("dialog label", job)
            tab.click("button", "Start")
            tab.find(suggestion)
            tab.find("#trimmer img.loaded")
            tab.press("x")
            tab.find("#undo")
            tab.click("#home")
        tab.find(".project", "3 chapters kept")
    assert not tab.errors
