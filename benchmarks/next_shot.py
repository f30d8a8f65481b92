"""Runs the paper's evaluation through `nextcut next`, on films cut into one file per shot.

The files have random names and no dates. Each window is a timeline of four of them, with a bin of
the next five, or of all the other shots. The argument is the DATA folder of
`nextcut_training.rebuild`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from opentimelineio import schema

from benchmarks.command import run_json, scratch_folder
from benchmarks.films import Film, read_films
from nextcut.formats.otio.serialization import write_timeline
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.times import FrameGrid
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.next_shot.shot_features import ShotFeatures, stack_shots
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import SHIPPED_MODEL
from nextcut_training.next_shot.metrics import baseline_scorers, hits_at_k, recall_with_interval
from nextcut_training.next_shot.windows import ShotWindows

_CONTEXT_SHOTS, _WINDOW_SHOTS = 4, 9
_TOP_FIVE_ROW = "the true shot is among the five offered"
_BINS = ("of 5", "of the whole film")


def split_into_shots(film: Film, folder: Path, generator: np.random.Generator) -> list[Path]:
    """Encodes each labelled shot as a file with a random name, and returns the files in order."""
    paths = []
    with av.open(str(film.path)) as source:
        stream = source.streams.video[0]
        rate = stream.guessed_rate or Fraction(25)
        frames = source.decode(stream)
        frame = next(frames, None)
        for start, end in film.shots:
            shot_frames = []
            # A frame is dropped at each end, since labels can be a frame out.
            while frame is not None and frame.time < end - 1.5 / rate:
                shot_frames += [frame] * (frame.time > start + 0.5 / rate)
                frame = next(frames, None)
            if shot_frames:
                paths.append(folder / f"{generator.bytes(6).hex()}.mp4")
                _encode(shot_frames, rate, paths[-1])
    return paths


def _encode(shot_frames: list[av.VideoFrame], rate: Fraction, path: Path) -> None:
    with av.open(str(path), "w") as target:
        stream = target.add_stream(
            "libx264", rate, {"preset": "veryfast", "g": "48", "sc_threshold": "0"}
        )
        stream.width, stream.height = shot_frames[0].width, shot_frames[0].height
        for frame in shot_frames:
            pixels = frame.to_ndarray(format="yuv420p")
            target.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="yuv420p")))
        target.mux(stream.encode())


def suggested_paths(timeline: Path, candidates: list[Path]) -> list[Path]:
    """Returns the files that `nextcut next` suggests, best first."""
    result = run_json("next", timeline, *sorted(candidates), "--model", SHIPPED_MODEL)
    return [Path(suggestion["path"]) for suggestion in result["suggestions"]]


def baseline_hits(shots: Shots, context: list[int], candidates: list[int]) -> dict[str, float]:
    """Returns whether each baseline ranks the true shot, the first candidate, first.

    Like the command, a baseline knows only the shots of the edit and of the bin.
    """
    rows = np.arange(len(context) + len(candidates))[None]
    window = ShotWindows(rows[:, : len(context)], rows[:, len(context) :])
    known = shots.take([*context, *candidates])
    by_method = {
        name: float(hits_at_k(scorer(known, window), 1)[0])
        for name, scorer in baseline_scorers().items()
    }
    return by_method | {"random": 1 / len(candidates)}


def score_windows(
    files: list[Path], store: AnalysisStore
) -> Iterator[dict[tuple[str, str], float]]:
    """Yields for each window, by bin and method, whether the true shot was ranked first."""
    opened = [store.open(path, Task()) for path in files]
    shot_features = []
    for media in opened:
        features = store.frame_features(media, Task())
        shot_features.append(
            ShotFeatures.of(media, media.info.span, features, range(len(features.seconds)))
        )
    shots, grid = (
        stack_shots(shot_features),
        FrameGrid.from_rate(opened[0].info.rate or Fraction(25)),
    )
    timeline = files[0].with_name("edit.otio")
    for first in range(len(files) - _WINDOW_SHOTS + 1):
        context = list(range(first, first + _CONTEXT_SHOTS))
        infos = (opened[row].info for row in context)
        clips = [SourceRange.from_span(info, info.span, grid).video_clip(None) for info in infos]
        write_timeline(schema.Timeline(tracks=[schema.Track(children=clips)]), timeline)
        others = [*range(first + _CONTEXT_SHOTS, len(files)), *range(first)]
        results = {}
        for bin, rows in zip(
            _BINS, (others[: _WINDOW_SHOTS - _CONTEXT_SHOTS], others), strict=True
        ):
            candidates = [files[row] for row in rows]
            paths = suggested_paths(timeline, candidates)
            results[bin, SHIPPED_MODEL] = float(paths[0] == candidates[0])
            results[bin, _TOP_FIVE_ROW] = float(candidates[0] in paths)
            results |= {(bin, n): hit for n, hit in baseline_hits(shots, context, rows).items()}
        yield results


def _format_recall(hits_by_film: list[Floats]) -> str:
    """Formats a recall with its 95% interval."""
    estimate = recall_with_interval(hits_by_film)
    return f"{estimate.value:.1f} ({estimate.low:.1f} to {estimate.high:.1f})"


def main(data: Path) -> None:
    """Prints the table of recalls, and the model's lead over the best baseline."""
    results: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    generator = np.random.default_rng(0)
    with scratch_folder() as scratch:
        for film in read_films(data / "footage"):
            files = split_into_shots(film, scratch, generator)
            windows = list(score_windows(files, AnalysisStore.for_user()))
            for key in windows[0] if windows else ():
                results[key].append(np.array([window[key] for window in windows]))
            hits = (sum(window[bin, SHIPPED_MODEL] for window in windows) for bin in _BINS)
            print(f"{film.path.stem}: {len(windows)} windows, first in", *map(round, hits))
    print(f"{sum(map(len, results[_BINS[0], SHIPPED_MODEL]))} windows\n")
    print(f"| Recall@1 | {' | '.join(_BINS)} |\n|---|---|---|")
    for name in dict.fromkeys(name for _, name in results):
        print(f"| {name} | {' | '.join(_format_recall(results[bin, name]) for bin in _BINS)} |")
    for bin in _BINS:
        best = max(
            baseline_scorers(), key=lambda name: recall_with_interval(results[bin, name]).value
        )
        pairs = zip(results[bin, SHIPPED_MODEL], results[bin, best], strict=True)
        print(f"{bin}: the model leads '{best}' by {_format_recall([a - b for a, b in pairs])}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
