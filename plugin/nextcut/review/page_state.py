"""The base class of what a page shows: the home page, or a review."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, validate_call

from nextcut.client.engine import Engine
from nextcut.files.file_manager import show_in_folder
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.review.awake_clock import awake_seconds
from nextcut_proto.errors import BadRequestError, CancelledError, MissingFileError

ShortText = Annotated[str, Field(max_length=300)]
Method = TypeVar("Method", bound=Callable[..., None])
# A `PageState._publishing`.
Publishing = Callable[[Engine], AbstractContextManager[None]]

# After a page has closed, a reload or the page that it led to polls within this time.
_CLOSED_TIMEOUT_SECONDS = 12
# A browser may suspend a background tab, which then does not poll for a long time.
_IDLE_TIMEOUT_SECONDS = 3600


def action(method: Method) -> Method:
    """Marks a method as one that the page may call, and validates its arguments by their types."""
    checked: Method = validate_call(method)
    checked.is_action = True  # type: ignore[attr-defined]
    return checked


def _has_action(owner: object, name: str) -> bool:
    return hasattr(getattr(type(owner), name, None), "is_action")


def short_id(*parts: object) -> str:
    """Returns an id that is the same for the same parts, and does not reveal them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class StaleItemError(BadRequestError):
    """An action names something that the page does not have any more."""

    def __init__(self) -> None:
        super().__init__("That one is no longer on the page.")


class PageState(ABC):
    """A page shows its `state`, and changes it by calling actions through `act`.

    One lock guards the state. Actions run with it held, so slow work goes to background jobs.
    """

    def __init__(self) -> None:
        # Tells the user why the page has ended. It is empty until then.
        self.end_message = ""
        # The written files that the page has been told about, by id. It may fetch no others.
        self.finished_files: dict[str, Path] = {}
        self._lock, self._version = threading.Condition(), 0
        # The objects that it holds whose actions the page may call too.
        self._parts: tuple[object, ...] = ()
        # For each tab, the `awake_seconds()` until which it counts as showing the page.
        self._shown_until: dict[str, float] = {}

    @property
    def is_shown(self) -> bool:
        return awake_seconds() < max(self._shown_until.copy().values(), default=0)

    def note_tab(self, tab: str = "", is_closing: bool = False) -> None:
        """Notes that a tab shows the page, or is closing. Its next poll takes a closing back.

        A tab without a name is on its way, and the next one to poll is taken for it.
        """
        timeout = _CLOSED_TIMEOUT_SECONDS if is_closing else _IDLE_TIMEOUT_SECONDS
        is_new = tab not in self._shown_until
        self._shown_until[tab] = awake_seconds() + timeout
        if tab and is_new:
            self._shown_until.pop("", None)

    def state(self, after: int = -1, timeout_seconds: float = 0) -> dict[str, object]:
        """Returns everything that the page shows, as JSON.

        It first waits up to `timeout_seconds` for the state's version to differ from `after`.
        """
        with self._lock:
            self._lock.wait_for(lambda: self._version != after or self.end_message, timeout_seconds)
            return self._page_state() | {"version": self._version, "endMessage": self.end_message}

    def act(self, name: str, arguments: Mapping[str, object]) -> None:
        """Calls the action of that name."""
        owners = (part for part in (self, *self._parts) if _has_action(part, name))
        if (owner := next(owners, None)) is None:
            raise BadRequestError(f"There is no action {name!r}.")
        with self._lock:
            if self.end_message:
                raise CancelledError(self.end_message)
            try:
                getattr(owner, name)(**arguments)
            finally:
                self._notify_page()

    @action
    def show_in_folder(self, id: ShortText) -> None:
        """Shows a written file in the system's file manager."""
        if (path := self.finished_files.get(id)) is None:
            raise StaleItemError()
        if not path.exists():
            raise MissingFileError("has been moved or deleted.", path=path)
        show_in_folder(path)

    def _finished_file_json(self, path: Path) -> dict[str, object]:
        """Allows the page to play and to show a written file, and describes it."""
        self.finished_files[id := short_id(path)] = path
        is_video = path.suffix.lower() == VIDEO_SUFFIX
        return {"id": id, "name": path.name, "folder": str(path.parent), "isVideo": is_video}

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

    @property
    @abstractmethod
    def is_in_use(self) -> bool:
        """Whether a tab shows it, or a job runs that should outlast the tab."""

    @abstractmethod
    def begin(self) -> None:
        """Starts the work that fills the page."""

    @abstractmethod
    def supervise(self) -> None:
        """Does what falls due without the user. The server calls it several times a second."""

    @abstractmethod
    def close(self, message: str) -> None:
        """Ends the page and its jobs. The page shows `message`, unless it had ended already."""

    @abstractmethod
    def _page_state(self) -> dict[str, object]:
        """Returns what the page shows. The lock is held."""
