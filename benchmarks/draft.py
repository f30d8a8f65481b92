"""Measures `nextcut draft`: how it cuts bins of several places, and how fast.

    python -m benchmarks.draft cuts FILMS WORK --clips CLIPS
    python -m benchmarks.draft speed FILMS WORK [--count 500] [--length 180] [--small]

FILMS holds films with labelled shots and scenes. CLIPS holds clips named `PLACE_anything`. The
footage that is made is kept in WORK, and so are the contact sheets.
"""

import argparse
import hashlib
import json
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

from benchmarks.command import run_json, scratch_folder
from benchmarks.contact_sheets import draw_sheet
from benchmarks.films import Film, read_films
from benchmarks.footage import FULL_HD, SMALL, extract_shot, ffmpeg, make_many_clips
from benchmarks.speed.edges import time_draft
from benchmarks.stopwatch import PeakMemory, time_nextcut
from nextcut.client.engine import Engine
from nextcut.client.launcher import stop_engine
from nextcut_proto.time import Span

_LENGTHS = 20, 30, 45
_MIN_CLIP_SECONDS, _MIN_CLIPS, _MAX_CLIPS = 1.5, 5, 8
# A film with more scenes than this returns to its places, so only its largest scene counts as one.
_MAX_PLACES = 4
_MAX_RUN = 3
_RUN_TARGET = "at most 3 of one scale in a row, where others exist"

# The clips of each place, in the order of filming.
Places = dict[str, list[Path]]


def film_places(films: list[Film], work: Path) -> Places:
    """Cuts the films' larger scenes into a clip for each shot."""
    places: Places = {}
    for film in films:
        shots = [(start, end) for start, end in film.shots if end - start >= _MIN_CLIP_SECONDS]
        scenes = [
            [shot for shot in shots if start <= sum(shot) / 2 < end]
            for start, end in json.loads(film.path.with_suffix(".json").read_bytes())["scenes"]
        ]
        for number, scene in enumerate(scenes):
            is_place = len(scenes) <= _MAX_PLACES or scene is max(scenes, key=len)
            if is_place and len(scene) >= _MIN_CLIPS:
                spans = (Span(*map(Fraction, shot)) for shot in scene[:_MAX_CLIPS])
                places[f"{film.path.stem}-{number}"] = [extract_shot(film, s, work) for s in spans]
    return places


def named_places(folder: Path) -> Places:
    """Groups clips by the first word of their names."""
    places: Places = defaultdict(list)
    for path in sorted(folder.iterdir()):
        places[path.name.split("_")[0]].append(path)
    return places


def hide(clip: Path, work: Path) -> Path:
    """Returns a copy of a clip without its metadata, under a name that says nothing."""
    path = work / "hidden" / f"{hashlib.sha256(clip.name.encode()).hexdigest()[:8]}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        ffmpeg("-i", clip, "-c", "copy", "-map_metadata", -1, path)
    return path


def bins_of(places: Places) -> Iterator[tuple[Places, int]]:
    """Yields every set of three or four places, each with one of the lengths in turn."""
    sets = [names for size in (3, 4) for names in combinations(places, size)]
    # Few sets are each tried at every length.
    for index, names in enumerate(sets):
        lengths = _LENGTHS if len(places) <= _MAX_PLACES else [_LENGTHS[index % len(_LENGTHS)]]
        for length in lengths:
            yield {name: places[name] for name in names}, length


def avoidable_runs(shots: list[Any], place_of: dict[Path, str]) -> int:
    """Counts the runs of over three shots of one scale, in whose places another scale exists.

    That is any detected shot of a second or more that the draft leaves out, or one that it uses
    where taking it away would join no such run.
    """
    scales = [shot["scale"] for shot in shots]
    if not _excess(scales):
        return 0
    spare = {
        (place_of[Path(shot["path"])], shot["scale"])
        for index, shot in enumerate(shots)
        if _excess(scales[:index] + scales[index + 1 :]) <= _excess(scales)
    }
    for path, place in place_of.items():
        used = [(shot["start"] + shot["end"]) / 2 for shot in shots if Path(shot["path"]) == path]
        for found in Engine().find_shots(path).shots:
            span = found.span
            if span.duration >= 1 and not any(span.start <= time < span.end for time in used):
                spare.add((place, found.scale.name.lower()))
    runs = (list(run) for _, run in groupby(shots, lambda shot: shot["scale"]))
    return sum(
        any(
            place == place_of[Path(shot["path"])] and scale != shot["scale"]
            for place, scale in spare
            for shot in run
        )
        for run in runs
        if len(run) > _MAX_RUN
    )


