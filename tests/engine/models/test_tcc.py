"""Tests the TCC network and its model files, on generated features."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from locations import STORED
from nextcut_engine.checkpoints import (
    load_next_shot_model,
    save_next_shot_model,
)
from nextcut_engine.models.tcc.affinity import STEP, AffinityGraph
from nextcut_engine.models.tcc.batches import BatchBuilder
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.models.tcc.network import TCC, TCCConfig
from nextcut_proto.errors import UnreadableFileError
from programmes import drifting_shots, edited_sequence


@pytest.fixture(scope="module")
def shipped():
    return load_next_shot_model("shipped").network


@pytest.mark.parametrize("inputs", ["affinity", "relations", "raw"])
def test_scores_do_not_depend_on_the_order_of_rows_or_candidates(shipped, inputs):
    shots = edited_sequence(drifting_shots(0, 30)).shots
    model = shipped if inputs == "affinity" else TCC(TCCConfig(inputs, picture_features=64))
    context, candidates = np.array([[3, 4, 5, 6]]), np.array([[7, 8, 9, 12, 15, 20, 21]])
    order = np.random.default_rng(1).permutation(30)
    moved = np.argsort(order)
    plain = sum(model.score_terms(BatchBuilder(shots, inputs).build(context, candidates)))
    batch = BatchBuilder(shots.take(order), inputs).build(
        moved[context], moved[candidates[:, ::-1]]
    )
    assert sum(model.score_terms(batch))[:, ::-1] == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("count", [2, 9])
def test_identical_shots_give_finite_scores(shipped, count):
    shots = Shots(
        np.ones((count, 8), "f4"), np.ones((count, 4), "f4") / 4, np.zeros((count, 5), "f4")
    )
    batch = BatchBuilder(shots, "affinity").build(np.array([[0]]), np.arange(1, count)[None])
    assert np.isfinite(sum(shipped.score_terms(batch))).all()


def test_a_shot_with_many_retakes_draws_no_more_of_the_walk_than_any_other():
    shots = edited_sequence(drifting_shots(0, 20)).shots.take([*range(20), *[5] * 8])
    steps = AffinityGraph.of(shots).measures[..., STEP]
    assert steps.sum(axis=0) == pytest.approx(1, abs=0.02)
    assert steps == pytest.approx(steps.T, abs=1e-6)


def test_a_candidates_rivals_are_the_four_most_like_it():
    shots = edited_sequence(drifting_shots(0, 30)).shots.take([*range(30), 20, 20, 20, 20])
    candidates = np.array([[31, 4, 20, 8, 33, 12, 30, 32]])
    rivals, _ = AffinityGraph.of(shots).rivals(candidates)
    assert set(candidates[0, rivals[0, 2]]) == {30, 31, 32, 33}


def scale_terms(model, classes):
    """Returns the semantic and the scale term of a window whose nine shots have these scales."""
    shots = edited_sequence(drifting_shots(0, 9)).shots
    builder = BatchBuilder(replace(shots, scale=np.eye(5)[classes]), model.config.inputs)
    rows = np.arange(9)[None]
    return model.score_terms(builder.build(rows[:, :4], rows[:, 4:]))


def test_the_scale_stream_reads_the_last_shot_only():
    model = TCC(TCCConfig(members=1))
    torch.nn.init.eye_(model.members[0].transitions)
    for earlier in ([0, 0, 0], [1, 2, 3]):
        _, scale = scale_terms(model, [*earlier, 4, 0, 1, 2, 3, 4])
        assert scale.tolist() == [[0, 0, 0, 0, 1]]


def test_the_shipped_model_has_no_opinion_on_scales(shipped):
    assert not scale_terms(shipped, [0, 0, 0, 4, 0, 1, 2, 3, 4])[1].any()


def test_a_model_file_round_trips_and_a_foreign_or_newer_one_is_refused(shipped, tmp_path):
    path = tmp_path / "a.safetensors"
    save_next_shot_model(path, shipped, ["digest"])
    loaded = load_next_shot_model(str(path))
    assert loaded.trained_on == {"digest"}
    assert all(map(torch.equal, loaded.network.parameters(), shipped.parameters()))
    newer, foreign = tmp_path / "newer.safetensors", tmp_path / "foreign.safetensors"
    newer.write_bytes(path.read_bytes().replace(b'version\\": 2', b'version\\": 9'))
    safetensors.numpy.save_file({"x": np.zeros(1)}, foreign)
    for other, cause in ((newer, "newer nextcut"), (foreign, "not a next-shot model")):
        with pytest.raises(UnreadableFileError, match=cause):
            load_next_shot_model(str(other))


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        (1, [-0.9242, -0.1329, -0.9146, -1.2341, -0.9785]),
        (2, [4.0125, -0.0756, -0.2684, 0.269, 3.4774, 3.6679, 0.8426, 2.7474]),
    ],
)
def test_a_stored_model_still_gives_its_scores(version, expected):
    """Never regenerate these files: users' models depend on the same definitions."""
    network = load_next_shot_model(str(STORED / f"next_shot_v{version}.safetensors")).network
    features = np.sin(np.arange(12 * 24).reshape(12, 24) ** 2.0) ** 2
    hue = features[:, 16:] / features[:, 16:].sum(axis=1, keepdims=True)
    shots = Shots(features[:, :16], hue, np.eye(5)[np.arange(12) % 5])
    rows = np.arange(4 + len(expected))[None]
    batch = BatchBuilder(shots, network.config.inputs).build(rows[:, :4], rows[:, 4:])
    assert sum(network.score_terms(batch))[0] == pytest.approx(expected, abs=2e-4)
