"""Tests where a boundary without speech is cut, with stubs for the encoders."""

from fractions import Fraction as F

import numpy as np
import pytest

from clips import SOUND_RATE, solid_frames, take, tone, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.snapping import BoundarySnapper, snap_stories
from nextcut_proto.values import StorySource
from stub_encoders import StubEncoders

# The audio analysis loads the voice activity detector.
pytestmark = pytest.mark.slow


def snapped_boundary(tmp_path, frames, decodes_all):
    """Returns where a boundary at 6 s is cut, in 12 s whose sound dips from 7.6 to 8 s."""
    sound = tone(12)
    sound[int(7.6 * SOUND_RATE) : 8 * SOUND_RATE] *= 0.05
    path = write(tmp_path / "film.mp4", frames, sounds=[sound])
    cache = Cache(tmp_path / "cache", 10**9)
    store = AnalysisStore(cache, encoders=StubEncoders(), decodes_all=decodes_all)
    inputs = StoryInputs.of(store, open_composition(store, StorySource(path), Task()), Task())
    snapper = BoundarySnapper(store, inputs.recording, inputs.duration, F(0), F(13), inputs.video)
    found = ScoredIntervals(np.array([[0, 6], [6, 12]]), np.ones(2))
    first, second = sorted(span for span, _ in snap_stories(inputs, snapper, found, None, Task()))
    assert first.end == second.start
    return first.end


@pytest.mark.parametrize("decodes_all", [False, True])
def test_the_cut_nearest_to_the_estimate_beats_one_at_the_quietest_moment(tmp_path, decodes_all):
    frames = take(1, 140) + take(2, 55) + take(3, 105)
    assert snapped_boundary(tmp_path, frames, decodes_all) == F(140, 25)


def test_without_a_cut_the_quietest_moment_is_taken(tmp_path):
    assert 7.6 <= snapped_boundary(tmp_path, take(1, 300), False) <= 8


def test_black_frames_under_sound_reach_the_model_as_one_fade(tmp_path):
    frames = take(1, 100) + solid_frames(0, 100) + take(2, 100)
    path = write(tmp_path / "film.mp4", frames, sounds=[tone(12)])
    store = AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())
    inputs = StoryInputs.of(store, open_composition(store, StorySource(path), Task()), Task())
    assert inputs.streams.picture.fades == pytest.approx([6], abs=1)
