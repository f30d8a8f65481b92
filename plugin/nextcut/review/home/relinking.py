"""Points a project at its files after they have moved."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from nextcut.files.bins import AUDIO_SUFFIXES, VISUAL_SUFFIXES, gather_bin
from nextcut.projects.fingerprints import find_moved_files, fingerprint
from nextcut.projects.recent import Project, delete_project, save_project
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.store import choices_path
from nextcut.review.home.cards import is_present, missing_paths
from nextcut.review.next_shot.matching import ShotProject
from nextcut.review.picker import kind_of
from nextcut_proto.atomic import retry_while_busy
from nextcut_proto.errors import BadRequestError, NothingFoundError


def relinked(project: Project, place: Path, fingerprints: Mapping[Path, str]) -> Project:
    """Returns the project with the missing paths that were found at `place`.

    `place` is one of them, or a folder that holds some. Reading a timeline checks its clips in
    full, so their folder is only added to `relink` here.
    """
    missing = missing_paths(project)
    search = _Search(place, fingerprints)
    moved = {path: found for path in missing if (found := search.new_path(path, project))}
    if project.source in missing and project.source not in moved:
        moved |= _chosen_file(project, place, fingerprints)
    if not moved or (project.source in missing and project.source not in moved):
        renamed = (old for old in missing if search.is_renamed_folder(old))
        moved |= dict.fromkeys(islice(renamed, 1), search.folder)
    if not moved:
        raise NothingFoundError("holds none of the missing files. Try another folder.", path=place)
    needs_search = not project.is_stories or any(path in moved for path in project.media)
    return replace(
        project,
        failure="",
        source=moved.get(project.source, project.source),
        footage=tuple(dict.fromkeys(moved.get(path, path) for path in project.footage)),
        transcript=project.transcript and moved.get(project.transcript, project.transcript),
        media=tuple(moved.get(path, path) for path in project.media),
        relink=tuple(dict.fromkeys((*project.relink, *[search.folder] * needs_search))),
    )


def save_relinked(old: Project, new: Project) -> None:
    """Stores a relinked project in the place of the old one."""
    if new.id != old.id and old.choices and not new.is_stories:
        # The choices of shots are named after their source's path.
        path = choices_path(ShotChoices, ShotProject.from_path(new.source, new.part).key)
        if not path.exists() and (before := path.with_name(old.choices)).exists():
            retry_while_busy(before.rename, path)
        new = replace(new, choices=path.name)
    save_project(new)
    if new.id != old.id:
        delete_project(old.id)


def _chosen_file(
    project: Project, place: Path, fingerprints: Mapping[Path, str]
) -> dict[Path, Path]:
    """Takes `place` for the source's file under a new name, if it is of the same kind."""
    if (kind := kind_of(project.source)) is None or kind_of(place) != kind:
        return {}
    known = fingerprints.get(project.source)
    if kind in ("video", "audio") and known not in (None, fingerprint(place)):
        reason = f"is not the same recording as {project.name}. Start a new project for it."
        raise BadRequestError(reason, path=place)
    return {project.source: place}


class _Search:
    """Looks for missing paths in the folder that the user picked, or round the file."""

    def __init__(self, place: Path, fingerprints: Mapping[Path, str]) -> None:
        self.folder = place if kind_of(place) == "folder" else place.parent
        self._place, self._fingerprints = place, fingerprints

    def new_path(self, old: Path, project: Project) -> Path | None:
        if old in self._fingerprints and kind_of(old) != "subtitles":
            # A timeline finds its clips by name.
            found = self._by_content.get(old)
            return found if found and (old not in project.media or found.name == old.name) else None
        # What was moved together keeps the end of its path.
        parts = old.relative_to(old.anchor).parts
        tails = (self.folder.joinpath(*parts[first:]) for first in range(len(parts)))
        return next(filter(is_present, tails), None) or self._by_name.get(old.name)

    def is_renamed_folder(self, old: Path) -> bool:
        """Whether this folder holds a file that was in `old`, or any footage if none is known."""
        known = [path for path in self._fingerprints if old in path.parents]
        has_files = any(path in self._by_content for path in known) if known else self._files
        return kind_of(old) is None and bool(has_files)

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        return {path.name: path for path in (*self._files, self.folder)}

    @cached_property
    def _files(self) -> tuple[Path, ...]:
        return gather_bin([self._place, self.folder], VISUAL_SUFFIXES | AUDIO_SUFFIXES).files

    @cached_property
    def _by_content(self) -> dict[Path, Path]:
        return find_moved_files(self._fingerprints, self._files)
