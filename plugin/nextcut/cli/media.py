"""The `nextcut shots` and `nextcut index` commands."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson, ForEditor, Output
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.files import output
from nextcut.files.bins import AUDIO_SUFFIXES, VISUAL_SUFFIXES, absolute_path, gather_bin
from nextcut.formats.write import SUFFIXES
from nextcut.workflows.shots import detect_shots
from nextcut.workflows.written import Written
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import format_clock
from nextcut_proto.values import MediaInfo


def shots(
    video: Annotated[Path, typer.Argument(help="An edited video.")],
    out: Output = None,
    editor: ForEditor = None,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """List a video's shots, and write a timeline that is split at each cut."""
    output.check_output_path(out, [absolute_path(video)], SUFFIXES)
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    with display.progress_display() as show:
        engine = Engine(show, remote)
        detected = detect_shots(video, engine)
        written = (
            detected.export(out, editor, engine) if out is not None or not as_json else Written()
        )
    display.print_warnings([detected.media])
    display.print_notes(written.notes)
    if as_json:
        shots_json = [
            {**display.span_json(shot.span), "scale": shot.scale.name.lower()}
            for shot in detected.shots
        ]
        display.print_json(
            {
                "shots": shots_json,
                "cuts": [float(time) for time in detected.cuts],
                "transitions": [display.span_json(span) for span in detected.transitions],
                "output": str(written.files[0]) if written.files else None,
            }
        )
        return
    rows = (
        (number, *display.span_cells(shot.span), shot.scale.label)
        for number, shot in enumerate(detected.shots, 1)
    )
    display.print_table(("#", "Start", "End", "Length", "Scale"), rows)
    display.print_line(f"Wrote {written.files[0]}")


def index(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    ray: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Spread the files over this Ray cluster.")
    ] = "",
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Analyse footage ahead of time, so that later answers come quickly."""
    remote = RemoteEngine.from_options(address, path_map, token_file, tls_cert)
    gathered = gather_bin(paths, VISUAL_SUFFIXES | AUDIO_SUFFIXES)
    with display.progress_display() as show:
        result = Engine(show, remote).index(gathered.files, ray.strip())
    skipped = (*gathered.skipped, *result.skipped)
    if as_json:
        indexed = [_media_json(info) for info in result.files]
        display.print_json({"indexed": indexed, "skipped": display.skipped_json(skipped)})
    if not result.files and len(skipped) == 1:
        raise NothingFoundError.from_skipped(skipped[0])
    display.print_skipped(skipped)
    display.print_warnings(result.files)
    if not result.files:
        raise NothingFoundError("None of these files could be read.")
    if not as_json:
        display.print_table(
            ("File", "Length", "Video", "Audio tracks"), map(_media_row, result.files)
        )
        display.print_line(f"Indexed {len(result.files)}, skipped {len(skipped)}.")


def _media_json(info: MediaInfo) -> dict[str, object]:
    video = info.video
    return {
        "path": str(info.path),
        "duration": float(info.duration),
        "rate": info.rate and str(info.rate),
        "width": video and video.width,
        "height": video and video.height,
        "timecode_start": float(info.timecode_start_seconds),
        "audio_tracks": len(info.audio_tracks),
        "captured": info.captured_unix_seconds,
    }


def _media_row(info: MediaInfo) -> tuple[object, ...]:
    video = f"{info.video.width}x{info.video.height}" if info.video else "none"
    video += f" at {float(info.rate):.5g}" if info.rate else ""
    length = "photo" if info.is_photo else format_clock(info.duration, 1)
    return info.path.name, length, video, len(info.audio_tracks)
