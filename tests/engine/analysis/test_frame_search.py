"""Tests that a search decodes little, and finds what an analysis of every frame finds."""

from fractions import Fraction as F

import numpy as np
import pytest

from clips import crossfade, take, write
from nextcut_engine.analysis import growing_range
from nextcut_engine.analysis.exact import FrameMeasurements, measure_chunks
from nextcut_engine.analysis.frame_search import FixedRange, is_enough, measure_for
from nextcut_engine.analysis.growing_range import GrowingRange
from nextcut_engine.analysis.shot_detection.frame_difference import FrameMeter
from nextcut_engine.media.probe import probe
from nextcut_engine.next_shot.trim_search import TrimSearch
from nextcut_proto.time import Span

RATE = 10
# A cut at 8 s, shake from 13 to 15 s, and a dissolve from 20 to 21 s.
VIEW_CHANGES = [Span(F(6), F(8)), Span(F(20), F(22))]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    middle, shaken, last = take(2, 130), take(2, 130, shake=14), take(3, 60)
    frames = take(1, 80) + middle[:50] + shaken[50:70] + middle[70:120]
    frames += crossfade(middle[120:], last[:10]) + last[10:]
    path = tmp_path_factory.mktemp("search") / "edited.mp4"
    return probe(write(path, frames, RATE, keyframe_every=2 * RATE))


@pytest.fixture(scope="module")
def whole(source):
    return FrameMeasurements.joined(list(measure_chunks(source, source.info.span, False, True)))


@pytest.fixture
def measured(monkeypatch):
    """The time of each frame that is measured."""
    times, measure = [], FrameMeter.measure
    monkeypatch.setattr(
        FrameMeter, "measure", lambda self, frame: times.append(frame.time) or measure(self, frame)
    )
    return times


def search_at(anchor, source, target=3):
    bounds = Span(F(anchor), F(anchor)).padded(F(target))
    return TrimSearch(
        anchor=F(anchor),
        bounds=bounds,
        neighbours=(),
        file=source.info.span,
        rate=F(RATE),
        target=F(target),
        max_seconds=np.inf,
        match_seconds=(-np.inf, np.inf),
        shake_tolerance=1,
        max_sharpness=0,
        heard=None,
        speech=None,
    )


@pytest.mark.parametrize(
    ("anchor", "most_frames"), [(3.5, 31), (7.5, 46), (8.5, 56), (12.5, 50), (19.5, 58), (22, 52)]
)
def test_a_search_sees_few_frames_once_and_finds_the_same_range(
    source, whole, measured, anchor, most_frames
):
    search = search_at(anchor, source)
    *steps, seen = measure_for(search, source, VIEW_CHANGES)
    found, expected = search.trim(seen), search.trim(whole)
    assert found.span.overlap(seen.span) == found.span
    assert (found.span, found.flaw) == (expected.span, "")
    # Growing back compares one frame with a new one before it.
    assert len(measured) - len(steps) <= len(seen.flags) <= most_frames


@pytest.mark.parametrize("edges", [(18, 20.3), (20.7, 23)])
def test_a_dissolve_that_reaches_into_a_range_is_found(source, whole, edges):
    wanted = Span(*map(F, edges))
    *_, seen = measure_for(FixedRange(wanted), source, VIEW_CHANGES)
    found, expected = (list(filter(None, map(wanted.overlap, m.shots))) for m in (seen, whole))
    assert found == expected != [wanted]


def test_frames_that_were_seen_for_a_longer_shot_do_for_a_shorter_one(source):
    long, short = search_at(4, source), search_at(4, source, target=2)
    (for_long,), (for_short,) = (measure_for(search, source, []) for search in (long, short))
    assert is_enough(short, for_long, [], source.info.span)
    assert not is_enough(long, for_short, [], source.info.span)


def test_a_long_range_that_grows_both_ways_is_measured_as_in_one_go(source, whole, monkeypatch):
    for name, frames in {"CHUNK_FRAMES": 50, "MARGIN_FRAMES": 30, "_KEPT_FRAMES": 60}.items():
        monkeypatch.setattr(growing_range, name, frames)
    frames, end = GrowingRange(source, Span(F(11), source.info.duration)), source.info.duration
    while frames.span != source.info.span:
        if frames.span.end < end:
            frames.grow_forward(end, pauses_after=end)
        if frames.span.start > 0:
            frames.grow_back(F(0))
    assert frames.seen.timestamps.tolist() == whole.timestamps.tolist()
    assert frames.seen.camera_shift == pytest.approx(whole.camera_shift)
    assert frames.seen.change == pytest.approx(whole.change)
    assert frames.seen.shots[0] == whole.shots[0]
    assert len(frames.seen.shots) == len(whole.shots) == 3
