"""The `nextcut tighten` command, which takes pauses, fillers and retakes out of a recording."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display, video_options
from nextcut.cli.common import AsJson, ForEditor, Output, Rate, Relink
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelName, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.cli.story_display import print_result
from nextcut.cli.story_outputs import Outputs
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import absolute_path
from nextcut.workflows.options import read_options
from nextcut.workflows.stories.editing import edit_options
from nextcut.workflows.stories.job import StoryJob, story_source
from nextcut.workflows.stories.render_options import RenderOptions, caption_options
from nextcut_proto.values import SHIPPED_MODEL


def tighten(
    source: Annotated[Path, typer.Argument(help="A video, an audio file or a timeline.")],
    out: Output = None,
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
            metavar="FILE.mp4",
            help="Write the video under this name, or into this folder, with an SRT beside it.",
            rich_help_panel=video_options.VIDEO_PANEL,
        ),
    ] = None,
    vertical: video_options.Vertical = False,
    aspect: video_options.Aspect = None,
    layout: video_options.LayoutName = None,
    srt: video_options.Srt = True,
    captions: video_options.Captions = False,
    caption_style: video_options.CaptionStyleName = None,
    caption_colour: video_options.CaptionColour = None,
    highlight_colour: video_options.HighlightColour = None,
    caption_size: video_options.CaptionSize = None,
    caption_position: video_options.CaptionPositionName = None,
    font: video_options.Font = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Take long pauses, fillers and retakes out of a whole recording."""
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
    edits, look = edit_options(True, vertical, aspect, layout), RenderOptions(burnt_in, srt=srt)
    video = render and absolute_path(render)
    outputs = Outputs(out, editor, video, as_json, edits, look, is_whole=True)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        job = StoryJob(recording, engine, SHIPPED_MODEL, read_options(relink, rate))
        outputs.check_paths(job.source, job.inputs)
        found = job.take_whole(edits, look, engine)
        written = outputs.write(job, found, engine)
    print_result(found, written, as_json)
