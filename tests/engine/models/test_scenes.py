"""Tests how the scenes of a video are found, on generated features."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.inputs import Streams, VideoStream
from nextcut_engine.models.trunet.intervals import iou
from nextcut_engine.models.trunet.network import BACKGROUND
from nextcut_engine.models.trunet.scenes import EvidenceWeights
from nextcut_training.stories import synthetic
from nextcut_training.stories.examples import Example
from nextcut_training.stories.results import predict_ablations
from programmes import scene_example

SHIPPED = load_stories_model("shipped").network


def sampled_again(streams, seed):
    """Returns the video as other frames would show it: the same shots, each a little different."""
    video, random = streams.picture, np.random.default_rng(seed)
    embeddings = video.embeddings + random.standard_normal(video.embeddings.shape)
    return replace(streams, picture=replace(video, embeddings=embeddings))


def concert():
    bands = synthetic.audio_bands(600, np.array([200, 400]), None, np.random.default_rng(0))
    stories = np.array([[0, 200], [200, 400], [400, 600]])
    return Example("concert", frozenset(), Streams(600, sound=bands), stories)


@pytest.mark.parametrize("seed", range(3))
def test_clear_scenes_are_found_whichever_frames_are_sampled(seed):
    example = scene_example(seed)
    for sampling in range(2):
        found = StoryDetector(SHIPPED, sampled_again(example.streams, sampling)).detect()
        assert [0, *found.spans[:, 1]] == [*found.spans[:, 0], example.streams.seconds]
        assert np.mean(iou(example.stories, found.spans).max(1) >= 0.9) >= 0.8


def test_cohesion_alone_finds_the_scenes():
    example = scene_example(0)
    scenes = StoryDetector(SHIPPED, example.streams).scene_model

    def share_found(cohesion):
        weights = EvidenceWeights(boundary=0, cohesion=cohesion, iou=0, classifier=0, persistence=0)
        found = replace(scenes, weights=weights).detect().spans
        return np.mean(iou(example.stories, found).max(1) >= 0.9)

    assert share_found(12) >= 0.75 > 0.4 >= share_found(0)


def test_scenes_are_expected_to_be_longer_the_longer_looks_last():
    def relative_length(shots_of_a_look):
        looks = np.random.default_rng(0).standard_normal((400, 64))
        looks = looks[np.arange(400) // shots_of_a_look]
        streams = Streams(2000, VideoStream(np.arange(400) * 5.0, looks, looks**2))
        detector = StoryDetector(SHIPPED, scene_example(0).streams)
        scores = replace(detector.boundary_scores, background=np.zeros(2000), typical_seconds=60)
        scenes = replace(detector.scene_model, video=streams.picture, scores=scores)
        return scenes.mean_seconds / 60

    assert 1.4 < relative_length(20) == relative_length(60) < 1.6
    assert relative_length(1) < 0.75


def boundaries_with_fades(streams, *fades):
    faded = replace(streams, picture=replace(streams.picture, fades=fades))
    return StoryDetector(SHIPPED, faded).detect().spans[1:, 0].tolist()


def test_a_fade_draws_a_doubtful_boundary_to_it():
    streams = scene_example(0, noise=3).streams
    without = boundaries_with_fades(streams)
    taken = [time + 6 in boundaries_with_fades(streams, time + 6.0) for time in without]
    assert np.mean(taken) >= 0.75


def test_the_fades_that_open_and_close_a_video_change_nothing():
    streams = scene_example(0, noise=3).streams
    fades = 0.0, 3.0, streams.seconds - 3.0, float(streams.seconds)
    assert boundaries_with_fades(streams, *fades) == boundaries_with_fades(streams)


def test_fades_move_with_the_video_when_dead_air_is_removed():
    video = VideoStream(np.array([0, 50.0]), np.eye(2), np.eye(2), fades=(10.0, 30.0, 70.0))
    keep = (np.arange(100) < 20) | (np.arange(100) >= 40)
    assert Streams(100, video).splice(keep).picture.fades == (10, 20, 50)


def test_a_recording_with_background_or_without_video_is_not_tiled():
    assert StoryDetector(SHIPPED, concert().streams).scene_model is None
    model = copy.deepcopy(SHIPPED)
    model.class_prior[BACKGROUND] = 50
    assert not len(StoryDetector(model, scene_example(0).streams).detect().spans)


def test_long_takes_are_not_cut_up():
    random = np.random.default_rng(0)
    takes = VideoStream(np.array([0, 240]), random.standard_normal((2, 64)), random.random((2, 20)))
    found = StoryDetector(SHIPPED, Streams(600, takes)).detect()
    assert found.spans.tolist() == [[0, 240], [240, 600]]


def test_each_scene_has_the_ff_lstms_score():
    detector = StoryDetector(SHIPPED, scene_example(0).streams)
    found = detector.detect()
    assert found.scores == pytest.approx(detector.score(found.spans).scores, abs=1e-4)


def test_the_ablations_leave_out_each_kind_of_evidence():
    rows = predict_ablations(SHIPPED, scene_example(0, noise=3))
    left_out = [row.stories.tolist() for name, row in rows.items() if name.startswith("without")]
    assert len(left_out) == 5
    assert any(stories != rows["default"].stories.tolist() for stories in left_out)


def test_the_row_of_the_defaults_own_proposals_equals_the_default():
    example = concert()
    rows = predict_ablations(
        SHIPPED, replace(example, streams=replace(example.streams, breaks=(30, 45)))
    )
    assert rows["TAG + BAN"].stories.tolist() == rows["default"].stories.tolist()
    assert rows["TAG + BAN"].ranked.spans.tolist() == rows["default"].ranked.spans.tolist()
