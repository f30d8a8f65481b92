"""The `nextcut review` command, which opens the review page in a browser."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import ModelName, Output, Rate, Relink
from nextcut.cli.next_shot import At, Insert
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelName, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.cli.stories import Count, Length
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import absolute_path
from nextcut.files.output import is_folder_path
from nextcut.formats.read import is_timeline
from nextcut.projects.recent import Project
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.new_edit import bin_places, is_footage_folder
from nextcut.workflows.options import check_text, read_options
from nextcut.workflows.stories.job import StoryOptions, story_source
from nextcut_proto.errors import BadRequestError, MissingFileError
from nextcut_proto.values import StorySource

_HOME_OPTIONS = {"browser", "address", "path_map", "token_file", "tls_cert"}
_ADVICE = "Choices are saved as you make them. Press Ctrl+C here when you are done."


def review(
    context: typer.Context,
    source: Annotated[
        Path | None,
        typer.Argument(
            help="A timeline or a folder of footage, for next shots. A video, audio or subtitle "
            "file, for stories. Leave it out for the home page."
        ),
    ] = None,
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
    speech_model: SpeechModelName = None,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Open nextcut in your browser: the home page, or the review of a file."""
    # The server's libraries take a while to import, and no other command needs them.
    from nextcut.review.home.session import Home
    from nextcut.review.server.run import serve
    from nextcut.review.server.single_home import show_home

    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    if source is None:
        _refuse_review_options(context)
        with _until_interrupted():
            show_home(Engine(remote=remote), _print_home_address, browser)
        return
    check_text("about", about or "")
    recording = story_source(source, transcript, audio_track or (), language, speech_model or "")
    if not recording.path.exists():
        raise MissingFileError.at(recording.path)
    bin = bin_places(recording.path, bin)
    has_shot_options = bool(bin or at or insert)
    has_story_options = recording != StorySource(recording.path) or length or count
    is_edit = is_timeline(recording.path) or is_footage_folder(recording.path)
    is_story_review = bool(stories or has_story_options or not (is_edit or bin))
    if has_shot_options and is_story_review:
        raise BadRequestError(
            "A bin, --at and --insert are for next shots. Name a timeline or a folder first, and "
            "leave out the options for stories."
        )
    # These refuse bad options before the engine starts.
    read_options(relink, rate)
    StoryOptions(length=parse_length(length) if length else None, count=count)
    project = Project(
        recording.path,
        ("shorts" if length else "chapters") if is_story_review else "next-shot",
        footage=tuple(map(absolute_path, bin)),
        relink=tuple(map(absolute_path, relink or ())),
        at=at,
        insert=insert,
        rate=rate,
        model=model and (str(absolute_path(Path(model))) if Path(model).is_file() else model),
        out=out and str(absolute_path(Path(out))) + "/" * is_folder_path(out),
        transcript=recording.transcript,
        audio_tracks=tuple(audio_track or ()),
        language=language,
        speech_model=recording.speech_model,
    )
    with display.progress_display() as show:
        home = Home(engine := Engine(show, remote))
        session = home.open_named(project, engine)
    if is_story_review:
        session.act("set_query", {"length": length, "about": about, "count": count})
    elif about is not None:
        session.act("set_keywords", {"about": about})
    with _until_interrupted():
        serve(home, _print_review_address, browser, start=f"project/{project.id}/")
        display.print_to_stderr(home.end_message)


def _refuse_review_options(context: typer.Context) -> None:
    for parameter in context.command.params:
        if parameter.name not in _HOME_OPTIONS and context.params[str(parameter.name)]:
            raise BadRequestError(f"{parameter.opts[0]} is for a review. Name a file or a folder.")


@contextmanager
def _until_interrupted() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def _print_home_address(address: str, is_served_here: bool) -> None:
    display.print_line(f"The home page is at {address}")
    display.print_to_stderr(_ADVICE if is_served_here else "nextcut was running already.")


def _print_review_address(address: str) -> None:
    display.print_line(f"The review is at {address}")
    display.print_to_stderr(_ADVICE)
