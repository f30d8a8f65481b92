"""The options that several commands share, and the handling of errors and signals."""

import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli.display import MESSAGES, print_to_stderr
from nextcut.formats.write import Editor
from nextcut_proto.errors import NextcutError
from nextcut_proto.status import exit_code_of

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a table.")]
# A string, because a Path would lose the trailing slash that marks a folder.
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A folder, or the file to write: .otio, .otioz, .kdenlive, .xml, .fcpxml or .edl. "
        "By default, a new name beside the input.",
    ),
]
VideoFile = Annotated[
    str | None,
    typer.Option("--render", metavar="FILE.mp4", help="Write a video of it, under this name."),
]
ForEditor = Annotated[
    Editor | None,
    typer.Option(
        "--for",
        help="The editor that will import the .otio. By default the one that exported the input, "
        "else Resolve.",
    ),
]
Relink = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        exists=True,
        help="A folder in which to look for missing media, by file name.",
    ),
]
ModelName = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="A name from `nextcut models`, or a model file."),
]
Rate = Annotated[
    str | None,
    typer.Option(
        metavar="FPS", help="The frame rate of an EDL or a new edit, if not its footage's."
    ),
]


def new_app(description: str) -> typer.Typer:
    """Returns a Typer app with the settings that all of nextcut's commands use."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run(app: typer.Typer) -> None:
    """Runs an app. If it fails, it prints a one-line error and exits with that error's code."""
    # A pipe on Windows has a narrow code page, and file names come in any script.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Exiting by an exception lets half-written files be deleted on a `kill` or a closed terminal.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except NextcutError as error:
        print_to_stderr(f"nextcut: {MESSAGES.error(error)}", style="red")
        sys.exit(exit_code_of(error))
    except OSError as error:
        print_to_stderr(f"nextcut: {MESSAGES.error(error)}", style="red")
        sys.exit(1)
