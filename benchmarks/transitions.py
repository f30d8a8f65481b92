"""Measures recall by kind of transition, on edits that FFmpeg makes from the shots of some films.

The detector's training uses neither those films nor FFmpeg's transitions.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.films import Film, read_films
from benchmarks.shots import VALIDATION_FILM, tolerance_at
from nextcut.workflows.shots import cut_points
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

_RATE = 24
_EDITS_PER_KIND = 20
# The frames of each shot that lie outside the transition.
_CLEAN_FRAMES = 20
_GRADUAL_FRAMES = (6, 12, 18, 24, 36)
_SKIPPED_SECONDS = (0.5, 1, 2)
_MIN_SHOT_SECONDS = 4.2
# Keeps clear of any fade at the ends of a labelled shot.
_SHOT_MARGIN_SECONDS = 0.25
# The names of FFmpeg's `xfade` filter, for each gradual kind.
_GRADUAL = {
    "dissolve": ["fade"],
    "fade through black or white": ["fadeblack", "fadewhite"],
    "straight wipe": ["wipeleft", "wiperight", "wipeup", "wipedown", "smoothleft"],
    "other wipe": ["circleopen", "radial", "vertopen", "diagtl", "hlslice", "wipetl"],
    "push": ["slideleft", "slideright", "slideup", "slidedown"],
}
KINDS = ("cut", "punch-in of 20%", "jump cut", *_GRADUAL)


@dataclass(frozen=True)
class Edit:
    """A video of two shots, and the transition between them."""

    path: Path
    transition: Span


def make_edits(films: Sequence[Film], kind: str, folder: Path) -> Iterator[Edit]:
    """Writes edits with one kind of transition. Each joins shots of one film, in turn."""
    random = np.random.default_rng(KINDS.index(kind))
    usable = [(film, shots) for film in films if len(shots := _long_shots(film)) > 1]
    for number in range(_EDITS_PER_KIND):
        film, shots = usable[number % len(usable)]
        frames = int(random.choice(_GRADUAL_FRAMES)) if kind in _GRADUAL else 0
        pair = random.choice(shots, 2, replace=False)
        starts = [
            random.uniform(start, end - _MIN_SHOT_SECONDS) + _SHOT_MARGIN_SECONDS
            for start, end in pair
        ]
        join, zoom = "concat", ""
        if kind in _GRADUAL:
            # The filter's first frame still shows only the first shot.
            timing = f"duration={(frames + 1) / _RATE}:offset={(_CLEAN_FRAMES - 1) / _RATE}"
            join = f"xfade={random.choice(_GRADUAL[kind])}:{timing}"
        elif kind != "cut":
            skipped = random.choice(_SKIPPED_SECONDS) if kind == "jump cut" else 0
            starts[1] = starts[0] + _CLEAN_FRAMES / _RATE + skipped
            zoom = "" if skipped else "crop=iw/1.2:ih/1.2,"
        path = folder / f"{KINDS.index(kind)}-{number}.mp4"
        # Every frame is kept, since a change of rate would drop some.
        part = f"trim=end_frame={_CLEAN_FRAMES + frames + (frames > 0)},scale=426:240,setsar=1"
        part += f",setpts=N/{_RATE}/TB,fps={_RATE}"
        command = ["ffmpeg", "-v", "error", "-y"]
        for start in starts:
            command += ["-ss", f"{start:.3f}", "-t", "3", "-i", str(film.path)]
        command += ["-filter_complex", f"[0:v]{part}[a];[1:v]{zoom}{part}[b];[a][b]{join}", "-an"]
        command += ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-sc_threshold", "0", str(path)]
        subprocess.run(command, check=True)
        yield Edit(path, Span(*(Fraction(_CLEAN_FRAMES + n, _RATE) for n in (0, frames))))


def _long_shots(film: Film) -> list[tuple[float, float]]:
    return [(a, b) for a, b in film.shots if b - a >= _MIN_SHOT_SECONDS and b <= film.valid_until]


def detect_shots(store: AnalysisStore, video: Path) -> tuple[MediaInfo, list[Span]]:
    """Returns a video's description and its shots."""
    media = store.open(video, Task())
    return media.info, store.exact_analysis(media, media.info.span, Task(), False).shots


def judge(
    transition: Span, media: MediaInfo, shots: Sequence[Span]
) -> tuple[bool, bool, bool, int]:
    """Returns whether a transition is found, is found at its middle, and is kept out of the shots.

    The last value counts the other transitions, which are false.
    """
    slack = Fraction(tolerance_at(_RATE))
    near = transition.padded(slack)
    gaps = [(a.end, b.start) for a, b in pairwise(shots)]
    is_found = any(start <= near.end and end >= near.start for start, end in gaps)
    is_placed = any(abs(time - transition.middle) <= slack for time in cut_points(media, shots))
    # The first and the last tenth of a transition can hardly be seen.
    faint = transition.duration / 10
    is_kept_out = is_found and all(
        shot.end <= transition.start + faint or shot.start >= transition.end - faint
        for shot in shots
    )
    return is_found, is_placed, is_kept_out, len(gaps) - is_found


def main(folder: Path) -> None:
    """Prints a row for each kind of transition."""
    print(
        f"| Of {_EDITS_PER_KIND} | Found | At its middle | In no shot | False |",
        "|---" * 5 + "|",
        sep="\n",
    )
    films = [film for film in read_films(folder) if film.path.stem != VALIDATION_FILM]
    with tempfile.TemporaryDirectory() as scratch:
        store = AnalysisStore(Cache(Path(scratch), 10**9))
        for kind in KINDS:
            edits = make_edits(films, kind, Path(scratch))
            results = [judge(edit.transition, *detect_shots(store, edit.path)) for edit in edits]
            print(f"| {kind} | {' | '.join(map(str, np.sum(results, axis=0)))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
