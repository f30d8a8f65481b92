"""What every call of the API shares: its connection, its cancellation and its wording."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

from nextcut.client.engine import Engine, ProgressCallback
from nextcut.client.remote import RemoteEngine
from nextcut.workflows.messages import COMMANDS, Messages
from nextcut.workflows.written import Written
from nextcut_proto.errors import NextcutError
from nextcut_proto.values import Skipped

_ARGUMENTS = (
    "correct terms undo "
    "about at bin captions count fill font insert language length model path_map rate relink "
    "speech_model tls_cert token_file top vertical aspect title_card"
)
# The options whose arguments have another name here.
_RENAMED = {"audio_track": "audio_tracks", "engine": "address", "remove_term": "remove_terms"}
MESSAGES = Messages(
    {name: f"`{_RENAMED.get(name, name)}`" for name in (*_ARGUMENTS.split(), *_RENAMED)} | COMMANDS
)

_log = logging.getLogger("nextcut")


class Calls:
    """The calls of one client that are running."""

    def __init__(self, remote: RemoteEngine | None, on_progress: ProgressCallback | None) -> None:
        self._remote, self._on_progress = remote, on_progress
        self._running: set[Engine] = set()
        self._lock = threading.Lock()

    @contextmanager
    def start(self, on_progress: ProgressCallback | None = None) -> Iterator[Engine]:
        """Yields a connection for one call."""
        engine = Engine(on_progress or self._on_progress or (lambda _: None), self._remote)
        with self._lock:
            self._running.add(engine)
        try:
            with remedy_noted():
                yield engine
        finally:
            with self._lock:
                self._running.remove(engine)

    def cancel(self) -> None:
        with self._lock:
            for engine in self._running:
                engine.cancel()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "nextcut's clients and results hold a connection, and cannot be pickled or "
            "deep-copied. Use list(result), and threads instead of processes."
        )


@contextmanager
def remedy_noted() -> Iterator[None]:
    """Gives an error its argument's name, and its remedy as a note, which a traceback shows."""
    try:
        yield
    except NextcutError as error:
        error.option = _RENAMED.get(error.option, error.option)
        if remedy := MESSAGES.remedy(error.code):
            error.add_note(remedy)
        raise


def word_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Returns the notes with their remedies in the API's words, and without repeats."""
    return tuple(map(str, MESSAGES.notes(notes)))


def log_notes(notes: Iterable[str]) -> None:
    """Logs the notes of a call that returns an OTIO timeline, which has no place for them."""
    for note in word_notes(notes):
        _log.warning(note)


def word_skipped(skipped: Iterable[Skipped]) -> tuple[Skipped, ...]:
    """Returns the skipped files with the remedies added to their reasons."""
    return tuple(replace(entry, reason=MESSAGES.reason(entry)) for entry in skipped)


def word_written(written: Written) -> Written:
    """Returns an export's result with the remedies added to its notes and skipped files."""
    return Written(written.files, word_notes(written.notes), word_skipped(written.skipped))
