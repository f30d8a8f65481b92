"""Renders stories as videos, each with its subtitles."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.files.bins import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from nextcut.timeline.layout import rendering_notes
from nextcut.workflows.sidecars import check_not_own_subtitles
from nextcut.workflows.stories.editing import EditOptions, find_framing
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.values import SUBTITLE_SUFFIXES, Skipped, Story, StorySource


def check_render_path(
    path: Path, source: StorySource, inputs: Sequence[Path], is_whole: bool = False
) -> None:
    """Refuses what is sure to fail. Call it before the long work starts.

    `path` is a folder. For a whole recording, it can also be the video's own name.
    """
    if source.is_subtitles:
        reason = "cannot be rendered. Name the video, and give this as its transcript."
        raise BadRequestError(reason, path=source.path)
    if is_whole and _names_video(path):
        output.check_output_path(str(path), inputs, [output.VIDEO_SUFFIX])
        subtitles = path.with_suffix(".srt")
        output.check_output_path(str(subtitles), inputs, SUBTITLE_SUFFIXES)
        check_not_own_subtitles(subtitles, source, inputs)
    elif path.exists() and not path.is_dir():
        raise BadRequestError("is a file. Name a folder.", path=path)
    else:
        output.check_writable(path)


def _names_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES | AUDIO_SUFFIXES and not path.is_dir()


def check_fonts(
    found: StorySet, source: StorySource, options: RenderOptions, engine: Engine
) -> None:
    """Refuses titles or captions that no font can draw, before tightening and framing start."""
    titles = (_card_title(story, options) for story in found.stories)
    unusual = " ".join(title for title in titles if not title.isascii())
    if options.captions or unusual:
        request = RenderRequest(
            source,
            (found.on_frames()[0].span,),
            captions=options.captions,
            title=unusual,
            without_words=not options.captions,
            check_only=True,
        )
        engine.render(request, len)


def render_stories(
    found: StorySet, source: StorySource, path: Path, options: RenderOptions, engine: Engine
) -> Written:
    """Writes an MP4 of each story, in their order, and an SRT of each one that has words."""
    stories = found.on_frames()
    files: list[Path] = []
    notes: list[str] = []
    skipped: dict[Path, Skipped] = {}
    has_words = False
    if found.timeline:
        notes += rendering_notes(found.timeline.edit, [story.span for story in stories])
    if options.has_text and not (found.framing or found.given_framings):
        # This keeps the recording's frame, and finds the faces and slides to stay off.
        framed = find_framing(found, source, EditOptions(), engine)
        found, notes = replace(found, framing=framed.framing), [*notes, *framed.notes]
    for number, story in enumerate(stories, 1):
        video = _video_path(found, path, number, story)
        request = render_request(found, source, story, options)
        label = f"{number} of {len(stories)}" if len(stories) > 1 else ""
        subtitles, is_replaced = video.with_suffix(".srt"), video.exists()
        with output.new_file(video) as file:
            result = engine.render(request, file.write, label)
        files.append(video)
        has_words = has_words or bool(result.subtitles)
        if result.subtitles and options.srt:
            files.append(subtitles)
            output.write_text(subtitles, result.subtitles)
        elif is_replaced and subtitles.exists():
            notes += _discard_old_subtitles(subtitles)
        notes += result.notes
        skipped = {entry.path: entry for entry in result.skipped} | skipped
    notes += _notes_on_missing_text(stories, options, has_words)
    known = {entry.path for entry in found.skipped}
    new = tuple(entry for entry in skipped.values() if entry.path not in known)
    return Written(tuple(files), tuple(notes), new)


def render_request(
    found: StorySet, source: StorySource, story: Story, options: RenderOptions
) -> RenderRequest:
    """Returns the request for the video of one of the stories that `on_frames` gives."""
    return RenderRequest(
        source,
        tuple(found.kept(story.span)),
        found.given_framings.get(story.span, found.framing),
        options.captions,
        _card_title(story, options),
        without_words=not (options.captions or options.srt),
        struck=tuple(filter(story.span.overlap, found.struck)),
    )


def _discard_old_subtitles(path: Path) -> list[str]:
    """Deletes a replaced video's subtitles, unless they hold the user's work. Returns notes."""
    if backups.is_unchanged_output(path):
        with suppress(OSError):
            path.unlink()
            return []
    return [f"{path.name} is older than its video, and may not fit it."]


def _card_title(story: Story, options: RenderOptions) -> str:
    return story.title if options.title_card and story.has_title else ""


def _video_path(found: StorySet, path: Path, number: int, story: Story) -> Path:
    if found.origin is not Origin.WHOLE:
        return output.new_video_path(path, f"{number:02} {output.safe_file_name(story.title)}")
    if _names_video(path):
        return path
    return output.new_video_path(path, f"{output.safe_file_name(found.path.stem)}-{found.label}")


def _notes_on_missing_text(
    stories: Sequence[Story], options: RenderOptions, has_words: bool
) -> Iterator[str]:
    if options.captions and not has_words:
        yield "Nobody speaks, so there are no captions."
    untitled = [str(number) for number, story in enumerate(stories, 1) if not story.has_title]
    if options.title_card and untitled:
        yield f"A story without a title gets no title card: number {', '.join(untitled)}."
