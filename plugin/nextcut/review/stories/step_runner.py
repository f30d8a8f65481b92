"""Runs the steps that an edit by hand is waiting for: in the background, or for an export."""

import threading
from collections.abc import Callable, Hashable, Iterator

from nextcut.client.engine import Engine
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.page_state import Publishing
from nextcut.workflows.stories.steps import Step

# Yields the steps that are missing, the most urgent first. It is called with the lock held.
MissingSteps = Callable[[], Iterator[Step]]


class StepRunner:
    """Keeps the most urgent step running, and gives one up that is overtaken by another.

    The engine caches its work, so a step that is taken up again loses little.
    """

    def __init__(
        self,
        engine: Engine,
        lock: threading.Condition,
        on_change: Callable[[], None],
        missing: MissingSteps,
    ) -> None:
        """`on_change` must call `update`, as must any other change to what is missing."""
        self._job = BackgroundJob(engine, lock, on_change)
        self._lock, self._missing = lock, missing
        self._key: Hashable = None

    @property
    def status(self) -> JobStatus:
        return JobStatus() if self._key is None else self._job.status

    def update(self) -> None:
        """Starts the most urgent step, unless it is running or has failed."""
        step = next(self._missing(), None)
        if step is None:
            self.cancel()
        elif step.key != self._key or self._job.status.kind == "idle":
            self._key = step.key
            self._job.start(step.stage, lambda engine: self._run(step, engine))

    def retry(self) -> None:
        if not self._job.is_running:
            self._key = None

    def cancel(self) -> None:
        self._key = None
        self._job.cancel()

    def _run(self, step: Step, engine: Engine) -> None:
        take_answer = step.ask(engine)
        with self._lock:
            engine.check()
            take_answer()


def run_steps(missing: MissingSteps, engine: Engine, publishing: Publishing) -> None:
    """Runs steps in this thread until none is missing. `publishing` holds the lock."""
    while True:
        with publishing(engine):
            if (step := next(missing(), None)) is None:
                return
        take_answer = step.ask(engine)
        with publishing(engine):
            take_answer()
