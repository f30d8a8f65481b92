"""The `nextcut transcribe` command, which writes a recording's transcript and corrects it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, Rate, Relink
from nextcut.cli.recording_options import AudioTracks, Language, SpeechModelName, Transcript
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import absolute_path
from nextcut.formats.transcripts import segments_json
from nextcut.workflows.options import read_options
from nextcut.workflows.stories.job import StoryJob, story_source
from nextcut.workflows.transcripts.changes import Changes, parse_correction, read_terms
from nextcut.workflows.transcripts.job import NumberedCorrection, TranscriptJob
from nextcut.workflows.written import Written
from nextcut_proto.errors import MissingFileError
from nextcut_proto.time import format_clock
from nextcut_proto.transcripts import TranscribeResult
from nextcut_proto.values import SHIPPED_MODEL


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Corrections")


def transcribe(
    source: Annotated[
        Path, typer.Argument(help="A video, an audio file, a subtitle file or a timeline.")
    ],
    out: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A folder, or the file to write: .srt, .vtt, .txt, or .json with word times. "
            "By default, a new .srt beside the input.",
        ),
    ] = None,
    correct: Annotated[
        list[str] | None,
        _option("--correct", "WRONG=RIGHT", 'Correct misheard words, as in "Mowie=MAUI".'),
    ] = None,
    at: Annotated[
        str | None, _option("--at", "TIME", "Correct them only where they are said near this time.")
    ] = None,
    edited: Annotated[
        Path | None, _option("--edited", "FILE", "Take corrections from a transcript you edited.")
    ] = None,
    terms: Annotated[
        list[str] | None,
        _option("--terms", "WORDS|FILE", "Names and terms to expect, with commas between them."),
    ] = None,
    with_list: Annotated[bool, _option("--list", None, "List the corrections and terms.")] = False,
    undo: Annotated[
        list[str] | None,
        _option("--undo", "N", "Undo the correction of this number, a range such as 3-7, or all."),
    ] = None,
    remove_term: Annotated[
        list[str] | None, _option("--remove-term", "TERM", "Forget a name or a term.")
    ] = None,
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
    """Write all that is said in a recording, and correct misheard words for good."""
    recording = story_source(source, transcript, audio_track or (), language, speech_model or "")
    changes = Changes(
        correct=[parse_correction(text) for text in correct or ()],
        at=at,
        edited=edited and absolute_path(edited),
        terms=read_terms(terms or ()),
        undo=undo or (),
        remove_terms=remove_term or (),
    )
    # These are about the list, and ask for a transcript only together with an output.
    is_listing = bool(correct or edited or with_list or undo or remove_term)
    if is_listing and not recording.path.exists():
        raise MissingFileError.at(recording.path)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    result, written = TranscribeResult((), "", ""), Written()
    with display.progress_display() as show:
        engine = Engine(show, remote)
        job = TranscriptJob(StoryJob(recording, engine, SHIPPED_MODEL, read_options(relink, rate)))
        job.check_output(out, [changes.edited] if changes.edited else [])
        change_notes = job.change(changes, engine)
        if out is not None or not is_listing:
            result = job.transcribe(engine)
            written = job.export(result, out) if out is not None or not as_json else written
    display.print_skipped(result.skipped)
    notes = display.print_notes([*change_notes, *result.notes, *written.notes])
    if as_json:
        display.print_json(
            {
                "segments": segments_json(result.sentences),
                "corrections": [_correction_json(entry) for entry in job.corrections],
                "terms": list(job.terms),
                "outputs": [str(path) for path in written.files],
                "notes": notes,
                "skipped": display.skipped_json(result.skipped),
            }
        )
        return
    if is_listing:
        _print_corrections(job.corrections, recording.path)
    if job.terms:
        display.print_line(f"Terms: {', '.join(job.terms)}")
    for path in written.files:
        display.print_line(f"Wrote {path}")


def _correction_json(entry: NumberedCorrection) -> dict[str, object]:
    correction = entry.correction
    return {
        "number": entry.number,
        "path": str(entry.path),
        "heard": correction.heard,
        "written": correction.written,
        "at": None if correction.at is None else float(correction.at),
    }


def _print_corrections(entries: Sequence[NumberedCorrection], source: Path) -> None:
    if not entries:
        display.print_line(f"{source.name} has no corrections.")
    for entry in entries:
        correction = entry.correction
        change = f'becomes "{correction.written}"' if correction.written else "is left out"
        place = "everywhere" if correction.at is None else f"at {format_clock(correction.at)}"
        file = "" if entry.path == source else f" in {entry.path.name}"
        display.print_line(f'{entry.number:>2}. "{correction.heard}" {change} {place}{file}')
