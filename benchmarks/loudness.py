"""Renders real sound as vertical videos, and measures each with ffmpeg's `ebur128`.

    python -m benchmarks.loudness DATA/speech DATA/music DATA/presenter

It needs `ffmpeg`.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from benchmarks import footage
from benchmarks.command import scratch_folder
from nextcut.client.engine import Engine
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource

_SUFFIXES = ".flac", ".mp4", ".ogg"
_MAX_SECONDS = 30


def read_meter(path: Path) -> tuple[float, float]:
    """Returns a file's integrated loudness in LUFS, and its true peak in dBTP."""
    command = ["ffmpeg", "-nostdin", "-i", str(path), "-vn", "-af", "ebur128=peak=true"]
    log = subprocess.run([*command, "-f", "null", "-"], check=True, capture_output=True, text=True)
    loudness, peak = re.findall(r"(?:I|Peak): +(\S+)", log.stderr.rpartition("Summary")[2])
    return float(loudness), float(peak)


def measure(sounds: list[Path]) -> Iterator[str]:
    """Yields a row of a Markdown table for each file: its loudness and peak, before and after."""
    with scratch_folder() as folder:
        for sound in sounds:
            video, rendered = folder / f"{sound.stem}.mov", folder / "rendered.mp4"
            footage.ffmpeg(
                *("-f", "lavfi", "-i", "color=size=36x64:rate=5", "-i", sound),
                *("-map", "0:v", "-map", "1:a", "-t", _MAX_SECONDS, "-shortest"),
                *("-c:v", "libx264", "-c:a", "pcm_f32le", video),
            )
            whole = Span(Fraction(0), Engine().probe([video]).files[0].duration)
            request = RenderRequest(StorySource(video), (whole,), without_words=True)
            with rendered.open("wb") as file:
                Engine().render(request, file.write)
            figures = *read_meter(video), *read_meter(rendered)
            yield f"| {sound.name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |"


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    paths = (path for folder in parser.parse_args().folders for path in sorted(folder.iterdir()))
    print("| File | LUFS | dBTP | Rendered: LUFS | dBTP |\n|---|---|---|---|---|")
    for row in measure([path for path in paths if path.suffix in _SUFFIXES]):
        print(row, flush=True)


if __name__ == "__main__":
    main()
