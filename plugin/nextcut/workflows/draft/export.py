"""Writes a draft: as a new timeline, or as a video."""

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.formats.write import Editor, Target
from nextcut.timeline.drafts import draft_timeline
from nextcut.timeline.times import ZERO
from nextcut.workflows.draft.job import LABEL, DraftJob
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import UnsavedDocument, check_outputs, write_video
from nextcut.workflows.written import Written
from nextcut_proto.drafts import DraftResult
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource


def draft_document(job: DraftJob, draft: DraftResult) -> UnsavedDocument:
    """Returns the draft as a timeline that is in no file."""
    timeline = draft_timeline(job.title, draft)
    return UnsavedDocument(job.name, timeline, size=(draft.width, draft.height))


def export_draft(
    job: DraftJob, draft: DraftResult, out: str | None, editor: Editor | None, engine: Engine
) -> Written:
    """Writes the timeline to the file or folder `out`, or else beside the footage."""
    check_outputs(out, None, job.inputs)
    target = Target.of(out, editor, None, engine.trim)
    path = output.choose_output_path(out, job.name, LABEL, target.suffix)
    with backups.collect_notes() as backup_notes:
        notes = target.write_draft(draft, path)
    return Written((path,), (*notes, *backup_notes))


def render_draft(job: DraftJob, draft: DraftResult, video: str, engine: Engine) -> Written:
    """Writes an MP4 of the draft, under the name `video` or into that folder."""
    check_outputs(None, video, job.inputs)
    source = SourceTimeline.of(draft_document(job, draft), engine).as_source(StorySource(job.name))
    path = output.choose_output_path(video, job.name, LABEL, output.VIDEO_SUFFIX)
    return write_video(source, Span(ZERO, draft.duration), path, engine)
