"""The `nextcut next` command, which suggests the next shot of an edit."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, ForEditor, ModelName, Output, Rate, Relink
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files import output
from nextcut.files.bins import VISUAL_SUFFIXES, absolute_path, gather_bin
from nextcut.formats.write import SUFFIXES, Target
from nextcut.timeline.parse_time import parse_fill
from nextcut.workflows.new_edit import bin_places, open_edit
from nextcut.workflows.next_shot.export import check_can_export, check_output, export_plan
from nextcut.workflows.next_shot.job import (
    MAX_SUGGESTIONS,
    NextShotJob,
    NextShotOptions,
    all_reasons,
    check_found,
)
from nextcut.workflows.options import read_options
from nextcut.workflows.written import Written
from nextcut_proto.values import NextResult

At = Annotated[
    str | None,
    typer.Option(
        metavar="TIMECODE",
        help="Where: 01:00:10:00, a time from the start, or `end`. By default, at a project's "
        "playhead, or after the last shot.",
    ),
]
Insert = Annotated[
    bool,
    typer.Option(
        "--insert", help="Insert the shot and move later clips, instead of adding a cutaway."
    ),
]


def next_shot(
    timeline: Annotated[
        Path,
        typer.Argument(
            help="The edit so far: .otio, .otioz, .kdenlive, .xml, .fcpxml or .edl. Or a folder "
            "of footage, to start a new edit."
        ),
    ],
    bin: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files and folders to choose from. By default, the project's bin, or the "
            "unused parts of the edit's files."
        ),
    ] = None,
    at: At = None,
    top: Annotated[
        int, typer.Option(min=1, max=MAX_SUGGESTIONS, help="How many suggestions to list.")
    ] = 5,
    fill: Annotated[
        str | None,
        typer.Option(
            metavar="6|30s", help="Draft so many shots in a row instead, or for about so long."
        ),
    ] = None,
    about: Annotated[
        str, typer.Option(metavar="TEXT", help="What the shot should show, in any language.")
    ] = "",
    insert: Insert = False,
    model: ModelName = None,
    relink: Relink = None,
    rate: Rate = None,
    out: Output = None,
    editor: ForEditor = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Rank what to cut to next, and write the edit with the best shot added."""
    source = absolute_path(timeline)
    bin = bin_places(source, bin)
    gathered = gather_bin(bin, VISUAL_SUFFIXES) if bin else None
    output.check_output_path(out, [source, *(gathered.files if gathered else ())], SUFFIXES)
    amount = None if fill is None else parse_fill(fill)
    options = NextShotOptions(at=at, top=top, fill=amount, insert=insert, about=about, model=model)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        document = open_edit(source, engine, read_options(relink, rate, bin), gathered)
        target = Target.of(out, editor, document, engine.trim)
        check_can_export(document, insert, target.suffix)
        notes = display.print_notes(document.notes)
        job = NextShotJob(document, replace(options, frame_origin=target.frame_origin), engine)
        check_output(job, out)
        result = job.suggest(gathered)
    display.print_skipped(result.skipped)
    display.print_warnings(suggestion.media for suggestion in result.suggestions)
    written = Written()
    if result.suggestions and (out is not None or not as_json):
        written = export_plan(job, job.plan(result), target, out)
    notes += display.print_notes(result.notes + written.notes)
    path = str(written.files[0]) if written.files else None
    if as_json:
        display.print_json(
            _result_json(result) | {"notes": notes, "at": float(job.at), "output": path}
        )
    check_found(result)
    if not as_json:
        rows = (
            (
                rank,
                shot.media.path.name,
                *display.span_cells(shot.span),
                "; ".join(all_reasons(shot)),
            )
            for rank, shot in enumerate(result.suggestions, 1)
        )
        display.print_table(("#", "File", "In", "Out", "Length", "Why"), rows)
        display.print_line(f"Wrote {path}")


def _result_json(result: NextResult) -> dict[str, object]:
    return {
        "context": [{"path": str(c.path), **display.span_json(c.span)} for c in result.context],
        "suggestions": [
            {
                "path": str(suggestion.media.path),
                **display.span_json(suggestion.span),
                "score": round(suggestion.score, 4),
                "scale": suggestion.scale.name.lower(),
                "reasons": all_reasons(suggestion),
                "terms": {term.name: round(term.value, 4) for term in suggestion.terms},
                "close_to": suggestion.close_to,
            }
            for suggestion in result.suggestions
        ],
        "skipped": display.skipped_json(result.skipped),
    }
