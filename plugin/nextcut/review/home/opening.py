"""Opens the review of a project, for the home page and for `nextcut review FILE`."""

import time
from collections.abc import Callable
from typing import Any

from nextcut.client.engine import Engine
from nextcut.formats.read import ReadOptions, is_timeline, open_document
from nextcut.projects.recent import Project
from nextcut.review.export_presets import OutputLocation
from nextcut.review.next_shot.opening import open_shot_review
from nextcut.review.session import Review
from nextcut.review.stories.export import RECORDING_CHAPTERS, VIDEOS
from nextcut.review.stories.session import StoryReview
from nextcut.timeline.media_paths import media_path
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut.workflows.options import read_options
from nextcut.workflows.stories.job import StoryJob, story_source
from nextcut_proto.errors import MissingFileError


def open_review(
    project: Project, engine: Engine, note: Callable[..., None], default_out: str | None = None
) -> Review[Any]:
    """Opens a project's review, and starts no search.

    `note` is called with the fields of the project that have changed. It hears of the timeline's
    files even if the review then fails for the lack of them.
    """
    source = project.source
    if not source.exists():
        raise MissingFileError.at(source)
    relink = [place for place in project.relink if place.exists()]
    reading = read_options(relink, project.rate, project.footage)
    out = project.out or default_out
    review: Review[Any]
    if project.is_stories:
        review = _open_stories(project, reading, out, engine, note)
    else:
        options = NextShotOptions(
            at=project.at,
            insert=project.insert,
            model=project.model,
            speech_model=project.speech_model,
        )
        footage, part = project.footage, project.part
        review = open_shot_review(source, footage, options, reading, engine, out, part)
        note(media=tuple(sorted(review.edit_files - {source})))
    note(choices=review.store.path.name, opened_unix_seconds=time.time(), is_hidden=False)
    return review


def begin_job(review: Review[Any], project: Project) -> None:
    """Starts what the user asked of a new project, or else the review's usual search."""
    if project.preset and review.preset_key is None:
        review.act("choose_preset", {"preset": project.preset})
    if project.is_first_start and project.is_stories:
        _set_up_stories(review, project)
    elif project.is_new and project.job == "first-cut":
        review.act("draft_cut", {"length": project.length})
    elif project.is_new and project.job == "b-roll":
        review.act("find_cutaways", {})
    review.begin()


def _set_up_stories(review: Review[Any], project: Project) -> None:
    """Gives a review the look, the length and the format of the job that the user picked."""
    if project.job == "shorts":
        review.act("start_as_shorts", {})
    review.act("set_query", {"length": project.length})
    # Someone who starts from a recording may have no editor to open a timeline in.
    if not is_timeline(project.source):
        preset = VIDEOS if project.job == "shorts" else RECORDING_CHAPTERS
        review.act("choose_preset", {"preset": preset.key})


def _open_stories(
    project: Project,
    reading: ReadOptions,
    out: str | None,
    engine: Engine,
    note: Callable[..., None],
) -> StoryReview:
    source, document = project.source, None
    if is_timeline(source):
        document = open_document(source, engine.probe, reading)
        paths = (media_path(clip, source.parent) for clip in document.timeline.find_clips())
        note(media=tuple(dict.fromkeys(filter(None, paths))))
    recording = story_source(
        source, project.transcript, project.audio_tracks, project.language, project.speech_model
    )
    job = StoryJob(recording, engine, project.model, reading, document)
    job.check_output(out)
    return StoryReview(OutputLocation(source.name, source, out), job, engine)
