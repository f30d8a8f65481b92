"""The `nextcut stories` command, which cuts a recording into stories."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, ForEditor, ModelName, Rate, Relink
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files import output
from nextcut.files.bins import absolute_path
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.options import read_options
from nextcut.workflows.stories.export import STORY_SUFFIXES
from nextcut.workflows.stories.job import (
    MAX_AUDIO_TRACK,
    MAX_COUNT,
    MAX_STORIES,
    StoryJob,
    StoryOptions,
    story_source,
    title_kind,
)
from nextcut.workflows.stories.render import RenderOptions, check_can_render, render_stories
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import Story

_AUDIO_PANEL, _VIDEO_PANEL = "Audio and transcription", "Videos"


class SpeechModel(StrEnum):
    """The sizes of Whisper that `--speech-model` accepts."""

    tiny = "tiny"
    base = "base"
    small = "small"


class Titles(StrEnum):
    """The kinds of title that `--titles` accepts."""

    written = "written"
    keyphrases = "keyphrases"
    none = "none"


Length = Annotated[
    str | None,
    typer.Option(metavar="30-90", help="The shortest and longest story, in seconds."),
]
Count = Annotated[
    int | None,
    typer.Option(
        min=1, max=MAX_COUNT, metavar="N", help="Cut the whole recording into N chapters."
    ),
]
Transcript = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Subtitles or a transcript with times.", rich_help_panel=_AUDIO_PANEL
    ),
]
AudioTracks = Annotated[
    list[int] | None,
    typer.Option(
        min=1,
        max=MAX_AUDIO_TRACK,
        metavar="N",
        help="The audio track to use, counting from 1. Repeat it to mix several.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]
Language = Annotated[
    str,
    typer.Option(
        metavar="CODE",
        help="The spoken language, such as de, if it is detected wrongly.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]
SpeechModelSize = Annotated[
    SpeechModel | None,
    typer.Option(
        help="The size of the transcription model (Whisper). "
        "small is the default; base is twice as quick.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]


def stories(
    source: Annotated[
        Path, typer.Argument(help="A video, an audio file, a subtitle file or a timeline.")
    ],
    length: Length = None,
    count: Count = None,
    top: Annotated[
        int | None, typer.Option(min=1, max=MAX_STORIES, metavar="N", help="Keep only the best N.")
    ] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="Rank by this subject.")] = "",
    with_text: Annotated[
        bool, typer.Option("--text", help="Show all that is said in each story.")
    ] = False,
    titles: Annotated[
        Titles,
        typer.Option(
            help="written takes longest, and downloads a model for English. "
            "With none, a story is called by its times."
        ),
    ] = Titles.written,
    out: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A timeline (.otio, .otioz, .kdenlive, .xml, .fcpxml, .edl), a .csv table, "
            "a .txt chapter list, or a folder of timelines.",
        ),
    ] = None,
    editor: ForEditor = None,
    relink: Relink = None,
    rate: Rate = None,
    transcript: Transcript = None,
    audio_track: AudioTracks = None,
    language: Language = "",
    speech_model: SpeechModelSize = None,
    render: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write an MP4 and an SRT of each story there.",
            rich_help_panel=_VIDEO_PANEL,
        ),
    ] = None,
    vertical: Annotated[
        bool,
        typer.Option(
            "--vertical", help="Crop the videos to vertical (9:16).", rich_help_panel=_VIDEO_PANEL
        ),
    ] = False,
    captions: Annotated[
        bool,
        typer.Option(
            "--captions", help="Burn captions into the videos.", rich_help_panel=_VIDEO_PANEL
        ),
    ] = False,
    font: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="A font for the captions.",
            rich_help_panel=_VIDEO_PANEL,
        ),
    ] = None,
    model: ModelName = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Cut a long recording into topics, scenes or shorts ("stories")."""
    recording = story_source(source, transcript, audio_track or (), language, speech_model or "")
    output.check_output_path(
        out, filter(None, (recording.path, recording.transcript)), STORY_SUFFIXES
    )
    folder = render and absolute_path(render)
    render_options = RenderOptions(vertical, captions, font and absolute_path(font))
    if folder is not None:
        check_can_render(recording, folder)
    elif render_options != RenderOptions():
        raise BadRequestError("--vertical, --captions and --font are for videos. Add --render DIR.")
    lengths = None if length is None else parse_length(length)
    options = StoryOptions(
        lengths, top, about, count, titles=title_kind(titles), render=render_options
    )
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        job = StoryJob(recording, engine, model, read_options(relink, rate))
        job.check_output(out)
        story_set, written = job.find(options, engine), Written()
        if out is not None or not (as_json or folder):
            written += job.export(story_set, out, editor, engine)
        if folder is not None:
            written += render_stories(story_set, job.source, folder, render_options, engine)
    skipped = story_set.skipped + written.skipped
    display.print_warnings([story_set.media] if story_set.media else [])
    display.print_skipped(skipped)
    notes = display.print_notes(story_set.notes + written.notes)
    if as_json:
        display.print_json(
            {
                "stories": [_story_json(story) for story in story_set.on_frames()],
                "outputs": [str(path) for path in written.files],
                "notes": notes,
                "skipped": display.skipped_json(skipped),
            }
        )
    else:
        _print_stories(story_set.on_frames(), written.files, with_text)


def _story_json(story: Story) -> dict[str, object]:
    verdict = story.verdict
    return display.span_json(story.span) | {
        "score": round(story.score, 4),
        "title": story.title,
        "first_sentence": story.first_sentence,
        "last_sentence": story.last_sentence,
        "text": story.text,
        "stands_alone": verdict and round(verdict.stands_alone, 4),
        "interest": verdict and round(verdict.interest, 4),
        "reasons": list(verdict.reasons if verdict else ()),
    }


def _print_stories(stories: list[Story], written: Sequence[Path], with_text: bool) -> None:
    for rank, story in enumerate(stories, 1):
        start, end, length = display.span_cells(story.span)
        display.print_line(f"{rank:>2}. {story.title}", "bold")
        display.print_line(f"    {start} to {end}, {length}, score {story.score:.2f}")
        if verdict := story.verdict:
            summary = f"Stands alone {verdict.stands_alone:.0%}, interest {verdict.interest:.0%}"
            display.print_line(f"    {'. '.join([summary, *verdict.reasons])}.")
        edges = ("Starts", story.first_sentence), ("Ends", story.last_sentence)
        for label, sentence in [("Text", story.text)] if with_text else edges:
            if sentence:
                display.print_line(f"    {label}: {sentence}", "dim")
    for folder in dict.fromkeys(path.parent for path in written):
        files = [path for path in written if path.parent == folder]
        display.print_line(
            f"Wrote {files[0] if len(files) == 1 else f'{len(files)} files in {folder}'}"
        )
