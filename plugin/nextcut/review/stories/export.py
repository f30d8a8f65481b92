"""The ways to export a story review: timelines, videos, chapter lists and a table."""

from dataclasses import replace

from nextcut.client.engine import Engine
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.formats.write import Target
from nextcut.projects.story_choices import HandEdits
from nextcut.review.export_presets import (
    TIMELINE_PRESETS,
    ExportPreset,
    OutputLocation,
    sort_default_first,
)
from nextcut.workflows.stories.by_hand import changes_the_picture
from nextcut.workflows.stories.export import CHAPTERS, TABLE, export_chapters
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written

RECORDING_CHAPTERS = ExportPreset("chapters", "YouTube chapters of the recording (.txt)", CHAPTERS)
_CUT_CHAPTERS = ExportPreset("cut-chapters", "YouTube chapters of the cut (.txt)", CHAPTERS)
_TEXT_PRESETS = RECORDING_CHAPTERS, _CUT_CHAPTERS, ExportPreset("table", "Table (.csv)", TABLE)
VIDEOS = ExportPreset("videos", "Videos, as shown (.mp4)", VIDEO_SUFFIX)


def presets_for(job: StoryJob, location: OutputLocation, edits: HandEdits) -> list[ExportPreset]:
    """Returns the presets that suit a recording, with the default first."""
    target = Target.of(location.out, None, job.timeline.document if job.timeline else None)
    if job.source.is_subtitles:
        return sort_default_first(
            (*_TEXT_PRESETS, TIMELINE_PRESETS[0]), target if location.out else Target(TABLE)
        )
    presets = (VIDEOS, *TIMELINE_PRESETS, *_TEXT_PRESETS)
    # Only videos hold all of a look.
    wants_videos = changes_the_picture(edits) and location.out is None
    return list(presets) if wants_videos else sort_default_first(presets, target)


def edits_for(preset: ExportPreset | None, edits: HandEdits) -> HandEdits:
    """Returns the edits that a preset's files can hold, so that it waits for no others."""
    if preset == RECORDING_CHAPTERS:
        return HandEdits()
    if preset == VIDEOS:
        return edits
    aspect = None if preset in _TEXT_PRESETS else edits.aspect
    return replace(edits, aspect=aspect, captions=None, title_card=False)


def notes_on_text(preset: ExportPreset | None, edits: HandEdits) -> list[str]:
    """Returns a note if a timeline lacks the text that the page shows in the picture."""
    is_lost = (edits.captions or edits.title_card) and preset not in (VIDEOS, *_TEXT_PRESETS)
    return ["A timeline has no captions and no title card. Videos have them."] if is_lost else []


def chapter_lines(found: StorySet, preset: ExportPreset) -> list[str]:
    """Returns the lines that a preset for chapters would write."""
    return found.chapters(of_the_cut=preset == _CUT_CHAPTERS)


def export_files(
    job: StoryJob,
    location: OutputLocation,
    found: StorySet,
    preset: ExportPreset,
    look: RenderOptions,
    engine: Engine,
) -> Written:
    """Writes the stories as a preset says."""
    if preset == VIDEOS:
        return job.render(found, location.new_folder_path("stories"), look, engine)
    if preset == _CUT_CHAPTERS:
        # A file name that the user gave is for the chapters of the recording.
        path = location.new_path("cut-chapters", preset.suffix)
        return export_chapters(found, path, of_the_cut=True)
    return job.export(found, str(location.output_path(preset, "stories")), preset.editor, engine)
