"""The part of a story review that gets its lists of stories from the engine."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Literal

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import StoryQuery
from nextcut.review.background import BackgroundJob
from nextcut.review.page_state import Publishing, ShortText, action
from nextcut.review.stories.recording import ReviewedRecording
from nextcut.review.stories.titling import Titling
from nextcut.review.stories.verdicts import is_note_on_few
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.stories.job import MAX_COUNT, StoryOptions, no_room_note
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import EarlyStories, Skipped, TitleKind

# The exact search decodes video, so it waits this long for another press of Fewer or More.
_SETTLE_SECONDS = 0.6


class StorySearch:
    """Changes the user's query, and searches for its stories in `job`."""

    def __init__(
        self,
        recording: ReviewedRecording,
        titling: Titling,
        job: BackgroundJob,
        publishing: Publishing,
        save_list: Callable[[StoryQuery], None],
    ) -> None:
        """`save_list` is called with the query of a list that has got its exact edges."""
        self._recording, self._lists, self._titling = recording, recording.lists, titling
        self._job, self._publishing, self._save_list = job, publishing, save_list
        self._searched_query = self._lists.query
        # Those of the last result that was shown.
        self.notes: Sequence[str] = ()
        self.skipped: Sequence[Skipped] = ()

    @action
    def set_query(
        self,
        length: ShortText | None = None,
        about: ShortText | None = None,
        count: int | None = None,
    ) -> None:
        """Sets the stories' length, as typed, their subject or their count.

        None leaves a value as it is. An empty length, or a count of 0, lets the model decide. Each
        length and each count has a list of its own, so trying another loses no edits.
        """
        query = self._recording.choices.wish
        if count is not None:
            query = replace(query, length=None, count=count or None)
        if length is not None:
            query = replace(query, length=parse_length(length) if length.strip() else None)
        if about is not None:
            query = replace(query, about=about.strip())
        if count:
            # This refuses a count that is out of range, or that came with a length.
            StoryOptions(length=query.length, count=count)
        self._change_query(query)

    @action
    def step_count(self, step: Literal[-1, 1]) -> None:
        """Asks for one story fewer or one more, if that is possible.

        A step onto the model's own number returns to the model's list, so that a step and its
        opposite lead back to the same edits. The exception is if that count has a list already.
        """
        if (count := self._lists.next_count(step)) is None:
            return
        query = replace(self._lists.query, count=count)
        if query.count == self._lists.model_count() and self._lists.stored_list(query) is None:
            query = replace(query, count=None)
        self._change_query(query, "count")

    def start_if_stale(self) -> None:
        if self._lists.query != self._searched_query:
            self.start()

    def start(self) -> None:
        """Searches for the user's query, in the background."""
        query = self._searched_query = self._lists.query
        has_video = self._recording.outline is not None and self._recording.has_picture
        delay = _SETTLE_SECONDS if has_video and not query.length else 0
        self._show_notes(query)
        self._titling.resume()
        self._job.start("Finding the stories", lambda engine: self.run(query, engine, delay))

    def run(self, query: StoryQuery, engine: Engine, delay_seconds: float = 0) -> None:
        """Asks the engine for the coarse result and then the exact one, skipping what is known.

        It waits `delay_seconds` before the exact one, in case the search is cancelled.
        """

        def on_early(found: EarlyStories) -> None:
            with self._publishing(engine):
                recording.take_early(query, found)

        recording = self._recording
        # Early stories must not seem to have replaced a list that the user has worked on.
        wants_early = recording.outline is None and self._lists.stored_list(query) is None
        for is_coarse in (True, False):
            shown = recording.list_for(query)
            is_final = recording.outline and shown and not shown.is_rough
            # Only a result says whether few shorts are good, and the coarse one comes at once.
            needs_notes = is_coarse and query.length
            if (query, is_coarse) in self._lists.results or (is_final and not needs_notes):
                continue
            if not is_coarse:
                engine.cancelled.wait(delay_seconds)
            options = StoryOptions(
                length=query.length,
                about=query.about,
                count=query.count,
                coarse_only=is_coarse,
                with_outline=recording.outline is None,
                on_early=on_early if wants_early and is_coarse else None,
                titles=TitleKind.NONE,
            )
            try:
                result = recording.job.find(options, engine)
            except NothingFoundError:
                if is_final:
                    return
                # The page can still show the recording, if it gets an outline.
                if recording.outline is None and (query.length or query.count):
                    self.run(StoryQuery(), engine)
                raise
            with self._publishing(engine):
                if is_coarse and query.count and len(result.stories) < query.count:
                    self._lists.max_count = len(result.stories)
                    if self._lists.stored_list(query) is None:
                        query = replace(query, count=self._lists.max_count)
                        self._searched_query = self._lists.query
                self._lists.results.setdefault((query, is_coarse), result)
                if result.outline and not recording.outline:
                    recording.take_outline(result.outline, self._titling.new_filler(result.outline))
                self._show_notes(query)
                if not is_coarse:
                    self._save_list(query)

    def _change_query(self, query: StoryQuery, gesture: str = "") -> None:
        self._recording.store.change(replace(self._recording.choices, wish=query), gesture)
        self.start_if_stale()

    def _show_notes(self, query: StoryQuery) -> None:
        """Shows the notes and the skipped files of the engine's result for a query, if any."""
        if found := self._lists.result(query):
            is_full = query.count == self._lists.max_count < MAX_COUNT
            no_room = [no_room_note(self._lists.max_count)] if is_full else []
            self.notes = [*filterfalse(is_note_on_few, found.notes), *no_room]
            self.skipped = found.skipped
