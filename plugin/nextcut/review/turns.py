"""Lets the jobs of several reviews take turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nextcut.client.engine import Engine

_POLL_SECONDS = 0.1


class Turns:
    """Lets one job in at a time, in the order in which they came."""

    def __init__(self) -> None:
        self._line: list[Engine] = []

    @contextmanager
    def taking(self, engine: Engine, on_waiting: Callable[[], None]) -> Iterator[None]:
        """Waits for the turn of the job with this connection, unless that is cancelled."""
        self._line.append(engine)
        try:
            if self._line[0] is not engine:
                on_waiting()
            while self._line[0] is not engine:
                engine.cancelled.wait(_POLL_SECONDS)
                engine.check()
            yield
        finally:
            self._line.remove(engine)
