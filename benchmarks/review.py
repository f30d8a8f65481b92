"""Measures how soon the review page shows new candidates after an accept, with 500 clips.

    python -m benchmarks.review FILMS WORK

It needs `ffmpeg` and `chromium`. WORK keeps the clips and their index for another run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.films import read_films
from benchmarks.footage import ffmpeg
from benchmarks.stopwatch import write_edit
from nextcut.client.engine import Engine
from nextcut.client.launcher import stop_engine

_CLIPS = 500
_FULL_HD = "scale=1920:1080:force_original_aspect_ratio=increase,crop=1920:1080,setsar=1"
_ACCEPTS = 12
# How long the preview of a cut plays, with its lead-in.
_WATCH_SECONDS = 6
_NEXTCUT = [sys.executable, "-m", "nextcut"]
# Presses Enter, and returns the seconds until the first painted frame in which each step is done.
_TIMER = """async () => {
  const cards = () => [...document.querySelectorAll(".card")];
  const accepted = () => document.querySelector("#place").textContent;
  const before = accepted();
  const steps = {
    "five new cards": () => true,
    "their thumbnails": () => cards().every((card) => card.querySelector("img.loaded")),
    "the first's exact edges": () => !cards()[0].matches(".coarse"),
    "all exact edges": () => !document.querySelector(".card.coarse"),
  };
  const [times, start] = [{}, performance.now()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  while (Object.keys(times).length < 4) {
    await new Promise(requestAnimationFrame);
    const isNew = accepted() !== before && cards().length === 5;
    const held = Object.keys(steps).filter((name) => isNew && steps[name]());
    await new Promise((resolve) => setTimeout(resolve));
    held.forEach((name) => (times[name] ??= (performance.now() - start) / 1000));
  }
  return Object.fromEntries(Object.keys(steps).map((name) => [name, times[name]]));
}"""


def make_bin(films: Path, work: Path) -> Path:
    """Makes a folder of overlapping 1080p clips of 8 and 10 seconds, with a keyframe every 2."""
    if (bin := work / "bin").exists():
        return bin
    (partial := work / "partial").mkdir(parents=True, exist_ok=True)
    starts = []
    for film in read_films(films):
        large = work / f"{film.path.stem}.mp4"
        encoding = "-r 24 -c:v libx264 -preset superfast -b:v 8M -g 48 -sc_threshold 0 -c:a aac"
        ffmpeg("-i", film.path, "-vf", _FULL_HD, *encoding.split(), large)
        starts += [(large, start) for start in range(0, int(film.valid_until) - 10, 2)]
    for number in range(_CLIPS):
        (large, start), length = starts[number % len(starts)], 8 + 2 * (number // len(starts))
        clip = partial / f"C{number:04}.mp4"
        ffmpeg("-ss", start, "-i", large, "-t", length, "-c", "copy", clip)
    return partial.rename(bin)


def _time_accepts(page: Page, edit: Path, bin: Path, watches: bool) -> list[dict[str, float]]:
    """Opens a review and accepts a candidate repeatedly, and returns the timings of each accept.

    With `watches`, the preview plays before each accept.
    """
    command = [*_NEXTCUT, "review", str(edit), str(bin), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            page.goto(process.stdout.readline().split()[-1])
            page.locator(".card:not(.coarse)").nth(4).wait_for(timeout=300_000)
            times = []
            for _ in range(_ACCEPTS):
                if watches:
                    page.keyboard.press("Space")
                    page.wait_for_timeout(1000 * _WATCH_SECONDS)
                times.append(page.evaluate(_TIMER))
            return times
        finally:
            process.terminate()


def _command_seconds(edit: Path, bin: Path) -> float:
    """Returns the median time of `nextcut next` with a warm cache, to compare the page with."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        command = [*_NEXTCUT, "next", str(edit), str(bin), "--json"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times[1:])


def main(films: Path, work: Path) -> None:
    """Prints the median and the worst time of each step, with and without watching the preview."""
    bin = make_bin(films, work)
    clips = sorted(bin.iterdir())
    os.environ["NEXTCUT_HOME"] = str(work / "home")
    Engine().index(clips)
    stop_engine()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 800})
        for watches in (False, True):
            with tempfile.TemporaryDirectory() as scratch:
                # Each run starts with only the index cached, and no frame-accurate analysis.
                shutil.copytree(work / "home/cache", Path(scratch, "cache"))
                os.environ["NEXTCUT_HOME"] = scratch
                try:
                    edit = write_edit(clips[40:60:5], Path(scratch, "edit.otio"), start=2, rate=24)
                    times = _time_accepts(page, edit, bin, watches)
                    command = _command_seconds(edit, bin)
                finally:
                    stop_engine()
            how = f"after watching for {_WATCH_SECONDS} s" if watches else "without watching"
            print(f"{_ACCEPTS} accepts {how}. `nextcut next` takes {command:.2f} s.")
            for name in times[0]:
                typical, worst = (
                    statistic(timings[name] for timings in times) for statistic in (median, max)
                )
                ratio = f"{typical / command:.2f} of the command"
                print(f"  {name:24} median {typical:.2f} s ({ratio}), worst {worst:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
