"""The home page's state and actions."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from nextcut.client.engine import Engine
from nextcut.files import resolve_exchange
from nextcut.files.output import check_writable
from nextcut.projects import recent
from nextcut.projects.models import MODEL_KINDS, choose_default
from nextcut.projects.recent import Job, Project
from nextcut.projects.settings import save_setting
from nextcut.review.background import BackgroundJob
from nextcut.review.home import settings
from nextcut.review.home.cards import Card, gather_cards
from nextcut.review.home.downloads import describe_downloads
from nextcut.review.home.new_projects import OtherFootage, jobs_for, new_projects
from nextcut.review.home.queue import ProjectQueue
from nextcut.review.home.relinking import relinked, save_relinked
from nextcut.review.home.saved_reviews import saved_reviews
from nextcut.review.home.thumbnails import make_thumbnail
from nextcut.review.messages import MESSAGES
from nextcut.review.page_state import PageState, ShortText, StaleItemError, action, short_id
from nextcut.review.picker import PickedPath
from nextcut.review.session import Review
from nextcut.workflows.doctor import check_installation
from nextcut.workflows.options import SpeechModel
from nextcut_proto.errors import BadRequestError, FileError, NextcutError
from nextcut_proto.values import DownloadsRequest, Finding

ProjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{20}$")]
PickedPaths = Annotated[list[PickedPath], Field(min_length=1)]

_QUIT = "nextcut has quit. Your choices are saved."
_MAX_MISSING_SHOWN = 8


class Home(PageState):
    """The home page. It may take a review's lock while it holds its own, but never the reverse."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._queue = ProjectQueue(engine, self._lock)
        # What the page was last told of the queue, and of its projects' entries.
        self._jobs: list[dict[str, object]] = []
        self._open_projects: list[Project] = []
        # None until they have been gathered.
        self._cards: dict[str, Card] | None = None
        self._without_thumbnail: set[Project] = set()
        # Resolve's exports by id, and where the last one that the user took has gone.
        self._inbox: dict[str, Path] = {}
        self._taken_export = ""
        self._offered_jobs: dict[Job, OtherFootage] = {}
        self._downloads: dict[str, object] | None = None
        self._findings: list[Finding] = []
        self._settings = settings.describe_settings()
        self._background = {
            name: BackgroundJob(engine, self._lock, self._notify_page)
            for name in ("cards", "relink", "downloads", "fetch", "doctor")
        }

    @property
    def is_in_use(self) -> bool:
        with self._lock:
            return self.is_shown or self._queue.is_shown or self._has_work

    def begin(self) -> None:
        """Starts the review that the command line named, or else the jobs that were left."""
        with self._lock:
            if self._queue.named and (review := self._queue.named.review):
                review.begin()
            else:
                self._queue.resume()

    def open_named(self, project: Project, engine: Engine) -> Review[Any]:
        """Opens the project that the command line names. Nothing is started yet."""
        project = replace(project, opened_unix_seconds=time.time())
        with suppress(FileError):
            project = replace(project, outputs=(recent.read_project(project.id) or project).outputs)
        self._queue.named = self._queue.entry_for(project)
        return self._queue.named.open_here(engine)

    def review(self, id: str) -> Review[Any] | None:
        entry = self._queue.by_id.get(id)
        return entry.review if entry else None

    def thumbnail(self, id: str) -> bytes | None:
        card = (self._cards or {}).get(id)
        return recent.thumbnail_path(id).read_bytes() if card and card.has_thumbnail else None

    def supervise(self) -> None:
        self._watch_inbox()
        with self._lock:
            if self.end_message:
                return
            self._queue.advance()
            projects = [entry.project for entry in self._queue.by_id.values()]
            if projects != self._open_projects and self._cards is not None:
                self._open_projects = projects
                self._gather_cards()
            self._note_jobs()
            named = self._queue.named and self._queue.named.review
            if named and named.end_message and not self.is_in_use:
                self.close(named.end_message)

    def close(self, message: str) -> None:
        with self._lock:
            if self.end_message:
                return
            self.end_message = message
            for job in self._background.values():
                job.cancel()
            self._queue.close(message)
            self._notify_page()

    @action
    def refresh(self) -> None:
        """Reads the recent projects and the settings again."""
        self._settings = settings.describe_settings()
        # A job that has just ended must not be listed as unfinished.
        self._queue.advance()
        self._gather_cards()

    @action
    def offer_jobs(self, paths: PickedPaths) -> None:
        """Finds the jobs that suit some files, and what each would download."""
        self._offered_jobs = jobs_for(paths)
        self._list_downloads()

    @action
    def take_export(self, id: ShortText) -> None:
        """Takes a timeline out of the inbox, so that a project can be started with it."""
        if (path := self._inbox.get(id)) is None:
            raise StaleItemError()
        self._taken_export = str(resolve_exchange.take_export(path))
        del self._inbox[id]

    @action
    def start(
        self, paths: PickedPaths, job: Job, footage: list[PickedPath], length: ShortText = ""
    ) -> None:
        """Queues a job for each recording, or one for all the footage."""
        projects = new_projects(paths, job, length, footage)
        for project in projects:
            self._check_not_busy(project.id)
        for project in projects:
            recent.save_project(project)
            self._queue.add(project)
        self._queue.advance()

    @action
    def open(self, id: ProjectId) -> None:
        """Opens a project at once, even if it is waiting, and goes on with an unfinished job."""
        entry = self._queue.entry_for(self._project(id))
        is_due = entry.is_waiting or entry.project.is_new or not entry.is_open
        if (kind := entry.status.kind) != "working" and (is_due or kind != "idle"):
            entry.start()

    @action
    def cancel(self, id: ProjectId) -> None:
        if entry := self._queue.by_id.get(id):
            entry.cancel()

    @action
    def hide(self, id: ProjectId, is_hidden: bool = True) -> None:
        """Takes a project off the list, or puts it back. Its choices and its files stay."""
        self._check_not_busy(id)
        self._queue.remove(id)
        recent.save_project(replace(self._project(id), is_hidden=is_hidden))
        self._cards = {key: card for key, card in (self._cards or {}).items() if key != id}
        self._gather_cards()

    @action
    def relink(self, id: ProjectId, place: PickedPath) -> None:
        """Looks for a project's missing files at a place, in the background."""
        self._check_not_busy(id)
        project = self._project(id)

        def job(engine: Engine) -> None:
            saved = saved_reviews().get(project.choices)
            found = relinked(project, place, saved.fingerprints if saved else {})
            with self._publishing(engine):
                self._check_not_busy(found.id)
                for changed in (id, found.id):
                    self._queue.remove(changed)
                save_relinked(project, found)
            self._publish_cards(engine)
            with self._publishing(engine):
                self._gather_cards()

        self._background["relink"].start("Looking for the files", job)

    @action
    def set_speech_model(self, name: SpeechModel | Literal[""]) -> None:
        self._save(lambda: save_setting(settings.SPEECH_MODEL, name))
        self._list_downloads()

    @action
    def set_output_folder(self, folder: PickedPath | None) -> None:
        """Sets where results go. With None they go beside their source."""
        if folder:
            check_writable(folder)
        self._save(lambda: save_setting(settings.OUTPUT_FOLDER, str(folder or "")))

    @action
    def set_model(self, kind: ShortText, name: str) -> None:
        if not (kinds := [known for known in MODEL_KINDS if known.name == kind]):
            raise StaleItemError()
        self._save(lambda: choose_default(name, kinds))

    @action
    def check_installation(self) -> None:
        def job(engine: Engine) -> None:
            _, result = check_installation(lambda: engine, MESSAGES)
            with self._publishing(engine):
                self._findings = list(result.findings)

        self._list_downloads()
        self._background["doctor"].start("Checking this computer", job)

    @action
    def download_all(self) -> None:
        self._list_downloads(fetch=True)

    @action
    def cancel_download(self) -> None:
        self._background["fetch"].cancel()
        self._list_downloads()

    @action
    def quit(self) -> None:
        self.close(_QUIT)

    @action
    def quit_if_idle(self) -> None:
        """Makes way for another release, which calls this by its name."""
        if not self._has_work:
            self.close("nextcut has been upgraded, and goes on in a new tab.")

    @property
    def _has_work(self) -> bool:
        return self._queue.is_busy or self._background["fetch"].is_running

    def _project(self, id: str) -> Project:
        """Returns a project as it is stored, or else as it is listed."""
        with suppress(FileError):
            if project := recent.read_project(id):
                return project
        if (card := (self._cards or {}).get(id)) is None:
            raise StaleItemError()
        return card.project

    def _note_jobs(self) -> None:
        """Gives the state a new version if a job has changed, since the reviews do not say so."""
        if (jobs := self._queue.describe()) != self._jobs:
            self._jobs = jobs
            self._notify_page()

    def _watch_inbox(self) -> None:
        # A slow drive must not hold the lock.
        inbox = {short_id(path.name): path for path in resolve_exchange.waiting_exports()}
        with self._lock:
            if inbox != self._inbox:
                self._inbox = inbox
                self._notify_page()

    def _check_not_busy(self, id: str) -> None:
        if (entry := self._queue.by_id.get(id)) and entry.is_busy:
            name = entry.project.name
            raise BadRequestError(f"{name} has a job already. Wait for it, or cancel it.")

    def _save(self, change: Callable[[], None]) -> None:
        change()
        self._queue.apply_settings()
        self._settings = settings.describe_settings()

    def _list_downloads(self, fetch: bool = False) -> None:
        def job(engine: Engine) -> None:
            request = DownloadsRequest(settings.setting(settings.SPEECH_MODEL), fetch)
            missing = engine.list_downloads(request).missing
            with self._publishing(engine):
                self._downloads = describe_downloads(missing)

        self._background["fetch" if fetch else "downloads"].start("Checking what is needed", job)

    def _gather_cards(self) -> None:
        def job(engine: Engine) -> None:
            for card in self._publish_cards(engine):
                if not (card.has_thumbnail or card.project in self._without_thumbnail):
                    self._add_thumbnail(card, engine)

        self._background["cards"].start("Reading the recent projects", job)

    def _publish_cards(self, engine: Engine) -> list[Card]:
        cards = gather_cards()
        with self._publishing(engine):
            self._cards = {card.project.id: card for card in cards}
        return cards

    def _add_thumbnail(self, card: Card, engine: Engine) -> None:
        is_made = False
        with suppress(NextcutError, OSError):
            is_made = make_thumbnail(card.project, engine)
        with self._publishing(engine):
            if is_made and self._cards:
                self._cards[card.project.id] = replace(card, has_thumbnail=True)
            elif not card.missing:
                self._without_thumbnail.add(card.project)

    def _page_state(self) -> dict[str, object]:
        self._note_jobs()
        cards = self._cards
        return {
            "jobs": self._jobs,
            "projects": None if cards is None else list(map(self._card_json, cards.values())),
            "inbox": [{"id": id, "name": path.stem} for id, path in self._inbox.items()],
            "takenExport": self._taken_export,
            "offeredJobs": self._offered_jobs,
            "downloads": self._downloads,
            "findings": [asdict(finding) for finding in self._findings],
            "settings": self._settings,
            "statuses": {name: asdict(job.status) for name, job in self._background.items()},
        }

    def _card_json(self, card: Card) -> dict[str, object]:
        project, entry = card.project, self._queue.by_id.get(card.project.id)
        return {
            "id": project.id,
            "name": project.name,
            "path": str(project.source),
            "job": project.job,
            "isNew": project.is_new,
            # A full disk may be the very reason that could not be stored.
            "failure": (entry.project if entry else project).failure,
            "kept": card.kept,
            "used": card.used_unix_seconds,
            "hasThumbnail": card.has_thumbnail,
            "isSourceMissing": project.source in card.missing,
            "missingCount": len(card.missing),
            "missing": list(map(str, card.missing[:_MAX_MISSING_SHOWN])),
            "outputs": list(map(self._finished_file_json, card.outputs)),
        }
