"""Times `stories` with transcription."""

from collections.abc import Iterator

from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `stories` with each size of Whisper, and measures the memory of the largest."""
    theirs = decoding_seconds(bench.spoken)
    for size in ("small", "base", "tiny"):
        with bench.engine("--speech-model", size) as peak:
            ours, _ = time_nextcut(*STORIES, bench.spoken, "--speech-model", size)
        yield SpeedRow(f"`stories`, transcribing with {size}", ours, "ffmpeg", theirs, 1)
        if size == "small":
            yield SpeedRow("memory while transcribing", peak.megabytes, "limit", 2000, 1, "MB")
