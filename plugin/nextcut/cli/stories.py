"""`nextcut stories`."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut import output
from nextcut.bins import absolute
from nextcut.cli import display
from nextcut.cli.running import AsJson, Out
from nextcut.client import Engine
from nextcut.timeline.assemble import Labelled, assemble, grid_for
from nextcut.timeline.clips import Cut
from nextcut.timeline.files import write_timeline
from nextcut.typed_times import parse_length
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import StoriesRequest, StoriesResult


def stories(
    source: Annotated[Path, typer.Argument(help="A long video or sound file.")],
    length: Annotated[
        str | None,
        typer.Option(metavar="30-90", help="The shortest and longest story, in seconds."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Keep only the best N.")
    ] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Cut a long recording into stories. With a folder as OUT, each gets a timeline of its own."""
    source = absolute(source)
    if source.suffix.lower() in (output.SUFFIX, ".srt", ".vtt", ".ass"):
        raise BadRequestError(f"{source}: is not a recording. Name the video or sound file itself.")
    output.check_out(out, [source])
    shortest, longest = parse_length(length) if length is not None else (None, None)
    with display.progress_display() as show:
        result = Engine(show).find_stories(StoriesRequest(source, top, shortest, longest))
    display.tell_warnings([result.media])
    written = _write(result, out) if out is not None or not as_json else []
    spans = [
        Cut.of(result.media, s.span, grid_for(result.media)).media_span for s in result.stories
    ]
    listed = list(zip(result.stories, spans, strict=True))
    if as_json:
        entries = [
            {**display.span_json(span), "score": round(story.score, 4), "title": story.title}
            for story, span in listed
        ]
        display.print_json({"stories": entries, "outputs": list(map(str, written))})
        return
    display.print_table(
        ("#", "Start", "End", "Length", "Score", "Title"),
        (
            (rank, *display.span_cells(span), f"{story.score:.2f}", story.title)
            for rank, (story, span) in enumerate(listed, 1)
        ),
    )
    many = f"{len(written)} timelines in {written[0].parent}"
    display.say(f"Wrote {written[0] if len(written) == 1 else many}")


def _write(result: StoriesResult, out: str | None) -> list[Path]:
    ranked = [
        Labelled(story.span, story.title, f"Ranked {rank} of {len(result.stories)}")
        for rank, story in enumerate(result.stories, 1)
    ]
    groups = {"stories": ranked}
    if out is not None and output.names_folder(out):
        in_order = sorted(ranked, key=lambda story: story.span)
        groups = {f"story-{number:02}": [story] for number, story in enumerate(in_order, 1)}
    written = []
    for label, group in groups.items():
        written.append(output.destination(out, result.media.path, label))
        # Resolve refuses a timeline whose name is taken, so the name follows the file's.
        write_timeline(assemble(written[-1].stem, result.media, group), written[-1])
    return written
