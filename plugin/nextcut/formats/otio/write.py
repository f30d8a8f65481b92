"""Writes .otio and .otioz files in the dialect of the editor that will import them."""

from opentimelineio import schema

from nextcut.formats.interface import Editor, WriteRequest
from nextcut.formats.otio import bundle, dialects
from nextcut.formats.otio.serialization import write_timeline
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.metadata import frame_size_of, is_background


def write_otio(request: WriteRequest) -> list[str]:
    """Writes an .otio file, and returns notes for the user."""
    notes = _adapt(request.timeline, request.media_index, request.editor)
    write_timeline(request.timeline, request.path)
    return notes


def write_otioz(request: WriteRequest) -> list[str]:
    """Writes an .otioz bundle with the media that plays, and returns notes for the user."""
    timeline, media_index = request.timeline.clone(), request.media_index
    path, trim = request.path, request.trim
    with bundle.create_bundle(timeline, media_index, path, trim, request.uncut) as packed:
        not_packed = sorted({info.path.name for _, info in media_index.online_clips(timeline)})
        note = f"The bundle lacks the media of muted or disabled clips: {', '.join(not_packed)}."
        return [*_adapt(timeline, packed, request.editor), *([note] if not_packed else [])]


def _adapt(timeline: schema.Timeline, media_index: MediaIndex, editor: Editor) -> list[str]:
    """Changes the timeline in place to the editor's dialect, and returns notes."""
    if editor is Editor.kdenlive:
        return dialects.adapt_for_kdenlive(timeline, media_index)
    dialects.adapt_for_resolve(timeline, media_index)
    if (size := frame_size_of(timeline)) is None:
        return []
    note = (
        f"An OTIO file cannot set the frame size, so set the timeline resolution to "
        f"{size[0]}x{size[1]} when Resolve imports it."
    )
    return [note, *blur_notes(timeline)]


def blur_notes(timeline: schema.Timeline) -> list[str]:
    """Returns a note for the user if a timeline has a background, which OTIO cannot blur."""
    note = "OTIO cannot carry a blur, so add Gaussian Blur to the clips of the Background track."
    return [note] if any(map(is_background, timeline.tracks)) else []
