"""One project that the home page has in hand, from its place in the queue to its review's end."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nextcut.client.engine import Engine
from nextcut.projects.recent import Project, save_project
from nextcut.review.awake_clock import awake_seconds
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.home.opening import begin_job, open_review
from nextcut.review.home.settings import default_output
from nextcut.review.session import Review
from nextcut_proto.errors import CancelledError, FileError, StorageError

CLOSED = "This review has been closed. Your choices are saved."
_MAX_OUTPUTS = 200


class OpenProject:
    """Opens a project's review, and keeps its entry up to date. `lock` is the home page's."""

    def __init__(self, project: Project, engine: Engine, lock: threading.Condition) -> None:
        self.project, self._engine, self._lock = project, engine, lock
        self.review: Review[Any] | None = None
        self.is_waiting = False
        # When it was last shown or had work, by `awake_seconds()`.
        self.used_at = awake_seconds()
        self._opening = BackgroundJob(engine, lock, lambda: None)
        # A review keeps the connection that it is opened with, so that is not the job's own.
        self._review_engine = engine.fork()

    @property
    def is_open(self) -> bool:
        return self.review is not None and not self.review.end_message

    @property
    def is_writing(self) -> bool:
        return self.review is not None and self.review.export_job.is_running

    @property
    def is_busy(self) -> bool:
        return self.is_waiting or self.status.kind == "working"

    @property
    def status(self) -> JobStatus:
        """What it is doing, or why that ended early."""
        export = self.review.export_job.status if self.review else JobStatus()
        analysis = self._analysis_status
        if export.kind == "failed" and analysis.kind == "idle":
            return replace(export, text=f"It was not written. {export.text}")
        return export if export.kind == "working" else analysis

    @property
    def _analysis_status(self) -> JobStatus:
        opening = self._opening.status
        analysis = self.review.analysis_status if self.review else opening
        return analysis if opening.kind == "idle" or analysis.kind == "working" else opening

    def open_here(self, engine: Engine) -> Review[Any]:
        """Opens the review in this thread, with that connection."""
        review = open_review(self.project, engine, self.note, default_output())
        with self._lock:
            if engine.cancelled.is_set():
                review.close(CLOSED)
                raise CancelledError(CLOSED)
            self.review = review
        return review

    def start(self) -> None:
        """Opens the review if need be and starts its analysis, in the background."""
        review = self.review if self.is_open else None
        own = self._review_engine = self._engine.fork()

        def job(engine: Engine) -> None:
            opened = review or self.open_here(own)
            with self._lock:
                engine.check()
                begin_job(opened, self.project)
                self.note(length=None)

        self.is_waiting, self.review = False, review
        self._opening.start("Reading the files", job)

    def cancel(self) -> None:
        """Takes it out of the queue, or stops its export or else its analysis."""
        if self.is_waiting:
            self.is_waiting, self._opening.status = False, JobStatus("stopped")
        elif self.review and self.is_writing:
            self.review.act("stop", {})
        else:
            self._stop_opening()
            if self.review:
                self.review.stop_analysis()

    def close(self, message: str = CLOSED) -> None:
        self.supervise()
        self.is_waiting = False
        self._stop_opening()
        if self.review:
            self.review.close(message)

    def supervise(self) -> None:
        """Stores what the review has finished since the last call."""
        if self.is_busy or (self.is_open and self.review and self.review.is_in_use):
            self.used_at = awake_seconds()
        status = self.status
        # It may name a file whose name is not valid text.
        failure = status.text.encode(errors="replace").decode() if status.kind == "failed" else ""
        self.note(failure=failure)
        if (review := self.review) is None:
            return
        if self.is_open:
            review.supervise()
        if not self.is_waiting and self._analysis_status.kind == "idle":
            self.note(is_new=False)
        outputs = tuple(dict.fromkeys((*review.outputs, *self.project.outputs)))[:_MAX_OUTPUTS]
        self.note(outputs=outputs, preset=review.preset_key or self.project.preset)

    def note(self, **changes: Any) -> None:
        """Changes the project's entry. A full disk must not stop its review."""
        with self._lock, suppress(StorageError, FileError):
            if (changed := replace(self.project, **changes)) != self.project:
                self.project = changed
                save_project(changed)

    def _stop_opening(self) -> None:
        self._opening.cancel()
        if self.review is None:
            self._review_engine.cancel()
