"""Exports the result of a next-shot review, in a copy of the edit or as videos."""

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.files.output import VIDEO_SUFFIX
from nextcut.formats.write import Target
from nextcut.review.export_presets import (
    TIMELINE_PRESETS,
    ExportPreset,
    OutputLocation,
    sort_default_first,
)
from nextcut.review.next_shot.shot_json import preview_of
from nextcut.review.preview import PreviewSource
from nextcut.timeline.layout import rendering_notes
from nextcut.timeline.times import ZERO, FrameOrigin
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.result import Result
from nextcut.workflows.timelines import write_video
from nextcut.workflows.written import Written
from nextcut_proto.time import Span

VIDEO_OF_EDIT = ExportPreset("video", "An MP4 of the whole edit", VIDEO_SUFFIX)
_VIDEO_PER_SHOT = ExportPreset("videos", "An MP4 of each new shot", VIDEO_SUFFIX)


def presets_for(edit: OpenEdit, location: OutputLocation) -> list[ExportPreset]:
    """Returns the presets that an edit can be exported with, the default first."""
    presets = (*TIMELINE_PRESETS, VIDEO_OF_EDIT, _VIDEO_PER_SHOT)
    return sort_default_first(presets, Target.of(location.out, None, edit.document))


def frame_origin_for(edit: OpenEdit, preset: ExportPreset | None) -> FrameOrigin:
    """Returns how a preset puts a file's frames on the timeline's. None stands for the editor."""
    if preset is None or preset not in TIMELINE_PRESETS:
        return edit.job.options.frame_origin
    return Target.of(f"edit{preset.suffix}", preset.editor, edit.document).frame_origin


def export_result(
    result: Result, location: OutputLocation, preset: ExportPreset, engine: Engine
) -> Written:
    """Exports with a preset, and returns the files that were written."""
    edit = result.arrangement.edit
    if preset is _VIDEO_PER_SHOT:
        return _export_shots(result, location, engine)
    path = location.output_path(preset, "next")
    if preset is VIDEO_OF_EDIT:
        preview = preview_of(edit, timeline := result.edit(engine))
        written = write_video(preview.source, whole := Span(ZERO, preview.duration), path, engine)
        notes = (*rendering_notes(timeline, [whole]), *written.notes)
        return Written((path,), notes, (*edit.job.edit.skipped, *written.skipped))
    target = Target.of(str(path), preset.editor, edit.document, engine.trim)
    saved = result.in_edit(edit.as_saved(engine), target.frame_origin, engine)
    return saved.export(target, path, engine)


def _export_shots(result: Result, location: OutputLocation, engine: Engine) -> Written:
    placed = (shot for run in result.arrangement.placed for shot in run.shots)
    shots = sorted(placed, key=lambda shot: shot.position)
    folder, videos = location.new_folder_path("shots"), []
    for number, shot in enumerate(shots, 1):
        name = f"{number:02} {output.safe_file_name(shot.take.path.stem)}"
        videos.append(output.new_video_path(folder, name))
        source = PreviewSource.from_media(shot.source_range.media).source
        write_video(source, shot.take.span, videos[-1], engine, f"{number} of {len(shots)}")
    is_mixed = result.mix or any(shot.take.has_sound is False for shot in shots)
    note = "Each video has its shot's own sound, even if that is off in the edit, and no music."
    return Written(tuple(videos), (note,) if is_mixed else ())
