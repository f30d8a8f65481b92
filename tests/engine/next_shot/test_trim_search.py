"""Tests that a search which sees few frames trims as well as one that sees them all."""

from dataclasses import replace
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.analysis import frame_search
from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.shot_detection.detector import FrameFlag
from nextcut_engine.analysis.voice_activity import VoiceActivity
from nextcut_engine.next_shot.trim_search import TrimSearch
from nextcut_proto.time import Span

RATE, FRAMES = 20, 240
FILE = Span(F(0), F(FRAMES, RATE))


def footage(cuts=(), blurred=()):
    """Returns the measurements of a file, given its cuts and its blurred ranges in frames."""
    flags, sharpness = np.zeros(FRAMES, np.uint8), np.full(FRAMES, 2.0)
    flags[list(cuts)] = FrameFlag.CUT
    for first, end in blurred:
        sharpness[first:end] = 0
    timestamps = np.c_[np.arange(FRAMES + 1), np.full(FRAMES + 1, RATE)]
    return FrameMeasurements(timestamps, flags, np.zeros((FRAMES, 2)), np.zeros(FRAMES), sharpness)


def search_at(anchor, **changes):
    search = TrimSearch(
        anchor=F(anchor),
        bounds=Span(F(anchor), F(anchor)).padded(F(3)).overlap(FILE),
        neighbours=(),
        file=FILE,
        rate=F(RATE),
        target=F(3),
        max_seconds=np.inf,
        match_seconds=(-np.inf, np.inf),
        shake_tolerance=1,
        max_sharpness=2,
        heard=None,
        speech=None,
    )
    return replace(search, **changes)


class KnownRange:
    """Stands in for a `GrowingRange`, with frames that are measured already."""

    def __init__(self, source, limit):
        self._whole, self.span, self.seen = source.whole, Span(limit.start, limit.start), None

    def grow_forward(self, end, pauses_after):
        self._show(self.span.start, end)

    def grow_back(self, start):
        self._show(start, self.span.end)

    def _show(self, start, end):
        self.seen = self._whole.part(int(np.floor(start * RATE)), int(np.ceil(end * RATE)))
        self.span = self.seen.span


@pytest.fixture
def see(monkeypatch):
    monkeypatch.setattr(frame_search, "GrowingRange", KnownRange)

    def seen(search, whole):
        source = SimpleNamespace(whole=whole, info=SimpleNamespace(span=FILE))
        return list(frame_search.measure_for(search, source, []))[-1]

    return seen


def test_no_range_holds_a_cut_or_is_a_needless_sliver(see):
    random = np.random.default_rng(0)
    for _ in range(300):
        cuts = random.integers(1, FRAMES, random.integers(5))
        starts = random.integers(FRAMES, size=random.integers(5))
        whole = footage(cuts, [(first, first + random.integers(3, 40)) for first in starts])
        search = search_at(random.integers(12))
        found, best = search.trim(see(search, whole)), search.trim(whole)
        assert (found is None) == (best is None)
        if found:
            assert best.shot.overlap(found.span) == found.span
            assert found.span.duration >= min(best.span.duration, F(3, 2))
            assert found.flaw == best.flaw


def test_a_cut_between_the_anchor_and_the_range_is_seen(see):
    search = search_at(0)
    assert search.trim(see(search, footage(cuts=[4]))) is None


def test_a_scrap_that_matches_is_offered_only_if_it_is_a_whole_shot(see):
    scrap = Span(F(5), F(27, 5))
    search = search_at(5, bounds=scrap, match_seconds=(5, 5))
    assert search.trim(see(search, footage())) is None
    assert search.trim(see(search, footage(cuts=[100, 108]))).span == scrap


def test_a_neighbour_is_reached_unless_a_cut_comes_first(see):
    neighbour = Span(F(1), F(11, 10))
    search = search_at(5, neighbours=(neighbour,))
    for cuts, is_same_shot in ([], True), ([30], False):
        seen = see(search, footage(cuts))
        assert bool(search.trim(seen).shot.overlap(seen.span).overlap(neighbour)) == is_same_shot


def test_a_range_that_must_move_still_cuts_in_pauses(see):
    seconds = np.arange(0, 12, 0.032)
    # A pause begins at every other second.
    loudness = np.where(seconds % 2 < 0.3, -70.0, -20.0)
    speech = VoiceActivity(seconds, np.ones(len(seconds)), loudness)
    search = search_at(6, bounds=Span(F(1), F(11)), heard=FILE, speech=speech)
    span = search.trim(see(search, footage(cuts=[130]))).span
    assert span.end <= 6.5
    assert span.start % 2 < 0.3
    assert span.end % 2 < 0.3
