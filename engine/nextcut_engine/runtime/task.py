"""The `Task` that every job is given, through which it reports progress and is cancelled."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nextcut_proto.errors import CancelledError
from nextcut_proto.values import Phase, Progress

_REPORT_EVERY_SECONDS = 0.1
_POLL_SECONDS = 0.03


class ProgressReporter:
    """Forwards progress to a callback, at most ten times a second within one stage."""

    def __init__(self, callback: Callable[[Progress], None] = lambda _: None) -> None:
        self._callback = callback
        self._stage = ""
        self._sent_at = 0.0

    def report(self, progress: Progress) -> None:
        """Forwards the update if its stage is new, or if enough time has passed since the last."""
        now = time.monotonic()
        if progress.stage != self._stage or now - self._sent_at > _REPORT_EVERY_SECONDS:
            self._stage, self._sent_at = progress.stage, now
            self._callback(progress)


@dataclass(eq=False)
class Preemption:
    """Pauses a job while a higher-priority job runs.

    A job keeps running if it holds a lock that another job is waiting for.
    """

    # Tells whether a higher-priority job is running. The scheduler sets it.
    is_preempted: Callable[[], bool] = lambda: False
    # Until this `time.monotonic()`, another job counts as waiting for a lock that this one holds.
    lock_needed_until: float = 0.0

    @property
    def must_pause(self) -> bool:
        """Whether a higher-priority job is running, and no job is waiting for this one's lock."""
        return self.is_preempted() and time.monotonic() > self.lock_needed_until


class JobLock:
    """A lock that knows which job holds it, so that the job is not paused while others wait.

    Acquire it with `Task.holding`.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holder: Preemption | None = None


@dataclass(frozen=True)
class Task:
    """The handle through which a job, or one step of it, reports progress and is cancelled.

    `Task()` reports to nobody, which suits scripts and tests. Tasks derived from another, as by
    `part`, are cancelled and paused together with it.
    """

    reporter: ProgressReporter = field(default_factory=ProgressReporter)
    # Setting any of these cancels this task. The first belongs to the whole job.
    cancel_events: tuple[threading.Event, ...] = field(default_factory=lambda: (threading.Event(),))
    preemption: Preemption = field(default_factory=Preemption)
    reports_progress: Callable[[], bool] = lambda: True
    # This task's progress from 0 to 1 is scaled, and then offset, into its part of the whole bar.
    progress_offset: float = 0.0
    progress_scale: float = 1.0

    def cancel(self) -> None:
        """Cancels the whole job. It stops at its next call of `check` or `progress`."""
        self.cancel_events[0].set()

    @property
    def has_ended(self) -> bool:
        """Whether the job was cancelled, as the server's jobs also are once their call is over."""
        return self.cancel_events[0].is_set()

    def is_of_same_job(self, other: "Task") -> bool:
        """Whether both tasks are derived from the same one."""
        return self.cancel_events[0] is other.cancel_events[0]

    def check(self) -> None:
        """Raises `CancelledError` if the task was cancelled, and blocks while it is preempted."""
        while not any(map(threading.Event.is_set, self.cancel_events)):
            if not self.preemption.must_pause:
                return
            time.sleep(_POLL_SECONDS)
        raise CancelledError("The job was cancelled.")

    def progress(self, stage: str, done: float | None = None, phase: Phase = Phase.WORKING) -> None:
        """Calls `check`, and then reports the stage and the fraction of this task that is done.

        `done` is None if the fraction is unknown.
        """
        self.check()
        if self.reports_progress():
            fraction = (
                None
                if done is None
                else self.progress_offset + self.progress_scale * min(max(done, 0), 1)
            )
            self.reporter.report(Progress(stage, fraction, phase))

    def part(self, index: int, count: int) -> "Task":
        """Returns the task for step `index` of `count`, which fills an equal part of the bar."""
        share = self.progress_scale / count
        return self._derive(self.reports_progress, self.progress_offset + index * share, share)

    def new_progress(self) -> "Task":
        """Returns a task with a progress bar of its own, which runs from 0 to 1."""
        return self._derive(self.reports_progress, 0.0, 1.0)

    def always_reported(self) -> "Task":
        """Returns a task with a bar of its own that is reported even if this task is silent.

        It is meant for work that the whole job waits for, such as a download.
        """
        return self._derive(lambda: True, 0.0, 1.0)

    def silent(self) -> "Task":
        """Returns a task that can be cancelled but reports nothing, for steps too small to show."""
        return self.reported_if(lambda: False)

    def reported_if(self, condition: Callable[[], bool]) -> "Task":
        """Returns a task that reports its progress only while `condition()` is true."""
        return self._derive(condition, self.progress_offset, self.progress_scale)

    @contextmanager
    def holding(self, lock: JobLock) -> Iterator[None]:
        """Holds the lock for a `with` block. The task can be cancelled while it waits for it.

        Meanwhile the job that holds the lock is kept from being paused, which would deadlock.
        """
        while not lock.lock.acquire(timeout=_POLL_SECONDS):
            self.check()
            if (holder := lock.holder) and holder is not self.preemption:
                holder.lock_needed_until = time.monotonic() + 3 * _POLL_SECONDS
        lock.holder = self.preemption
        try:
            yield
        finally:
            lock.holder = None
            lock.lock.release()

    def _derive(self, condition: Callable[[], bool], offset: float, share: float) -> "Task":
        # `dataclasses.replace` is several times slower, and each file of a bin needs two tasks.
        return Task(self.reporter, self.cancel_events, self.preemption, condition, offset, share)
