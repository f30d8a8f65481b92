"""Times how soon a page answers a click or a key."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median

from playwright.sync_api import Page

# Milliseconds by the clock, and of CPU time in the server and in the page's main thread.
Timing = tuple[float, float]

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


def texts(selector: str) -> str:
    """Returns an expression for the text of each element that matches."""
    return f"[...document.querySelectorAll('{selector}')].map((one) => one.textContent)"


def time_press(page: Page, expression: str, press: Callable[[], object]) -> Timing:
    """Times a press until the page has painted a change in what a JavaScript expression gives."""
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


def click(page: Page, selector: str, number: int = 0) -> Callable[[], None]:
    """Finds a target beforehand, so that the search for it is not timed."""
    target = page.locator(selector).nth(number)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box is not None
    return lambda: page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def print_table(rounds: Sequence[Mapping[str, Timing]]) -> None:
    """Prints the median and the longest time of each kind of click."""
    print("| Click | Median | Longest | Median CPU time |\n|---|---|---|---|")
    for name in rounds[0]:
        times, cpu = zip(*(one[name] for one in rounds), strict=True)
        print(f"| {name} | {median(times):.0f} ms | {max(times):.0f} ms | {median(cpu):.0f} ms |")
