"""The clock by which tabs time out. It stands still while the computer sleeps."""

import threading
import time

# A server reads the clock several times a second, so a longer gap was sleep.
_MAX_STEP_SECONDS = 5


class AwakeClock:
    """Leaves out the sleep that `time.monotonic()` counts on Windows, in which no tab can poll."""

    def __init__(self) -> None:
        self._seconds, self._read_at, self._lock = 0.0, time.monotonic(), threading.Lock()

    def seconds(self) -> float:
        with self._lock:
            before, self._read_at = self._read_at, time.monotonic()
            self._seconds += min(self._read_at - before, _MAX_STEP_SECONDS)
            return self._seconds


awake_seconds = AwakeClock().seconds
