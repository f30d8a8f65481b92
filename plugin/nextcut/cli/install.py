"""The `nextcut install` commands, which add nextcut to a menu or remove it."""

from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import new_app
from nextcut.desktop import install as launcher
from nextcut.kdenlive import install as kdenlive_menu
from nextcut.menus.common import InstallResult, password_warnings
from nextcut.resolve import install as resolve_menu
from nextcut.timeline.parse_time import parse_length

app = new_app("Put nextcut among your applications, or into an editor's menu.")

_FREE_RESOLVE_ADVICE = """\
The free Resolve 21.1 and later runs no Python, and lists only two of these entries. There:
  1. Choose Export to nextcut.
  2. On nextcut's home page, press Use, choose a job, and write its result.
  3. Choose Import from nextcut.
Studio, and the free edition up to 21.0, have all the entries.
"""

Uninstall = Annotated[bool, typer.Option("--uninstall", help="Remove the menu entries.")]
Length = Annotated[
    str | None,
    typer.Option(
        metavar="30-90", help="The shortest and longest story for the menu entries, in seconds."
    ),
]


@app.command("all")
def everything(uninstall: Uninstall = False) -> None:
    """Add the launcher, and the entries of each editor that is found, keeping their options."""
    if uninstall:
        results = [part.uninstall() for part in (launcher, resolve_menu, kdenlive_menu)]
        return _report_removal(InstallResult([path for each in results for path in each.files]))
    desktop()
    if resolve_menu.is_resolve_present():
        length, aspect, self_test = resolve_menu.installed_options()
        resolve(length, aspect is not None, self_test)
    if kdenlive_menu.is_kdenlive_present():
        kdenlive(kdenlive_menu.installed_length())


@app.command()
def desktop(uninstall: Uninstall = False) -> None:
    """Add a launcher that opens the home page, with no terminal."""
    if uninstall:
        return _report_removal(launcher.uninstall())
    _report_install(launcher.install(), "Look for nextcut among your applications.")


@app.command()
def resolve(
    length: Length = None,
    vertical: Annotated[
        bool, typer.Option("--vertical", help="Have Cut into stories make vertical timelines.")
    ] = False,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Add an entry that checks your Resolve, too.")
    ] = False,
    uninstall: Uninstall = False,
) -> None:
    """Add entries to Workspace > Scripts. The free Resolve 21.1 and later lists only two."""
    if uninstall:
        return _report_removal(resolve_menu.uninstall())
    _check_length(length)
    for line in _FREE_RESOLVE_ADVICE.split("\n"):
        display.print_line(line)
    result = resolve_menu.install(length, self_test, aspect="9:16" if vertical else None)
    _report_install(result, "Restart Resolve, and open Workspace > Scripts.")


@app.command()
def kdenlive(length: Length = None, uninstall: Uninstall = False) -> None:
    """Add entries to the bin's right-click menu. Close Kdenlive first."""
    if uninstall:
        return _report_removal(kdenlive_menu.uninstall())
    _check_length(length)
    next_step = (
        "Restart Kdenlive, right-click a clip in the bin, and open Media Jobs (or Clip Jobs)."
    )
    _report_install(kdenlive_menu.install(length), next_step)


def _check_length(length: str | None) -> None:
    if length is not None:
        parse_length(length)


def _report_install(result: InstallResult, next_step: str) -> None:
    """Prints the files that were written, where to find the menu, and any warnings."""
    for path in result.files:
        display.print_line(f"Wrote {path}")
    display.print_line(next_step)
    for warning in (*result.warnings, *password_warnings()):
        display.print_line(warning, "yellow")


def _report_removal(result: InstallResult) -> None:
    for path in result.files:
        display.print_line(
            f"Removed nextcut's entries from {path}" if path.exists() else f"Removed {path}"
        )
    if not result.files:
        display.print_line("nextcut's entries were not installed.")
