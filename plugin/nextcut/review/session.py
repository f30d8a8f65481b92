"""The base class of the next-shot review and the story review."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field, validate_call

from nextcut.client.engine import Engine
from nextcut.projects.store import Choices, ChoiceStore
from nextcut.review.background import BackgroundJob
from nextcut.review.export_presets import EDITOR_KEY, EditorCallback, ExportPreset, OutputLocation
from nextcut.review.messages import MESSAGES
from nextcut.review.preview import PreviewRegistry
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError, CancelledError, StorageError
from nextcut_proto.values import Skipped

# An in point is a range's first frame, and an out point is its exclusive end.
Edge = Literal["first", "end"]
ShortText = Annotated[str, Field(max_length=300)]
Method = TypeVar("Method", bound=Callable[..., None])


def action(method: Method) -> Method:
    """Marks a method as one that the page may call, and validates its arguments by their types."""
    checked: Method = validate_call(method)
    checked.is_action = True  # type: ignore[attr-defined]
    return checked


def short_id(*parts: object) -> str:
    """Returns an id that is the same for the same parts, and does not reveal them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class StaleItemError(BadRequestError):
    """An action names a shot, a story or a preset that the review does not have any more."""

    def __init__(self) -> None:
        super().__init__("That one is no longer on the page.")


def _written_json(written: Written) -> dict[str, object]:
    """Describes an export for the page. All the files of one export are in one folder."""
    return {
        "folder": str(written.files[0].parent),
        "files": [file.name for file in written.files],
        "notes": MESSAGES.notes(written.notes, written.skipped),
    }


class Review(ABC, Generic[Choices]):
    """An open review. The page shows its `state`, and changes it by calling actions through `act`.

    One lock guards the state. Actions run with it held, so slow work goes to background jobs,
    such as the search and the export.
    """

    def __init__(
        self,
        location: OutputLocation,
        store: ChoiceStore[Choices],
        engine: Engine,
        editor: EditorCallback[Any] | None,
    ) -> None:
        self.location, self.previews = location, PreviewRegistry()
        # Each job and each preview forks a connection of its own from this one.
        self.engine = engine
        self.store: ChoiceStore[Choices] = store
        # Tells the user why the review has ended. It is empty while the review is open.
        self.end_message = ""
        # Whether the result has been sent into an editor.
        self.is_sent = False
        self._editor, self._lock, self._version = editor, threading.Condition(), 0
        self._search_job, self.export_job = (
            BackgroundJob(engine, self._lock, self._notify_page) for _ in range(2)
        )
        self._notes: Sequence[str] = ()
        self._skipped: Sequence[Skipped] = ()
        self._written: Written | None = None
        self._can_stop_export = True
        # The entry that the user has chosen in the export menu, if any.
        self._preset_key: str | None = None

    def state(self, after: int = -1, timeout_seconds: float = 0) -> dict[str, object]:
        """Returns everything that the page shows, as JSON.

        It first waits up to `timeout_seconds` for the state's version to differ from `after`.
        """
        with self._lock:
            self._lock.wait_for(lambda: self._version != after or self.end_message, timeout_seconds)
            presets = [(EDITOR_KEY, f"Send to {self._editor.name}")] if self._editor else []
            return self._state() | {
                "version": self._version,
                "name": self.location.name,
                "job": self.store.choices.job,
                "search": asdict(self._search_job.status),
                "export": asdict(self.export_job.status),
                "exported": self._written and _written_json(self._written),
                "presets": presets + [(preset.key, preset.label) for preset in self._presets()],
                "chosenPreset": chosen.key if (chosen := self._chosen_preset()) else EDITOR_KEY,
                "notes": MESSAGES.notes(self._all_notes()),
                "skipped": [
                    [s.path.name, str(s.path.parent), MESSAGES.reason(s)] for s in self._skipped
                ],
                "canUndo": bool(self.store.undo_stack),
                "canRedo": bool(self.store.redo_stack),
                "endMessage": self.end_message,
            }

    def act(self, name: str, arguments: Mapping[str, object]) -> None:
        """Calls the action of that name."""
        method = getattr(type(self), name, None)
        if method is None or not hasattr(method, "is_action"):
            raise BadRequestError(f"There is no action {name!r}.")
        with self._lock:
            if self.end_message:
                raise CancelledError(self.end_message)
            try:
                method(self, **arguments)
            finally:
                self._notify_page()

    def close(self, message: str) -> None:
        """Ends the review and its jobs. The page shows `message`, unless it had ended already."""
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
        self._preset_key = preset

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
            result = exporter(engine)
            with self._lock:
                if isinstance(result, str):
                    self.end_message, self.is_sent = result, True
                else:
                    self._written = result
                self._notify_page()

        self.export_job.start("Writing", job)
        # Stopping halfway would leave the editor's project half changed.
        self._can_stop_export = chosen is not None

    def _all_notes(self) -> Sequence[str]:
        return self._notes

    def _cancel_jobs(self) -> None:
        self._search_job.cancel()
        self.export_job.cancel()

    def _chosen_preset(self) -> ExportPreset | None:
        """Returns the user's choice in the export menu or its first entry. None is the editor."""
        presets = self._presets()
        default = None if self._editor else presets[0]
        return next((preset for preset in presets if preset.key == self._preset_key), default)

    def _save_quietly(self, choices: Choices) -> None:
        """Saves a change that the user did not make. A full disk must not fail an export."""
        if not self.end_message:
            with suppress(StorageError):
                self.store.save(choices)

    @contextmanager
    def _publishing(self, engine: Engine) -> Iterator[None]:
        """Holds the lock while a background job stores its result, and then notifies the page.

        It raises CancelledError instead if the job has been cancelled or replaced.
        """
        with self._lock:
            engine.check()
            yield
            self._notify_page()

    def _notify_page(self) -> None:
        """Gives the state a new version, and wakes the requests that wait for one."""
        self._version += 1
        self._lock.notify_all()

    @abstractmethod
    def _state(self) -> dict[str, object]:
        """Returns the part of the state that is particular to this kind of review."""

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
