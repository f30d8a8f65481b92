"""Tests that a job pauses for one of higher priority, unless that one waits for it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nextcut_engine.runtime.task import JobLock, Task
from nextcut_engine.server.scheduler import INTERACTIVE_SECONDS, Priority, Scheduler


def test_an_index_stands_still_for_an_urgent_job():
    activity, index = Scheduler(), Task()
    with activity.running(index, Priority.BACKGROUND), ThreadPoolExecutor() as pool:
        with activity.running(urgent := Task(), Priority.INTERACTIVE):
            urgent.check()
            waiting = pool.submit(index.check)
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        waiting.result(30)


def test_an_urgent_job_that_takes_long_holds_up_only_an_index():
    now = [0]
    scheduler, tasks = Scheduler(lambda: now[0]), {}

    def paused():
        return {name for name, task in tasks.items() if task.preemption.must_pause}

    def running(name, priority):
        return scheduler.running(tasks.setdefault(name, Task()), priority)

    with (
        running("index", Priority.BACKGROUND),
        running("stories", Priority.LONG_RUNNING),
        running("next", Priority.INTERACTIVE),
    ):
        assert paused() == {"index", "stories"}
        now[0] += INTERACTIVE_SECONDS
        assert paused() == {"index"}
        with running("preview", Priority.INTERACTIVE):
            assert paused() == {"index", "stories", "next"}
        del tasks["preview"]
        assert paused() == {"index"}


def test_an_index_goes_on_with_what_the_urgent_job_waits_for():
    activity, index, urgent, lock = Scheduler(), Task(), Task(), JobLock()

    def needs_the_entry():
        with urgent.holding(lock):
            return "got it"

    with (
        activity.running(index, Priority.BACKGROUND),
        activity.running(urgent, Priority.INTERACTIVE),
        ThreadPoolExecutor() as pool,
    ):
        with index.holding(lock):
            answer = pool.submit(needs_the_entry)
            (deadline := threading.Timer(30, index.cancel)).start()
            index.check()
            deadline.cancel()
        assert answer.result(30) == "got it"
