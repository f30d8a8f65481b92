"""The `nextcut review` command, which opens the review page in a browser."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from nextcut.cli import display
from nextcut.cli.common import ModelName, Output, Rate, Relink
from nextcut.cli.next_shot import At, Insert
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelSize, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.cli.stories import Count, Length
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.formats.read import is_timeline
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.new_edit import bin_places, is_footage_folder, timeline_path_for
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut.workflows.options import check_text, read_options
from nextcut.workflows.stories.job import StoryJob, StoryOptions, story_source
from nextcut_proto.errors import BadRequestError, MissingFileError
from nextcut_proto.values import StorySource


def review(
    source: Annotated[
        Path,
        typer.Argument(
            help="A timeline or a folder of footage, for next shots. A video, audio or subtitle "
            "file, for stories."
        ),
    ],
    bin: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files and folders to choose from. By default, the project's bin, or the "
            "unused parts of the edit's files."
        ),
    ] = None,
    stories: Annotated[
        bool, typer.Option("--stories", help="Cut the timeline into stories instead.")
    ] = False,
    at: At = None,
    insert: Insert = False,
    length: Length = None,
    count: Count = None,
    about: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Keywords or a subject to start with.")
    ] = None,
    model: ModelName = None,
    relink: Relink = None,
    rate: Rate = None,
    out: Output = None,
    browser: Annotated[bool, typer.Option(help="Open the page, or only print its address.")] = True,
    transcript: Transcript = None,
    audio_track: AudioTracks = None,
    language: Language = "",
    speech_model: SpeechModelSize = None,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Watch, trim and choose next shots or stories, in your browser."""
    # The server's libraries take a while to import, and no other command needs them.
    from nextcut.review.export_presets import OutputLocation
    from nextcut.review.next_shot.opening import open_shot_review
    from nextcut.review.server.run import serve
    from nextcut.review.session import Review
    from nextcut.review.stories.session import StoryReview

    check_text("about", about or "")
    recording = story_source(source, transcript, audio_track or (), language, speech_model or "")
    if not recording.path.exists():
        raise MissingFileError.at(recording.path)
    bin = bin_places(recording.path, bin)
    reading = read_options(relink, rate, bin)
    has_shot_options = bool(bin or at or insert)
    has_story_options = recording != StorySource(recording.path) or length or count
    is_edit = is_timeline(recording.path) or is_footage_folder(recording.path)
    is_story_review = bool(stories or has_story_options or not (is_edit or bin))
    if has_shot_options and is_story_review:
        raise BadRequestError(
            "A bin, --at and --insert are for next shots. Name a timeline or a folder first, and "
            "leave out the options for stories."
        )
    # This refuses bad options before the engine starts.
    StoryOptions(length=parse_length(length) if length else None, count=count)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    location = OutputLocation(recording.path.name, timeline_path_for(recording.path), out)
    session: Review[Any]
    with display.progress_display() as show:
        engine = Engine(show, remote)
        if is_story_review:
            job = StoryJob(recording, engine, model, reading)
            job.check_output(out)
            session = StoryReview(location, job, engine)
        else:
            options = NextShotOptions(at=at, insert=insert, model=model)
            session = open_shot_review(recording.path, bin, options, reading, engine, out)
    if is_story_review:
        session.act("set_query", {"length": length, "about": about, "count": count})
    elif about is not None:
        session.act("set_keywords", {"about": about})

    def print_address(address: str) -> None:
        display.print_line(f"The review is at {address}")
        display.print_to_stderr(
            "Choices are saved as you make them. Press Ctrl+C here when you are done."
        )

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(session, print_address, browser)
        display.print_to_stderr(session.end_message)
