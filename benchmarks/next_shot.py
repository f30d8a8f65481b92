"""The paper's protocol through `nextcut next`, on films cut into one file a shot.

The files have random names and no dates. Each window is a timeline of four of them, and a bin of
the next five. Takes the DATA folder of `nextcut_training.rebuild`.
"""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from opentimelineio import schema
from typer.testing import CliRunner

from benchmarks.films import Film, films_in
from nextcut.cli import app_for
from nextcut.formats.otio_json import write_timeline
from nextcut.launcher import stop_engine
from nextcut.timeline.clips import Cut
from nextcut.timeline.times import Grid
from nextcut_engine.analysis.cache import Cache
from nextcut_engine.analysis.library import Library
from nextcut_engine.arrays import Floats
from nextcut_engine.jobs.next_shot.glimpses import Glimpse, as_shots
from nextcut_engine.model_files import load_next_shot_model, save_next_shot_model
from nextcut_engine.models.nearest import nearest_to_any, nearest_to_last
from nextcut_engine.task import Task
from nextcut_proto.values import SHIPPED_MODEL
from nextcut_training import rebuild
from nextcut_training.next_shot import recipes
from nextcut_training.next_shot.scores import hits, recall

_CONTEXT, _WINDOW = 4, 9
_OURS, _BASELINE = "default, scale stream fitted without the film", "nearest to last"


def split_into_shots(film: Film, folder: Path, generator: np.random.Generator) -> list[Path]:
    paths = []
    with av.open(str(film.path)) as source:
        stream = source.streams.video[0]
        rate = stream.guessed_rate or Fraction(25)
        frames = source.decode(stream)
        frame = next(frames, None)
        for start, end in film.shots:
            pictures = []
            # A frame is dropped at each end, since labels can be a frame out.
            while frame is not None and frame.time < end - 1.5 / rate:
                pictures += [frame] * (frame.time > start + 0.5 / rate)
                frame = next(frames, None)
            if pictures:
                paths.append(folder / f"{generator.bytes(6).hex()}.mp4")
                _encode(pictures, rate, paths[-1])
    return paths


def _encode(pictures: list[av.VideoFrame], rate: Fraction, path: Path) -> None:
    with av.open(str(path), "w") as target:
        stream = target.add_stream("libx264", rate, {"preset": "veryfast", "g": "48"})
        stream.width, stream.height = pictures[0].width, pictures[0].height
        for picture in pictures:
            pixels = picture.to_ndarray(format="yuv420p")
            target.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="yuv420p")))
        target.mux(stream.encode())


def model_variants(data: Path, film: Film, folder: Path) -> dict[str, str]:
    """The shipped scale stream has met these films, so fit one that has not met this one."""
    title = film.path.stem.partition("_")[0]
    others = [path for path in rebuild.films_in(data) if not path.stem.startswith(title)]
    shipped = load_next_shot_model(SHIPPED_MODEL).network
    recordings = rebuild.whole_recordings(others, Task())
    model = recipes.with_scale_stream(
        shipped, rebuild.transition_counts(data), recordings, 0, Task()
    )
    unseen, unscaled = (
        folder / f"{film.path.stem}-{n}.safetensors" for n in ("unseen", "unscaled")
    )
    save_next_shot_model(unseen, model, [])
    for name, weights in model.state_dict().items():
        if "semantic" not in name:
            weights.zero_()
    save_next_shot_model(unscaled, model, [])
    return {_OURS: str(unseen), "semantic stream alone": str(unscaled), "shipped": SHIPPED_MODEL}


def first_suggestion(timeline: Path, candidates: list[Path], model: str) -> Path | None:
    arguments = ["next", str(timeline), *map(str, sorted(candidates)), "--json", "--model", model]
    result = CliRunner().invoke(app_for("next"), arguments, catch_exceptions=False)
    return Path(json.loads(result.stdout)["suggestions"][0]["path"])


def windows_of(
    files: list[Path], models: dict[str, str], library: Library
) -> Iterator[dict[str, float]]:
    opened = [library.open(path, Task()) for path in files]
    glimpses = []
    for media in opened:
        looks = library.looks(media, Task())
        glimpses.append(Glimpse.of(media, media.info.span, looks, range(len(looks.seconds))))
    grid = Grid.at(opened[0].info.rate or Fraction(25))
    timeline = files[0].with_name("edit.otio")
    for first in range(len(files) - _WINDOW + 1):
        context = opened[first : first + _CONTEXT]
        clips = [Cut.of(m.info, m.info.span, grid).picture_clip(None) for m in context]
        write_timeline(schema.Timeline(tracks=[schema.Track(children=clips)]), timeline)
        candidates = files[first + _CONTEXT : first + _WINDOW]
        found = {
            name: float(first_suggestion(timeline, candidates, model) == candidates[0])
            for name, model in models.items()
        }
        rows = first + np.arange(_WINDOW)[None]
        for name, method in (("nearest to any", nearest_to_any), (_BASELINE, nearest_to_last)):
            scores = method(as_shots(glimpses), rows[:, :_CONTEXT], rows[:, _CONTEXT:])
            found[name] = float(hits(scores, 1)[0])
        found["the default's lead over nearest to last"] = found[_OURS] - found[_BASELINE]
        yield found


def main(data: Path) -> None:
    results: dict[str, list[Floats]] = defaultdict(list)
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("NEXTCUT_HOME", scratch)
        try:
            for film in films_in(data / "footage"):
                files = split_into_shots(film, Path(scratch), generator)
                models = model_variants(data, film, Path(scratch))
                windows = list(windows_of(files, models, Library(Cache.of_user())))
                for name in windows[0] if windows else ():
                    results[name].append(np.array([window[name] for window in windows]))
        finally:
            stop_engine()
    print(f"{sum(map(len, results[_OURS]))} windows\n\n| Method | Recall@1 | 95% |\n|---|---|---|")
    for name, found in results.items():
        figure = recall(found)
        print(f"| {name} | {figure.value:.1f} | {figure.low:.1f} to {figure.high:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
