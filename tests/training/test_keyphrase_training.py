"""Tests the fitting of the model that chooses key phrases."""

import numpy as np
import pytest

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.keyphrases import KeyphraseTitler, load_keyphrase_model
from nextcut_engine.stories.titles.vocabulary import build_vocabulary
from nextcut_training.common.regression import fit_logistic_regression
from nextcut_training.titles.keyphrases import (
    TitledRecording,
    fit_keyphrases,
)
from stub_encoders import StubEncoders


def test_the_regression_recovers_its_coefficients():
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, (20_000, 2))
    labels = rng.random(20_000) < 1 / (1 + np.exp(-(features @ [1, -0.5] - 2)))
    fitted = fit_logistic_regression(features, labels, np.ones(20_000))
    assert fitted == pytest.approx([1, -0.5, -2], abs=0.1)


def test_a_fitted_model_knows_stop_words_and_titles_a_new_recording(tmp_path):
    store = AnalysisStore(Cache(tmp_path / "cache", 10**8), encoders=StubEncoders())
    rng = np.random.default_rng(0)
    nouns = ["".join(rng.choice(list("bcdfgklmprstaeiou"), 8)) for _ in range(40)]

    def recording():
        texts, chapters = [], []
        for subject in rng.permutation(nouns)[:12]:
            chapters.append((range(len(texts), len(texts) + 4), f"The {subject}"))
            texts += [f"So the {subject} is a {noun}." for noun in rng.choice(nouns, 4)]
        return TitledRecording("en", build_vocabulary(store, texts, Task()), chapters)

    fit_keyphrases([recording() for _ in range(10)], Task()).save(tmp_path / "model.json")
    model, unseen = load_keyphrase_model(tmp_path / "model.json"), recording()
    assert {"so", "the", "is", "a"} <= set(model.content.stop_words["en"])
    titler = KeyphraseTitler(unseen.vocabulary, model)
    hits = [titler.title(rows).lower().startswith(title[4:]) for rows, title in unseen.chapters]
    assert np.mean(hits) > 0.7
