"""Stores the recent projects: one JSON file for each, with all that it takes to open it again.

The fields of `Project` are the keys of the JSON, so they must not be renamed. See docs/home.md.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nextcut.projects.versioned import read_versioned, write_versioned
from nextcut_proto.atomic import delete_file
from nextcut_proto.errors import FileError
from nextcut_proto.home import data_folder

VERSION = 1

Job = Literal["shorts", "chapters", "first-cut", "b-roll", "next-shot"]
STORY_JOBS: tuple[Job, ...] = "shorts", "chapters"


@dataclass(frozen=True)
class Project:
    """A source, and how it is opened for review. The user's choices have a file of their own."""

    # A recording, a timeline, or the folder of a new edit.
    source: Path
    job: Job
    # The files and folders that shots are taken from. Empty for a timeline's own bin.
    footage: tuple[Path, ...] = ()
    # Tells apart the new edits that were each begun with some of one folder's footage.
    part: str = ""
    # The length of each short or of the first cut that the job begins with, as typed. It is None
    # once the review has it, where the user may change it.
    length: str | None = None
    # Whether the job's first analysis has yet to finish.
    is_new: bool = False
    # Its place in the queue when nextcut ended, from 1, or else 0.
    turn: int = 0
    # Why its last job failed, if it did.
    failure: str = ""
    # The key of the entry that was last chosen in its export menu, if any.
    preset: str = ""
    # Whether the user has taken it off the list.
    is_hidden: bool = False
    opened_unix_seconds: float = 0
    # The name of its file in data/reviews, once it has been opened.
    choices: str = ""
    # The files that its timeline used when it was last opened.
    media: tuple[Path, ...] = ()
    # The files that were written from it, the latest first.
    outputs: tuple[Path, ...] = ()
    # These are the options of `nextcut review` of the same names.
    relink: tuple[Path, ...] = ()
    at: str | None = None
    insert: bool = False
    rate: str | None = None
    model: str | None = None
    out: str | None = None
    transcript: Path | None = None
    audio_tracks: tuple[int, ...] = ()
    language: str = ""
    speech_model: str = ""
    version: int = VERSION

    @property
    def name(self) -> str:
        if self.part and self.footage:
            first, *others = self.footage
            return f"{first.name} and {len(others)} more" if others else first.name
        # The root of a drive has no name of its own.
        return self.source.name or str(self.source)

    @property
    def is_stories(self) -> bool:
        return self.job in STORY_JOBS

    @property
    def is_first_start(self) -> bool:
        """Whether its review has yet to be given the job that the user picked."""
        return self.length is not None

    @property
    def id(self) -> str:
        """The same for all jobs that share a review of this source."""
        key = ascii((self.is_stories, f"{self.source}{self.part}"))
        return hashlib.sha256(key.encode()).hexdigest()[:20]


def read_projects() -> list[Project]:
    """Returns every project whose file can be read."""
    projects = []
    for path in _folder().glob("*.json"):
        with suppress(FileError):
            projects.append(read_project_file(path))
    return projects


def read_project(id: str) -> Project | None:
    return read_project_file(path) if (path := _path(id)).exists() else None


def read_project_file(path: Path) -> Project:
    """Reads a stored project. It refuses one that is damaged or from a newer nextcut."""
    return read_versioned(path, Project, VERSION, "a recent project")


def save_project(project: Project) -> None:
    """Saves a project. It refuses to replace a file that is damaged or from a newer nextcut."""
    read_project(project.id)
    write_versioned(_path(project.id), project)


def delete_project(id: str) -> None:
    """Deletes a project's entry and its thumbnail, but not its choices."""
    for path in (_path(id), thumbnail_path(id)):
        delete_file(path)


def thumbnail_path(id: str) -> Path:
    return _path(id).with_suffix(".jpg")


def _path(id: str) -> Path:
    return _folder() / f"{id}.json"


def _folder() -> Path:
    return data_folder() / "projects"
