"""Times `stories` with transcription, and measures the memory of a job with all its models."""

import shutil
from collections.abc import Iterator

from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, time_nextcut, write_edit
from nextcut_engine.encoders.adapters import TITLE_ADAPTER
from nextcut_engine.encoders.converted_names import ct2_name
from nextcut_proto.home import cache_folder


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """The jobs share an engine, so each row of memory is the peak of all the jobs so far."""
    theirs = decoding_seconds(bench.spoken)
    # With any option, the warm-up transcribes too.
    with bench.engine("--language", "") as peak:

        def memory(work: str) -> SpeedRow:
            return SpeedRow(f"memory, {work}", peak.megabytes, "limit", 2500, 1, "MB")

        ours, _ = time_nextcut(*STORIES, bench.spoken)
        yield SpeedRow("`stories`, transcribing at the default", ours, "ffmpeg", theirs, 0.8)
        yield memory("transcribing")
        # As on first use. No other model takes more memory to convert.
        titles = cache_folder() / "converted" / ct2_name(TITLE_ADAPTER.revision)
        shutil.rmtree(titles, ignore_errors=True)
        time_nextcut("stories", bench.call, "--length", "10-20", "--top", 1, "--tighten")
        yield memory("with tightening and the first titles")
        first, second = sorted((bench.data / "bin").glob("*.mp4"))[:2]
        edit = write_edit([first], bench.home / "edit.otio")
        time_nextcut("next", edit, second, "--about", "the sea", "--top", 1)
        yield memory("with SigLIP, for `--about`")
