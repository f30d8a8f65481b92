"""Resolve's "Suggest next shot" entry."""

from nextcut.client.engine import Engine
from nextcut.files.bins import Bin
from nextcut.menus.common import MESSAGES
from nextcut.resolve.copies import add_to_copy, export_document, track_numbers
from nextcut.resolve.media_pool import chosen_footage
from nextcut.resolve.session import ResolveSession
from nextcut.resolve.timeline import LiveTimeline
from nextcut.timeline.times import FrameOrigin
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions


def suggest_next_shot(session: ResolveSession, engine: Engine) -> str:
    """Adds the best shot and its runners-up at the playhead. Returns a summary for the user."""
    source, bin, options = read_request(session, engine)
    exported = export_document(session, source)
    numbers = track_numbers(exported.timeline)
    job = NextShotJob(exported, options, engine)
    result = job.suggest(bin)
    session.notes += MESSAGES.notes(result.notes, result.skipped)
    plan = job.plan(result)
    session.check_still_open()
    name = add_to_copy(session, source, exported.timeline, numbers, [plan]).proxy.GetName()
    return f"Added {plan.shots[0].source_range.media.path.name} to {name!r}: {plan.shots[0].note}"


def read_request(
    session: ResolveSession, engine: Engine
) -> tuple[LiveTimeline, Bin | None, NextShotOptions]:
    """Returns the current timeline, the footage to choose from, and options with the playhead.

    The footage is None if the selection and the current bin hold no video or photo.
    """
    source = LiveTimeline(session, session.current_timeline())
    bin = chosen_footage(session, engine)
    # Some of Resolve's pages report no playhead, and on one of them clips cannot be deleted.
    session.resolve.OpenPage("edit")
    playhead = (source.playhead or 0) / source.rate
    return source, bin, NextShotOptions(playhead=playhead, frame_origin=FrameOrigin.FROM_FILE_START)
