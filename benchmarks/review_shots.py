"""Measures how soon the page for shots answers a click, with 2,000 clips.

    python -m benchmarks.review_shots

The clips are made up and the engine answers at once, so this times only the page and its server.
"""

import io
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from queue import SimpleQueue
from statistics import median

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from nextcut.client.engine import Engine
from nextcut.formats.read import DEFAULT_READ_OPTIONS
from nextcut.review.next_shot.opening import open_shot_review
from nextcut.review.next_shot.session import ShotReview
from nextcut.review.server.run import serve
from nextcut.timeline.drafts import draft_timeline
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut_proto import values
from nextcut_proto.cutaways import Cutaway, CutawaysRequest, CutawaysResult
from nextcut_proto.drafts import DraftRequest, DraftResult, DraftShot
from nextcut_proto.time import Span

_CLIPS, _CUTAWAYS, _FILM_SHOTS = 2000, 100, 200
_RATE, _SHOT = Fraction(25), Span(Fraction(2), Fraction(5))
_REPEATS, _PAUSE_MILLISECONDS = 5, 500
# What is clicked, and the server's action that answers it, if any. Each comes after the one above.
_CLICKS = {
    "Select a shot": (".clip.new[aria-selected=false] >> nth=1", ""),
    "Pin it": (".toggle:has-text('Pin')", "pin"),
    "Switch its sound": (".toggle:has-text('Sound')", "set_sound"),
    "Move it": ("[title^='Move later']", "shift"),
    "Trim it": ("[title^='Out point a frame earlier']", "trim"),
    "Undo": ("#undo", "undo"),
    "Move the playhead": (".ruler span >> nth=3", ""),
    "Ask for a shot": ("button:has-text('Shot here')", "ask"),
    "Accept it": ("button:has-text('Accept')", "accept"),
    "Open the bin": ("[data-panel=bin]", "show"),
    "Leave the bin": ("[data-panel=suggestions]", "show"),
}
# Sets `answer` to the milliseconds from the next press until the answer has been painted.
_TIMER = """(action) => {
  window.plainFetch ??= fetch;
  window.answer = new Promise((resolve) => {
    let start;
    const stop = () => resolve(performance.now() - start);
    const paint = () => requestAnimationFrame(() => setTimeout(stop));
    const onPress = (event) => {
      start = event.timeStamp;
      if (!action) paint();
    };
    addEventListener("pointerdown", onPress, { once: true, capture: true });
    window.fetch = async (address, options) => {
      const response = await plainFetch(address, options);
      if (address === `act/${action}`) response.clone().json().then(() => setTimeout(paint));
      return response;
    };
  });
}"""


class _InstantEngine(Engine):
    """Takes every file for ten seconds of video, and offers the unused ones in their order."""

    def fork(self, on_progress: object = None) -> Engine:
        return _InstantEngine()

    def probe(self, paths: Iterable[Path]) -> values.FilesResult:
        return values.FilesResult(tuple(map(_media, paths)), ())

    def find_speech(self, ranges: Iterable[values.MediaRange]) -> values.SpeechResult:
        return values.SpeechResult(())

    def suggest_next(self, request: values.NextRequest) -> values.NextResult:
        used = {shot.path for shot in request.used}
        files = [path for path in request.bin if path not in used][: request.top]
        shots = (values.Suggestion(_media(p), _SHOT, 0, values.Scale.FULL, ()) for p in files)
        return values.NextResult((), tuple(shots), ())

    def draft(self, request: DraftRequest) -> DraftResult:
        return _cut(request.bin[:_FILM_SHOTS])

    def find_cutaways(self, request: CutawaysRequest) -> CutawaysResult:
        files = enumerate(request.bin[:_CUTAWAYS])
        return CutawaysResult(
            tuple(Cutaway(_media(p), _SHOT, Fraction(8 * n), "") for n, p in files)
        )

    def preview(self, request: values.PreviewRequest) -> values.PreviewResult:
        height = max(request.height, 9)
        Image.new("RGB", (height * 16 // 9, height), "teal").save(jpeg := io.BytesIO(), "JPEG")
        return values.PreviewResult((jpeg.getvalue(),) * len(request.times), b"")


def _media(path: Path) -> values.MediaInfo:
    video, audio = values.VideoInfo(_RATE, 1920, 1080), values.AudioTrack(0, 2, 48_000)
    return values.MediaInfo(path, Fraction(10), video, audio_tracks=(audio,))


def _cut(files: Iterable[Path]) -> DraftResult:
    shots = (
        DraftShot(_media(path), _SHOT, number * _SHOT.duration, values.Scale.FULL)
        for number, path in enumerate(files)
    )
    return DraftResult(_RATE, 1920, 1080, tuple(shots))


def _make_clips(folder: Path) -> list[Path]:
    folder.mkdir()
    for path in (paths := [folder / f"{folder.name}{n:04}.mov" for n in range(_CLIPS)]):
        path.write_text(path.name)
    return paths


@contextmanager
def _served(source: Path, bin: Path, job: str) -> Iterator[tuple[ShotReview, str]]:
    options, addresses = NextShotOptions(), SimpleQueue[str]()
    review = open_shot_review(source, [bin], options, DEFAULT_READ_OPTIONS, _InstantEngine())
    review.act(job, {})
    (server := threading.Thread(target=serve, args=(review, addresses.put, False))).start()
    try:
        yield review, addresses.get()
    finally:
        review.close("Measured.")
        server.join()


def _time_clicks(page: Page) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in _CLICKS}
    for _ in range(_REPEATS):
        for name, (selector, action) in _CLICKS.items():
            page.wait_for_timeout(_PAUSE_MILLISECONDS)
            page.locator(selector).hover()
            page.evaluate(_TIMER, action)
            page.mouse.down()
            page.mouse.up()
            times[name].append(page.evaluate("answer"))
    return times


def _preview_seconds(review: ShotReview) -> float:
    """Returns the CPU time of building the timeline that plays after a change."""
    review.act("undo", {})
    review.act("choose_preset", {"preset": "kdenlive"})
    result = review.state()["result"]
    assert isinstance(result, dict)
    start = time.thread_time()
    review.previews.get(result["id"])
    return time.thread_time() - start


def main() -> None:
    """Prints the median and the worst time of each click, for a long edit and a long first cut."""
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["NEXTCUT_HOME"] = str((folder := Path(scratch)) / "home")
        _make_clips(bin := folder / "bin")
        timeline = draft_timeline("edit", _cut(_make_clips(folder / "own")))
        timeline.to_json_file(str(edit := folder / "edit.otio"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for title, source, job in (
            (f"An edit of {_CLIPS} clips, with {_CUTAWAYS} cutaways", edit, "find_cutaways"),
            (f"A first cut of {_FILM_SHOTS} shots", bin, "draft_cut"),
        ):
            with _served(source, bin, job) as (review, address):
                page = browser.new_page(viewport={"width": 1280, "height": 800})
                page.goto(address)
                page.locator(".clip.new").first.wait_for(timeout=120_000)
                times = _time_clicks(page)
                page.close()
                print(f"{title}, and a bin of {_CLIPS}: median and worst ms")
                for name, own in times.items():
                    print(f"  {name:20}{median(own):6.0f}{max(own):6.0f}")
                print(f"  Building the preview takes {_preview_seconds(review):.2f} CPU seconds.")
        browser.close()


if __name__ == "__main__":
    main()
