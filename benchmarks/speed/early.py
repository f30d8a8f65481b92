"""Times the first stories on the review page, while an hour is transcribed."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import footage
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import empty_the_cache
from nextcut.client.engine import Engine
from nextcut.review.export_presets import OutputLocation
from nextcut.review.stories.session import StoryReview
from nextcut.workflows.stories.job import StoryJob
from nextcut_proto.transcripts import TranscribeRequest
from nextcut_proto.values import StorySource

_HOUR_SECONDS, _PARTS = 3600, 20


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times the first list of shorts of a talk. The hour's transcription is scaled from a part."""
    hour, part = (footage.loop_video(bench.call, _HOUR_SECONDS // n) for n in (1, _PARTS))
    with bench.engine("--length", "5-15"):
        first = _time_first_stories(hour)
        # Loading the speech model must not count once for each part.
        _time_transcription(min((bench.data / "presenter").glob("*.mp4")))
        whole = _PARTS * _time_transcription(part)
    name = "the first shorts on the page, of an hour's talk"
    yield SpeedRow(name, first, "transcribing 3 minutes, times 20", whole, 0.1)


def _time_first_stories(talk: Path) -> float:
    start, engine = time.perf_counter(), Engine()
    location = OutputLocation(talk.name, talk, None)
    review = StoryReview(location, StoryJob(StorySource(talk), engine), engine)
    try:
        review.act("set_query", {"length": "30-90"})
        review.begin()
        while not review.state()["stories"]:
            assert review.analysis_status.kind == "working", review.analysis_status
            time.sleep(0.1)
        return time.perf_counter() - start
    finally:
        review.close("Timed.")


def _time_transcription(talk: Path) -> float:
    """Times what the page waits for. The command `transcribe` would also time the words."""
    empty_the_cache()
    start = time.perf_counter()
    Engine().find_sentences(TranscribeRequest(StorySource(talk)))
    return time.perf_counter() - start