def _excess(scales: list[str]) -> int:
    return sum(max(0, len(list(run)) - _MAX_RUN) for _, run in groupby(scales))


def measure_cuts(title: str, places: Places, work: Path) -> None:
    """Drafts each bin of these places, and prints how many of the drafts meet each target."""
    met: dict[str, list[bool]] = defaultdict(list)
    for number, (chosen, length) in enumerate(bins_of(places)):
        place_of = {hide(clip, work): name for name, clips in chosen.items() for clip in clips}
        files = random.Random(number).sample(list(place_of), len(place_of))
        draft = run_json("draft", *files, "--length", f"{length}s", "-o", work / "draft.otio")
        shots = draft["shots"]
        visits = [name for name, _ in groupby(place_of[Path(shot["path"])] for shot in shots)]
        run = max(len(list(same)) for _, same in groupby(shot["scale"] for shot in shots))
        shortest = min(shot["end"] - shot["start"] for shot in shots)
        extra, avoidable = len(visits) - len(set(visits)), avoidable_runs(shots, place_of)
        print(
            f"{number:2} {draft['duration']:5.1f} of {length} s, {len(shots):2} shots, "
            f"{len(set(visits))} of {len(chosen)} places, {extra} extra changes, "
            f"{run:2} of one scale, {avoidable} avoidable runs, shortest {shortest:.1f} s",
        )
        met["length within 1 s"].append(abs(draft["duration"] - length) <= 1)
        met["every place shown"].append(len(set(visits)) == len(chosen))
        met["at most one extra change of place"].append(extra <= 1)
        met[_RUN_TARGET].append(not avoidable)
        met["the same, whether or not others exist"].append(run <= _MAX_RUN)
        met["ends on a full or long shot"].append(shots[-1]["scale"] in ("full", "long"))
        met["no shot under 0.8 s"].append(shortest >= 0.8)
    for target, results in met.items():
        print(f"{title}: {target}: {sum(results)} of {len(results)}")
    _draw(draft, list(place_of), work / f"{title}.png")


def measure_fills(title: str, places: Places, work: Path) -> None:
    """Fills a new edit from each bin of these places, and prints how many have no needless run."""
    met = []
    for chosen, length in bins_of(places):
        with tempfile.TemporaryDirectory(dir=work) as folder:
            place_of = {
                Path(shutil.copy(hide(clip, work), folder)): name
                for name, clips in chosen.items()
                for clip in clips
            }
            fill = "--fill", f"{length}s", "-o", work / "fill.otio"
            met.append(not avoidable_runs(run_json("next", folder, *fill)["suggestions"], place_of))
    print(f"{title}: `next --fill`: {_RUN_TARGET}: {sum(met)} of {len(met)}")


def _draw(draft: Any, files: list[Path], path: Path) -> None:
    """Draws a draft above the plainest cut: an equal part of each clip, in the order of filming."""
    seconds = draft["duration"] / len(files)
    plain = [(f.path, 0.0, min(seconds, float(f.duration))) for f in Engine().probe(files).files]
    ours = [(Path(shot["path"]), shot["start"], shot["end"]) for shot in draft["shots"]]
    draw_sheet({"nextcut draft": ours, "the clips in order": plain}, path)


def measure_speed(folder: Path, length: int, work: Path) -> None:
    """Times a first draft of an indexed folder, against `ffmpeg` decoding the ranges that it uses.

    The engine's home must not hold an earlier draft of the folder.
    """
    time_nextcut("index", folder)
    # A new engine, which has drafted from other footage, as after the first draft of the day.
    stop_engine()
    warm_up = hide(min(folder.iterdir()), work)
    run_json("draft", warm_up, "--length", "2s", "-o", work / "draft.otio")
    memory = PeakMemory()
    for row in time_draft(folder, length, work / "draft.otio"):
        print(row)
    print(f"{memory.megabytes:.0f} MB")


def main() -> None:
    """Runs the measurement that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cuts", "speed"])
    parser.add_argument("films", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--clips", type=Path)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--length", type=int, default=180)
    parser.add_argument("--small", action="store_true", help="360p clips, in place of 1080p")
    arguments = parser.parse_args()
    films, work = read_films(arguments.films), arguments.work.resolve()
    with scratch_folder():
        if arguments.what == "speed":
            encoding = SMALL if arguments.small else FULL_HD
            folder = make_many_clips(films, arguments.count, work, encoding)
            measure_speed(folder, arguments.length, work)
            return
        kinds = {"films": film_places(films, work)}
        if arguments.clips:
            kinds["clips"] = named_places(arguments.clips)
        for title, places in kinds.items():
            measure_cuts(title, places, work)
            measure_fills(title, places, work)


if __name__ == "__main__":
    main()
