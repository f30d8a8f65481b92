"""Measures how soon the stories' page answers a click, with a transcript of three hours.

    python -m benchmarks.story_page

It needs `chromium`. The engine is the tests' fake one, so only the page and its server count.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

# Milliseconds by the clock, and of CPU time in the server and in the page's main thread.
Timing = tuple[float, float]

_SECONDS, _STORY_SECONDS, _REPEATS = 3 * 3600, 90, 7
# 15 words in five seconds, which is fast talk.
_LINES = (
    "Mowie builds small apps for every phone and every desk that we have seen today.",
    "So um the cafe opens at nine and it closes when the last guest leaves.",
)
# Resolves to the milliseconds from the next press to the first painted frame in which what an
# expression gives has changed.
_TIMER = """() => {
  const read = () => JSON.stringify(%s);
  const before = read();
  window.timing = new Promise((resolve) => {
    const stop = new AbortController();
    const start = async ({ timeStamp }) => {
      stop.abort();
      do await new Promise(requestAnimationFrame);
      while (read() === before && performance.now() - timeStamp < 10000);
      setTimeout(() => resolve(performance.now() - timeStamp));
    };
    for (const type of ["pointerdown", "keydown"])
      addEventListener(type, start, { capture: true, signal: stop.signal });
  });
}"""


def _text(selector: str) -> str:
    return f"[...document.querySelectorAll('{selector}')].map((one) => one.textContent)"


def _time(page: Page, expression: str, press: Callable[[], object]) -> Timing:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds() -> float:
        metrics = {
            one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]
        }
        return time.process_time() + float(metrics["TaskDuration"])

    page.evaluate(_TIMER % expression)
    before = cpu_seconds()
    press()
    timing = page.evaluate("timing"), 1000 * (cpu_seconds() - before)
    tools.detach()
    page.wait_for_timeout(250)
    return timing


def _click(page: Page, selector: str, number: int = 0) -> Callable[[], None]:
    """Finds a target beforehand, so that the search for it is not timed."""
    target = page.locator(selector).nth(number)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box is not None
    return lambda: page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def _round(page: Page, number: int) -> dict[str, Timing]:
    """Goes through each kind of click once, in one story."""
    summary, word = _text("#summary"), "#transcript .inside .word"
    card = _text('.story[aria-selected="true"] .rank')
    times = {"select a story": _time(page, card, _click(page, ".story h3", 7 * number + 3))}
    times["select a word"] = _time(page, _text(".word.selected"), _click(page, word, 4))
    cut = _click(page, "#word-tools button", 1)
    times["cut words"] = _time(page, _text(".word.struck"), cut)
    pressed = "document.querySelectorAll('.chip[aria-pressed=false]').length"
    times["put back a pause"] = _time(page, pressed, _click(page, ".chip"))
    page.locator(word).nth(8).click(modifiers=["Shift"])
    times["make a clip"] = _time(page, summary, _click(page, "#word-tools button"))
    times["undo"] = _time(page, summary, _click(page, "#undo"))
    times["tick a story"] = _time(page, summary, _click(page, ".story .tick", 7 * number))
    order = _text(".story .rank")
    times["sort the list"] = _time(page, order, _click(page, '#list-head [aria-pressed="false"]'))
    page.locator('#list-head [value="rank"]').click()
    page.locator("#find input").fill("")
    page.locator("#find input").fill("guest leave")
    found = _text("#find output")
    times["type in the search"] = _time(page, found, lambda: page.keyboard.press("x"))
    page.keyboard.press("Backspace")
    times["next match"] = _time(page, found, _click(page, "#find button", 1))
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
    print("| Click | Median | Longest | Median CPU time |\n|---|---|---|---|")
    for name in rounds[0]:
        times, cpu = zip(*(one[name] for one in rounds), strict=True)
        print(f"| {name} | {median(times):.0f} ms | {max(times):.0f} ms | {median(cpu):.0f} ms |")


if __name__ == "__main__":
    main()
