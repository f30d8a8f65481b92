"""Tests the training, metrics and baselines of the next-shot model."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nextcut_engine.checkpoints import (
    load_next_shot_model,
)
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_proto.errors import CancelledError
from nextcut_training.next_shot import recipes
from nextcut_training.next_shot.loading import read_recordings
from nextcut_training.next_shot.metrics import (
    RecallMeter,
    baseline_scorers,
    hits_at_k,
    model_scorer,
)
from nextcut_training.next_shot.windows import make_bin_windows, make_paper_windows
from programmes import drifting_shots, edited_sequence


@pytest.fixture(scope="module")
def shipped():
    return load_next_shot_model("shipped").network


def recall_at_1(model, recordings):
    board = RecallMeter()
    for one in recordings:
        board.add(one, {"model": model_scorer(model)})
    return board.totals()[0].at_1.value


def shuffled(recordings):
    random = np.random.default_rng(0)
    return [replace(r, shots=r.shots.take(random.permutation(r.edit_length))) for r in recordings]


@pytest.mark.slow
def test_with_shots_shuffled_the_shipped_model_scores_chance(shipped):
    recordings = [edited_sequence(drifting_shots(seed, 300)) for seed in range(8)]
    assert recall_at_1(shipped, recordings) > 40
    assert recall_at_1(shipped, shuffled(recordings)) == pytest.approx(20, abs=2.5)


@pytest.fixture(scope="module")
def real_programmes(data, store):
    return read_recordings(store, sorted(data.glob("programmes/*.npz")), [], Task())[0]


def test_regression_pin_of_the_shipped_model_on_its_own_training_data(shipped, real_programmes):
    """It notices a change to the weights or their inputs, and says nothing of quality."""
    assert recall_at_1(shipped, real_programmes) > 41


def test_the_strong_baselines_get_the_hue_as_the_model_does():
    arrays = drifting_shots(0, 300)
    arrays["picture"] = np.random.default_rng(0).permutation(arrays["picture"])
    board = RecallMeter()
    board.add(edited_sequence(arrays), baseline_scorers())
    recalls = {scores.method: scores.at_1.value for scores in board.totals()}
    assert recalls["nearest to any"] == pytest.approx(20, abs=7)
    strong = "picture and hue", "mean of ten similarities", "random walk"
    assert min(recalls[name] for name in strong) > 35


def test_with_real_programmes_shuffled_it_scores_chance_trained_or_shipped(
    shipped, real_programmes
):
    mixed = shuffled(real_programmes)
    assert recall_at_1(shipped, mixed) == pytest.approx(20, abs=2)
    learner = recipes.fine_tune(shipped, mixed[::4], 0, Task())
    assert recall_at_1(learner, mixed[1::4] + mixed[2::4]) == pytest.approx(20, abs=2.5)


def test_fine_tuning_learns_an_editors_habit_of_shot_scales(shipped):
    def ever_closer(seed):
        (edit,) = shuffled([edited_sequence(drifting_shots(seed, 60))])
        return replace(edit, shots=replace(edit.shots, scale=np.eye(5)[-np.arange(60) % 5]))

    model = recipes.fine_tune(shipped, [ever_closer(0)], 0, Task())
    meter = RecallMeter()
    meter.add(ever_closer(1), {"scale stream": model_scorer(model, semantic=0)})
    assert meter.totals()[0].at_1.value == 100


@pytest.mark.parametrize("as_ave_nss", [False, True])
def test_the_papers_raw_form_learns_which_subject_follows_which(as_ave_nss):
    subjects = np.random.default_rng(0).random((12, 64)) ** 4

    def cycle(seed):
        image = subjects[(seed + np.arange(200)) % 12]
        return edited_sequence(drifting_shots(seed, 200) | {"picture": image})

    model = recipes.train_on_raw_features([cycle(1), cycle(2)], 0, Task(), as_ave_nss=as_ave_nss)
    assert recall_at_1(model, [cycle(3)]) > 90


@pytest.mark.slow
def test_an_interrupted_training_resumes_to_the_same_weights(shipped, tmp_path):
    recordings, checkpoint = [edited_sequence(drifting_shots(0, 40))], tmp_path / "a.checkpoint"
    straight = recipes.fine_tune(shipped, recordings, 3, Task())
    task = Task(ProgressReporter(lambda _: checkpoint.exists() and task.cancel()))
    with pytest.raises(CancelledError):
        recipes.fine_tune(shipped, recordings, 3, task, checkpoint)
    stages = []
    task = Task(ProgressReporter(lambda progress: stages.append(progress.stage)))
    resumed = recipes.fine_tune(shipped, recordings, 3, task, checkpoint)
    assert "resumed after epoch" in stages[-1]
    for name, weights in straight.state_dict().items():
        assert torch.allclose(weights, resumed.state_dict()[name], atol=1e-5)
    assert not torch.equal(
        straight.members[0].semantic.lstm.bias_hh_l0, shipped.members[0].semantic.lstm.bias_hh_l0
    )


def test_a_tie_counts_by_its_chance():
    scores = np.array([[1, 1, 1, 1, 1], [2, 1, 1, 1, 1], [1, 2, 2, 1, 0], [0, 1, 1, 1, 1]], float)
    assert hits_at_k(scores, 1).tolist() == [0.2, 1, 0, 0]
    assert hits_at_k(scores, 3).tolist() == [0.6, 1, 0.5, 0]


def test_a_model_that_has_diverged_has_no_hits():
    assert not hits_at_k(np.array([[np.nan] * 5, [0, np.nan, np.nan, np.nan, np.nan]]), 1).any()


def test_unused_takes_are_negatives_and_never_answers():
    edit, random = (
        replace(edited_sequence(drifting_shots(0, 30)), edit_length=8),
        np.random.default_rng(0),
    )
    for windows in (make_paper_windows(edit, random), make_bin_windows(edit, 20, random)):
        assert windows.candidates[:, 0].tolist() == [4, 5, 6, 7]
        assert (windows.candidates[:, 1:] >= 8).any(axis=1).all()
        rows = np.hstack([windows.context, windows.candidates])
        assert all(len(set(row)) == len(row) for row in rows.tolist())
