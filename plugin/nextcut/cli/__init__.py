"""The `nextcut` command, which parses arguments, calls a workflow and prints its result."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from nextcut_proto.version import build_version

# The module of each command, and the name of its function or Typer app there.
_COMMANDS = {
    "next": ("next_shot", "next_shot"),
    "draft": ("draft", "draft"),
    "cutaways": ("cutaways", "cutaways"),
    "stories": ("stories", "stories"),
    "tighten": ("tighten", "tighten"),
    "transcribe": ("transcribe", "transcribe"),
    "review": ("review", "review"),
    "shots": ("media", "shots"),
    "index": ("media", "index"),
    "models": ("models", "models"),
    "doctor": ("doctor", "doctor"),
    "train": ("train", "train_app"),
    "eval": ("train", "eval_app"),
    "install": ("install", "app"),
    "engine": ("engine", "app"),
    "quit": ("quit", "quit_all"),
}


def build_app(command_name: str) -> typer.Typer:
    """Builds the app with only the named command, or with all of them if the name is not one.

    Importing the other commands would take longer than answering from the cache.
    """
    from nextcut.cli.common import new_app

    app = new_app(
        "Suggests the next shot of an edit, and cuts long videos into shorts and chapters."
    )
    app.callback()(_options)
    for name in [command_name] if command_name in _COMMANDS else _COMMANDS:
        module, attribute = _COMMANDS[name]
        command = getattr(import_module(f"nextcut.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(is_given: bool) -> None:
    if is_given:
        print(f"nextcut {build_version()}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Runs the command that `sys.argv` names."""
    # Imports make many objects and no garbage, so most are made here, with the collector off.
    gc.disable()
    from nextcut.cli.common import run

    app = build_app("".join(sys.argv[1:2]))
    # Imported modules are never freed, so the garbage collector need not scan them, even at exit.
    gc.freeze()
    # A long timeline is a million objects without cycles, which it would scan again and again.
    gc.set_threshold(100_000)
    gc.enable()
    run(app)
