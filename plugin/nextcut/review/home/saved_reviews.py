"""Reads what the home page needs from the files of choices, which any release may have saved."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nextcut.projects.recent import Project
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.store import read_choices, review_files
from nextcut.projects.story_choices import StoryChoices
from nextcut.review.picker import kind_of
from nextcut_proto.errors import FileError

# A timeline inside Resolve is reviewed as an export in a temporary folder.
_RESOLVES_EXPORT = re.compile(r"/nextcut-[a-z\d_]{8}/(timeline|[^/]+/[^/]+)\.otio$")


@dataclass(frozen=True)
class SavedReview:
    """A file of choices in short."""

    # The project that opens it, or None if only its editor can.
    project: Project | None
    # How many stories or shots the user has kept, or None if the model's list is untouched.
    kept: int | None
    changed_unix_seconds: float
    fingerprints: dict[Path, str]


def saved_reviews() -> dict[str, SavedReview]:
    """Returns the reviews that can be read, by their files' names."""
    found = {}
    readers = (review_files(StoryChoices), _of_stories), (review_files(ShotChoices), _of_shots)
    for files, read in readers:
        for path in files:
            with suppress(FileError, OSError):
                found[path.name] = read(path, path.stat().st_mtime)
    return found


@lru_cache(maxsize=1000)
def _of_stories(path: Path, changed: float) -> SavedReview:
    choices = read_choices(path, StoryChoices)
    source, wish = choices.source, choices.wish
    lists = (saved for saved in reversed(choices.lists) if saved.wish.length == wish.length)
    kept = next((sum(not story.is_dropped for story in saved.stories) for saved in lists), None)
    project = Project(
        source.path,
        "shorts" if wish.length else "chapters",
        opened_unix_seconds=changed,
        choices=path.name,
        media=tuple(sorted(choices.files)) if source.layout else (),
        transcript=source.transcript,
        audio_tracks=tuple(index + 1 for index in source.audio_tracks),
        language=source.language,
        speech_model=source.speech_model,
    )
    is_editors = _RESOLVES_EXPORT.search(source.path.as_posix())
    return SavedReview(None if is_editors else project, kept, changed, choices.fingerprints)


@lru_cache(maxsize=1000)
def _of_shots(path: Path, changed: float) -> SavedReview:
    choices = read_choices(path, ShotChoices)
    accepted = [take.path for draft in choices.drafts for take in draft.accepted]
    passed_over = [shot.path for draft in choices.drafts for shot in draft.passed_over]
    edited = [shot.path for draft in choices.drafts for shot in draft.context]
    # Version 1 has only the timeline's name, so the user is asked where it is.
    source = choices.timeline or Path(choices.name)
    is_editors = choices.version > 1 and not choices.timeline
    is_talk = kind_of(source) in ("video", "audio")
    project = Project(
        source,
        "first-cut" if choices.first_cut.is_drafted else "b-roll" if is_talk else "next-shot",
        # The bin was not saved, but the shots tell which folders were in it.
        footage=_outermost([file.parent for file in (*accepted, *passed_over)], source),
        opened_unix_seconds=changed,
        choices=path.name,
        media=tuple(dict.fromkeys(edited)),
    )
    return SavedReview(
        None if is_editors else project, len(accepted) or None, changed, choices.fingerprints
    )


def _outermost(folders: list[Path], source: Path) -> tuple[Path, ...]:
    """Leaves out the folders that lie in another. The folder of a new edit is one of them."""
    found = {*folders, *([source] if kind_of(source) == "folder" else ())}
    return tuple(sorted(folder for folder in found if found.isdisjoint(folder.parents)))
