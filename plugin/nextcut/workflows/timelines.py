"""Writes a whole timeline: as a video, or in a format that may not hold all of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.write import SUFFIXES, Editor, Target
from nextcut.timeline.cut_list import SPEED_CHANGES, CutList, features_beyond_cuts
from nextcut.timeline.edit import Edit
from nextcut.timeline.effects import attached_effects
from nextcut.timeline.media_index import MediaIndex
from nextcut.workflows.written import Written
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource


class UnsavedDocument(Document):
    """A timeline that came from no file. Its path only gives it a name and a folder."""


def input_files(document: Document) -> list[Path]:
    """Returns the document's own file and those of its project, which no output may replace."""
    if isinstance(document, UnsavedDocument):
        return []
    project = project_of(document)
    return [document.path, *(project.files if project else ())]


def check_outputs(out: str | None, video: str | None, inputs: list[Path]) -> None:
    """Refuses a timeline or a video that cannot be written, or that would replace an input."""
    output.check_output_path(out, inputs, SUFFIXES)
    output.check_output_path(video, inputs, [output.VIDEO_SUFFIX])


def write_video(
    source: StorySource, span: Span, path: Path, engine: Engine, label: str = ""
) -> Written:
    """Renders a span to an MP4. `label` tells several videos apart in the progress."""
    request = RenderRequest(source, (span,), without_words=True)
    with backups.collect_notes() as backup_notes, output.new_file(path) as file:
        result = engine.render(request, file.write, label)
    return Written((path,), (*result.notes, *backup_notes), result.skipped)


@dataclass(frozen=True)
class FittedTimeline:
    """A timeline that a format can hold, and what had to go for that."""

    timeline: schema.Timeline
    # In words, such as "transitions".
    lost: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def fit_to_format(
    timeline: schema.Timeline,
    footage: MediaIndex,
    target: Target,
    motion_size: tuple[int, int] | None = None,
) -> FittedTimeline:
    """Returns the timeline itself if the format holds all of it, and else its plain cuts.

    Given the timeline's frame as `motion_size`, the cuts keep their transforms and opacities.
    """
    if not (lost := target.would_lose(timeline, footage)):
        return FittedTimeline(timeline)
    size = motion_size or (target.source.size if target.source else None)
    cuts = CutList.from_timeline(timeline, footage, size, with_motion=motion_size is not None)
    if target.is_otio and target.editor is Editor.kdenlive:
        lost.append("levels and retimed clips")
        cuts = cuts.without_retimed()
    # Plain cuts keep a constant speed.
    lost = [name for name in lost if name != SPEED_CHANGES]
    return FittedTimeline(cuts.to_timeline(), tuple(lost), _overlay_notes(cuts))


def export_timeline(document: Document, out: str, editor: Editor | None, engine: Engine) -> Written:
    """Writes a document's timeline to the file or folder `out`. It may change the timeline."""
    edit = Edit(document.timeline, document.path.parent, engine.probe, document.size)
    output.check_output_path(out, [*input_files(document), *edit.files], SUFFIXES)
    target = Target.of(out, editor, document, engine.trim)
    path = output.choose_output_path(out, document.path, "copy", target.suffix)
    fitted = _fit_whole_timeline(document, edit.media_index, target)
    notes = list(fitted.notes)
    if fitted.lost:
        notes.insert(0, f"{path.name} is written without the {', '.join(fitted.lost)}.")
    with backups.collect_notes() as backup_notes:
        notes += target.write(fitted.timeline, edit.media_index, path)
    return Written((path,), (*notes, *backup_notes), tuple(edit.skipped))


def _fit_whole_timeline(document: Document, footage: MediaIndex, target: Target) -> FittedTimeline:
    """Keeps all that the format can hold, even if the document's file held more than OTIO does."""
    timeline = document.timeline
    # Every other writer takes any timeline, and leaves out only what it has to.
    if target.plays_disabled_clips and replace(target, source=None).would_lose(timeline, footage):
        fitted = fit_to_format(timeline, footage, target)
        lost = [*fitted.lost, *features_beyond_cuts(timeline, footage)]
    elif target.is_otio:
        fitted, lost = FittedTimeline(timeline), target.would_lose(timeline, footage)
        effects = map(attached_effects, timeline.find_children())
        if any(e.gains or e.opacities or e.transforms for e in effects):
            lost.append("levels and transforms")
    else:
        cuts = CutList.from_timeline(timeline, footage, document.size)
        fitted = FittedTimeline(timeline, notes=_overlay_notes(cuts))
        lost = target.would_lose(timeline, footage)
    return replace(fitted, lost=tuple(dict.fromkeys(n for n in lost if n != SPEED_CHANGES)))


def _overlay_notes(cuts: CutList) -> tuple[str, ...]:
    names = ", ".join(cuts.overlays)
    note = f"As plain cuts these would cover the picture, so they are left out: {names}."
    return (note,) if cuts.overlays else ()
