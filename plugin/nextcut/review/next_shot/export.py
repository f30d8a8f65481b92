"""Exports the accepted shots, in a copy of the edit or as videos."""

from collections.abc import Sequence

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.formats.write import Target
from nextcut.projects.shot_choices import Take
from nextcut.review.export_presets import (
    TIMELINE_PRESETS,
    ExportPreset,
    OutputLocation,
    sort_default_first,
)
from nextcut.review.next_shot.draft import DraftTimeline
from nextcut.review.preview import PreviewSource
from nextcut.timeline.layout import rendering_notes
from nextcut.timeline.times import ZERO, FrameOrigin
from nextcut.workflows.next_shot.export import can_export
from nextcut.workflows.timelines import write_video
from nextcut.workflows.written import Written
from nextcut_proto.time import Span

_VIDEO_PER_SHOT = ExportPreset("videos", "An MP4 of each new shot", VIDEO_SUFFIX)
_VIDEO_OF_EDIT = ExportPreset("video", "An MP4 of the whole edit", VIDEO_SUFFIX)


def presets_for(timeline: DraftTimeline, location: OutputLocation) -> list[ExportPreset]:
    """Returns the presets that this edit can be exported with, the default first."""
    insert = timeline.job.options.insert
    presets = (
        *(
            preset
            for preset in TIMELINE_PRESETS
            if can_export(timeline.document, insert, preset.suffix)
        ),
        _VIDEO_PER_SHOT,
        _VIDEO_OF_EDIT,
    )
    return sort_default_first(presets, Target.of(location.out, None, timeline.document))


def frame_origin_for(timeline: DraftTimeline, preset: ExportPreset | None) -> FrameOrigin:
    """Returns how a preset puts a file's frames on the timeline's. None stands for the editor."""
    if preset is None or preset not in TIMELINE_PRESETS:
        return timeline.job.options.frame_origin
    return Target.of(f"edit{preset.suffix}", preset.editor, timeline.document).frame_origin


def export_takes(
    timeline: DraftTimeline,
    takes: Sequence[Take],
    location: OutputLocation,
    preset: ExportPreset,
    engine: Engine,
) -> Written:
    """Exports takes with a preset, and returns the files that were written."""
    if preset is _VIDEO_PER_SHOT:
        folder, videos = location.new_folder_path("shots"), []
        for number, take in enumerate(takes, 1):
            name = f"{number:02} {output.safe_file_name(take.path.stem)}"
            videos.append(output.new_video_path(folder, name))
            preview = PreviewSource.from_media(timeline.media_info[take.path])
            write_video(preview.source, take.span, videos[-1], engine, f"{number} of {len(takes)}")
        return Written(tuple(videos))
    path = location.output_path(preset, "next")
    if preset is _VIDEO_OF_EDIT:
        preview = timeline.preview_with(takes, engine)
        written = write_video(preview.source, whole := Span(ZERO, preview.duration), path, engine)
        notes = (*rendering_notes(timeline.job.edit, [whole]), *written.notes)
        return Written((path,), notes, (*timeline.job.edit.skipped, *written.skipped))
    target = Target.of(str(path), preset.editor, timeline.document, engine.trim)
    return timeline.export(takes, target, path, engine)
