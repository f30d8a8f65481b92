"""The base class of the next-shot review and the story review."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Generic, Literal

from nextcut.client.engine import Engine
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.files.resolve_exchange import offer_result
from nextcut.formats.write import Editor
from nextcut.projects.store import Choices, ChoiceStore
from nextcut.review.background import BackgroundJob, JobStatus
from nextcut.review.export_presets import EDITOR_KEY, EditorCallback, ExportPreset, OutputLocation
from nextcut.review.messages import MESSAGES
from nextcut.review.page_state import PageState, ShortText, StaleItemError, action
from nextcut.review.preview import PreviewRegistry
from nextcut.review.turns import Turns
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError, StorageError
from nextcut_proto.values import Skipped

# An in point is a range's first frame, and an out point is its exclusive end.
Edge = Literal["first", "end"]

_TAKEN_OVER = "This review has been opened again, and goes on in the new tab."
# Renders at the same time would each finish later, and need their memory together.
_RENDERS = Turns()


class Review(PageState, Generic[Choices]):
    """An open review, with a job for its search and one for its export."""

    def __init__(
        self,
        location: OutputLocation,
        store: ChoiceStore[Choices],
        engine: Engine,
        editor: EditorCallback[Any] | None,
    ) -> None:
        super().__init__()
        self.location, self.previews = location, PreviewRegistry()
        # Each job and each preview forks a connection of its own from this one.
        self.engine = engine
        self.store: ChoiceStore[Choices] = store
        # Whether the result has been sent into an editor.
        self.is_sent = False
        self._editor = editor
        self._search_job, self.export_job = (
            BackgroundJob(engine, self._lock, self._notify_page) for _ in range(2)
        )
        # The files of all its exports, the latest first.
        self.outputs: tuple[Path, ...] = ()
        self._written: Written | None = None
        self._can_stop_export = True
        # The entry that the user has chosen in the export menu, if any.
        self.preset_key: str | None = None

    @property
    def analysis_status(self) -> JobStatus:
        """The status of the work that fills the page."""
        return self._search_job.status

    @property
    def has_early_stories(self) -> bool:
        """Whether the page has stories to show before its analysis is done."""
        return False

    @property
    def is_in_use(self) -> bool:
        return self.is_shown or self.export_job.is_running

    def begin(self) -> None:
        self.act("search", {})

    def stop_analysis(self) -> None:
        """Cancels all the work that `analysis_status` reports. `begin` takes it up again."""
        with self._lock:
            self._cancel_analysis()
            self._notify_page()

    def supervise(self) -> None:
        """Hands the review over if it has been opened again, once nothing is being written."""
        if self.store.is_takeover_requested and not self.export_job.is_running:
            self.close(_TAKEN_OVER)

    def close(self, message: str) -> None:
        with self._lock:
            self.end_message = self.end_message or message
            self._cancel_jobs()
            self._notify_page()
        self.export_job.join()
        self.store.close()

    def outline(self) -> dict[str, object]:
        """Returns the data that never changes, and is too large to send with every state."""
        return {}

    @action
    def search(self) -> None:
        """Starts the search for shots or stories, or starts it again."""
        self._start_search()

    @action
    def stop(self) -> None:
        """Cancels the export if one is running, and else the search."""
        if not self.export_job.is_running:
            self._search_job.cancel()
        elif self._can_stop_export:
            self.export_job.cancel()

    @action
    def undo(self) -> None:
        self.store.undo()
        self._search_if_stale()

    @action
    def redo(self) -> None:
        self.store.redo()
        self._search_if_stale()

    @action
    def choose_preset(self, preset: ShortText) -> None:
        """Notes the choice in the export menu, so that the page plays what that would export."""
        self.preset_key = preset

    @action
    def export(self, preset: str) -> None:
        """Starts to export the result with the preset that has this key."""
        chosen = next((known for known in self._presets() if known.key == preset), None)
        if chosen is None and not (preset == EDITOR_KEY and self._editor):
            raise StaleItemError()
        if self.export_job.is_running:
            raise BadRequestError("The last result is still being written.")
        exporter, self._written = self._make_exporter(chosen), None

        def job(engine: Engine) -> None:
            result: Written | str = exporter(engine)
            is_for_resolve = chosen is not None and chosen.editor is Editor.resolve
            if is_for_resolve and isinstance(result, Written):
                result += Written(notes=offer_result(result.files[0]))
            with self._lock:
                if isinstance(result, Written):
                    self._written = result
                    self.outputs = result.files + self.outputs
                else:
                    self.end_message, self.is_sent = result, True
                self._notify_page()

        is_render = chosen is not None and chosen.suffix == VIDEO_SUFFIX
        self.export_job.start("Getting ready", job, _RENDERS if is_render else None)
        # Stopping halfway would leave the editor's project half changed.
        self._can_stop_export = chosen is not None

    def _page_state(self) -> dict[str, object]:
        presets = [(EDITOR_KEY, f"Send to {self._editor.name}")] if self._editor else []
        return self._state() | {
            "name": self.location.name,
            "job": self.store.choices.job,
            "search": asdict(self._search_job.status),
            "export": asdict(self.export_job.status),
            "exported": self._written and self._written_json(self._written),
            "presets": presets + [(preset.key, preset.label) for preset in self._presets()],
            "chosenPreset": chosen.key if (chosen := self._chosen_preset()) else EDITOR_KEY,
            "notes": MESSAGES.notes(self._all_notes()),
            "skipped": [
                [s.path.name, str(s.path.parent), MESSAGES.reason(s)] for s in self._all_skipped()
            ],
            "canUndo": self._can_undo(),
            "canRedo": bool(self.store.redo_stack),
        }

    def _written_json(self, written: Written) -> dict[str, object]:
        """Describes an export for the page. All the files of one export are in one folder."""
        return {
            "folder": str(written.files[0].parent),
            "files": [file.name for file in written.files],
            "finished": [self._finished_file_json(file) for file in written.files],
            "notes": MESSAGES.notes(written.notes, written.skipped),
        }

    def _can_undo(self) -> bool:
        return bool(self.store.undo_stack)

    def _cancel_analysis(self) -> None:
        self._search_job.cancel()

    def _cancel_jobs(self) -> None:
        self._cancel_analysis()
        self.export_job.cancel()

    def _chosen_preset(self) -> ExportPreset | None:
        """Returns the user's choice in the export menu or its first entry. None is the editor."""
        presets = self._presets()
        default = None if self._editor else presets[0]
        return next((preset for preset in presets if preset.key == self.preset_key), default)

    def _save_quietly(self, choices: Choices) -> None:
        """Saves a change that the user did not make. A full disk must not fail an export."""
        if not self.end_message:
            with suppress(StorageError):
                self.store.save(choices)

    @abstractmethod
    def _state(self) -> dict[str, object]:
        """Returns the part of the state that is particular to this kind of review."""

    @abstractmethod
    def _all_notes(self) -> Sequence[str]:
        """Returns what the user should know about the result."""

    @abstractmethod
    def _all_skipped(self) -> Sequence[Skipped]:
        """Returns the files that the result leaves out."""

    @abstractmethod
    def _presets(self) -> list[ExportPreset]:
        """Returns the export presets that suit this review, with the default first."""

    @abstractmethod
    def _start_search(self) -> None:
        """Starts the background job that asks the engine."""

    @abstractmethod
    def _search_if_stale(self) -> None:
        """Searches again if the choices have made the last result stale."""

    @abstractmethod
    def _make_exporter(self, preset: ExportPreset | None) -> Callable[[Engine], Written | str]:
        """Returns a function that exports the choices, to be run in the background.

        Without a preset it sends them into the editor, and returns the editor's message.
        """
