"""A running job's line to its client: progress goes out, cancellation comes in."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from nextcut_proto.errors import CancelledError
from nextcut_proto.values import Progress

_REPORT_EVERY_SECONDS = 0.1


class Reporter:
    """Passes progress on, at most ten times a second within one stage."""

    def __init__(self, send: Callable[[Progress], None] = lambda _: None) -> None:
        self._send = send
        self._stage = ""
        self._sent_at = 0.0

    def report(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage or now - self._sent_at > _REPORT_EVERY_SECONDS:
            self._stage, self._sent_at = progress.stage, now
            self._send(progress)


@dataclass(frozen=True)
class Task:
    reporter: Reporter = field(default_factory=Reporter)
    cancelled: threading.Event = field(default_factory=threading.Event)
    offset: float = 0.0
    share: float = 1.0
    # Takes the next bytes of a file that the job makes, and waits while the client is behind.
    send: Callable[[bytes], object] = len

    def check(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError("The job was cancelled.")

    def progress(self, stage: str, done: float | None = None) -> None:
        """Also the point at which a cancelled job stops."""
        self.check()
        fraction = None if done is None else self.offset + self.share * min(max(done, 0), 1)
        self.reporter.report(Progress(stage, fraction))

    def part(self, index: int, count: int) -> "Task":
        """The task for one of `count` equal steps."""
        share = self.share / count
        return replace(self, offset=self.offset + index * share, share=share)

    def aside(self) -> "Task":
        """A task with a bar of its own, such as a download."""
        return replace(self, offset=0.0, share=1.0)

    def quiet(self) -> "Task":
        """A task that can be cancelled, and whose steps are too small to show."""
        return replace(self, reporter=Reporter())

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        """Waits for a lock without going deaf to cancellation."""
        while not lock.acquire(timeout=0.1):
            self.check()
        try:
            yield
        finally:
            lock.release()
