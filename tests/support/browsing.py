"""Presses a page's keys, and waits for it without counting on how quick anything is."""

from contextlib import contextmanager

from waiting import eventually

_SERVER = 'await import(new URL("common/server.js", location))'
_HOLD_ANSWERS = """() => {
  const [real, held] = [fetch, new Promise((resolve) => (window.answer = resolve))];
  window.fetch = async (address, options) =>
    (await Promise.all([real(address, options), address.startsWith("act/") && held]))[0];
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_until(page, condition, report="''"):
    """Waits for a JavaScript expression to be true, or fails with the value of `report`.

    Playwright's own waiting needs `eval`, which the page forbids.
    """
    page.evaluate(f"""async () => {{
      for (let n = 0; !({condition}); n++) {{
        if (n > 3000) throw new Error(`It stayed false: ${{JSON.stringify({report})}}`);
        await new Promise((resolve) => setTimeout(resolve, 30));
      }}
    }}""")


def settled(page, review):
    """Waits until the page shows the end of all that it has asked for, and returns that state."""
    # The view sets the title as it starts.
    wait_until(page, "document.title !== 'nextcut'")
    page.evaluate(f"async () => ({_SERVER}).enqueue(() => {{}})")
    state = review.wait_for_search()
    wait_until(page, f"({_SERVER}).state.version >= {state['version']}")
    return state


@contextmanager
def stopped_clock(page):
    """Stops the page's time for the length of the block. Only `play_until` moves it on."""
    page.clock.pause_at("2100-01-01")
    yield
    page.clock.resume()


def play_until(page, condition):
    """Moves a stopped clock in small steps, so that no stall skips what playback should show."""
    eventually(lambda: page.clock.run_for(50) or page.evaluate(condition))


@contextmanager
def late_answers(page):
    """Holds back the answers to the page's actions until the block ends."""
    page.evaluate(_HOLD_ANSWERS)
    yield
    page.evaluate("answer()")
