"""The `nextcut draft` command, which cuts a folder of footage into a first cut."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, ForEditor, ModelName, Output, VideoFile
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import absolute_path
from nextcut.timeline.parse_time import parse_duration, parse_rate
from nextcut.workflows.draft.export import export_draft, render_draft
from nextcut.workflows.draft.job import DraftJob, DraftOptions
from nextcut.workflows.timelines import check_outputs
from nextcut.workflows.written import Written
from nextcut_proto.drafts import DraftResult, DraftShot
from nextcut_proto.time import format_clock


def draft(
    footage: Annotated[list[Path], typer.Argument(help="Folders and files of video and photos.")],
    length: Annotated[
        str | None,
        typer.Option(
            metavar="60s",
            help="How long it should be. By default as long as the voice-over or the music, or "
            "else a minute.",
        ),
    ] = None,
    music: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Music to cut to, on its beats.")
    ] = None,
    script: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A text with a line for each part, or a voice-over."),
    ] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="What it should show.")] = "",
    render: VideoFile = None,
    out: Output = None,
    editor: ForEditor = None,
    rate: Annotated[
        str | None,
        typer.Option(metavar="FPS", help="The timeline's frame rate. By default, the footage's."),
    ] = None,
    model: ModelName = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Cut a folder of footage into a whole first cut."""
    options = DraftOptions(
        seconds=None if length is None else parse_duration("length", length),
        about=about,
        music=music and absolute_path(music),
        script=script and absolute_path(script),
        rate=None if rate is None else parse_rate(rate),
        model=model,
    )
    job = DraftJob.from_places(footage, options)
    check_outputs(out, render, job.inputs)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        cut, written = job.cut(engine), Written()
        if out is not None or not (as_json or render):
            written += export_draft(job, cut, out, editor, engine)
        if render is not None:
            written += render_draft(job, cut, render, engine)
    skipped = cut.skipped + written.skipped
    display.print_skipped(skipped)
    display.print_warnings(shot.media for shot in cut.shots)
    notes = display.print_notes(cut.notes + written.notes)
    if as_json:
        outputs = [str(path) for path in written.files]
        display.print_json(
            _draft_json(cut)
            | {"outputs": outputs, "notes": notes, "skipped": display.skipped_json(skipped)}
        )
        return
    display.print_table(("At", "File", "In", "Out", "Length", "Why"), map(_row, cut.shots))
    display.print_line(f"It lasts {format_clock(cut.duration, 1)}.")
    for path in written.files:
        display.print_line(f"Wrote {path}")


def _row(shot: DraftShot) -> tuple[str, ...]:
    at, why = format_clock(shot.at, 2), "; ".join(shot.reasons)
    return at, shot.media.path.name, *display.span_cells(shot.span), why


def _draft_json(cut: DraftResult) -> dict[str, object]:
    music = cut.music
    return {
        "shots": [
            {
                "path": str(shot.media.path),
                **display.span_json(shot.span),
                "at": float(shot.at),
                "scale": shot.scale.name.lower(),
                "reasons": list(shot.reasons),
                "scene": shot.scene + 1,
                "line": shot.line,
            }
            for shot in cut.shots
        ],
        "duration": float(cut.duration),
        "music": music and {"path": str(music.media.path), **display.span_json(music.span)},
    }
