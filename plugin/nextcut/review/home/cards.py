"""Gathers what the list of recent projects shows. It touches the drives, so it can be slow."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nextcut.files import network_shares
from nextcut.projects.recent import (
    Project,
    read_projects,
    save_project,
    thumbnail_path,
)
from nextcut.review.home.saved_reviews import SavedReview, saved_reviews
from nextcut_proto.errors import FileError, StorageError

MAX_CARDS = 120


@dataclass(frozen=True)
class Card:
    """A recent project and its state."""

    project: Project
    # How many stories or shots the user has kept, if any were chosen.
    kept: int | None
    used_unix_seconds: float
    missing: tuple[Path, ...]
    # The written files that still exist.
    outputs: tuple[Path, ...]
    has_thumbnail: bool


def gather_cards() -> list[Card]:
    """Returns the recent projects, the latest first. A review without a project is given one."""
    projects, saved = {project.id: project for project in read_projects()}, saved_reviews()
    known = {project.choices for project in projects.values()}
    for name, review in sorted(saved.items(), key=lambda item: -item[1].changed_unix_seconds):
        if name not in known and review.project and review.project.id not in projects:
            projects[review.project.id] = review.project
            with suppress(StorageError, FileError):
                save_project(review.project)
    shown = [(p, saved.get(p.choices)) for p in projects.values() if not p.is_hidden]
    shown.sort(key=lambda pair: -_last_use(*pair))
    return [_card(*pair) for pair in shown[:MAX_CARDS]]


def missing_paths(project: Project) -> tuple[Path, ...]:
    """Returns the project's files and folders that are not where they were."""
    named = dict.fromkeys((project.source, *project.footage, *filter(None, [project.transcript])))
    network_shares.allow_hosts_of(path for path in named if path.is_absolute())
    return tuple(path for path in named | dict.fromkeys(project.media) if not is_present(path))


def is_present(path: Path) -> bool:
    return path.is_absolute() and network_shares.exists(path)


def _last_use(project: Project, review: SavedReview | None) -> float:
    return max(project.opened_unix_seconds, review.changed_unix_seconds if review else 0)


def _card(project: Project, review: SavedReview | None) -> Card:
    if review and review.project and project.is_stories and not project.is_new:
        # The user may have gone from chapters to shorts on the review's page.
        project = replace(project, job=review.project.job)
    return Card(
        project,
        review.kept if review else None,
        _last_use(project, review),
        missing_paths(project),
        tuple(filter(is_present, project.outputs)),
        thumbnail_path(project.id).exists(),
    )
