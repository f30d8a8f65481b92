"""Measures how soon the stories' page answers a click, with a transcript of three hours.

    python -m benchmarks.story_page

It needs `chromium`. The engine is the tests' fake one, so only the page and its server count.
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.clicks import Timing, click, print_table, texts, time_press

_SECONDS, _STORY_SECONDS, _REPEATS = 3 * 3600, 90, 5
# 15 words in five seconds, which is fast talk.
_LINES = (
    "Mowie builds small apps for every phone and every desk that we have seen today.",
    "So um the cafe opens at nine and it closes when the last guest leaves.",
)


def _round(page: Page, number: int) -> dict[str, Timing]:
    """Goes through each kind of click once, in one story."""
    summary, word = texts("#summary"), "#transcript .inside .word"
    card = texts('.story[aria-selected="true"] .rank')
    times = {"select a story": time_press(page, card, click(page, ".story h3", 7 * number + 3))}
    times["select a word"] = time_press(page, texts(".word.selected"), click(page, word, 4))
    cut = click(page, "#word-tools button", 1)
    times["cut words"] = time_press(page, texts(".word.struck"), cut)
    pressed = "document.querySelectorAll('.chip[aria-pressed=false]').length"
    times["put back a pause"] = time_press(page, pressed, click(page, ".chip"))
    page.locator(word).nth(8).click(modifiers=["Shift"])
    times["make a clip"] = time_press(page, summary, click(page, "#word-tools button"))
    times["undo"] = time_press(page, summary, click(page, "#undo"))
    times["tick a story"] = time_press(page, summary, click(page, ".story .tick", 7 * number))
    order = texts(".story .rank")
    times["sort the list"] = time_press(
        page, order, click(page, '#list-head [aria-pressed="false"]')
    )
    page.locator('#list-head [value="rank"]').click()
    page.locator("#find input").fill("")
    page.locator("#find input").fill("guest leave")
    found = texts("#find output")
    times["type in the search"] = time_press(page, found, lambda: page.keyboard.press("x"))
    page.keyboard.press("Backspace")
    times["next match"] = time_press(page, found, click(page, "#find button", 1))
    page.keyboard.press("Escape")
    return times


def main() -> None:
    """Prints the median and the longest time of each kind of click."""
    sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
    engine = import_module("speaking_engine").SpeakingEngine(_LINES, _SECONDS, _STORY_SECONDS)
    served_review = import_module("open_review").served_review
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["NEXTCUT_HOME"] = folder
        (path := Path(folder, "talk.mp4")).write_bytes(b"video")
        browser = import_module("review_page").launch_chromium(playwright)
        with browser, served_review(path, engine) as address:
            client = import_module("review_page").ReviewClient(address)
            client.wait_for_search()
            client.act("set_tightening", tighten=True)
            client.wait_for_search()
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(address)
            page.locator(".chip").first.wait_for()
            rounds = [_round(page, number) for number in range(_REPEATS)]
    print_table(rounds)


if __name__ == "__main__":
    main()
