"""The ways to export a story review: timelines, videos, chapter lists and a table."""

from nextcut.client.engine import Engine
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.formats.write import Target
from nextcut.review.export_presets import (
    TIMELINE_PRESETS,
    ExportPreset,
    OutputLocation,
    sort_default_first,
)
from nextcut.workflows.stories.editing import ASPECTS, VERTICAL, EditOptions
from nextcut.workflows.stories.export import CHAPTERS, TABLE, export_chapters
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written
from nextcut_proto.rendering import CaptionOptions

_CHAPTERS = ExportPreset("chapters", "YouTube chapters of the recording (.txt)", CHAPTERS)
_CUT_CHAPTERS = ExportPreset("cut-chapters", "YouTube chapters of the cut (.txt)", CHAPTERS)
_TEXT_PRESETS = _CHAPTERS, _CUT_CHAPTERS, ExportPreset("table", "Table (.csv)", TABLE)
_PLAIN, _CAPTIONED = RenderOptions(), RenderOptions(CaptionOptions())
_VIDEO_PRESETS = {
    ExportPreset(key, label, VIDEO_SUFFIX): (EditOptions(tighten, aspect), look)
    for key, label, tighten, aspect, look in (
        ("videos", "MP4s", False, None, _PLAIN),
        ("captioned", "MP4s with captions", False, None, _CAPTIONED),
        ("vertical", "Vertical MP4s (9:16)", False, VERTICAL, _PLAIN),
        ("shorts", "Vertical MP4s with captions (9:16)", False, VERTICAL, _CAPTIONED),
        ("tight-shorts", "Vertical MP4s with captions, tightened", True, VERTICAL, _CAPTIONED),
        ("square", "Square MP4s with captions (1:1)", False, ASPECTS["1:1"], _CAPTIONED),
        ("tight", "MP4s, tightened", True, None, _PLAIN),
    )
}


def presets_for(
    job: StoryJob, location: OutputLocation, has_video: bool, has_speech: bool
) -> list[ExportPreset]:
    """Returns the presets that suit a recording, with the default first."""
    target = Target.of(location.out, None, job.timeline.document if job.timeline else None)
    if job.source.is_subtitles:
        return sort_default_first(
            (*_TEXT_PRESETS, TIMELINE_PRESETS[0]), target if location.out else Target(TABLE)
        )
    videos = (
        preset
        for preset, (edits, look) in _VIDEO_PRESETS.items()
        if (has_video or not (edits.aspect or look.captions))
        and (has_speech or not (edits.tighten or look.captions))
    )
    return sort_default_first((*TIMELINE_PRESETS, *videos, *_TEXT_PRESETS), target)


def chapter_lists(found: StorySet) -> dict[str, list[str]]:
    """Returns the lines that each preset for chapters would write, by its key."""
    return {_CHAPTERS.key: found.chapters(), _CUT_CHAPTERS.key: found.chapters(of_the_cut=True)}


def export_files(
    job: StoryJob, location: OutputLocation, found: StorySet, preset: ExportPreset, engine: Engine
) -> Written:
    """Writes the stories as a preset says."""
    if preset in _VIDEO_PRESETS:
        edits, look = _VIDEO_PRESETS[preset]
        return job.render(found, location.new_folder_path("stories"), look, engine, edits)
    if preset is _CUT_CHAPTERS:
        # A file name that the user gave is for the chapters of the recording.
        path = location.new_path("cut-chapters", preset.suffix)
        return export_chapters(found, path, of_the_cut=True)
    return job.export(found, str(location.output_path(preset, "stories")), preset.editor, engine)
