"""The part of a story review that gets its lists of stories and their titles from the engine."""

from dataclasses import replace
from itertools import filterfalse
from typing import Literal

from nextcut.client.engine import Engine
from nextcut.projects.store import ChoiceStore, choices_path, find_choices
from nextcut.projects.story_choices import HandEdits, StoryChoices, StoryList, StoryQuery
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.export_presets import EditorCallback, OutputLocation
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.review.preview import PreviewSource
from nextcut.review.session import Review
from nextcut.review.stories import edits
from nextcut.review.stories.lists import StoryLists
from nextcut.review.stories.matching import RecordingMatcher
from nextcut.review.stories.titles import TitleFiller, is_due
from nextcut.review.stories.verdicts import is_note_on_few
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.stories.by_hand import HandEditor
from nextcut.workflows.stories.job import MAX_COUNT, StoryJob, StoryOptions, no_room_note
from nextcut.workflows.stories.result import StorySet
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import Outline, TitleKind

# The exact search decodes video, so it waits this long for another press of Fewer or More.
_SETTLE_SECONDS = 0.6


class StorySearch(Review[StoryChoices]):
    """Holds a recording's lists, on which the other parts of `StoryReview` act."""

    def __init__(
        self,
        location: OutputLocation,
        job: StoryJob,
        engine: Engine,
        editor: EditorCallback[StorySet] | None = None,
    ) -> None:
        # The source is saved with the choices, and corrections have a file of their own.
        source, timeline = replace(job.source, corrections=()), job.timeline
        self._job, self._source, self._timeline = job, source, timeline
        self._media = job.probe(engine)
        matcher = RecordingMatcher(source, self._media, timeline)
        path = find_choices(StoryChoices, matcher.matches) or choices_path(
            StoryChoices, matcher.key
        )
        super().__init__(location, ChoiceStore(path, StoryChoices(source)), engine, editor)
        if self.store.choices.files != StoryChoices(source).files:
            self._save_quietly(replace(self.store.choices, source=source))
        self._recording = StorySet(source.path, (), self._media, timeline)
        # It exists from the moment that the engine has sent the outline.
        self._hand_editor: HandEditor | None = None
        self._lists = StoryLists(self.store)
        self._searched_query = self._lists.query
        self._title_job = BackgroundJob(engine, self._lock, self._notify_page)
        self._titles: TitleFiller | None = None
        # The queries whose titles an export waits for.
        self._awaited_queries: list[StoryQuery] = []

    @property
    def analysis_status(self) -> JobStatus:
        search, titling = super().analysis_status, self._title_job.status
        # The stories can be reviewed without the titles that have failed.
        return titling if search.kind == "idle" and titling.kind != "failed" else search

    @property
    def _outline(self) -> Outline | None:
        return self._hand_editor.words.outline if self._hand_editor else None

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
        query = self.store.choices.wish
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

    @action
    def write_titles(self) -> None:
        """Asks for the titles that are due, even if that has failed before."""
        if self._titles and not self.end_message:
            self._titles.start()

    def _change_query(self, query: StoryQuery, gesture: str = "") -> None:
        self.store.change(replace(self.store.choices, wish=query, source=self._source), gesture)
        self._search_if_stale()

    def _list_for(self, query: StoryQuery) -> StoryList | None:
        """Returns the list to show for a query, with the times and titles that have arrived."""
        shown = self._lists.updated_list(query)
        if shown is None or self._hand_editor is None or self._titles is None:
            return shown
        exact = edits.refine_clips(shown.stories, self._hand_editor.words)
        return self._titles.fill(replace(shown, stories=exact))

    def _editable(self) -> tuple[edits.Stories, Outline]:
        """Returns the stories that are shown and the outline, or refuses if either is missing."""
        shown = self._list_for(self._lists.query)
        if shown is None or self._outline is None:
            raise StaleItemError()
        return shown.stories, self._outline

    def _change(self, stories: edits.Stories, gesture: str = "") -> None:
        """Saves the user's edit to the list that is shown."""
        shown = self._list_for(self._lists.query)
        assert shown is not None
        if (stories := edits.trim_dropped(stories)) != shown.stories:
            self.store.change(self._choices_with(replace(shown, stories=stories)), gesture)

    def _ready_editor(self) -> HandEditor:
        if self._hand_editor is None:
            raise StaleItemError()
        return self._hand_editor

    def _change_edits(self, changed: HandEdits, gesture: str = "") -> None:
        """Saves a change to what is cut out of the recording, or to how it is shown."""
        self.store.change(replace(self.store.choices, source=self._source, edits=changed), gesture)

    def _choices_with(self, shown: StoryList) -> StoryChoices:
        """Returns the choices with a list saved in place of the one that it came from."""
        replaced = self._lists.stored_list(shown.wish)
        others = (saved for saved in self.store.choices.lists if saved is not replaced)
        return replace(self.store.choices, source=self._source, lists=(*others, shown))

    def _search_if_stale(self) -> None:
        if self._lists.query != self._searched_query:
            self._start_search()

    def _start_search(self) -> None:
        query = self._searched_query = self._lists.query
        has_video = self._outline is not None and self._preview(self._outline).has_video
        delay = _SETTLE_SECONDS if has_video and not query.length else 0
        self._show_notes(query)
        if self._title_job.status.kind == "stopped":
            self._title_job.status = JobStatus()
        self._search_job.start(
            "Finding the stories", lambda engine: self._run_search(query, engine, delay)
        )

    def _run_search(self, query: StoryQuery, engine: Engine, delay_seconds: float = 0) -> None:
        """Asks the engine for the coarse result and then the exact one, skipping what is known.

        It waits `delay_seconds` before the exact one, in case the search is cancelled.
        """
        for is_coarse in (True, False):
            shown = self._list_for(query)
            is_final = self._outline and shown and not shown.is_rough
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
                with_outline=self._outline is None,
                titles=TitleKind.NONE,
            )
            try:
                result = self._job.find(options, engine)
            except NothingFoundError:
                if is_final:
                    return
                # The page can still show the recording, if it gets an outline.
                if self._outline is None and (query.length or query.count):
                    self._run_search(StoryQuery(), engine)
                raise
            with self._publishing(engine):
                if is_coarse and query.count and len(result.stories) < query.count:
                    self._lists.max_count = len(result.stories)
                    if self._lists.stored_list(query) is None:
                        query = replace(query, count=self._lists.max_count)
                        self._searched_query = self._lists.query
                self._lists.results.setdefault((query, is_coarse), result)
                if result.outline and not self._outline:
                    self._set_outline(result.outline)
                self._show_notes(query)
                if not is_coarse:
                    self._update_stored_list(query)

    def _set_outline(self, outline: Outline) -> None:
        """Keeps the outline, whose sentences tell which stories can have a title."""

        def wanted_lists() -> list[StoryList]:
            queries = *self._awaited_queries, self._lists.query
            return [shown for query in queries if (shown := self._list_for(query))]

        def on_titles(query: StoryQuery) -> None:
            self._update_stored_list(query)
            self._notify_page()

        self._hand_editor = HandEditor(self._job, outline)
        self._titles = TitleFiller(
            self._job, outline, self._title_job, self._lock, wanted_lists, on_titles
        )

    def _update_stored_list(self, query: StoryQuery) -> None:
        """Saves what the engine has added to a list, if the user has edited or exported that."""
        is_stored = any(saved.wish == query for saved in self.store.choices.lists)
        if is_stored and (shown := self._list_for(query)):
            self._save_quietly(self._choices_with(shown))

    def _notify_page(self) -> None:
        # Any change may have made a title due.
        if self._title_job.status.kind == "idle":
            self.write_titles()
        super()._notify_page()

    def _cancel_analysis(self) -> None:
        super()._cancel_analysis()
        self._title_job.cancel()

    def _show_notes(self, query: StoryQuery) -> None:
        """Shows the notes and the skipped files of the engine's result for a query, if any."""
        if found := self._lists.result(query):
            is_full = query.count == self._lists.max_count < MAX_COUNT
            no_room = [no_room_note(self._lists.max_count)] if is_full else []
            self._notes = [*filterfalse(is_note_on_few, found.notes), *no_room]
            self._skipped = found.skipped

    def _all_notes(self) -> list[str]:
        return [*self._notes, *(self._titles.notes if self._titles else ())]

    def _preview(self, outline: Outline) -> PreviewSource:
        if self._source.layout:
            return PreviewSource.from_timeline(self._source)
        streams = (
            bool(self._media and self._media.video),
            bool(self._media and self._media.audio_tracks),
        )
        return PreviewSource(self._source, outline.duration, outline.rate, *streams)

    def _wait_for_titles(self, query: StoryQuery, engine: Engine) -> list[str]:
        """Waits for the titles of a list's kept stories, and returns a note if any has failed.

        The caller holds the lock, which is released meanwhile.
        """

        def is_any_due() -> bool:
            shown = self._list_for(query)
            return shown is not None and any(is_due(s) for s in shown.stories if not s.is_dropped)

        self._awaited_queries.append(query)
        try:
            self.write_titles()
            self._notify_page()
            while is_any_due() and self._title_job.is_running:
                engine.check()
                self._lock.wait()
            engine.check()
        finally:
            self._awaited_queries.remove(query)
            self._notify_page()
        note = f"Some titles were not written. {self._title_job.status.text}"
        return [note] if is_any_due() else []
