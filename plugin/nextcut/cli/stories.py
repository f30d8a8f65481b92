"""The `nextcut stories` command, which cuts a recording into stories."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display, video_options
from nextcut.cli.common import AsJson, ForEditor, ModelName, Rate, Relink
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelName, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.cli.story_display import print_result
from nextcut.cli.story_outputs import Outputs
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import absolute_path
from nextcut.formats.range_table import read_range_table
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.options import named_member, read_options
from nextcut.workflows.stories.editing import edit_options
from nextcut.workflows.stories.job import (
    MAX_COUNT,
    MAX_STORIES,
    StoryJob,
    StoryOptions,
    story_source,
)
from nextcut.workflows.stories.render_options import RenderOptions, caption_options
from nextcut_proto.values import TitleKind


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
    ranges: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv",
            help="Use your own ranges instead of finding any: a table with the columns start, end "
            "and title.",
        ),
    ] = None,
    tighten: Annotated[
        bool, typer.Option("--tighten", help="Take out long pauses, fillers and retakes.")
    ] = False,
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
    speech_model: SpeechModelName = None,
    render: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write an MP4 and an SRT of each story there.",
            rich_help_panel=video_options.VIDEO_PANEL,
        ),
    ] = None,
    vertical: video_options.Vertical = False,
    aspect: video_options.Aspect = None,
    layout: video_options.LayoutName = None,
    title_card: Annotated[
        bool,
        typer.Option(
            "--title-card",
            help="Open each video with its title.",
            rich_help_panel=video_options.VIDEO_PANEL,
        ),
    ] = False,
    srt: video_options.Srt = True,
    captions: video_options.Captions = False,
    caption_style: video_options.CaptionStyleName = None,
    caption_colour: video_options.CaptionColour = None,
    highlight_colour: video_options.HighlightColour = None,
    caption_size: video_options.CaptionSize = None,
    caption_position: video_options.CaptionPositionName = None,
    font: video_options.Font = None,
    model: ModelName = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Cut a long recording into topics, scenes or shorts ("stories")."""
    recording = story_source(source, transcript, audio_track or (), language, speech_model or "")
    burnt_in = caption_options(
        captions,
        caption_style,
        caption_colour,
        highlight_colour,
        caption_size,
        caption_position,
        font,
    )
    edits = edit_options(tighten, vertical, aspect, layout)
    look = RenderOptions(burnt_in, title_card, srt)
    outputs = Outputs(out, editor, render and absolute_path(render), as_json, edits, look)
    ranges = ranges and absolute_path(ranges)
    options = StoryOptions(
        length=None if length is None else parse_length(length),
        top=top,
        about=about,
        count=count,
        titles=named_member("titles", titles, TitleKind),
        ranges=None if ranges is None else read_range_table(ranges),
        edits=edits,
        render=look,
    )
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        job = StoryJob(recording, engine, model, read_options(relink, rate), ranges_path=ranges)
        outputs.check_paths(job.source, job.inputs)
        found = job.find(options, engine)
        if with_text:
            found = job.with_text(found, engine)
        written = outputs.write(job, found, engine)
    print_result(found, written, as_json, with_text)
