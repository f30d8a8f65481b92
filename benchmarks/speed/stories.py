"""Times `stories` without transcription."""

from collections.abc import Iterator

from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `stories` without transcription, against decoding the film."""
    theirs = decoding_seconds(bench.film)
    for name, options in (("no speech", ()), ("subtitles", ("--transcript", bench.subtitles))):
        with bench.engine():
            ours, _ = time_nextcut(*STORIES, bench.film, *options)
        yield SpeedRow(f"`stories`, {name}", ours, "ffmpeg", theirs, 0.35)
