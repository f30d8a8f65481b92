"""Resolve's "Add cutaways" entry, which covers the talk in a duplicate of the timeline."""

from nextcut.client.engine import Engine
from nextcut.menus.common import MESSAGES, NO_CUTAWAYS
from nextcut.resolve.copies import add_cutaways_to_copy, export_document
from nextcut.resolve.media_pool import chosen_footage
from nextcut.resolve.session import ResolveSession
from nextcut.resolve.timeline import LiveTimeline
from nextcut.timeline.times import FrameOrigin
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut_proto.errors import NextcutError, NothingFoundError
from nextcut_proto.values import StorySource


def add_cutaways(session: ResolveSession, engine: Engine) -> str:
    """Covers the current timeline with the chosen footage. Returns a summary for the user."""
    source = LiveTimeline(session, session.current_timeline())
    if (bin := chosen_footage(session, engine)) is None:
        raise NothingFoundError("This bin holds no video or photo. Open the bin of your B-roll.")
    job = _open_talk(session, source, engine)
    found = job.find(bin, engine)
    session.notes += MESSAGES.notes(found.notes, found.skipped)
    if not found.cutaways:
        raise NothingFoundError(NO_CUTAWAYS)
    session.check_still_open()
    session.resolve.OpenPage("edit")
    # Transcribing takes minutes, in which the user may have moved the words.
    if (now := _open_talk(session, source, engine)).source.layout != job.source.layout:
        raise NextcutError("The timeline was changed meanwhile, so nothing was added. Try again.")
    placed = now.plans(found, now.talk, FrameOrigin.FROM_FILE_START)
    name = add_cutaways_to_copy(session, source, now.talk.timeline, placed).proxy.GetName()
    return f"Added {len(placed)} cutaway{'s' * (len(placed) > 1)} to {name!r}."


def _open_talk(session: ResolveSession, source: LiveTimeline, engine: Engine) -> CutawayJob:
    exported = export_document(session, source)
    return CutawayJob(StorySource(exported.path), engine, document=exported)
