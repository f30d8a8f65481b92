"""Writes suggestions into a copy of the edit, or alone where a copy would lack something."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from opentimelineio import schema

from nextcut.files import backups, output
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.kdenlive.write import subclips_of, write_suggestions
from nextcut.formats.write import KDENLIVE, SUFFIXES, Target
from nextcut.timeline.cut_list import FURTHER_TRACKS
from nextcut.timeline.edit import Edit
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.names import format_names
from nextcut.timeline.suggestions import Plan, add_plans, timeline_of
from nextcut.timeline.times import to_seconds
from nextcut.workflows.next_shot.job import NextShotJob
from nextcut.workflows.timelines import input_files
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError


def check_can_export(document: Document, insert: bool, suffix: str) -> None:
    """Refuses an insert into a Kdenlive project, whose clips cannot be moved to make room."""
    if insert and suffix == KDENLIVE and project_of(document):
        raise BadRequestError(
            "cannot move a Kdenlive project's clips. Leave it out, and insert the suggestion's "
            "subclip in Kdenlive.",
            option="insert",
        )


def check_output(job: NextShotJob, out: str | None, other_inputs: Iterable[Path] = ()) -> None:
    """Refuses an output of an unknown format, or one that would replace an input."""
    inputs = [*input_files(job.document), *job.edit.files, *other_inputs]
    output.check_output_path(out, inputs, SUFFIXES)


def export_plan(job: NextShotJob, plan: Plan, target: Target, out: str | None) -> Written:
    """Writes the edit with the plan in it to the file or folder `out`, or else beside the edit.

    This changes the job's document, so a job can be exported once.
    """
    check_can_export(job.document, job.options.insert, target.suffix)
    check_output(job, out, (media.path for media in plan.files))
    path = output.choose_output_path(out, job.document.path, "next", target.suffix)
    with backups.collect_notes() as backup_notes:
        job.make_room(plan)
        notes = write_plans(job.edit, [plan], replace(target, source=job.document), path)
    return Written((path,), (*notes, *backup_notes))


def write_plans(
    edit: Edit, plans: Sequence[Plan], target: Target, path: Path, pasting_notes: Sequence[str] = ()
) -> list[str]:
    """Carries plans out in the edit's timeline, writes that, and returns notes for the user.

    They include `pasting_notes` if the file can hold only what is new.
    """
    timeline, notes = edit.timeline, list[str]()
    if target.suffix == KDENLIVE and (project := project_of(target.source)):
        place = write_suggestions(project, timeline, plans, path)
        return [f"The new shots are in {place}, and each choice is a subclip in the bin."]
    footage = edit.media_index.with_files([media for plan in plans for media in plan.files])
    if not target.holds_framing:
        notes += notes_on_bars(plans, path)
        plans = [plan.in_frame(None) for plan in plans]
    add_plans(timeline, plans, target.plays_disabled_clips)
    lost, written = target.write_unless_lossy(timeline, footage, path, subclips_of(plans))
    if not lost:
        return notes + written
    start = to_seconds(timeline.global_start_time)
    timeline = timeline_of(plans, path.stem, start, target.plays_disabled_clips)
    notes.append(
        f"{path.name} holds only what is new, at its place, because a copy of the edit would "
        f"lose its {', '.join(lost)}. Import it, and paste that into your timeline."
    )
    notes += [*pasting_notes, *track_notes(timeline, footage, target, path)]
    return notes + target.write(timeline, footage, path, subclips_of(plans))


def track_notes(
    timeline: schema.Timeline, footage: MediaIndex, target: Target, path: Path
) -> list[str]:
    """Tells the user if the format has too few tracks for a timeline of new clips."""
    note = (
        f"{path.name} has too few tracks for everything: a cutaway over a new shot is left out, "
        "and so is a third sound at one time. To keep them, choose another format."
    )
    return [note] * (FURTHER_TRACKS in target.would_lose(timeline, footage))


def notes_on_bars(plans: Sequence[Plan], path: Path) -> Iterator[str]:
    """Names the cutaways that do not fill the frame, for a format that holds no zoom."""
    names = [
        choice.source_range.media.path.name
        for plan in plans
        for choice in plan.shots
        if plan.insertion_point.motion_of(choice)
    ]
    if names:
        yield (
            f"{path.name} holds no zoom, and these have another shape than what they cover: "
            f"{format_names(list(dict.fromkeys(names)))}. Zoom in on them in your editor."
        )
