"""The part of a story review that keeps its titles coming, and lets an export wait for them."""

import threading
from collections.abc import Callable

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import StoryList, StoryQuery
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.page_state import action
from nextcut.review.stories.recording import ReviewedRecording
from nextcut.review.stories.titles import TitleFiller, is_due
from nextcut_proto.values import Outline


class Titling:
    """Runs the job that titles the list that is shown, and those that are being exported."""

    def __init__(
        self,
        recording: ReviewedRecording,
        engine: Engine,
        lock: threading.Condition,
        on_change: Callable[[], None],
        save_list: Callable[[StoryQuery], None],
    ) -> None:
        """`save_list` is called with the query of a list that has got some titles."""
        self.job = BackgroundJob(engine, lock, on_change)
        # The queries whose titles an export waits for.
        self.awaited: list[StoryQuery] = []
        self._recording, self._lock = recording, lock
        self._on_change, self._save_list = on_change, save_list

    @action
    def write_titles(self) -> None:
        """Asks for the titles that are due, even if that has failed before."""
        if self._recording.titles:
            self._recording.titles.start()

    def resume(self) -> None:
        """Lets titles that the user has stopped be written again."""
        if self.job.status.kind == "stopped":
            self.job.status = JobStatus()

    def new_filler(self, outline: Outline) -> TitleFiller:
        """Returns a filler for an outline, whose sentences tell which stories can have a title."""
        job = self._recording.job
        return TitleFiller(job, outline, self.job, self._lock, self._wanted_lists, self._on_titles)

    def wait_for(self, query: StoryQuery, engine: Engine) -> list[str]:
        """Waits for the titles of a list's kept stories, and returns a note if any has failed.

        The caller holds the lock, which is released meanwhile.
        """

        def is_any_due() -> bool:
            shown = self._recording.list_for(query)
            return shown is not None and any(is_due(s) for s in shown.stories if not s.is_dropped)

        engine.check()
        self.awaited.append(query)
        try:
            self.write_titles()
            self._on_change()
            while is_any_due() and self.job.is_running:
                engine.check()
                self._lock.wait()
            engine.check()
        finally:
            self.awaited.remove(query)
            self._on_change()
        return [f"Some titles were not written. {self.job.status.text}"] if is_any_due() else []

    def _wanted_lists(self) -> list[StoryList]:
        queries = *self.awaited, self._recording.lists.query
        return [shown for query in queries if (shown := self._recording.list_for(query))]

    def _on_titles(self, query: StoryQuery) -> None:
        self._save_list(query)
        self._on_change()
