"""Resolve's two review entries, which open the review page and add its result to the project."""

from collections.abc import Iterable
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.output import safe_file_name
from nextcut.menus.review import LogCallback, new_story_review, serve_until_sent
from nextcut.resolve.copies import add_to_copy, export_document, track_numbers
from nextcut.resolve.importing import import_timeline
from nextcut.resolve.media_pool import file_clips, iter_file_clips
from nextcut.resolve.next_shot import read_request
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.resolve.stories import add_stories, source_of
from nextcut.resolve.timeline import LiveTimeline
from nextcut.review.export_presets import EditorCallback, OutputLocation
from nextcut.review.next_shot.matching import ShotProject
from nextcut.review.next_shot.session import ShotReview
from nextcut.timeline.cut_list import CutList
from nextcut.timeline.names import copy_name
from nextcut.timeline.suggestions import remove_runners_up
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.result import Result
from nextcut.workflows.stories.result import StorySet

_EDITOR = "Resolve"


def review_next_shots(session: ResolveSession, engine: Engine, log: LogCallback) -> str:
    """Reviews next shots at the playhead, and returns a summary once they are in Resolve."""
    source, bin, options = read_request(session, engine)
    edit = OpenEdit(export_document(session, source), options, engine)

    def send(result: Result) -> str:
        # The user may have gone on editing meanwhile.
        session.check_still_open()
        session.resolve.OpenPage("edit")
        exported, own = export_document(session, source), engine.fork()
        result = result.in_edit(edit.newer(exported, own), options.frame_origin, own)
        if result.mix or result.moves_clips:
            timeline = _import_result(session, source, result)
        else:
            numbers = track_numbers(exported.timeline)
            remove_runners_up(exported.timeline)
            timeline = add_to_copy(session, source, exported.timeline, numbers, result.plans())
        return _with_notes(session, f"Your shots are in the timeline {timeline.proxy.GetName()!r}.")

    location = _location_beside_footage(
        source, (*sorted(edit.job.edit.files), *(bin.files if bin else ()))
    )
    project = ShotProject(f"{_EDITOR} {session.project.GetUniqueId()}")
    list_bin = (lambda: bin) if bin else edit.job.default_bin
    return serve_until_sent(
        ShotReview(location, project, edit, list_bin, engine, EditorCallback(_EDITOR, send)), log
    )


def _import_result(session: ResolveSession, source: LiveTimeline, result: Result) -> LiveTimeline:
    """Imports the result as a new timeline, since the API can neither move clips nor set levels."""
    new, footage = result.document().timeline, result.media_index
    new.name = copy_name(source.proxy.GetName(), session.timeline_names())
    timeline = import_timeline(session, new, footage, CutList.from_timeline(new, footage))
    if timeline is None:
        raise RefusedError(
            "Resolve did not import the edit. Write it as a Resolve timeline instead, and open "
            "that with File > Import > Timeline."
        )
    if result.moves_clips:
        session.notes.append(
            "Resolve lets no script move clips, so this timeline was imported. It lacks the grades "
            "and the Fusion effects of yours."
        )
    session.make_current(timeline.proxy)
    return timeline


def review_stories(
    session: ResolveSession, engine: Engine, length: str | None, log: LogCallback
) -> str:
    """Reviews the stories of the first selected clip, or else of the current timeline.

    It returns a summary once the stories are in Resolve.
    """
    if clips := file_clips(session.pool.GetSelectedClips()):
        source, path = None, source_of(session, clips[0], engine)
        location = OutputLocation(clips[0].path.name, clips[0].path)
    else:
        source = LiveTimeline(session, session.current_timeline())
        path = session.export(source.proxy)
        location = _location_beside_footage(
            source, (c.path for c in iter_file_clips(session.pool.GetRootFolder()))
        )

    def send(story_set: StorySet) -> str:
        name = location.name if source else path.stem
        return _with_notes(session, add_stories(session, story_set, name, source))

    return serve_until_sent(
        new_story_review(path, location, length, EditorCallback(_EDITOR, send), engine), log
    )


def _location_beside_footage(timeline: LiveTimeline, footage: Iterable[Path]) -> OutputLocation:
    """Returns a location beside the first footage that exists, since a project has no folder."""
    folder = next((path.parent for path in footage if path.exists()), Path.home())
    name = str(timeline.proxy.GetName())
    return OutputLocation(name, folder / f"{safe_file_name(name) or 'Timeline'}.otio")


def _with_notes(session: ResolveSession, summary: str) -> str:
    """Appends the session's notes to a summary, and clears them."""
    notes, session.notes = session.notes, []
    return "\n".join([summary, *dict.fromkeys(notes)])
