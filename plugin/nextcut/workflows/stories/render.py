"""Renders stories as videos, each with its subtitles."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.timeline.layout import rendering_notes
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import FramingRequest
from nextcut_proto.rendering import CaptionOptions, RenderRequest
from nextcut_proto.values import Skipped, StorySource


@dataclass(frozen=True)
class RenderOptions:
    """How the videos look."""

    # Crop to 9:16.
    vertical: bool = False
    # Draw the words into the picture, in this font or else in one of the system's.
    captions: bool = False
    font: Path | None = None


def check_can_render(source: StorySource, folder: Path) -> None:
    """Refuses what is sure to fail. Call it before the long work starts."""
    if source.is_subtitles:
        reason = "cannot be rendered. Name the video, and give this as its transcript."
        raise BadRequestError(reason, path=source.path)
    if folder.exists() and not folder.is_dir():
        raise BadRequestError("is a file. Name a folder.", path=folder)


def render_stories(
    found: StorySet, source: StorySource, folder: Path, options: RenderOptions, engine: Engine
) -> Written:
    """Writes an MP4 of each story, best first, and an SRT of each one that has words."""
    check_can_render(source, folder)
    files: list[Path] = []
    notes: list[str] = []
    skipped: dict[Path, Skipped] = {}
    if found.timeline:
        notes += rendering_notes(found.timeline.edit, [story.span for story in found.stories])
    for rank, story in enumerate(found.on_frames(), 1):
        video = output.new_video_path(folder, f"{rank:02} {output.safe_file_name(story.title)}")
        spans, framing = (story.span,), None
        if options.vertical:
            framing = engine.find_framing(FramingRequest(source, spans, Fraction(9, 16))).framing
        captions = CaptionOptions(font=options.font) if options.captions else None
        request = RenderRequest(source, spans, framing, captions)
        with output.new_file(video) as file:
            result = engine.render(request, file.write, f"{rank} of {len(found.stories)}")
        files.append(video)
        if result.subtitles:
            files.append(video.with_suffix(".srt"))
            output.write_text(files[-1], result.subtitles)
        notes += result.notes
        skipped = {entry.path: entry for entry in result.skipped} | skipped
    if options.captions and not any(story.first_sentence for story in found.stories):
        notes.append("Nobody speaks in these stories, so they have no captions.")
    known = {entry.path for entry in found.skipped}
    new = tuple(entry for entry in skipped.values() if entry.path not in known)
    return Written(tuple(files), tuple(notes), new)
