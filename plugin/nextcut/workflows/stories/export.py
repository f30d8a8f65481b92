"""Writes stories as timelines, as a table or as a chapter list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nextcut.files import backups, output
from nextcut.formats import story_lists, write
from nextcut.formats.interface import TrimFunction
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.kdenlive.write import write_stories
from nextcut.formats.write import KDENLIVE, Editor, Target
from nextcut.timeline.assemble import LabelledSpan
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut.workflows.timelines import fit_to_format
from nextcut.workflows.written import Written
from nextcut_proto.codes import Code
from nextcut_proto.errors import Note

TABLE, CHAPTERS = ".csv", ".txt"
STORY_SUFFIXES = (*write.SUFFIXES, TABLE, CHAPTERS)
NO_FRAMING = (
    "This format cannot carry the framing, so the stories keep the recording's frame. "
    "A .kdenlive, .xml or .fcpxml file carries it, and so does an .otio for Resolve."
)


def export_stories(
    found: StorySet, out: str | None, editor: Editor | None = None, trim: TrimFunction | None = None
) -> Written:
    """Writes the format that `out` ends in. A folder gets a timeline for each story.

    Without `out`, the file goes beside the source: a timeline, or a table for subtitles alone.
    """
    target = Target.of(out, editor, found.timeline.document if found.timeline else None, trim)
    suffix = target.suffix if found.media or found.timeline or out is not None else TABLE
    with backups.collect_notes() as backup_notes:
        if suffix in write.SUFFIXES:
            written = _export_timelines(found, out, target)
        else:
            path = output.choose_output_path(out, found.path, found.label, suffix)
            written = (_export_table if suffix == TABLE else export_chapters)(found, path)
    return written + Written(notes=tuple(backup_notes))


def export_chapters(found: StorySet, path: Path, of_the_cut: bool = False) -> Written:
    """Writes a YouTube chapter list: of the recording, or of its stories put end to end."""
    chapters = found.chapters(of_the_cut)
    output.write_text(path, "".join(f"{line}\n" for line in chapters))
    return Written((path,), tuple(_chapter_notes(found, len(chapters), of_the_cut)))


def _chapter_notes(found: StorySet, chapter_count: int, of_the_cut: bool) -> Iterator[str]:
    """Yields a note if a list has fewer chapters than were asked for, or than YouTube needs."""
    has_all_topics = found.is_selection and not of_the_cut
    story_count = len(found.stories) + (len(found.left_out) if has_all_topics else 0)
    if found.count and chapter_count < story_count:
        yield (
            f"The {story_count} stories make only {chapter_count} "
            f"{'chapter' if chapter_count == 1 else 'chapters'}, because YouTube allows none of "
            "under 10 seconds."
        )
    if chapter_count < story_lists.MIN_CHAPTERS:
        text = "YouTube shows chapters only if there are at least three."
        if found.is_shorts:
            yield Note(text, code=Code.LENGTH_TOO_LONG)
        elif found.origin is Origin.FOUND and (found.count or 0) < story_lists.MIN_CHAPTERS:
            yield Note(text, code=Code.COUNT_TOO_LOW)
        else:
            yield text


def _export_table(found: StorySet, path: Path) -> Written:
    kept = found.kept if found.has_inner_cuts else None
    output.write_text(path, story_lists.format_csv(found.on_frames(), kept, found.struck))
    return Written((path,))


def _export_timelines(found: StorySet, out: str | None, target: Target) -> Written:
    groups = {found.label: found.labelled_ranges()}
    if out is not None and output.is_folder_path(out) and found.origin is not Origin.WHOLE:
        in_order = groups[found.label]
        groups = {f"story-{number:02}": [story] for number, story in enumerate(in_order, 1)}
    written = Written()
    if found.reframing and not target.holds_framing:
        found = replace(found, framing=None, given_framings={})
        written = Written(notes=(NO_FRAMING,))
    for label, ranges in groups.items():
        path = output.choose_output_path(out, found.path, label, target.suffix)
        written += Written((path,), tuple(_write_timeline(found, ranges, target, path)))
    return written


def _write_timeline(
    found: StorySet, ranges: Sequence[LabelledSpan], target: Target, path: Path
) -> list[str]:
    """Returns notes for the user."""
    project = project_of(target.source) if target.suffix == KDENLIVE else None
    if project and project.sequences and not found.reframing:
        write_stories(project, ranges, path)
        return []
    if found.media:
        return target.write_ranges(found.media, ranges, path, found.reframing)
    # Resolve refuses a timeline whose name is taken, so the name follows the file's.
    timeline, notes = found.join(path.stem, ranges)
    if project and found.reframing:
        notes.insert(
            0, "All of a project's sequences have one frame size, so this is a new project."
        )
    elif project:
        notes.insert(0, "A project from before 23.04 has one timeline, so this is a new one.")
    edit = found.timeline.edit if found.timeline else None
    motion_size = edit.size if edit and found.reframing else None
    fitted = fit_to_format(timeline, found.footage, target, motion_size)
    if fitted.lost:
        kept = ", apart from each clip's size, position and opacity" if motion_size else ""
        notes.append(
            f"The stories are written as plain cuts, without the {', '.join(fitted.lost)} of "
            f"{found.path.name}{kept}. Their times in it are listed, to cut the original by."
        )
    notes += [*fitted.notes, *found.apply_framing(fitted.timeline, ranges)]
    uncut = [used for r in ranges if edit and r.parts for used in edit.ranges_within(r.span)]
    return [*notes, *target.write(fitted.timeline, found.footage, path, (), uncut)]
