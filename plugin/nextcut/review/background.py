"""Runs a job in a background thread, so that the page can show its progress and cancel it."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nextcut.client.engine import Engine
from nextcut.review.messages import MESSAGES
from nextcut.review.time_left import TimeLeft
from nextcut.review.turns import Turns
from nextcut_proto.errors import NextcutError
from nextcut_proto.values import Phase, Progress

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobStatus:
    """What a background job is doing.

    `text` is its current stage, or its error. `fraction` is from 0 to 1, and `seconds` is the time
    left in that stage. Either is None if it is unknown.
    """

    kind: Literal["idle", "working", "stopped", "failed"] = "idle"
    text: str = ""
    fraction: float | None = None
    seconds: float | None = None


class BackgroundJob:
    """Runs one job at a time. Starting another cancels the first."""

    def __init__(
        self, engine: Engine, lock: threading.Condition, on_change: Callable[[], None]
    ) -> None:
        """`on_change` is called after the job has changed its status, with `lock` held."""
        self.status = JobStatus()
        self._lock, self._on_change = lock, on_change
        self._engine, self._thread = engine.fork(), threading.Thread()

    @property
    def is_running(self) -> bool:
        return self.status.kind == "working"

    def start(
        self, stage: str, job: Callable[[Engine], object], turns: Turns | None = None
    ) -> None:
        """Calls `job` in a new thread, with an engine connection of its own.

        `stage` is shown until the engine reports a stage. With `turns`, it waits for its turn.
        """

        def set_status(status: JobStatus) -> None:
            with self._lock:
                if not engine.cancelled.is_set():
                    self.status = status
                    self._on_change()

        def on_progress(progress: Progress) -> None:
            text = stage if progress.phase is Phase.STARTING else progress.stage
            seconds = time_left.after(progress.fraction, time.monotonic())
            set_status(JobStatus("working", text, progress.fraction, seconds))

        def run() -> None:
            try:
                waiting = JobStatus("working", "Waiting for its turn", 0)
                with (turns or Turns()).taking(engine, lambda: set_status(waiting)):
                    job(engine)
                set_status(JobStatus())
            except (NextcutError, OSError) as error:
                set_status(JobStatus("failed", MESSAGES.error(error)))
            except Exception as error:  # noqa: BLE001 - or the page would wait for ever
                _log.exception("A review's job failed")
                set_status(
                    JobStatus("failed", f"nextcut failed with {error!r}. Your choices are saved.")
                )

        self.cancel()
        time_left = TimeLeft()
        engine = self._engine = self._engine.fork(on_progress)
        self.status = JobStatus("working", stage)
        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._engine.cancel()
        self.status = JobStatus("stopped") if self.is_running else self.status

    def join(self) -> None:
        """Waits briefly for the thread, so that a cancelled job can delete its partial file."""
        if self._thread.is_alive():
            self._thread.join(5)
