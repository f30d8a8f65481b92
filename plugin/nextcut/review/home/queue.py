"""The projects that the home page has in hand. New ones are analysed one after another."""

import threading
from dataclasses import asdict, replace

from nextcut.client.engine import Engine
from nextcut.projects.recent import Project, read_projects
from nextcut.review.awake_clock import awake_seconds
from nextcut.review.home.open_project import OpenProject
from nextcut.review.home.settings import default_output

# A review that no tab shows is kept this long, for its undo history.
_KEEP_SECONDS = 1800
# One that has ended is kept until its page has fetched the reason.
_KEEP_ENDED_SECONDS = 5


class ProjectQueue:
    """The open projects by id, in the order of their turns. The caller holds `lock`."""

    def __init__(self, engine: Engine, lock: threading.Condition) -> None:
        self._engine, self._lock = engine, lock
        self.by_id: dict[str, OpenProject] = {}
        # The project that the command line named, which stays open.
        self.named: OpenProject | None = None

    @property
    def is_busy(self) -> bool:
        return any(entry.is_busy for entry in self.by_id.values())

    @property
    def is_shown(self) -> bool:
        reviews = (entry.review for entry in self.by_id.values() if entry.is_open)
        return any(review and review.is_shown for review in reviews)

    def entry_for(self, project: Project) -> OpenProject:
        """Returns the entry that a project has already, or else a new one."""
        if project.id not in self.by_id:
            self.by_id[project.id] = OpenProject(project, self._engine, self._lock)
        return self.by_id[project.id]

    def add(self, project: Project) -> None:
        """Puts a project at the end of the queue. A review that cannot serve it is closed."""
        old = self.by_id.get(project.id)
        if old and _options(old.project) != _options(project):
            self.remove(project.id)
        entry = self.entry_for(project)
        self.by_id[project.id] = self.by_id.pop(project.id)
        entry.project, entry.is_waiting = project, True

    def resume(self) -> None:
        """Queues the projects that were in the queue when nextcut last ended."""
        for project in sorted(read_projects(), key=lambda project: project.turn):
            if project.turn and project.is_new and not project.is_hidden:
                self.add(project)
                self.by_id[project.id].note(turn=0)

    def close(self, message: str) -> None:
        """Ends every job and review. An unfinished analysis keeps its turn for the next start."""
        for turn, entry in enumerate(self.by_id.values(), 1):
            if entry.is_busy and entry.project.is_new:
                entry.note(turn=turn)
            entry.close(message)

    def remove(self, id: str) -> None:
        if entry := self.by_id.pop(id, None):
            entry.close()
            self.named = None if entry is self.named else self.named

    def apply_settings(self) -> None:
        """Redirects the open reviews' results, and closes the unused, which keep their model."""
        for id, entry in list(self.by_id.items()):
            if (review := entry.review) is None:
                continue
            review.location = replace(review.location, out=entry.project.out or default_output())
            if not (entry.is_busy or review.is_shown or entry is self.named):
                self.remove(id)

    def advance(self) -> None:
        """Lets go of what is done with, and starts the next project if none is at work."""
        for id, entry in list(self.by_id.items()):
            entry.supervise()
            has_ended = entry.review is not None and not entry.is_open
            limit = _KEEP_ENDED_SECONDS if has_ended else _KEEP_SECONDS
            if awake_seconds() - entry.used_at > limit and (has_ended or entry is not self.named):
                self.remove(id)
        entries = self.by_id.values()
        waiting = next((entry for entry in entries if entry.is_waiting), None)
        if waiting and not any(entry.status.kind == "working" for entry in entries):
            waiting.start()

    def describe(self) -> list[dict[str, object]]:
        return [
            {
                "id": id,
                "name": entry.project.name,
                "job": entry.project.job,
                "isBusy": entry.is_busy,
                "isWaiting": entry.is_waiting,
                "isWriting": entry.is_writing,
                "isOpen": entry.is_open,
                "hasEarlyStories": entry.review is not None and entry.review.has_early_stories,
                "status": asdict(entry.status),
            }
            for id, entry in self.by_id.items()
        ]


def _options(project: Project) -> tuple[object, ...]:
    """Returns what a review is opened with, and a new job may change."""
    return project.footage, project.at, project.insert, project.model, project.out
