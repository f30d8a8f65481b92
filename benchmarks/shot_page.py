"""Measures how soon the page for shots answers a click, with 2,000 clips.

    python -m benchmarks.shot_page

It needs `chromium`. The engine is the tests' fake one, so only the page and its server count.
"""

import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.clicks import Timing, click, print_table, texts, time_press

_CLIPS, _CUTAWAYS, _FILM_SHOTS, _REPEATS = 2000, 100, 200, 5
_PLACE, _OUT_POINT = texts("#place"), texts("#out-point output")
_SWITCHES = "[...document.querySelectorAll('.toggle')].map((one) => one.ariaPressed)"
_TAB = texts(".tabs [aria-selected=true]")
_SELECTED = "document.querySelector('.clip[aria-selected=true]')?.style.cssText"
# What changes when the click is answered, and what is clicked. Each follows the one above.
_CLICKS = {
    "select a shot": (_SELECTED, ".clip.new[aria-selected=false] >> nth=1"),
    "pin it": (_SWITCHES, ".toggle:has-text('Pin')"),
    "switch its sound": (_SWITCHES, ".toggle:has-text('Sound')"),
    "move it": (_SELECTED, "[title^='Move later']"),
    "trim it": (_OUT_POINT, "[title^='Out point a frame earlier']"),
    "undo": (_OUT_POINT, "#undo"),
    "move the playhead": (_SELECTED, ".ruler span >> nth=3"),
    "ask for a shot": (_TAB, "button:has-text('Shot here')"),
    "accept it": (_PLACE, "button:has-text('Accept')"),
    "open the bin": (_TAB, "[data-panel=bin]"),
    "leave the bin": (_TAB, "[data-panel=draft]"),
}


def _write_edit(folder: Path) -> Path:
    """Writes a timeline of three seconds from each of many files, with their sound."""
    timelines, paths = import_module("timelines"), [folder / f"{n}.mov" for n in range(_CLIPS)]
    for path in paths:
        path.write_text(path.name)
    kinds = (timelines.video, timelines.audio)
    tracks = (kind(*(timelines.clip(path, 50, 75) for path in paths)) for kind in kinds)
    timelines.save(timelines.timeline(*tracks), edit := folder / "long.otio")
    return edit


def _round(page: Page) -> dict[str, Timing]:
    return {
        name: time_press(page, expression, click(page, selector))
        for name, (expression, selector) in _CLICKS.items()
    }


def _preview_seconds(review: Any) -> float:
    """Returns the CPU time of building the timeline that plays after a change."""
    result = review.act("choose_preset", preset="kdenlive")["result"]
    start = time.thread_time()
    review.played(result)
    return time.thread_time() - start


def main() -> None:
    """Prints the time of each kind of click, in a long edit and in a long first cut."""
    sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
    support = import_module("shot_reviews")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["NEXTCUT_HOME"] = str((folder := Path(scratch)) / "home")
        engine = support.make_project(folder, _CLIPS)
        engine.cutaway_times = range(0, 8 * _CUTAWAYS, 8)
        browser = import_module("review_page").launch_chromium(playwright)
        length = {"length": str(_FILM_SHOTS * support.SHOT_SECONDS)}
        for source, job, values in (
            (_write_edit(folder), "find_cutaways", {}),
            (folder / "bin", "draft_cut", length),
        ):
            with support.served_shots(source, engine) as (review, address):
                print(
                    f"\n{source.name}, with {len(review.act(job, **values)['accepted'])} new shots"
                )
                page = browser.new_page(viewport={"width": 1280, "height": 800})
                page.goto(address)
                print_table([_round(page) for _ in range(_REPEATS)])
                page.close()
                print(f"Building the preview takes {_preview_seconds(review):.2f} CPU seconds.")
        browser.close()


if __name__ == "__main__":
    main()
