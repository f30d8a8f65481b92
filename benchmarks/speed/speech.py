"""Times `stories` with transcription, and measures the memory of a job with all its models."""

from collections.abc import Iterator

from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """The second job also writes titles and tightens, in the engine that has done the first."""
    theirs = decoding_seconds(bench.spoken)
    # With any option, the warm-up transcribes too.
    with bench.engine("--language", "") as peak:
        ours, _ = time_nextcut(*STORIES, bench.spoken)
        yield SpeedRow("`stories`, transcribing at the default", ours, "ffmpeg", theirs, 0.8)
        yield SpeedRow("memory, transcribing", peak.megabytes, "limit", 2500, 1, "MB")
        time_nextcut("stories", bench.call, "--length", "10-20", "--top", 1, "--tighten")
        yield SpeedRow("memory, with titles and tightening", peak.megabytes, "limit", 2500, 1, "MB")
