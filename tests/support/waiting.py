"""Waits for what another thread or process does, however loaded the computer is."""

import time

# The tests' engines share two cores.
TIMEOUT_SECONDS = 180


def eventually(condition):
    """Calls a function until it returns something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {condition.__qualname__}"
        time.sleep(0.02)
    return found
