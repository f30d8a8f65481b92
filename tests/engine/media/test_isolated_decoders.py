"""Tests that a decoder that crashes or hangs in its worker process costs only its own file."""

import itertools
import os
import threading
import time
from fractions import Fraction as F
from pathlib import Path

import pytest

from clips import take, write
from nextcut_engine.analysis import store as store_module
from nextcut_engine.jobs.index import index_files
from nextcut_engine.media.isolated import DECODERS, call_in_worker, iter_in_worker
from nextcut_engine.runtime import process_pool
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.pipeline import find_stories
from nextcut_proto.errors import CancelledError
from nextcut_proto.time import Span
from nextcut_proto.values import (
    FilesRequest,
    FlatTimeline,
    MediaRange,
    PlacedClip,
    StoriesRequest,
    StorySource,
)
from waiting import TIMEOUT_SECONDS

CLIP = Path("/clip.mp4")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((os._exit, 11), "its decoder crashed"),
        ((time.sleep, 600), "its decoder got no further"),
        ((int, "x"), "its decoder failed with ValueError"),
    ],
)
def test_a_broken_decoder_costs_its_file_only(tmp_path, store, monkeypatch, fault, reason):
    paths = [write(tmp_path / f"{n}.mp4", take(n, 20)) for n in range(3)]
    index_files(store, FilesRequest(tuple(paths[::2])), Task())

    def faulty(task, path, *call):
        return call_in_worker(task, path, *(fault if path == paths[1] else call))

    with monkeypatch.context() as patch:
        patch.setattr(store_module, "call_in_worker", faulty)
        # A worker that is slow to start must not count as hung where it is meant to crash.
        if fault[0] is time.sleep:
            patch.setattr(DECODERS, "timeout_seconds", 0.5)
        result = index_files(store, FilesRequest(tuple(paths)), Task())
    assert [info.path for info in result.files] == paths[::2]
    assert [(entry.path, reason in entry.reason) for entry in result.skipped] == [(paths[1], True)]
    assert not index_files(store, FilesRequest(tuple(paths)), Task()).skipped


@pytest.mark.slow
def test_a_timelines_stories_go_on_without_a_clip_whose_decoder_crashes(
    tmp_path, store, monkeypatch
):
    good, bad = (write(tmp_path / f"{n}.mp4", take(n, 250)) for n in (21, 22))
    ten = Span(F(0), F(10))
    clips = (
        PlacedClip(MediaRange(good, ten), ten),
        PlacedClip(MediaRange(bad, ten), ten.shifted(F(10))),
    )
    source = StorySource(tmp_path / "edit.otio", FlatTimeline(F(20), F(25), F(0), clips, ()))

    def faulty(task, path, *call):
        return iter_in_worker(task, path, *((os._exit, 11) if path == bad else call))

    monkeypatch.setattr(store_module, "iter_in_worker", faulty)
    result = find_stories(store, StoriesRequest(source), Task())
    assert [story.span for story in result.stories] == [ten]
    assert [entry.path for entry in result.skipped] == [bad]


def test_cancelling_ends_a_call_that_would_never_return():
    task = Task()
    threading.Timer(0.5, task.cancel).start()
    with pytest.raises(CancelledError):
        call_in_worker(task, CLIP, time.sleep, 600)


def test_a_worker_is_used_again_after_a_stream_that_was_dropped(monkeypatch):
    monkeypatch.setattr(process_pool, "_STOP_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    first = call_in_worker(Task(), CLIP, os.getpid)
    numbers = iter_in_worker(Task(), CLIP, itertools.count)
    assert [next(numbers) for _ in range(3)] == [0, 1, 2]
    numbers.close()
    assert call_in_worker(Task(), CLIP, os.getpid) == first != os.getpid()
