"""`nextcut next`."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut import output, user_models
from nextcut.bins import PICTURE_SUFFIXES, absolute, gather, is_valid_text
from nextcut.cli import display
from nextcut.cli.running import AsJson, Out
from nextcut.client import Engine
from nextcut.next_shot import NextShot, Options
from nextcut.timeline.files import is_from_kdenlive, read_timeline, write_timeline
from nextcut.timeline.media_paths import anchor_relative_paths
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.values import NextResult

_KDENLIVE_FAULT = (
    "Kdenlive's importer loses the in point of each track's last clip. Check that clip against "
    "the In given here."
)

ModelName = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="A name from `nextcut models`, or a model file."),
]


def next_shot(
    timeline: Annotated[Path, typer.Argument(help="The edit so far, as an .otio file.")],
    bin: Annotated[
        list[Path] | None,
        typer.Argument(help="Files and folders to choose from. By default, the edit's own files."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIMECODE",
            help="Where: 01:00:10:00, or a time from the start. By default, after the last shot.",
        ),
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=50, help="How many choices to give.")] = 5,
    fill: Annotated[
        int | None, typer.Option(min=1, max=50, metavar="N", help="Draft N shots in a row instead.")
    ] = None,
    about: Annotated[
        str, typer.Option(metavar="TEXT", help="What the picture should show, in English.")
    ] = "",
    insert: Annotated[
        bool, typer.Option("--insert", help="Move what follows --at, instead of cutting away.")
    ] = False,
    model: ModelName = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Rank what to cut to next, and write the edit with the best shot added."""
    source = absolute(timeline)
    edit = read_timeline(source)
    gathered = gather(bin, PICTURE_SUFFIXES) if bin else None
    output.check_out(out, [source, *(gathered.files if gathered else ())])
    if not is_valid_text(about):
        raise BadRequestError("--about: is not valid text. Type it again.")
    options = Options(
        at, top, fill, insert, about, user_models.resolve(model, user_models.NEXT_SHOT)
    )
    with display.progress_display() as show:
        job = NextShot(edit, source.parent, options, Engine(show))
        output.check_out(out, job.edit.files)
        result = job.suggest(gathered)
    display.tell_skipped(result.skipped)
    display.tell_warnings(suggestion.media for suggestion in result.suggestions)
    for note in result.notes:
        display.tell(note)
    written = None
    if result.suggestions and (out is not None or not as_json):
        written = output.destination(out, source, "next")
        if written.parent.resolve() != source.parent.resolve():
            anchor_relative_paths(edit, source.parent)
        write_timeline(job.apply(result), written)
        if is_from_kdenlive(edit):
            display.tell(_KDENLIVE_FAULT, "yellow")
    if as_json:
        display.print_json(
            _as_json(result) | {"at": float(job.at), "output": written and str(written)}
        )
    if not result.suggestions:
        raise NothingFoundError(
            "The bin has no usable shot that is not in the edit already. Name a folder of footage."
        )
    if not as_json:
        display.print_table(
            ("#", "File", "In", "Out", "Length", "Why"),
            (
                (rank, s.media.path.name, *display.span_cells(s.span), "; ".join(s.reasons))
                for rank, s in enumerate(result.suggestions, 1)
            ),
        )
        display.say(f"Wrote {written}")


def _as_json(result: NextResult) -> dict[str, object]:
    return {
        "context": [{"path": str(c.path), **display.span_json(c.span)} for c in result.context],
        "suggestions": [
            {
                "path": str(suggestion.media.path),
                **display.span_json(suggestion.span),
                "score": round(suggestion.score, 4),
                "scale": suggestion.scale.name.lower(),
                "reasons": suggestion.reasons,
                "terms": {term.cue: round(term.value, 4) for term in suggestion.terms},
                "close_to": suggestion.close_to,
            }
            for suggestion in result.suggestions
        ],
        "skipped": display.skipped_json(result.skipped),
        "notes": result.notes,
    }
