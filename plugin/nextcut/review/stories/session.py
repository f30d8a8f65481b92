"""The story review: it puts its parts together, describes them to the page, and exports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from functools import partial

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import (
    HandEdits,
    ReviewedStory,
    StoryChoices,
    StoryList,
    StoryQuery,
)
from nextcut.review.background import JobStatus
from nextcut.review.export_presets import EditorCallback, ExportPreset, OutputLocation
from nextcut.review.page_state import action
from nextcut.review.session import Review
from nextcut.review.stories import describing, edits
from nextcut.review.stories.export import (
    RECORDING_CHAPTERS,
    chapter_lines,
    edits_for,
    export_files,
    notes_on_text,
    presets_for,
)
from nextcut.review.stories.list_actions import ListActions
from nextcut.review.stories.look_actions import LookActions
from nextcut.review.stories.recording import EDITING_WAITS, EarlyList, ReviewedRecording
from nextcut.review.stories.search import StorySearch
from nextcut.review.stories.step_runner import StepRunner, run_steps
from nextcut.review.stories.text_actions import TextActions
from nextcut.review.stories.titling import Titling
from nextcut.review.stories.verdicts import is_note_on_few
from nextcut.workflows.stories.by_hand import HandEditor, changes_the_picture, render_options
from nextcut.workflows.stories.export import CHAPTERS
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.steps import Step
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import Skipped, Story

_NO_STORY = "There is no story to write. Tick at least one."
_ESTIMATED = "Some words were not matched to the sound. Listen to the cuts beside them."


class StoryReview(Review[StoryChoices]):
    """A review of stories. Its actions name a story by its id, and a time by its frame number."""

    def __init__(
        self,
        location: OutputLocation,
        job: StoryJob,
        engine: Engine,
        editor: EditorCallback[StorySet] | None = None,
    ) -> None:
        recording = self._recording = ReviewedRecording(job, engine)
        super().__init__(location, recording.store, engine, editor)
        if self.store.choices.files != recording.choices.files:
            self._save_quietly(recording.choices)
        self._lists, self._text = recording.lists, TextActions(recording)
        self._titling = Titling(recording, engine, self._lock, self._notify_page, self._save_list)
        self._search = StorySearch(
            recording, self._titling, self._search_job, self._publishing, self._save_list
        )
        self._parts = (
            self._search,
            self._titling,
            self._text,
            ListActions(recording),
            LookActions(recording),
        )
        self._selected_id: int | None = None
        self._described: tuple[int, dict[str, object]] = -1, {}
        # The story that the export which is starting is limited to, if any.
        self._only_id: int | None = None
        # Words are quick and framing is slow, so neither waits for the other.
        self._text_runner, self._story_runner = (
            StepRunner(engine, self._lock, self._notify_page, steps)
            for steps in (self._text_steps, self._story_steps)
        )

    @property
    def analysis_status(self) -> JobStatus:
        search, titling = super().analysis_status, self._titling.job.status
        # The stories can be reviewed without the titles that have failed.
        return titling if search.kind == "idle" and titling.kind != "failed" else search

    @property
    def has_early_stories(self) -> bool:
        return self._recording.early is not None

    @action
    def undo(self) -> None:
        self._text.undo(super().undo)

    @action
    def redo(self) -> None:
        self._text.travel(super().redo)

    @action
    def select(self, id: int | None) -> None:
        """Says which story the page shows. It is prepared first, and described in full."""
        self._selected_id = id

    @action
    def retry(self) -> None:
        """Tries the preparation again that has failed."""
        self._text_runner.retry()
        self._story_runner.retry()

    @action
    def export_story(self, preset: str, id: int) -> None:
        """Starts to export one story alone, whether or not it is ticked."""
        self._only_id = edits.get_story(self._recording.editable()[0], id).id
        try:
            self.export(preset)
        finally:
            self._only_id = None

    def outline(self) -> dict[str, object]:
        """Returns the transcript, and the model's boundary score for each second."""
        recording = self._recording
        with self._lock:
            editor = recording.early.editor if recording.early else recording.ready_editor()
            words, revision = editor.words, recording.revision
        return describing.outline(words, recording.preview(words.outline)) | {"revision": revision}

    def _start_search(self) -> None:
        self._search.start()

    def _search_if_stale(self) -> None:
        self._search.start_if_stale()

    def _can_undo(self) -> bool:
        return self._text.has_pending or super()._can_undo()

    def _save_list(self, query: StoryQuery) -> None:
        """Saves what the engine has added to a list, if the user has edited or exported that."""
        is_stored = any(saved.wish == query for saved in self.store.choices.lists)
        if is_stored and (shown := self._recording.list_for(query)):
            self._save_quietly(self._recording.choices_with(shown))

    def _notify_page(self) -> None:
        if not self.end_message:
            self._text_runner.update()
            self._story_runner.update()
            # Any change may have made a title due.
            if self._titling.job.status.kind == "idle":
                self._titling.write_titles()
        super()._notify_page()

    def _cancel_analysis(self) -> None:
        super()._cancel_analysis()
        self._titling.job.cancel()

    def _cancel_jobs(self) -> None:
        super()._cancel_jobs()
        self._text_runner.cancel()
        self._story_runner.cancel()

    def _all_notes(self) -> list[str]:
        editor, titles = self._recording.editor, self._recording.titles
        has_estimates = editor is not None and editor.words.has_estimates
        on_titles = titles.notes if titles else ()
        return [*self._search.notes, *on_titles, *[_ESTIMATED] * has_estimates]

    def _all_skipped(self) -> Sequence[Skipped]:
        return self._search.skipped

    def _text_steps(self, query: StoryQuery | None = None) -> Iterator[Step]:
        """Yields what the text of a list is waiting for, and by default that of the shown one."""
        yield from self._text.correction_steps()
        if editor := self._recording.editor:
            stored = self._lists.stored_list(query or self._lists.query)
            clips = (
                [edits.clip_words(s, editor.words) for s in stored.stories if s.is_clip]
                if stored
                else []
            )
            yield from editor.edge_steps(self._recording.hand_edits, list(filter(None, clips)))

    def _story_steps(self) -> Iterator[Step]:
        """Yields all that the selected story is waiting for, and then the others' tightening."""
        editor, current = self._recording.editor, self._recording.hand_edits
        if editor is None or not (current.tighten or changes_the_picture(current)):
            return
        # The edges of a rough list are about to move.
        shown = self._recording.list_for(self._lists.query)
        if shown is None or (shown.is_rough and self._search_job.is_running):
            return
        on_frames = self._recording.empty_set.span_on_frames
        spans = {s.id: s.span for s in shown.stories if s.is_ticked and not s.is_dropped}
        for story in shown.stories:
            if story.id == self._selected_id:
                yield from editor.preview_steps(on_frames(story.span), current)
        for span in spans.values() if current.tighten else ():
            yield from editor.cutting_steps(on_frames(span), current)

    def _state(self) -> dict[str, object]:
        # An action's answer and the page's poll both ask for the same version.
        if self._described[0] != self._version:
            self._described = self._version, self._describe()
        return self._described[1]

    def _describe(self) -> dict[str, object]:
        query, choices, titling = self._lists.query, self.store.choices, self._titling
        length = "-".join(f"{float(seconds):g}" for seconds in query.length or ())
        state: dict[str, object] = {
            "length": length,
            "about": query.about,
            "count": self._count_state(),
            "noteOnFew": self._note_on_few(),
            "isByTime": choices.is_by_time,
            "look": describing.look(choices.edits) | {"canTighten": self._text.can_tighten()},
            "titling": asdict(titling.job.status) | {"isAwaited": bool(titling.awaited)},
            "texting": asdict(self._text_runner.status),
            "preparing": asdict(self._story_runner.status),
            "transcript": None,
            "preview": None,
            "stories": [],
            "selected": None,
            "early": None,
        }
        if early := self._recording.early:
            return state | self._describe_early(early)
        if (editor := self._recording.editor) is None:
            return state
        shown, preset = self._recording.list_for(query), self._chosen_preset()
        if shown and preset and preset.suffix == CHAPTERS:
            found = editor.cut(self._to_story_set(shown, preset), edits_for(preset, choices.edits))
            state["chapters"] = chapter_lines(found, preset) if found.stories else []
        return state | self._describe_stories(shown.stories if shown else (), editor, choices.edits)

    def _describe_early(self, early: EarlyList) -> dict[str, object]:
        """Describes the stories so far as they were recorded, and the frame at which they end."""
        stories = early.stories if early.query == self._lists.query else ()
        outline = early.editor.words.outline
        end = self._recording.preview(outline).frame_at(outline.duration)
        described = self._describe_stories(stories, early.editor, HandEdits())
        return described | {"early": {"end": end, "refusal": EDITING_WAITS}}

    def _describe_stories(
        self, stories: edits.Stories, editor: HandEditor, current: HandEdits
    ) -> dict[str, object]:
        recording = self._recording
        preview = recording.preview(editor.words.outline)
        describer = describing.StoryDescriber(editor, current, recording.empty_set, preview)
        selected = next((story for story in stories if story.id == self._selected_id), None)
        text = {"revision": recording.revision, "notice": self._text.notice}
        return {
            "transcript": describer.text() | text,
            "preview": self.previews.register("source", preview),
            "stories": [describer.summary(s, self._titling.job.is_running) for s in stories],
            "selected": selected and describer.details(selected, self.previews),
        }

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

    def _to_story_set(
        self, shown: StoryList, preset: ExportPreset | None, only_id: int | None = None
    ) -> StorySet:
        """Returns the stories to export, with the spans that a chapter list must skip."""
        cutter, current = self._recording.ready_editor().cutter, self._recording.hand_edits
        # A clip is no chapter of the recording, since it lies within one.
        stories = [s for s in shown.stories if not (s.is_clip and preset == RECORDING_CHAPTERS)]
        chosen = {
            s.id: edits.to_story(s, cutter, current) for s in stories if _is_chosen(s, only_id)
        }
        # Shorts leave out the talk between them.
        rest = [Span(Fraction(0), cutter.words.outline.duration)] if shown.wish.length else []
        rest += [story.span for story in stories if story.id not in chosen]
        return replace(
            self._recording.empty_set,
            stories=list(chosen.values()),
            left_out=[Story(span, 0, "") for span in rest],
            count=shown.wish.count,
            is_shorts=bool(shown.wish.length),
        )

    def _presets(self) -> list[ExportPreset]:
        return presets_for(self._recording.job, self.location, self._recording.hand_edits)

    def _make_exporter(self, preset: ExportPreset | None) -> Callable[[Engine], Written | str]:
        self._recording.refuse_if_early()
        query, only_id, callback = self._lists.query, self._only_id, self._editor
        current = edits_for(preset, self._recording.hand_edits)
        notes = notes_on_text(preset, self._recording.hand_edits)
        shown = self._recording.list_for(query)
        if shown is None or not any(_is_chosen(story, only_id) for story in shown.stories):
            raise BadRequestError(_NO_STORY)

        def export(engine: Engine) -> Written | str:
            self._search.run(query, engine)
            run_steps(partial(self._text_steps, query), engine, self._publishing)
            with self._lock:
                notes.extend(self._titling.wait_for(query, engine))
                final = self._recording.list_for(query)
                assert final is not None
                # A stored list counts as reviewed, which one story does not make it.
                if only_id is None:
                    self._save_quietly(self._recording.choices_with(final))
                chosen = self._to_story_set(final, preset, only_id)
            if not (found := self._edited(chosen, current, engine)).stories:
                raise BadRequestError(_NO_STORY)
            if preset is None:
                assert callback is not None
                return "\n".join([callback.send(found), *notes])
            look = render_options(current)
            written = export_files(self._recording.job, self.location, found, preset, look, engine)
            return written + Written(notes=tuple(notes))

        return export

    def _edited(self, found: StorySet, current: HandEdits, engine: Engine) -> StorySet:
        """Asks the engine for all that the stories still lack, and cuts and frames them."""
        editor = self._recording.ready_editor()
        for story in found.on_frames():
            for steps in (editor.cutting_steps, editor.framing_steps):
                run_steps(partial(steps, story.span, current), engine, self._publishing)
        with self._lock:
            return editor.frame(editor.cut(found, current), current)


def _is_chosen(story: ReviewedStory, only_id: int | None) -> bool:
    return story.is_ticked and not story.is_dropped if only_id is None else story.id == only_id
