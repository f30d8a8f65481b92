"""A folder of films, each with a JSON file of its shots."""

import json
from dataclasses import dataclass
from pathlib import Path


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
