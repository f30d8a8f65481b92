"""Stores a review's choices in a JSON file. Every change is saved at once, and can be undone."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock, Timeout

from nextcut.projects.fingerprints import fingerprint
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.story_choices import StoryChoices
from nextcut.projects.versioned import read_versioned, write_versioned
from nextcut_proto.atomic import delete_file
from nextcut_proto.errors import FileError, StorageError
from nextcut_proto.home import data_folder, run_folder

Choices = TypeVar("Choices", ShotChoices, StoryChoices)

_JOBS = {ShotChoices: ShotChoices.job, StoryChoices: StoryChoices.job}
_HANDOVER_SECONDS = 10
_GESTURE_SECONDS = 1


def review_files(kind: type[Choices]) -> list[Path]:
    """Lists the files that hold choices of one kind."""
    return sorted((data_folder() / "reviews").glob(f"{_JOBS[kind]}-*.json"))


def read_choices(path: Path, kind: type[Choices]) -> Choices:
    """Reads a file of choices. It refuses one that is damaged or from a newer nextcut."""
    return read_versioned(path, kind, kind.version, "a review's choices")


def choices_path(kind: type[Choices], key: str) -> Path:
    """Returns the path of the choices for `key`, which identifies a project or a recording."""
    name = f"{_JOBS[kind]}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.json"
    return data_folder() / "reviews" / name


def find_choices(kind: type[Choices], matches: Callable[[Path, Choices], bool]) -> Path | None:
    """Returns the most recently changed file of choices that can be read and matches, or None."""
    for path in sorted(review_files(kind), key=_modified_time, reverse=True):
        with suppress(FileError):
            if matches(path, read_choices(path, kind)):
                return path
    return None


def _modified_time(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


class ChoiceStore(Generic[Choices]):
    """One review's choices, with their file and their undo history.

    Only one process has a review open at a time. Another asks for it by creating a marker file, and
    then waits for the lock.
    """

    def __init__(self, path: Path, empty: Choices) -> None:
        """Takes the review over from any process that has it open. A new one starts as `empty`."""
        self.path, name = path, path.stem
        self._takeover_marker = run_folder() / f"{name}.wanted"
        self._lock = FileLock(run_folder() / f"{name}.lock", thread_local=False)
        self._take_over()
        self.choices: Choices = (
            read_choices(self.path, type(empty)) if self.path.exists() else empty
        )
        self.undo_stack: list[Choices] = []
        self.redo_stack: list[Choices] = []
        self._gesture, self._changed_at = "", 0.0

    @property
    def is_takeover_requested(self) -> bool:
        """Whether another process is waiting to open this review."""
        return self._takeover_marker.exists()

    def change(self, choices: Choices, gesture: str = "") -> None:
        """Saves a change that the user made, as a step that can be undone.

        Changes with the same `gesture` in quick succession, as from a held key, are undone as one.
        """
        if choices == (before := self.choices):
            return
        self.save(choices)
        is_quick = time.monotonic() - self._changed_at < _GESTURE_SECONDS
        if not (gesture and gesture == self._gesture and is_quick):
            self.undo_stack.append(before)
        self._gesture, self._changed_at = gesture, time.monotonic()
        self.redo_stack.clear()

    def save(self, choices: Choices) -> None:
        """Saves choices with their files' fingerprints, and adds no step to the undo history."""
        known = self.choices.fingerprints | choices.fingerprints
        fingerprints = {
            path: digest
            for path in choices.files
            if (digest := known.get(path) or fingerprint(path))
        }
        choices = replace(choices, fingerprints=fingerprints, version=type(choices).version)
        write_versioned(self.path, choices)
        self.choices = choices

    def undo(self) -> None:
        self._step(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        self._step(self.redo_stack, self.undo_stack)

    def close(self) -> None:
        """Lets another process open the review."""
        self._lock.release()

    def _step(self, source: list[Choices], target: list[Choices]) -> None:
        """Restores the choices on top of `source`, and pushes the current ones onto `target`."""
        if source:
            before, self._gesture = self.choices, ""
            self.save(source[-1])
            source.pop()
            target.append(before)

    def _take_over(self) -> None:
        self._takeover_marker.touch()
        try:
            self._lock.acquire(timeout=_HANDOVER_SECONDS)
        except Timeout:
            raise StorageError(
                "This review is open already, and is writing its result. Try again when it is done."
            ) from None
        finally:
            delete_file(self._takeover_marker)
