"""Times `shots`."""

import sys
from collections.abc import Iterator

from benchmarks import footage
from benchmarks.footage import FULL_HD
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_command, time_nextcut

_SECONDS = 45
_DETECT = "import sys, scenedetect as s; s.detect(sys.argv[1], s.AdaptiveDetector())"


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `shots` on the start of each film, against PySceneDetect and decoding alone."""
    films = (footage.encode_film(film, FULL_HD, bench.work) for film in bench.films)
    videos = [footage.loop_video(film, _SECONDS) for film in films]
    theirs = sum(time_command(sys.executable, "-c", _DETECT, video)[0] for video in videos)
    with bench.engine():
        ours = sum(time_nextcut("shots", video)[0] for video in videos)
    yield SpeedRow("`shots`", ours, "PySceneDetect", theirs, 0.5)
    yield SpeedRow("`shots`", ours, "decode", sum(map(decoding_seconds, videos)), None)
