"""Tests drafts around shots that the user has pinned, excluded or listed."""

from fractions import Fraction as F
from itertools import groupby

import numpy as np
import pytest

from clips import SOUND_RATE, tone, write
from levelled_drafts import gain_at
from nextcut_engine.draft.pipeline import make_draft
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, PinnedShot
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, Scale
from songs import song
from studio import film, read_label, studio_store

PART = Span(F(3, 10), F(27, 10))


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    """Three places with four views each, by place and view. They were filmed in that order."""
    folder, scales = tmp_path_factory.mktemp("trip"), [Scale.LONG, Scale.MEDIUM] * 2
    return {
        (p, v): film(folder, p, v, scale, created=f"2024-05-01T1{p}:0{v}:00Z")
        for p in range(3)
        for v, scale in enumerate(scales)
    }


@pytest.fixture(scope="module")
def draft(tmp_path_factory, trip):
    def drafted(seconds, pinned=(), bin=None, **options):
        files = tuple(trip.values()) if bin is None else bin
        request = DraftRequest(files, F(seconds), pinned=tuple(pinned), **options)
        return make_draft(store, request, Task())

    with studio_store(tmp_path_factory.mktemp("cache")) as store:
        yield drafted


def kept(result):
    return [(shot.media.path, shot.span) for shot in result.shots if shot.is_pinned]


@pytest.mark.parametrize(
    ("views", "places"),
    [
        ([(1, 3), (1, 0)], [0, 1, 2]),
        ([(2, 1), (0, 2)], [2, 1, 0]),
        ([(0, 1), (2, 1), (0, 2)], [0, 1, 2, 0]),
    ],
)
def test_pins_stay_as_they_are_and_in_their_scenes(draft, trip, views, places):
    result = draft(32, [PinnedShot(trip[view], PART) for view in views])
    labels = [read_label(shot) for shot in result.shots]
    assert kept(result) == [(trip[view], PART) for view in views]
    assert [place for place, _ in groupby(place for place, _ in labels)] == places
    assert (result.duration, len(set(labels))) == (32, len(labels))


def test_pins_that_opened_and_closed_the_draft_go_on_doing_so(draft, trip):
    first, last = PinnedShot(trip[1, 1], PART, at=F(0)), PinnedShot(trip[0, 1], PART, at=F(28))
    shots = draft(30, [first, last]).shots
    assert [read_label(shot) for shot in (shots[0], shots[-1])] == [(1, 1), (0, 1)]


def test_pinning_a_whole_draft_gives_it_again(draft):
    shots = draft(24).shots
    again = draft(24, [PinnedShot(shot.media.path, shot.span, at=shot.at) for shot in shots])
    assert [(s.media, s.span, s.at) for s in again.shots] == [
        (s.media, s.span, s.at) for s in shots
    ]


def test_pins_outlast_the_wanted_length(draft, trip):
    result = draft(4, [PinnedShot(trip[p, 0], PART) for p in range(3)])
    assert (len(result.shots), len(kept(result))) == (3, 3)
    assert "pinned" in result.notes[0]


def test_a_pin_beyond_its_file_is_refused(draft, trip):
    with pytest.raises(BadRequestError, match="pinned"):
        draft(9, [PinnedShot(trip[0, 0], Span(F(4), F(9)))])


def test_excluded_ranges_and_rejected_takes_stay_out(draft, trip):
    excluded = tuple(MediaRange(path, PART) for path in trip.values())
    shots = draft(60, excluded=excluded, rejected=(MediaRange(trip[1, 1], PART),)).shots
    assert {read_label(shot) for shot in shots} == set(trip) - {(1, 1)}
    assert min(shot.span.start for shot in shots) >= PART.end


def test_a_list_of_shots_gets_its_levels_and_beats(draft, tmp_path):
    samples, bars = song(8, 120, rate=SOUND_RATE)
    music = write(tmp_path / "song.wav", sounds=[samples])
    talk, span = film(tmp_path, 3, 0, seconds=6, sounds=[tone(6)]), Span(F(0), F(6))
    pins = [PinnedShot(talk, span, is_muted=True), PinnedShot(talk, span)]
    result = draft(60, pins, bin=(), music=music)
    assert [(shot.at, shot.is_muted) for shot in result.shots] == [(0, True), (6, False)]
    alone, under_speech, end = gain_at(result.music.gain, np.array([2, 7, 12]))
    assert (alone > 2 * under_speech, end) == (True, 0)
    assert np.allclose(np.diff(np.array(result.beats, float)), 0.5, atol=0.11)
    heard = np.array(result.bars, float) + float(result.music.span.start)
    assert np.abs(heard - np.ravel(bars)[:, None]).min(axis=0).max() < 0.11
    assert set(result.bars) < set(result.beats)
    assert [shot.is_muted for shot in draft(60, pins, bin=()).shots] == [True, False]
