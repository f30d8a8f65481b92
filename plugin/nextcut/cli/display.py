"""Prints to the terminal: results to stdout, and progress, warnings and errors to stderr.

Rich is imported only where it is used, since that import takes longer than a cached answer.
"""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

from nextcut.workflows.messages import COMMANDS, Messages, media_warnings
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import MediaInfo, Phase, Progress, Skipped

_OPTIONS = (
    "correct terms undo remove_term "
    "about at audio_track bin captions count engine folds font inputs insert language length model "
    "rate ray relink speech_model tls_cert token_file top fill vertical aspect layout title_card "
    "caption_style caption_colour highlight_colour caption_size caption_position"
)
MESSAGES = Messages(
    {name: f"--{name.replace('_', '-')}" for name in _OPTIONS.split()}
    | {"path_map": "--map", **COMMANDS}
)

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_EVERY_SECONDS = 5
_BAR_AFTER_SECONDS = 0.3
_LONG_PHASES = (Phase.DOWNLOADING, Phase.TRAINING)


def _sanitize(text: object) -> str:
    """Replaces control characters, so that a file name cannot send codes to the terminal."""
    return _CONTROL_CHARACTERS.sub("?", str(text))


def print_line(line: str, style: str = "") -> None:
    """Prints a line of the result, to stdout."""
    _print(line, style, sys.stdout)


def print_to_stderr(line: str, style: str = "") -> None:
    """Prints a line that is not part of the result, to stderr."""
    _print(line, style, sys.stderr)


def _print(line: str, style: str, stream: TextIO) -> None:
    if style and stream.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(file=stream).print(Text(_sanitize(line), style), soft_wrap=True)
    else:
        print(_sanitize(line), file=stream, flush=True)


def print_json(result: dict[str, object]) -> None:
    """Prints a result as one JSON object."""
    print(json.dumps(result, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a table to stdout."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_sanitize(cell)) for cell in row))
    console = Console()
    # In a pipe or a log, a name must not be folded over lines.
    (console if console.is_terminal else Console(width=400)).print(table)


def span_cells(span: Span) -> tuple[str, str, str]:
    """Returns a span's start, end and length as text for a table."""
    return format_clock(span.start, 2), format_clock(span.end, 2), f"{float(span.duration):.1f} s"


def span_json(span: Span) -> dict[str, object]:
    """Returns a span's start and end in seconds, for `--json`."""
    return {"start": float(span.start), "end": float(span.end)}


def skipped_json(skipped: Iterable[Skipped]) -> list[dict[str, str]]:
    """Returns the path, reason and code of each skipped file, for `--json`."""
    return [
        {"path": str(entry.path), "reason": MESSAGES.reason(entry), "code": entry.code}
        for entry in skipped
    ]


def print_skipped(skipped: Iterable[Skipped]) -> None:
    """Prints a line for each skipped file, to stderr."""
    for line in MESSAGES.notes((), skipped):
        print_to_stderr(line, "yellow")


def print_notes(notes: Iterable[str]) -> list[str]:
    """Prints each distinct note to stderr, and returns the lines as they were printed."""
    lines = MESSAGES.notes(notes)
    for line in lines:
        print_to_stderr(line)
    return lines


def print_warnings(files: Iterable[MediaInfo]) -> None:
    """Prints each distinct problem that was met in reading the files, to stderr."""
    for line in media_warnings(files):
        print_to_stderr(line, "yellow")


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Yields a callback that shows progress: as a bar in a terminal, and else as a log.

    The bar appears after a short delay, so a quick job shows none.
    """
    if not sys.stderr.isatty():
        yield _ProgressLog().show
        return
    with ExitStack() as stack:
        latest, bar_callbacks = [Progress("Starting")], list[Callable[[Progress], None]]()

        def open_bar() -> None:
            bar_callbacks.append(stack.enter_context(_progress_bar()))
            bar_callbacks[0](latest[0])

        def show(progress: Progress) -> None:
            latest[0] = progress
            for update_bar in bar_callbacks:
                update_bar(progress)

        timer = threading.Timer(_BAR_AFTER_SECONDS, open_bar)
        timer.start()
        try:
            yield show
        finally:
            timer.cancel()
            timer.join()


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Yields a callback that draws a progress bar for the current stage."""
    import rich.progress
    from rich.console import Console
    from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn, TextColumn

    stage = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), stage, BarColumn(), TaskProgressColumn()
    lock = threading.Lock()
    with rich.progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        def show(progress: Progress) -> None:
            description = _sanitize(progress.stage)
            total = None if progress.fraction is None else 1
            with lock:
                if not bar.tasks or bar.tasks[0].description != description:
                    for old in bar.task_ids:
                        bar.remove_task(old)
                    bar.add_task(description, total=total, completed=0)
                bar.update(bar.task_ids[0], completed=progress.fraction or 0)

        yield show


class _ProgressLog:
    """Logs a line every few seconds, and one at once when a download or training starts."""

    def __init__(self) -> None:
        self._logged_at = time.monotonic()
        self._logged_stages: set[str] = set()

    def show(self, progress: Progress) -> None:
        starts_long_stage = (
            progress.stage not in self._logged_stages and progress.phase in _LONG_PHASES
        )
        if starts_long_stage or time.monotonic() - self._logged_at > _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            self._logged_stages.add(progress.stage)
            print_to_stderr(
                progress.stage + ("" if progress.fraction is None else f": {progress.fraction:.0%}")
            )
