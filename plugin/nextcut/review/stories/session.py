"""The story review: trim, merge, split, rename and drop the stories of one recording."""

from collections.abc import Callable
from dataclasses import asdict, replace
from fractions import Fraction
from itertools import filterfalse
from typing import Literal

from nextcut.client.engine import Engine
from nextcut.projects.store import ChoiceStore, choices_path, find_choices
from nextcut.projects.story_choices import StoryChoices, StoryList, StoryQuery
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.export_presets import EditorCallback, ExportPreset, OutputLocation
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.review.preview import PreviewSource
from nextcut.review.session import Edge, Review
from nextcut.review.stories import edits
from nextcut.review.stories.export import chapter_lists, export_files, presets_for
from nextcut.review.stories.lists import StoryLists
from nextcut.review.stories.matching import RecordingMatcher
from nextcut.review.stories.titles import TitleFiller, is_due
from nextcut.review.stories.verdicts import describe_verdict, is_note_on_few
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.stories.job import MAX_COUNT, StoryJob, StoryOptions, no_room_note
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import Outline, Story, TitleKind

# The exact search decodes video, so it waits this long for another press of Fewer or More.
_SETTLE_SECONDS = 0.6


class StoryReview(Review[StoryChoices]):
    """A review of stories. Its actions name a story by its id, and a time by its frame number."""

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
        self._outline: Outline | None = None
        self._lists = StoryLists(self.store)
        self._searched_query = self._lists.query
        self._title_job = BackgroundJob(engine, self._lock, self._notify_page)
        # It exists from the moment that the outline does.
        self._titles: TitleFiller | None = None
        # The queries whose titles an export waits for.
        self._awaited_queries: list[StoryQuery] = []

    @property
    def analysis_status(self) -> JobStatus:
        search = super().analysis_status
        is_titling = search.kind == "idle" and self._title_job.is_running
        return self._title_job.status if is_titling else search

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
    def trim(self, id: int, edge: Edge, frame: int) -> None:
        """Moves a story's in or out point to a frame."""
        stories, outline = self._editable()
        time = self._preview(outline).time_of(frame)
        self._change(edits.move_edge(stories, id, edge, time, outline), f"{id} {edge}")

    @action
    def merge(self, id: int) -> None:
        """Merges a story with the next one in time."""
        self._change(edits.merge(self._editable()[0], id))

    @action
    def split(self, id: int, frame: int) -> None:
        stories, outline = self._editable()
        self._change(edits.split(stories, id, self._preview(outline).time_of(frame), outline))

    @action
    def add(self, frame: int) -> None:
        """Adds a story that starts at a frame."""
        stories, outline = self._editable()
        self._change(edits.add(stories, self._preview(outline).time_of(frame), outline))

    @action
    def drop(self, id: int, and_below: bool = False) -> None:
        """Drops a story, and with `and_below` all those that rank below it too."""
        stories, _ = self._editable()
        first = stories.index(edits.get_story(stories, id))
        dropped = stories[first : None if and_below else first + 1]
        self._change(
            edits.replace_stories(stories, *(replace(s, is_dropped=True) for s in dropped))
        )

    @action
    def restore(self, id: int) -> None:
        """Keeps a story that was dropped."""
        self._change(edits.restore(self._editable()[0], id))

    @action
    def rename(self, id: int, title: ShortText) -> None:
        self._change(edits.rename(self._editable()[0], id, title))

    @action
    def write_titles(self) -> None:
        """Asks for the titles that are due, even if that has failed before."""
        if self._titles and not self.end_message:
            self._titles.start()

    def outline(self) -> dict[str, object]:
        """Returns the transcript, and the model's boundary score for each second."""
        if (outline := self._outline) is None:
            raise StaleItemError()
        preview = self._preview(outline)
        sentences = [
            {
                "text": sentence.text,
                "speaker": sentence.speaker,
                **preview.frame_range(sentence.span),
            }
            for sentence in outline.sentences
        ]
        return {
            "curve": [round(value, 3) for value in outline.boundary_scores],
            "sentences": sentences,
        }

    def _change_query(self, query: StoryQuery, gesture: str = "") -> None:
        self.store.change(replace(self.store.choices, wish=query, source=self._source), gesture)
        self._search_if_stale()

    def _list_for(self, query: StoryQuery) -> StoryList | None:
        """Returns the list to show for a query, with the titles that have arrived."""
        shown = self._lists.updated_list(query)
        return self._titles.fill(shown) if shown and self._titles else shown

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

        self._outline = outline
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

    def _cancel_jobs(self) -> None:
        super()._cancel_jobs()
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

    def _state(self) -> dict[str, object]:
        query, outline = self._lists.query, self._outline
        length = "-".join(f"{float(seconds):g}" for seconds in query.length or ())
        state: dict[str, object] = {
            "length": length,
            "about": query.about,
            "count": self._count_state(),
            "noteOnFew": self._note_on_few(),
            "titling": asdict(self._title_job.status) | {"isAwaited": bool(self._awaited_queries)},
            "preview": None,
            "stories": [],
        }
        if outline is None:
            return state
        preview, shown, stories = self._preview(outline), self._list_for(query), []
        for story in shown.stories if shown else ():
            titled = edits.to_story(story, outline)
            sentences = edits.sentence_range(story.span, outline)
            stories.append(
                {
                    "id": story.id,
                    "title": titled.title,
                    "isTitled": bool(story.title),
                    "isTitleDue": is_due(story) and self._title_job.is_running,
                    "opening": titled.first_sentence,
                    "closing": titled.last_sentence,
                    # Indices into the outline's sentences.
                    "sentences": {"first": sentences.start, "end": sentences.stop},
                    "isDropped": story.is_dropped,
                    "verdict": story.verdict and describe_verdict(story.verdict),
                    **preview.frame_range(story.span),
                }
            )
        if shown and (found := self._to_story_set(shown, outline)).stories:
            state["chapters"] = chapter_lists(found)
        return state | {"preview": self.previews.register("source", preview), "stories": stories}

    def _note_on_few(self) -> str:
        """Returns the engine's note that few shorts are good, which goes above the list, or ""."""
        found = self._lists.result(self._lists.query)
        return next(filter(is_note_on_few, found.notes if found else ()), "")

    def _count_state(self) -> dict[str, object]:
        """Describes the control with Fewer and More."""
        return {
            "value": self._lists.current_count() or self._lists.query.count,
            "isAuto": self._lists.query.count is None,
            "hasFewer": self._lists.next_count(-1) is not None,
            "hasMore": self._lists.next_count(1) is not None,
        }

    def _to_story_set(self, shown: StoryList, outline: Outline) -> StorySet:
        """Returns the kept stories for exporting, with the spans that a chapter list must skip."""
        kept = [edits.to_story(story, outline) for story in shown.stories if not story.is_dropped]
        # Shorts leave out the talk between them.
        rest = [Span(Fraction(0), outline.duration)] if shown.wish.length else []
        rest += [story.span for story in shown.stories if story.is_dropped]
        left_out = [Story(span, 0, "") for span in rest]
        return StorySet(
            self._source.path,
            kept,
            self._media,
            self._timeline,
            left_out=left_out,
            count=shown.wish.count,
            is_shorts=bool(shown.wish.length),
        )

    def _presets(self) -> list[ExportPreset]:
        has_video = self._outline is not None and self._preview(self._outline).has_video
        has_speech = self._outline is not None and bool(self._outline.sentences)
        return presets_for(self._job, self.location, has_video, has_speech)

    def _make_exporter(self, preset: ExportPreset | None) -> Callable[[Engine], Written | str]:
        query, editor = self._lists.query, self._editor
        if (shown := self._list_for(query)) is None or all(s.is_dropped for s in shown.stories):
            raise BadRequestError("There is no story to write. Keep at least one.")

        def export(engine: Engine) -> Written | str:
            self._run_search(query, engine)
            with self._lock:
                notes = self._wait_for_titles(query, engine)
                final, outline = self._list_for(query), self._outline
                assert final is not None and outline is not None
                self._save_quietly(self._choices_with(final))
            if not (found := self._to_story_set(final, outline)).stories:
                raise BadRequestError("There is no story to write. Keep at least one.")
            if preset is None:
                assert editor is not None
                return "\n".join([editor.send(found), *notes])
            written = export_files(self._job, self.location, found, preset, engine)
            return written + Written(notes=tuple(notes))

        return export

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
        note = f"Some titles were not written. {self._title_job.status.text}"
        return [note] if is_any_due() else []
