"""Resolve's "Draft a first cut" entry, which makes a new timeline."""

from nextcut.client.engine import Engine
from nextcut.files.bins import AUDIO_SUFFIXES
from nextcut.files.output import safe_file_name
from nextcut.formats.write import OTIO
from nextcut.menus.common import MESSAGES
from nextcut.resolve.importing import import_timeline
from nextcut.resolve.media_pool import chosen_footage, file_clips, parse_rate_setting
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.timeline.cut_list import CutList
from nextcut.timeline.drafts import draft_media
from nextcut.workflows.draft.export import draft_document, export_draft
from nextcut.workflows.draft.job import DraftJob, DraftOptions
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.time import format_clock


def draft_first_cut(session: ResolveSession, engine: Engine) -> str:
    """Cuts the chosen footage, to a selected audio clip if there is one. Returns a summary."""
    selected = {clip.path for clip in file_clips(session.pool.GetSelectedClips())}
    music = [path for path in selected if path.suffix.lower() in AUDIO_SUFFIXES]
    if len(music) > 1:
        raise BadRequestError("Several audio clips are selected. Select one, as the music.")
    if (bin := chosen_footage(session, engine)) is None:
        raise NothingFoundError("This bin holds no video or photo. Open the bin of your footage.")
    name = safe_file_name((session.pool.GetCurrentFolder() or session.project).GetName())
    rate = parse_rate_setting(session.project.GetSetting("timelineFrameRate"))
    options = DraftOptions(music=next(iter(music), None), rate=rate)
    job = DraftJob(bin, bin.files[0].with_name(f"{name or 'Footage'}{OTIO}"), options)
    draft = job.cut(engine)
    session.notes += MESSAGES.notes(draft.notes, draft.skipped)
    session.check_still_open()
    session.resolve.OpenPage("edit")
    new, footage = draft_document(job, draft).timeline, draft_media(draft, job.name.parent)
    timeline = import_timeline(session, new, footage, CutList.from_timeline(new, footage))
    if timeline is None:
        # Placing the clips one by one would lose the levels, which the API cannot set.
        (path,) = export_draft(job, draft, None, None, engine).files
        raise RefusedError(
            f"Resolve did not import the draft. Choose File > Import > Timeline, and open {path}."
        )
    session.make_current(timeline.proxy)
    return f"Added the timeline {timeline.proxy.GetName()!r}, of {format_clock(draft.duration)}."
