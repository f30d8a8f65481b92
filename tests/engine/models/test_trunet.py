"""Tests TruNet's proposals, networks and model files, on generated features."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch

from locations import STORED
from nextcut_engine.checkpoints import (
    SHIPPED_NEXT_SHOT,
    STARTER_STORIES,
    load_stories_model,
    save_stories_model,
)
from nextcut_engine.models.trunet import intervals as spans
from nextcut_engine.models.trunet import proposals
from nextcut_engine.models.trunet.boundary_constraints import (
    allowed_seconds,
    move_scores_to_allowed,
)
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.inputs import STREAMS, Streams, VideoStream
from nextcut_engine.models.trunet.network import NUM_STEP_FEATURES, TruNetConfig, film_ff_lstm
from nextcut_proto.errors import UnreadableFileError
from nextcut_training.stories import synthetic
from programmes import scene_example, text_stream

SHIPPED = load_stories_model("shipped").network


def test_the_merge_bridges_five_seconds_but_never_a_boundary():
    in_story = np.ones(100, bool)
    in_story[20:25] = in_story[40:46] = in_story[68:70] = False
    merged = proposals.dilated_merge(in_story, np.array([85, 70]))
    assert merged.tolist() == [[0, 40], [46, 68], [70, 85], [85, 100]]


def test_tag_proposes_stories_at_several_levels_and_leaves_background_out():
    boundary, background = np.full(601, -6.0), np.zeros(600)
    boundary[[100, 200, 300]] = 5, -1, 4
    background[400:] = 1
    curves = BoundaryScores(background, boundary, 150, np.ones(3), np.zeros((600, 1)))
    found = proposals.from_tag(curves).tolist()
    assert {(100, 200), (100, 300), (300, 400)} <= set(map(tuple, found))
    assert max(end for _, end in found) == 400
    assert proposals.from_ban(curves).tolist() == [[0, 100], [100, 300], [300, 400]]


def test_suppression_keeps_the_best_and_the_choice_keeps_the_best_sum():
    found, scores = np.array([[0, 10], [0, 20], [1, 20], [10, 20]]), np.array([0.5, 0.8, 0.7, 0.4])
    assert spans.nms(found, scores, 0.6).tolist() == [1, 0, 3]
    assert spans.max_weight_non_overlapping(found, scores).tolist() == [0, 3]
    assert spans.max_weight_non_overlapping(found, scores - 0.2).tolist() == [1]


def test_the_fast_path_carries_the_gradient_through_five_layers():
    def first_layers_share(fast_forward):
        torch.manual_seed(0)
        judge = film_ff_lstm(TruNetConfig("relations", {}, fast_forward=fast_forward))
        judge(torch.randn(32, 14, NUM_STEP_FEATURES)).story_logit.sum().backward()
        assert len(judge.recurrent) == 5
        return judge.hidden[0].weight.grad.norm()

    assert first_layers_share(True) > 10 * first_layers_share(False)


def test_no_edge_is_allowed_in_a_sentence_or_after_a_question():
    said = text_stream([(0, 4.6), (5.2, 9), (10, 14), (16, 19)])
    said = replace(said, is_question=np.array([False, True, False, False]))
    assert np.flatnonzero(allowed_seconds(Streams(20, words=said))).tolist() == [
        0,
        5,
        14,
        15,
        16,
        19,
        20,
    ]


def test_a_boundary_before_applause_moves_past_it():
    applause, boundary = np.zeros(60, bool), np.full(61, -5.0)
    applause[20:32], boundary[20] = True, 3
    assert move_scores_to_allowed(boundary, Streams(60, applause=applause)).argmax() == 32


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("seconds", [1, 9, 600])
def test_any_streams_give_stories_that_do_not_overlap(count, seconds):
    random = np.random.default_rng(seconds)
    said = text_stream([(t, t + 0.9) for t in range(0, seconds, 3)])
    samples = synthetic.audio_bands(seconds, np.array([]), None, random)
    streams = Streams(seconds, synthetic.studio_video(seconds, random), samples, said)
    for names in combinations(STREAMS, count):
        found = StoryDetector(SHIPPED, streams.only(*names)).detect()
        assert len(found.spans) > 0
        assert all(0 <= a <= b <= seconds for a, b in pairwise(found.spans.ravel()))
        assert ((found.scores >= 0) & (found.scores <= 1)).all()


def test_every_stretch_between_breaks_is_told_and_no_story_spans_one():
    streams = scene_example(0).streams
    breaks = tuple(range(9, streams.seconds - 9, 9))
    found = StoryDetector(SHIPPED, replace(streams, breaks=breaks)).detect().spans
    assert not spans.crosses(found, np.array(breaks)).any()
    assert len(np.unique(np.searchsorted(breaks, found[:, 0], "right"))) == len(breaks) + 1


def test_the_starter_has_seen_less_than_the_shipped_model():
    starter, shipped = load_stories_model(str(STARTER_STORIES)), load_stories_model("shipped")
    # The meetings and 35 shows, but none of the 13 talks, 22 programmes and one show of shorts.
    assert (len(starter.trained_on), len(shipped.trained_on)) == (36, 72)
    assert starter.trained_on < shipped.trained_on


def test_a_model_file_keeps_everything_and_another_kind_is_refused(tmp_path):
    save_stories_model(tmp_path / "mine", SHIPPED, ["abc"])
    stored = load_stories_model(str(tmp_path / "mine"))
    assert (stored.trained_on, stored.network.config) == ({"abc"}, SHIPPED.config)
    torch.testing.assert_close(stored.network.state_dict(), SHIPPED.state_dict())
    with pytest.raises(UnreadableFileError, match="is not a stories model"):
        load_stories_model(str(SHIPPED_NEXT_SHOT))


def stored_models_figures():
    model = load_stories_model(str(STORED / "stories_v1.safetensors"))
    waves = np.sin(np.arange(120 * 64).reshape(120, 64) ** 2.0)
    shots = VideoStream(np.arange(20) * 6.0, waves[:20], waves[20:40] ** 2)
    streams = Streams(
        120, shots, 20 * waves[:, :24] - 40, text_stream([(t, t + 3) for t in range(0, 120, 4)])
    )
    reading = StoryDetector(model.network, streams)
    scores = reading.score(np.array([[0, 48], [48, 120]])).scores
    return [
        reading.boundary_scores.typical_seconds,
        *reading.boundary_scores.boundary[[24, 48]],
        *scores,
    ]


def test_a_model_stored_in_format_1_still_gives_its_scores():
    """Never regenerate this file: users' models depend on the same definitions."""
    expected = [80.3469, -0.9168, -0.7581, 0.3339, 0.3618]
    assert stored_models_figures() == pytest.approx(expected, abs=5e-4)
