"""Times `index` on the kinds of file that people have."""

from collections.abc import Iterator

from benchmarks import footage
from benchmarks.footage import DOWNLOAD, FULL_HD, LONG_GOP, ULTRA_HD, encode_film, loop_video
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut, warm_engine

_SECONDS, _SECONDS_OF_4K = 180, 18


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `index` against decoding the same files with `ffmpeg`."""
    takes = sorted(footage.make_takes(bench.films, FULL_HD, bench.work).iterdir())
    ultra_hd, download = (encode_film(bench.films[-1], e, bench.work) for e in (ULTRA_HD, DOWNLOAD))
    steady_call = footage.make_steady_call(bench.data / "presenter", bench.work)
    long_gops = {
        "a film, 10 s GOP": encode_film(bench.longest, LONG_GOP, bench.work),
        "a downloaded film, keyframes on its cuts": download,
        "a call without cuts, 10 s GOP": steady_call,
        "an edited talk, 10 s GOP": bench.call,
        "slides, 10 s GOP": bench.screen,
    }
    rows = [
        ("camera files, 2 s GOP", takes[::2], 0.35),
        ("4K HEVC, 2 s GOP", [loop_video(ultra_hd, _SECONDS_OF_4K)], 0.35),
        *((name, [loop_video(video, _SECONDS)], 0.4) for name, video in long_gops.items()),
    ]
    with warm_engine(bench.home, ("index", takes[1])):
        for name, files, target in rows:
            ours, _ = time_nextcut("index", *files)
            theirs = sum(map(decoding_seconds, files))
            yield SpeedRow(f"`index`, {name}", ours, "ffmpeg", theirs, target)
