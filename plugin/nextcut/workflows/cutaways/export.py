"""Writes a talk with its cutaways: as a copy of its timeline, or as a video."""

from dataclasses import replace
from fractions import Fraction

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.formats.write import Editor, Target
from nextcut.timeline.layout import rendering_notes
from nextcut.timeline.suggestions import add_plans
from nextcut.timeline.times import ZERO
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.next_shot.export import write_plans
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import check_outputs, export_timeline, write_video
from nextcut.workflows.written import Written
from nextcut_proto.cutaways import CutawaysResult
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, PlacedClip

_LABEL = "cutaways"


def target_of(job: CutawayJob, out: str | None, editor: Editor | None, engine: Engine) -> Target:
    """Returns the format and the editor that the output is written for."""
    return Target.of(out, editor, None if job.media else job.talk.document, engine.trim)


def covered_timeline(job: CutawayJob, found: CutawaysResult, engine: Engine) -> schema.Timeline:
    """Returns a copy of the talk's timeline with the cutaways in it."""
    return covered_talk(job, found, target_of(job, None, None, engine), engine).timeline


def covered_talk(
    job: CutawayJob,
    found: CutawaysResult,
    target: Target,
    engine: Engine,
    rate: Fraction | None = None,
) -> SourceTimeline:
    """Returns a copy of the talk for a target, with the cutaways added to its timeline."""
    talk = job.copy_for(target, engine, rate)
    job.choose_crops(found, engine)
    add_plans(talk.timeline, job.plans(found, talk, target.frame_origin), options_as_marker=False)
    return talk


def export_cutaways(
    job: CutawayJob, found: CutawaysResult, out: str | None, editor: Editor | None, engine: Engine
) -> Written:
    """Writes a copy of the talk with its cutaways to the file or folder `out`, or beside it."""
    check_outputs(out, None, job.inputs)
    target = target_of(job, out, editor, engine)
    talk = job.copy_for(target, engine)
    path = output.choose_output_path(out, job.path, _LABEL, target.suffix)
    if not found.cutaways:
        return export_timeline(talk.document, str(path), editor, engine)
    if job.media:
        # Resolve refuses a timeline whose name is taken, so the name follows the file's.
        talk.timeline.name = path.stem
    if target.holds_framing:
        job.choose_crops(found, engine)
    with backups.collect_notes() as backup_notes:
        notes = write_plans(talk.edit, job.plans(found, talk, target.frame_origin), target, path)
    return Written((path,), (*notes, *backup_notes))


def render_cutaways(job: CutawayJob, found: CutawaysResult, video: str, engine: Engine) -> Written:
    """Writes an MP4 of the talk with its cutaways, under the name `video` or into that folder."""
    check_outputs(None, video, job.inputs)
    document = replace(job.talk.document, timeline=covered_timeline(job, found, engine))
    # The cutaways must have no say in the size of the frame.
    covered = SourceTimeline.of(replace(document, size=job.frame), engine)
    source = covered.as_source(replace(job.source, audio_tracks=()))
    assert source.layout is not None
    whole = Span(ZERO, source.layout.duration)
    if job.media:
        # Its timeline plays every track, where a video of it takes only those with the speech.
        speech = PlacedClip(MediaRange(job.path, whole), whole, False, job.source.audio_tracks)
        source = replace(source, layout=replace(source.layout, sounds=(speech,)))
    path = output.choose_output_path(video, job.path, _LABEL, output.VIDEO_SUFFIX)
    written = write_video(source, whole, path, engine)
    notes = (*rendering_notes(covered.edit, [whole]), *written.notes)
    return Written((path,), notes, tuple(s for s in written.skipped if s not in found.skipped))
