"""Tests the page for shots in Chromium against a fake engine, by mouse alone and by keys alone."""

import pytest
from playwright.sync_api import expect

from browsing import play_until, press, stopped_clock, wait_until
from nextcut_proto.errors import NothingFoundError
from page_audit import audit
from shot_reviews import colour_of, make_project, served_shots


@pytest.fixture
def engine(never_the_users_home, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    return make_project(tmp_path, 30)


def button(page, name):
    return page.get_by_role("button", name=name)


def shot(page, number):
    return page.locator(f".clip.new[title='take{number:02}.mov']")


def expect_shots(page, row, *numbers):
    expect(page.locator(f".{row} .clip.new")).to_have_text([f"take{n:02}" for n in numbers])


def shows(name):
    """Returns the condition that the viewer has the colour of a file."""
    pixel = "video.getContext('2d').getImageData(4, 4, 1, 1).data"
    return f"{list(colour_of(name))}.every((value, i) => Math.abs(value - {pixel}[i]) <= 6)"


def expect_picture(page, name):
    wait_until(page, shows(name), "caption.textContent")


def drag(page, element, x):
    box = element.bounding_box()
    page.mouse.move(box["x"] + 10, y := box["y"] + 10)
    page.mouse.down()
    page.mouse.move(x + 10, y, steps=3)
    page.mouse.up()


def test_a_first_cut_is_drafted_and_edited_by_mouse_alone(page, engine, tmp_path):
    with served_shots(tmp_path / "bin", engine) as (review, address):
        page.goto(address)
        expect(page.locator("#playing")).to_contain_text("4.0 s")
        page.get_by_role("tab", name="First cut").click()
        expect(page.locator("#playing")).not_to_contain_text("4.0 s")
        button(page, "Longer").click()
        expect(page.get_by_label("Length", exact=True)).to_have_value("1:30")
        button(page, "Shorter").click(click_count=2)
        expect(page.get_by_label("Length", exact=True)).to_have_value("0:45")
        audit(page)
        button(page, "Remove the length").click()
        engine.gate.clear()
        engine.errors.append(NothingFoundError("No shot lasts a second."))
        button(page, "Draft a first cut").click()
        expect(button(page, "Cancel")).to_be_visible()
        audit(page)
        engine.gate.set()
        expect(page.locator("#search")).to_contain_text("No shot lasts a second.")
        audit(page)
        button(page, "Try again").click()
        expect_shots(page, "main", 0, 1, 2, 3)
        expect_picture(page, "take00.mov")

        drag(page, shot(page, 3), shot(page, 1).bounding_box()["x"])
        expect_shots(page, "main", 0, 3, 1, 2)
        expect(button(page, "Pin")).to_have_attribute("aria-pressed", "true")
        shot(page, 2).click()
        button(page, "Pin").click()
        button(page, "Draft the rest again").click()
        expect_shots(page, "main", 3, 2, 4, 5)

        review.act("set_music", path=tmp_path / "song.mp3")
        expect(page.locator(".beat")).to_have_attribute(
            "d", "".join(f"M{10 * n} 0V0.4" for n in range(20))
        )
        button(page, "Switch the sound of take04.mov off").click()
        expect(button(page, "Switch the sound of take04.mov on")).to_be_visible()
        shot(page, 5).click()
        audit(page)
        button(page, "Swap").click()
        expect(page.locator("#place")).to_have_text("In place of take05.mov")
        page.locator(".card", has_text="take01").click()
        audit(page)
        button(page, "Use this instead").click()
        expect_shots(page, "main", 3, 2, 4, 1)

        with stopped_clock(page):
            button(page, "Play all").click()
            play_until(page, shows("take02.mov"))
            expect(button(page, "Pause")).to_have_count(2)
            button(page.locator("#strip"), "Pause").click()
        expect(button(page, "Pause")).to_have_count(0)
        button(page, "Undo").click()
        expect_shots(page, "main", 3, 2, 4, 5)
        assert [item["keepsAudio"] for item in review.state["accepted"]] == [
            True,
            True,
            False,
            True,
        ]


def test_shots_and_cutaways_go_anywhere_in_an_edit_by_keys_alone(page, engine, tmp_path):
    with served_shots(tmp_path / "edit.otio", engine) as (review, address):
        page.goto(address)
        place, cards = page.locator("#place"), page.locator(".card")
        expect(cards).to_have_count(5)
        audit(page)
        press(page, "Home", "PageDown", "PageDown", "Shift+ArrowRight", "c")
        expect(place).to_have_text("A cutaway at 00:00:04:20")
        expect(page.locator(".cutaways .clip.pending")).to_be_visible()
        press(page, "Enter")
        expect_shots(page, "cutaways", 0)

        press(page, "End", "PageUp", "a")
        expect(place).to_contain_text("A shot at 00:00:08:10, which moves")
        press(page, "b", "/")
        expect(page.get_by_label("Search the bin")).to_be_focused()
        page.keyboard.type("nothing")
        expect(page.locator(".empty")).to_contain_text("No clip is named")
        audit(page)
        press(page, "Control+a")
        page.keyboard.type("ke17")
        expect(cards).to_have_count(1)
        press(page, "Escape", "1", "Shift+E", "Enter")
        expect_shots(page, "main", 17)
        audit(page)

        press(page, "ArrowUp", ".", "m")
        expect(button(page, "Switch the sound of take17.mov on")).to_be_visible()
        press(page, "ArrowUp", ",")
        expect(page.locator(".ruler")).to_have_attribute("aria-valuenow", "115")
        assert review.shots() == [("take00", 115, 215), ("take17", 310, 400)]
        press(page, "Home", "PageDown", "PageDown")
        expect_picture(page, "b.mov")
        press(page, "PageDown")
        expect_picture(page, "take00.mov")
        expect(page.locator("#caption")).to_have_text("take00.mov")


def test_a_talks_cutaways_are_dragged_and_the_wheel_scrolls_its_timeline(page, engine, tmp_path):
    with served_shots(tmp_path / "a.mov", engine) as (review, address):
        page.goto(address)
        page.get_by_role("tab", name="B-roll").click()
        audit(page)
        button(page, "Find cutaways").click()
        expect_shots(page, "cutaways", 0, 1)
        box = shot(page, 0).bounding_box()
        drag(page, shot(page, 0), box["x"] + box["width"])
        expect(page.locator(".marks svg")).to_have_count(1)
        assert review.shots()[0][1] == pytest.approx(200, abs=2)
        audit(page)

        button(page, "Zoom in").click(click_count=3)
        ticks = page.locator(".ruler span")
        expect(ticks.filter(has_text="0:59")).to_have_count(0)
        page.locator(".ruler").hover(position={"x": 600, "y": 10})
        page.mouse.wheel(0, 20_000)
        expect(ticks.filter(has_text="1:00")).to_be_in_viewport()
        expect(shot(page, 0)).to_have_count(0)
        button(page, "Fit").click()
        expect(shot(page, 0)).to_be_in_viewport()
        expect(ticks.filter(has_text="1:00")).to_be_in_viewport()
