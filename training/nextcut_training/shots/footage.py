"""Reads the takes that edits are made up from: stretches of video without a cut, and photos."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import cv2
import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Image
from nextcut_engine.media.video import every_frame
from nextcut_engine.runtime.task import Task

# Model-labelled: each take's file, first frame, exclusive end, weight, and whether it shows talk.
_TAKES = Path(__file__).with_name("takes.csv")
_VIDEO_PIXELS = 320 * 180
_PHOTO_PIXELS = 480 * 270
_PHOTO_SUFFIXES = {".jpg", ".png", ".webp"}


@dataclass(frozen=True)
class Take:
    """The frames of one shot. A photo has one."""

    frames: Sequence[Image]
    # How often it is chosen, against other takes.
    weight: float = 1
    # Whether it shows a person before a steady camera, where jump cuts are usual.
    is_talk: bool = False


def read_takes(store: AnalysisStore, folders: Iterable[Path], task: Task) -> list[Take]:
    """Reads the listed takes from the videos in or under some folders. Exits if any is missing."""
    paths = {path.name: path for folder in folders for path in folder.rglob("*")}
    takes = []
    for name, rows in groupby(csv.DictReader(_TAKES.read_text().splitlines()), lambda r: r["file"]):
        if name not in paths:
            raise SystemExit(f"The data is incomplete: {name} is missing.")
        media, listed = store.open(paths[name], task), list(rows)
        assert media.info.video is not None
        size = _size_with(_VIDEO_PIXELS, media.info.video.width, media.info.video.height)
        decoded = every_frame(media.source, media.info.span, size)
        frames = [frame.rgb for frame in islice(decoded, int(listed[-1]["end"]))]
        takes += [
            Take(
                frames[int(row["first"]) : int(row["end"])],
                float(row["weight"]),
                row["talk"] == "1",
            )
            for row in listed
        ]
    return takes


def read_photos(folder: Path) -> list[Take]:
    """Reads each photo in a folder as a take."""
    takes = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in _PHOTO_SUFFIXES and (bgr := cv2.imread(str(path))) is not None:
            size = _size_with(_PHOTO_PIXELS, bgr.shape[1], bgr.shape[0])
            small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
            takes.append(Take([np.ascontiguousarray(small[..., ::-1], np.uint8)]))
    return takes


def _size_with(pixels: int, width: int, height: int) -> tuple[int, int]:
    factor = (pixels / width / height) ** 0.5
    return 2 * round(width * factor / 2), 2 * round(height * factor / 2)
