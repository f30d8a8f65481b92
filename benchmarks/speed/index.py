"""Times `index`."""

from collections.abc import Iterator

from benchmarks import footage
from benchmarks.footage import FULL_HD, LONG_GOP, ULTRA_HD
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `index` on a folder of takes, against decoding them with `ffmpeg`."""
    folder = footage.make_takes(bench.films, FULL_HD, bench.work)
    theirs = sum(map(decoding_seconds, sorted(folder.iterdir())))
    with bench.engine():
        yield SpeedRow("`index`", time_nextcut("index", folder)[0], "ffmpeg", theirs, 0.35)
    for encoding in (LONG_GOP, ULTRA_HD):
        video = footage.encode_film(bench.longest, encoding, bench.work)
        theirs = decoding_seconds(video)
        with bench.engine():
            ours, _ = time_nextcut("index", video)
        yield SpeedRow(f"`index`, {encoding.name}", ours, "ffmpeg", theirs, None)
