"""Tests editing stories by their text in Chromium, against a fake engine."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from browsing import late_answers, play_until, press, settled, stopped_clock
from open_review import served_review
from page_audit import audit
from review_page import ReviewClient
from speaking_engine import ENGLISH, JAPANESE, SpeakingEngine


@contextmanager
def opened(page, folder, lines=ENGLISH):
    """Shows the story of the first 15 seconds, and yields the engine and a client of the review."""
    engine = SpeakingEngine(lines)
    (path := folder / "talk.mp4").write_text(str(folder))
    with served_review(path, engine) as address:
        page.goto(address)
        page.get_by_role("button", name="By time").click()
        expect(page.locator(".story .rank").first).to_have_text("4")
        page.locator(".story .rank").first.click()
        yield engine, ReviewClient(address)


def word(page, text):
    return page.locator(".inside .word", has_text=text).first


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def test_words_are_cut_clipped_and_corrected_with_the_mouse_alone(page, tmp_path):
    with opened(page, tmp_path) as (engine, _):
        word(page, "small").drag_to(word(page, "apps"))
        audit(page)
        click(page, "Cut")
        expect(page.locator(".word.struck")).to_have_text([" small", " apps"])
        page.get_by_role("checkbox", name="Tighten").click()
        expect(page.locator(".word.removed")).to_have_text([" um"])
        click(page, "Cut the filler")
        expect(page.locator(".word.removed")).to_have_count(0)

        word(page, "Mowie").dblclick()
        page.locator("#correction input").fill("<i>MAUI</i>")
        audit(page)
        click(page, "Everywhere")
        expect(page.locator(".story h3").first).to_have_text("<i>MAUI</i> builds small")
        expect(word(page, "MAUI")).to_be_visible()
        word(page, "builds").drag_to(word(page, "phone"))
        click(page, "Make a clip")
        expect(page.locator(".story .text")).to_have_text("builds for every phone.")
        audit(page)
        page.locator("#preset").select_option("videos")
        click(page, "Write only this")
        expect(page.locator("#files li")).to_have_count(1)
    (request,) = engine.asked("Render")
    assert len(request.spans) == 2


def test_typing_over_a_word_keeps_the_full_stop_after_it(page, tmp_path):
    with opened(page, tmp_path):
        word(page, "phone").dblclick()
        page.keyboard.type("tablet\n")
        expect(word(page, "tablet")).to_have_text("tablet.")


def test_a_failure_is_shown_and_can_be_tried_again(page, tmp_path):
    with opened(page, tmp_path) as (engine, review):
        settled(page, review)
        engine.hooks["before"] = lambda _: (tmp_path / "gone").read_text()
        press(page, "Shift+P")
        expect(page.locator("#preparing")).to_contain_text("gone")
        audit(page)
        engine.hooks["before"] = lambda _: None
        click(page, "Try again")
        expect(page.locator(".chip")).to_have_count(4)


def test_playback_skips_what_is_cut_and_its_button_pauses(page, tmp_path):
    with opened(page, tmp_path) as (_, review):
        word(page, "builds").drag_to(word(page, "every"))
        press(page, "Delete")
        expect(page.locator("#holes div")).to_have_count(1)
        (hole,) = settled(page, review)["selected"]["holes"]
        page.evaluate("""() => {
            window.frames_ = [];
            const canvas = document.getElementById("video");
            const note = () => frames_.push(Number(canvas.dataset.shown.split(" ")[1]));
            new MutationObserver(note).observe(canvas, { attributeFilter: ["data-shown"] });
        }""")
        press(page, "Shift+I")
        with stopped_clock(page):
            click(page, "Play")
            play_until(page, "transcript.querySelector('.current').textContent.includes('café')")
            click(page, "Pause")
        expect(page.get_by_role("button", name="Play")).to_be_visible()
        shown = page.evaluate("frames_")
    played = shown[shown.index(min(shown)) :]
    assert played[0] < hole["first"] and played[-1] >= hole["end"]
    assert not any(hole["first"] <= frame < hole["end"] for frame in played)


@pytest.mark.parametrize(
    ("lines", "phrase", "count", "selected"),
    [(ENGLISH, "CAFE, opens", 4, [" café", " opens"]), (JAPANESE, "天気を", 6, ["天気", "を話"])],
)
def test_a_phrase_is_found_and_cut_with_the_keys_alone(
    page, tmp_path, lines, phrase, count, selected
):
    with opened(page, tmp_path, lines) as (engine, _):
        press(page, "f")
        page.keyboard.insert_text(phrase)
        expect(page.locator("#find output")).to_have_text(f"1 of {count}")
        press(page, "Enter", "Enter", "Escape", "Shift+G")
        expect(page.locator("#find output")).to_have_text(f"2 of {count}")
        expect(page.locator(".word.selected")).to_have_text(selected)
        audit(page)
        press(page, "a", "Home", "Shift+ArrowRight", "Delete")
        expect(page.locator(".word.struck")).to_have_count(2)
        press(page, "ArrowRight", "c")
        page.keyboard.insert_text("new")
        press(page, "Enter")
        expect(page.locator("#transcript p", has_text="new")).to_have_count(1)
        press(page, "Escape", "z", "z", "b")
        expect(page.locator("#summary")).to_contain_text("3 of 4 stories")
        expect(page.locator(".word.struck, .word.selected")).to_have_count(0)
        expect(page.locator("#transcript p", has_text="new")).to_have_count(0)
    assert not any(request.about for request in engine.asked("Stories"))


@pytest.mark.parametrize("lines", [ENGLISH, ()], ids=["talk", "no speech"])
def test_a_crop_is_dragged_and_nudged_and_the_viewer_shows_the_render(page, tmp_path, lines):
    with opened(page, tmp_path, lines) as (engine, review):
        page.get_by_role("tab", name="Look").click()
        expect(page.get_by_role("group", name="Captions")).to_have_count(int(bool(lines)))
        click(page, "Vertical")
        expect(page.locator("#video")).to_have_attribute("width", "101")
        picture, crop = page.locator("#crop-picture:has(.loaded)"), page.locator(".crop")
        picture.wait_for()
        audit(page)
        crop.drag_to(picture, target_position={"x": 1, "y": 50})
        expect(page.get_by_role("button", name="Move the crop left")).to_be_disabled()
        crop.focus()
        with late_answers(page):
            press(page, "Shift+ArrowRight", "Shift+ArrowRight")
            click(page, "Next shot")
        expect(page.locator("#shot h2")).to_have_text("Shot 2 of 2")
        click(page, "Split")
        expect(crop).to_have_count(2)
        state = settled(page, review)
        expect(page.locator("#video")).to_have_attribute(
            "data-shown", f"{state['selected']['rendered']['id']} 312"
        )
    # Frames that were fetched ahead for an earlier look may be the last to be asked for.
    looks = {request.render.framing.shots for request in engine.asked("RenderPreview")}
    (moved,) = (first for first, *_, last in looks if len(last.panes) == 2)
    assert moved.panes[0].crop_at(0).left == pytest.approx(0.1)
