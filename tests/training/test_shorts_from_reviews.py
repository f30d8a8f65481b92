"""Tests that reviews of shorts teach the FF-LSTM, and when the result is adopted."""

import copy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nextcut_engine.checkpoints import load_stories_model, save_stories_model
from nextcut_engine.models.trunet.intervals import ScoredIntervals, nms
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError, CancelledError
from nextcut_proto.home import cache_folder
from nextcut_proto.values import SHIPPED_MODEL, TrainingRequest
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.labels import DROPPED, KEPT, ShortsLabels
from nextcut_training.stories.shorts.results import ShortsMeter, ShortsPrediction, predict
from nextcut_training.stories.train import train
from podcasts import talk_example

STORED = Path(__file__).parents[1] / "stored"
SHIPPED = load_stories_model(SHIPPED_MODEL).network


def talk_with(seed, spans=(), grades=(), is_complete=False):
    talk = talk_example(seed)
    context = np.random.default_rng(seed).standard_normal((len(talk.streams.words), 384)) / 4
    labels = ShortsLabels(np.array(spans, float), np.array(grades), is_complete)
    return JudgedShorts(
        talk.name,
        talk.sources,
        talk.streams,
        context,
        labels,
        LengthRange(20, 90),
        lambda scores: scores,
    )


def review(seed, count=12):
    """Returns a review by a user who keeps the shorts that are made of brief sentences."""
    example = talk_with(seed)
    text = example.streams.words
    is_brief = np.repeat(np.random.default_rng(seed).random(len(text)) < 0.5, 25)[: len(text)]
    streams = replace(example.streams, words=replace(text, word_counts=np.where(is_brief, 6, 20)))
    example = replace(example, streams=streams)
    offered = predict(SHIPPED, example).proposals
    spans = offered.spans[nms(offered.spans, offered.scores, 0)[:count]]
    keeps = [is_brief[slice(*rows)].mean() > 0.5 for rows in text.starts.searchsorted(spans)]
    return replace(example, labels=ShortsLabels(spans, np.where(keeps, KEPT, DROPPED), False))


@pytest.fixture(scope="module")
def reviews():
    return [review(seed) for seed in range(6)]


@pytest.fixture
def trained(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))

    def run(recordings, name="new", task=None, **settings):
        request = TrainingRequest((), output=tmp_path / name, **settings)
        result = train(recordings, request, task or Task())
        return result, load_stories_model(str(tmp_path / name)).network

    return run


def changed_parts(model, other):
    """Returns the names of the networks that differ. Those for shorts are named one by one."""
    before = other.state_dict()
    names = [n for n, t in model.state_dict().items() if n not in before or not t.equal(before[n])]
    return {".".join(name.split(".")[: 1 + name.startswith("shorts.")]) for name in names}


@pytest.mark.slow
def test_a_planted_taste_is_learnt_and_outlasts_training_on_chapters(reviews, trained, tmp_path):
    result, model = trained(reviews, "taste")
    new, shipped = result.shorts_scores
    assert new["kept_above_dropped"] > max(80, shipped["kept_above_dropped"] + 15)
    assert result.wins and not result.story_scores
    assert changed_parts(model, SHIPPED) == {"shorts.judge"}

    talks = [talk_example(seed, 3) for seed in range(2)]
    _, later = trained(talks, model=str(tmp_path / "taste"))
    assert changed_parts(later, model) == {"talk"}


@pytest.mark.slow
def test_chapters_and_shorts_are_held_out_together_and_neither_may_get_worse(reviews, trained):
    result, model = trained([*(talk_example(seed, 10) for seed in range(3)), *reviews])
    assert changed_parts(model, SHIPPED) == {"talk", "shorts.judge"}
    # A recording's two kinds of labels have one name.
    assert result.shorts == 12 * len(result.recordings)
    new, shipped = result.story_scores[:2]
    assert result.wins == all(new[name] >= shipped[name] for name in ("mean_f1", "f1_at_50"))


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_model_that_cannot_take_the_shorts_stays_the_default(version, reviews, trained):
    result, _ = trained(reviews[:2], model=str(STORED / f"stories_v{version}.safetensors"))
    _, shipped, current = result.shorts_scores
    assert current.metrics == shipped.metrics
    assert not result.wins and "lacks its chapters" in result.notes[-1]


