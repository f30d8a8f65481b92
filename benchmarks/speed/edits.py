"""Times `next` on a long edit, in every format."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import time_command, time_nextcut, warm_engine
from nextcut.client.engine import Engine
from nextcut.formats.write import Target
from nextcut.timeline.cut_list import CutList, CutListEvent, CutListTrack
from nextcut.timeline.media_index import MediaIndex
from nextcut_proto.values import MediaInfo

_FORMATS = {
    ".otio": "OTIO",
    ".kdenlive": "Kdenlive",
    ".fcpxml": "FCPXML",
    ".xml": "FCP7 XML",
    ".edl": "EDL",
}
_FEW, _MANY, _EDIT_FILES, _BIN_FILES = 500, 5000, 200, 10
_READ_AND_WRITE = (
    "import sys; from opentimelineio import adapters; "
    "adapters.write_to_file(adapters.read_from_file(sys.argv[1]), sys.argv[2])"
)


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Measures `next` against OTIO's own reading and writing, and how writing FCPXML scales."""
    clips = sorted(bench.large_bin.iterdir())[: 2 * _EDIT_FILES]
    (folder := bench.home / "edits").mkdir(parents=True, exist_ok=True)
    with warm_engine(bench.home):
        files = [file for file in Engine().probe(clips).files if file.audio_tracks]
        used, bin = files[:_EDIT_FILES], [file.path for file in files[-_BIN_FILES:]]
        for suffix, name in _FORMATS.items():
            few, many = (folder / f"{count}{suffix}" for count in (_FEW, _MANY))
            _write_edit(used, _MANY, many)
            if suffix == ".fcpxml":
                large = median(_write_edit(used, _MANY, many) for _ in range(3))
                small = median(_write_edit(used, _FEW, few) for _ in range(3))
                yield SpeedRow("writing FCPXML, 5,000 clips", large, "500 clips", small, 11)
            out = "-o", folder / f"out{suffix}"
            ours = _median(partial(time_nextcut, "next", many, *bin, *out))
            edit, copy = many.with_suffix(".otio"), folder / "copy.otio"
            theirs = _median(
                partial(time_command, sys.executable, "-c", _READ_AND_WRITE, edit, copy)
            )
            yield SpeedRow(
                f"`next`, 5,000 clips in {name}", ours, "OTIO's read and write as .otio", theirs, 3
            )


def _median(run: Callable[[], tuple[float, object]]) -> float:
    """Returns the median of three runs, after one that fills the caches."""
    return median([run()[0] for _ in range(4)][1:])


def _write_edit(files: Sequence[MediaInfo], count: int, path: Path) -> float:
    """Writes so many shots with their sound, each another range, and returns the time it took."""
    rate, video, audio, at = files[0].rate, [], [], 0
    assert rate is not None
    for number in range(count):
        file, first, length = files[number % len(files)], number // len(files), 24 + number % 41
        video.append(CutListEvent(file, at, first, length, None, file.path.name))
        audio.append(CutListEvent(file, at, first, length, file.audio_tracks[0], file.path.name))
        at += length
    tracks = [CutListTrack("Video 1", False, video), CutListTrack("Audio 1", True, audio)]
    timeline = CutList(path.stem, rate, 0, (1920, 1080), tracks, []).to_timeline()
    start = time.perf_counter()
    media_index = MediaIndex(path.parent, {file.path: file for file in files})
    Target.of(str(path), None, None).write(timeline, media_index, path)
    return time.perf_counter() - start
