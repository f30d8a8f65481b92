"""Tests the data and the recipes of the networks for shorts."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from locations import STORED
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.checkpoints import load_stories_model, save_stories_model
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER
from nextcut_engine.encoders.minilm import load_tokenizer
from nextcut_engine.models.trunet.intervals import iou
from nextcut_engine.models.trunet.shorts.ban import BEST, END, GOOD, HIGHLIGHT, INSIDE, START
from nextcut_engine.models.trunet.shorts.selection import select
from nextcut_engine.models.trunet.shorts.wording import ROLES, WordingHead
from nextcut_engine.models.trunet.shorts_ranking import rank_spoken, score_sentences
from nextcut_engine.models.trunet.talk import TalkDetector
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_training import rebuild
from nextcut_training.stories.corpus import load_shorts_folds
from nextcut_training.stories.podcasts import TEST_SHOWS, read_show
from nextcut_training.stories.shorts import context_encoder, corpus, openings, recipes
from nextcut_training.stories.shorts.corpus import ShortsExample
from nextcut_training.stories.shorts.labels import ShortsLabels
from podcasts import SENTENCE_SECONDS, save_show, talk_example
from stub_encoders import StubEncoders

SHORTS = [[5, 45, 1, "Bread"], [125, 170, 3, "Football"]]


def save_labelled_show(path, chapters=True, **labels):
    """Saves a show of one episode of three minutes, which has these further keys."""
    entry = json.loads(gzip.decompress(save_show(path, [(0, 1, 2)], chapters).read_bytes()))
    path.write_bytes(gzip.compress(json.dumps(entry | labels).encode()))


@pytest.fixture
def podcasts(tmp_path):
    (folder := tmp_path / "podcasts").mkdir()
    return folder


@pytest.fixture
def stubbed(tmp_path):
    return AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())


def shorten(monkeypatch, module, name, steps):
    monkeypatch.setattr(module, name, replace(getattr(module, name), steps_per_epoch=steps))


def test_only_complete_labels_make_the_rest_background():
    starts = 5.0 * np.arange(6)
    labels = ShortsLabels(np.array([[4.0, 21]]), np.array([2]), True, np.array([[25.0, 28]]))
    targets = labels.sentence_targets(starts, starts + 5).T
    assert targets[[START, END, INSIDE, HIGHLIGHT]].tolist() == [
        [0, 1, 0, 0, 0, 0],
        [0, 0, 0, 1, 0, 0],
        [0, 1, 1, 1, 0, 0],
        [0, 0, 0, 0, 0, 1],
    ]
    assert targets[[GOOD, BEST], 1:4].tolist() == [[1, 1, 1], [0, 0, 0]]
    assert np.isnan(targets[[GOOD, BEST], 4:]).all()
    partial = replace(labels, is_complete=False).sentence_targets(starts, starts + 5)
    assert np.isnan(partial[[0, 4, 5], :HIGHLIGHT]).all()
    assert labels.on_sentences(starts, starts + 5).tolist() == [[5, 20]]


def test_the_folds_are_the_chapters_and_hold_no_test_show(podcasts, stubbed, monkeypatch):
    save_labelled_show(podcasts / "a.jsonl.gz", shorts=SHORTS)
    save_labelled_show(podcasts / "b.jsonl.gz", chapters=False, highlights=[[60, 70]])
    save_labelled_show(podcasts / "c.jsonl.gz")
    save_labelled_show(podcasts / "d.jsonl.gz")
    save_labelled_show(podcasts / f"{TEST_SHOWS[0]}.jsonl.gz", shorts=SHORTS)
    (more := podcasts / "more.csv").write_text("show,episode,start,end,grade\nd,012,60,100,2\n")
    monkeypatch.setattr(corpus, "_MORE_LABELS", more)

    (a,), unlabelled, (d,), (b,) = load_shorts_folds(podcasts.parent, 4, stubbed, Task())
    assert not unlabelled
    assert (a.labels.grades.tolist(), a.context.shape) == ([1, 3], (36, 384))
    assert (d.labels.spans.tolist(), d.labels.is_complete) == ([[60, 100]], True)
    assert (b.labels.highlights.tolist(), b.labels.is_complete) == ([[60, 70]], False)


def marked_example(seed):
    """Returns talk whose shorts show only in the contextual embeddings of their edges."""
    random, streams = np.random.default_rng(seed), talk_example(seed, topics=4).streams
    firsts = np.arange(5, len(streams.words) - 30, 30)
    firsts += random.integers(0, 10, len(firsts))
    ends = firsts + random.integers(8, 16, len(firsts))
    context = random.standard_normal((len(streams.words), 384), np.float32) / 10
    context[firsts, :100] += 2
    context[ends - 1, 100:200] += 2
    spans = SENTENCE_SECONDS * np.stack([firsts, ends], 1).astype(float)
    labels = ShortsLabels(spans, random.integers(1, 4, len(firsts)), True)
    return ShortsExample(str(seed), frozenset([str(seed)]), streams, context, labels)


def small_model():
    """Returns a model with two narrow BANs for chapters."""
    model = load_stories_model(str(STORED / "stories_v2.safetensors")).network
    return type(model)(replace(model.config, talk_members=2)).eval()


@pytest.mark.slow
def test_new_networks_learn_where_shorts_are(monkeypatch):
    shorten(monkeypatch, recipes, "_BAN_CONFIG", 60)
    shorten(monkeypatch, recipes, "JUDGE_CONFIG", 5)
    torch.manual_seed(0)
    start, folds = small_model(), [[marked_example(seed)] for seed in range(2)]
    model = recipes.train_shorts(start, WordingHead(), folds, 0, Task())
    assert start.shorts is None and model.shorts.judge.heads.weight.any()
    torch.testing.assert_close(model.talk.state_dict(), start.talk.state_dict())

    unseen, lengths = marked_example(9), recipes.LABELLED_LENGTHS
    sentences = score_sentences(model.shorts, TalkDetector(model, unseen.streams), unseen.context)
    ranked = rank_spoken(model.shorts.judge, sentences, lengths)
    rows, _ = select(ranked.edges, ranked.scores, None, 0)
    found = ranked.spans(lengths)[rows[: len(unseen.labels.spans)]]
    assert iou(unseen.labels.spans, found).max(1).min() > 0.9


@pytest.mark.slow
def test_the_context_encoders_labels_are_on_the_right_sentences(podcasts):
    save_labelled_show(podcasts / "a.jsonl.gz", shorts=SHORTS)
    tokenizer = load_tokenizer(CONTEXT_ADAPTER.base.fetch(Task()))
    labelled = context_encoder.LabelledWording.of(read_show(podcasts, "a")[0], tokenizer)
    rows = [np.flatnonzero(column).tolist() for column in labelled.roles.T]
    assert dict(zip(ROLES, rows, strict=True)) == {
        "chapter": [12, 24],
        "start": [1, 25],
        "end": [8, 33],
        "inside": [*range(1, 9), *range(25, 34)],
        "good": [*range(25, 34)],
        "best": [*range(25, 34)],
        "turn": [*range(0, 36, 3)],
    }


@pytest.mark.slow
def test_rebuilding_writes_an_adapter_and_a_model(podcasts, stubbed, tmp_path, monkeypatch):
    for show, shorts in (("a", SHORTS), ("b", SHORTS[1:]), (TEST_SHOWS[0], SHORTS[:1])):
        save_labelled_show(podcasts / f"{show}.jsonl.gz", shorts=shorts)
    shipped, adapter = load_file(CONTEXT_ADAPTER.path), tmp_path / "context.safetensors"
    save_stories_model(path := tmp_path / "stories.safetensors", small_model(), [])
    monkeypatch.setattr(rebuild, "SHIPPED_STORIES", path)
    monkeypatch.setattr(rebuild, "CONTEXT_ADAPTER", replace(CONTEXT_ADAPTER, path=adapter))
    monkeypatch.setattr(AnalysisStore, "for_user", lambda: stubbed)
    # It would stay on for the tests that follow.
    monkeypatch.setattr(torch, "set_flush_denormal", lambda _: None)
    shorten(monkeypatch, context_encoder, "_CONFIG", 2)
    shorten(monkeypatch, recipes, "_BAN_CONFIG", 2)
    shorten(monkeypatch, recipes, "JUDGE_CONFIG", 2)

    rebuild.shorts(tmp_path)
    trained, model = load_file(adapter), load_stories_model(str(path))
    assert {n: t.shape for n, t in trained.items()} == {n: t.shape for n, t in shipped.items()}
    assert all(tensor.any() and tensor.isfinite().all() for tensor in trained.values())
    assert all(tensor.isfinite().all() for tensor in model.network.shorts.parameters())
    assert (len(model.network.shorts.bans), len(model.trained_on)) == (2, 2)


@pytest.mark.slow
def test_rebuilding_the_second_look_gives_an_adapter_like_the_shipped_one(tmp_path, monkeypatch):
    (tmp_path / "podcasts").mkdir()
    save_labelled_show(tmp_path / "podcasts" / "show.jsonl.gz", id="one")
    grades = " ".join(f"{row * SENTENCE_SECONDS}:{row % 3}" for row in range(32))
    (labels := tmp_path / "labels.csv").write_text(f"show,episode,openings\nshow,one,{grades}\n")
    monkeypatch.setattr(openings, "LABELS", labels)
    monkeypatch.setattr(torch, "set_flush_denormal", lambda _: None)

    (episode,) = read_show(tmp_path / "podcasts", "show")
    fifth = openings.read_openings(tmp_path / "podcasts")[4]
    assert fifth == ([sentence.text for sentence in episode.sentences[4:7]], 1)

    rebuild.openings(tmp_path, output=tmp_path / "adapter.safetensors")
    trained, shipped = load_file(tmp_path / "adapter.safetensors"), load_file(OPENINGS_ADAPTER.path)
    assert {n: t.shape for n, t in trained.items()} == {n: t.shape for n, t in shipped.items()}
    assert all(tensor.any() and tensor.isfinite().all() for tensor in trained.values())
