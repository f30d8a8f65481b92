"""Times a cached `next` and a cached `stories` through each interface, against the command.

Each is a new process, timed until it has delivered its result. The editors are the tests'
stand-ins, so what a real editor takes to answer does not count.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import footage
from benchmarks.footage import SMALL_RECORDING
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import warm_engine, write_edit
from nextcut.client.engine import Engine
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.resolve import menu_script

_CLIPS, _TALK_SECONDS = 16, 240
_RATE, _SHOT_FRAMES, _SHOTS = 30, 120, 4
# The first run fills the cache, and the quickest counts.
_RUNS = 3
_API_CALLS = {
    "next": "nextcut.suggest_next(*sources).write(out)",
    "stories": "nextcut.find_stories(*sources).write(out)",
}

sys.path.append(str(Path(__file__).parents[2] / "tests/support"))
_resolve, _kdenlive = import_module("fake_resolve"), import_module("kdenlive_projects")


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures the Python API, the review page, and the menu entries of both editors."""
    call = footage.make_call(bench.data / "presenter", bench.work, SMALL_RECORDING)
    video, subtitles = bench.talk(call, _TALK_SECONDS)
    with warm_engine(bench.home), tempfile.TemporaryDirectory() as scratch:
        (bin := Path(scratch, "bin")).mkdir()
        clips = [Path(shutil.copy(c, bin)) for c in sorted(bench.large_bin.iterdir())[:_CLIPS]]
        edit = write_edit(clips[:_SHOTS], Path(scratch, "edit.otio"), rate=_RATE)
        # A menu entry takes only subtitles that lie beside a video, and fit any sound in it.
        footage.ffmpeg("-i", video, "-an", "-c", "copy", talk := Path(scratch, "talk.mp4"))
        shutil.copy(subtitles, talk.with_suffix(".srt"))
        yield from compare("next", [edit, bin], clips)
        yield from compare("stories", [talk], [talk])


def compare(job: str, sources: Sequence[Path], bin: Sequence[Path]) -> Iterator[SpeedRow]:
    """Times one job. The command takes `sources`, and an editor has `bin` in its project."""
    command = _quickest(partial(_time_command, job, sources))
    for name, run in {
        "the Python API": partial(_time_api, job, sources),
        "the review page": partial(_time_page, sources),
        "Resolve's menu": partial(_time_resolve, job, bin),
        "Kdenlive's menu": partial(_time_kdenlive, job, bin),
    }.items():
        yield SpeedRow(f"a cached `{job}` from {name}", _quickest(run), "command", command, None)


def _quickest(run: Callable[[Path], float]) -> float:
    """Calls `run` with an empty folder each time, and returns the fewest seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        return min(run(Path(tempfile.mkdtemp(dir=scratch))) for _ in range(_RUNS))


def _time_python(*arguments: object, **variables: str) -> tuple[float, str]:
    """Runs Python, and returns the seconds that it took and its standard output."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start, done.stdout


def _time_command(job: str, sources: Sequence[Path], folder: Path) -> float:
    return _time_python("-m", "nextcut", job, *sources, "-o", folder / "out.otio")[0]


def _time_api(job: str, sources: Sequence[Path], folder: Path) -> float:
    program = f"import nextcut, sys; _, out, *sources = sys.argv; {_API_CALLS[job]}"
    return _time_python("-c", program, folder / "out.otio", *sources)[0]


def _time_page(sources: Sequence[Path], _: Path) -> float:
    """Times `nextcut review` until its server has the exact shots, or the stories with titles."""
    client = import_module("review_page").ReviewClient
    command = [sys.executable, "-m", "nextcut", "review", *map(str, sources), "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout is not None
            state = client(server.stdout.readline().split()[-1]).wait_for_search()
            assert state.get("cards") or state["stories"], state
            return time.perf_counter() - start
        finally:
            server.terminate()


def _time_resolve(job: str, bin: Sequence[Path], folder: Path) -> float:
    project, files = _resolve.new_project("Film", str(_RATE)), {}
    for info in Engine().probe(bin).files:
        frames = round(info.duration * (rate := info.rate or _RATE))
        files[str(info.path)] = {"rate": float(rate), "frames": frames, "start": "00:00:00:00"}
    project["root"]["clips"] = [_resolve.new_clip(path, selected=True) for path in files]
    timeline = _resolve.new_timeline("Edit", str(_RATE), "00:00:00:00")
    for kind in _resolve.KINDS:
        timeline["tracks"][kind][0]["items"] = [
            _resolve.new_item(str(path), number * _SHOT_FRAMES, 0, _SHOT_FRAMES)
            for number, path in enumerate(bin[:_SHOTS])
        ]
    project.update(timelines=[timeline], current=timeline["id"])
    state = {"product": "DaVinci Resolve", "page": "edit", "quirks": [], "open": "Film"}
    (folder / "state.json").write_text(json.dumps(state | {"files": files, "projects": [project]}))
    # An installed entry would ignore PYTHONPATH, and so might run another copy of nextcut.
    settings = {
        "command": [sys.executable, "-m", "nextcut.resolve.job", job],
        "environment": {"PYTHONPATH": os.environ.get("PYTHONPATH", "")},
    }
    script = f"{Path(menu_script.__file__).read_text()}\nSETTINGS.update({settings!a})\nmain()\n"
    (folder / "menu.py").write_text(script)
    seconds, console = _time_python(
        "-I", "-S", _resolve.__file__, folder / "state.json", folder / "menu.py"
    )
    assert "nextcut: Added " in console, console
    return seconds


def _time_kdenlive(job: str, bin: Sequence[Path], folder: Path) -> float:
    files = [
        _kdenlive.file(f"c{number}", info.path, round(info.duration * _RATE))
        for number, info in enumerate(Engine().probe(bin).files, 100)
    ]
    shots = [_kdenlive.entry(f"c{100 + n}", 0, _SHOT_FRAMES - 1) for n in range(len(bin[:_SHOTS]))]
    tracks = [_kdenlive.track(*shots, sound=True), _kdenlive.track(*shots)]
    project = _kdenlive.project(folder / "edit.kdenlive", files, tracks, rate=(_RATE, 1))
    # The Flatpak's folders are below the home on every system, so the user's own are not touched.
    config = folder / KdenliveFolders.flatpak().config.relative_to(Path.home())
    config.mkdir(parents=True)
    (config / "kdenliverc").write_text(f"[Recent Files]\nFile1={project.as_posix()}\n")
    arguments = "-m", "nextcut.kdenlive.job", "--flatpak", job, bin[0], folder / "out.mlt"
    return _time_python(*arguments, HOME=str(folder), USERPROFILE=str(folder))[0]
