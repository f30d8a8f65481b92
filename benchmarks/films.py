"""A folder of films, each with a JSON file of its shots."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

_GOP_FRAMES = 48


@dataclass(frozen=True)
class Film:
    path: Path
    # Start and end in seconds, in order.
    shots: list[tuple[float, float]]
    valid_until: float


def films_in(folder: Path) -> list[Film]:
    films = []
    for labels in sorted(folder.glob("*.json")):
        (video,) = (path for path in folder.glob(f"{labels.stem}.*") if path != labels)
        facts = json.loads(labels.read_bytes())
        shots = [(start, end) for start, end in facts["shots"]]
        films.append(Film(video.resolve(), shots, facts["valid_until"]))
    if not films:
        raise SystemExit(f"{folder}: holds no labelled film.")
    return films


def reencoded(video: Path, folder: Path) -> Path:
    """A copy with a fixed GOP. Encoders put keyframes on cuts, which gives the cuts away."""
    copy = folder / f"{video.stem}.mp4"
    arguments = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-c:a", "copy"]
    arguments += ["-g", str(_GOP_FRAMES), "-sc_threshold", "0", "-fps_mode", "passthrough"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *arguments, copy], check=True)
    return copy
