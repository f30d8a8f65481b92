"""The `nextcut cutaways` command, which covers a talk with B-roll."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, ForEditor, Output, Rate, Relink, VideoFile
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelName, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.workflows.cutaways.export import export_cutaways, render_cutaways, target_of
from nextcut.workflows.cutaways.job import CutawayJob, why
from nextcut.workflows.options import named_member, read_options
from nextcut.workflows.stories.job import story_source
from nextcut.workflows.timelines import check_outputs
from nextcut.workflows.written import Written
from nextcut_proto.cutaways import Cutaway, JumpCuts
from nextcut_proto.time import format_clock


class JumpCutChoice(StrEnum):
    """The values of `--jump-cuts`."""

    suited = "suited"
    all = "all"
    none = "none"


def cutaways(
    source: Annotated[Path, typer.Argument(help="The talk: a timeline, a video or a voice-over.")],
    bin: Annotated[
        list[Path] | None,
        typer.Argument(help="Files and folders of B-roll. By default, a Kdenlive project's bin."),
    ] = None,
    jump_cuts: Annotated[
        JumpCutChoice,
        typer.Option(
            help="Which jump cuts to hide: those for which there is footage that suits the talk, "
            "all that any footage can be found for, or none."
        ),
    ] = JumpCutChoice.suited,
    render: VideoFile = None,
    out: Output = None,
    editor: ForEditor = None,
    relink: Relink = None,
    rate: Rate = None,
    transcript: Transcript = None,
    audio_track: AudioTracks = None,
    language: Language = "",
    speech_model: SpeechModelName = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Cover a talk with B-roll that shows what is said, and hide its jump cuts."""
    talk = story_source(source, transcript, audio_track or (), language, speech_model or "")
    gathered = gather_bin(bin, VISUAL_SUFFIXES) if bin else None
    check_outputs(out, render, [talk.path, *(gathered.files if gathered else ())])
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        job = CutawayJob(talk, engine, read_options(relink, rate, bin))
        check_outputs(out, render, job.inputs)
        found = job.find(gathered, engine, named_member("jump_cuts", jump_cuts, JumpCuts))
        written = Written()
        if out is not None or (found.cutaways and not (as_json or render)):
            written += export_cutaways(job, found, out, editor, engine)
        if render is not None:
            written += render_cutaways(job, found, render, engine)
        placed = job.on_frames(found, target_of(job, out, editor, engine).frame_origin)
    skipped = found.skipped + written.skipped
    display.print_skipped(skipped)
    display.print_warnings(cutaway.media for cutaway in placed)
    notes = display.print_notes(found.notes + written.notes)
    if as_json:
        display.print_json(
            {
                "cutaways": [_cutaway_json(cutaway) for cutaway in placed],
                "outputs": [str(path) for path in written.files],
                "notes": notes,
                "skipped": display.skipped_json(skipped),
            }
        )
        return
    if placed:
        headings = "At", "File", "In", "Out", "Length", "Why", "Words"
        display.print_table(headings, map(_row, placed))
    else:
        display.print_line("No cutaway was placed.")
    for path in written.files:
        display.print_line(f"Wrote {path}")


def _row(cutaway: Cutaway) -> tuple[str, ...]:
    at, name = format_clock(cutaway.at, 2), cutaway.media.path.name
    return at, name, *display.span_cells(cutaway.span), why(cutaway), cutaway.words


def _cutaway_json(cutaway: Cutaway) -> dict[str, object]:
    return {
        "path": str(cutaway.media.path),
        **display.span_json(cutaway.span),
        "at": float(cutaway.at),
        "words": cutaway.words,
        "subject": cutaway.subject,
        "hides_jump_cut": cutaway.hides_jump_cut,
    }
