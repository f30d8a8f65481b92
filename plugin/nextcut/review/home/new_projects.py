"""Says which jobs suit the files that a user has picked, and makes their projects."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from nextcut.projects.recent import STORY_JOBS, Job, Project, read_project
from nextcut.review.home.settings import SPEECH_MODEL, setting
from nextcut.review.page_state import short_id
from nextcut.review.picker import Kind, kind_of
from nextcut_proto.errors import BadRequestError

_RECORDINGS: set[Kind] = {"video", "audio", "subtitles", "timeline"}
_FOOTAGE: set[Kind] = {"folder", "video", "photo"}


# Whether a job takes its shots from other footage than the files that it is for.
OtherFootage = Literal["", "optional", "needed"]


def jobs_for(paths: Sequence[Path]) -> dict[Job, OtherFootage]:
    """Returns the jobs that can be done with all of these paths. It refuses if there is none."""
    kinds = {kind_of(path) for path in paths}
    is_one, is_footage = len(paths) == 1, kinds <= _FOOTAGE
    suits = dict.fromkeys(STORY_JOBS, kinds <= _RECORDINGS) | {
        "first-cut": is_footage,
        "b-roll": is_one and kinds <= {"video", "timeline"},
        "next-shot": kinds <= {"folder", "timeline"} if is_one else is_footage,
    }
    other: dict[Job, OtherFootage] = {
        "b-roll": "needed",
        "next-shot": "" if is_footage else "optional",
    }
    if not (jobs := {job: other.get(job, "") for job in get_args(Job) if suits[job]}):
        raise BadRequestError(
            "These cannot be used together. Choose recordings, or footage, or one timeline."
        )
    return jobs


def new_projects(
    paths: Sequence[Path], job: Job, length: str, footage: Sequence[Path]
) -> list[Project]:
    """Returns a project for each recording, or one for all the footage.

    A source that has a project already keeps its results, and how it is read and listened to.
    """
    if (other_footage := jobs_for(paths).get(job)) is None:
        raise BadRequestError("That job does not suit these files.")
    if job in STORY_JOBS:
        return [_project(path, job, length if job == "shorts" else "", ()) for path in paths]
    if other_footage == "needed" and not footage:
        raise BadRequestError("Choose the footage to take the shots from.")
    if other_footage:
        return [_project(paths[0], job, "", footage)]
    # A new edit is named after the folder that holds its footage.
    folders = [path if kind_of(path) == "folder" else path.parent for path in paths]
    shared = (
        folder
        for folder in (folders[0], *folders[0].parents)
        if folder.name and all(other.is_relative_to(folder) for other in folders)
    )
    source = next(shared, folders[0])
    # Other clips of that folder are another film, which must not replace this one.
    part = "" if source in paths else short_id(*sorted(set(map(str, paths))))
    return [_project(source, job, length, paths, part)]


def _project(
    source: Path, job: Job, length: str, footage: Sequence[Path], part: str = ""
) -> Project:
    new = Project(source, job, part=part, speech_model=setting(SPEECH_MODEL))
    known = read_project(new.id) or new
    # The job may have failed on the download that the setting now avoids.
    if known.is_new and known.failure and new.speech_model:
        known = replace(known, speech_model=new.speech_model)
    return replace(
        known,
        job=job,
        length=length,
        footage=tuple(footage) or known.footage,
        at=None,
        insert=False,
        model=None,
        out=None,
        is_new=True,
        is_hidden=False,
        opened_unix_seconds=time.time(),
    )