@pytest.mark.slow
def test_a_model_without_networks_for_shorts_keeps_its_chapters(reviews, trained, tmp_path):
    current = copy.deepcopy(SHIPPED)
    current.shorts, current.config = None, replace(current.config, shorts_members=0)
    current.talk.length.bias.data += 1
    save_stories_model(tmp_path / "current", current, ["a digest"])
    result, model = trained(reviews, model=str(tmp_path / "current"))
    assert result.wins
    assert changed_parts(model, current) == {"shorts.wording", "shorts.bans", "shorts.judge"}
    assert "a digest" in load_stories_model(str(tmp_path / "new")).trained_on


@pytest.mark.slow
def test_too_few_shorts_never_win_and_do_not_hold_up_the_chapters(trained):
    few = [review(seed, 4) for seed in range(2)]
    result, _ = trained(few)
    assert not result.wins and "4 held-out shorts are too few" in result.notes[-1]
    result, model = trained([talk_example(7, 3), talk_example(8, 3), *few], "mixed")
    assert "The shorts were not used" in result.notes[0]
    assert changed_parts(model, SHIPPED) == {"talk"}


@pytest.mark.slow
def test_an_interrupted_training_resumes_to_the_same_weights(reviews, trained):
    def cancel_once_saved(_):
        if list(cache_folder().glob("*.checkpoint")):
            task.cancel()

    _, straight = trained(reviews[:2], "straight")
    task, steps = Task(SimpleNamespace(report=cancel_once_saved)), []
    with pytest.raises(CancelledError):
        trained(reviews[:2], task=task)
    _, resumed = trained(reviews[:2], task=Task(SimpleNamespace(report=steps.append)))
    assert "Training, resumed after epoch 1" in {step.stage for step in steps}
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict())


def test_one_recording_and_raw_inputs_are_refused(trained):
    one, other = (talk_with(seed, [(0, 50)], [KEPT]) for seed in range(2))
    with pytest.raises(BadRequestError, match="shorts of at least two recordings"):
        trained([one, one])
    with pytest.raises(BadRequestError, match="cannot learn from reviews of shorts"):
        trained([one, other], inputs="raw")


def scores_of(example, spans, scores):
    meter, spans = ShortsMeter(), np.array(spans, float).reshape(-1, 2)
    meter.add(example, {"": ShortsPrediction(ScoredIntervals(spans, np.array(scores)), spans[:5])})
    return {metric.name: metric.value for metric in meter.totals()[0].metrics}


def test_a_review_scores_the_order_and_the_edges_of_the_best_proposal_at_each_place():
    example = talk_with(0, [(0, 50), (100, 150), (200, 250)], [KEPT, KEPT, DROPPED])
    spans = [(0, 40), (0, 50), (100, 150), (200, 250), (400, 450)]
    scores = scores_of(example, spans, [0.9, 0.8, 0.2, 0.5, 1])
    assert scores == {"kept_above_dropped": 50, "kept_iou": 90}
    assert scores_of(example, [], []) == {"kept_above_dropped": 50, "kept_iou": 0}


def test_complete_labels_score_the_best_five_and_an_empty_place_is_a_miss():
    example = talk_with(0, [(0, 50), (100, 150)], [1, 3], is_complete=True)
    scores = scores_of(example, [(0, 50), (100, 140), (300, 350)], [0.9, 0.8, 0.7])
    assert (scores["top_5_any"], scores["top_5_good"]) == (40, 20)
    assert (scores["map_at_70"], scores["map_at_90"]) == (100, 50)
    assert scores_of(example, [], [])["map"] == 0
