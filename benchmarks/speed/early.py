"""Times the first stories on the review page, while an hour is transcribed."""

import time
from collections.abc import Iterator

from benchmarks import footage
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import empty_the_cache, time_nextcut
from nextcut.client.engine import Engine
from nextcut.review.export_presets import OutputLocation
from nextcut.review.stories.session import StoryReview
from nextcut.workflows.stories.job import StoryJob
from nextcut_proto.values import StorySource

_HOUR_SECONDS, _PARTS = 3600, 20


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times the first list of shorts of a talk. The hour's transcription is scaled from a part."""
    hour, part = (footage.loop_video(bench.call, _HOUR_SECONDS // n) for n in (1, _PARTS))
    with bench.engine("--length", "5-15"):
        whole = _PARTS * time_nextcut("transcribe", part)[0]
        # The part is the start of the hour, which must not find its words in the cache.
        empty_the_cache()
        start, engine = time.perf_counter(), Engine()
        location = OutputLocation(hour.name, hour, None)
        review = StoryReview(location, StoryJob(StorySource(hour), engine), engine)
        try:
            review.act("set_query", {"length": "30-90"})
            review.begin()
            while not review.state()["stories"]:
                assert review.analysis_status.kind == "working", review.analysis_status
                time.sleep(0.1)
            first = time.perf_counter() - start
        finally:
            review.close("Timed.")
    name = "the first shorts on the page, of an hour's talk"
    yield SpeedRow(name, first, "20 times `transcribe` on 3 minutes", whole, 0.1)
