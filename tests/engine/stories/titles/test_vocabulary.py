"""Tests how sentences are split into dictionary words."""

import pytest

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.vocabulary import build_vocabulary
from nextcut_engine.text.word_spans import word_spans
from stub_encoders import StubEncoders


@pytest.fixture
def stub_store(tmp_path):
    return AnalysisStore(Cache(tmp_path, 10**8), encoders=StubEncoders())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("O'Brien doesn't like Node.js, or C++.", "O'Brien|doesn't|like|Node.js|or|C++"),
        ("L'inflation et l'Europe", "L'|inflation|et|l'|Europe"),
        ("Die Open-Source-Welt [lacht] zahlt 3,5", "Die|Open-Source-Welt|zahlt|3,5"),
        ("मिट्टी अच्छी है।", "मिट्टी|अच्छी|है"),
        ("家庭的Python问题。", "家庭|的|Python|问题"),
    ],
)
def test_words_stay_whole(text, expected):
    assert "|".join(text[start:end] for start, end in word_spans(text)) == expected


def test_a_word_is_listed_once_with_the_capitals_that_it_has_inside_a_sentence(stub_store):
    vocabulary = build_vocabulary(stub_store, ["Bread, in Paris.", "Bread is bread."], Task())
    assert sorted(vocabulary.words) == ["Paris", "bread", "in", "is"]
    assert vocabulary.is_joined.tolist() == [False, False, True, False, True, True]
    assert vocabulary.positions_in(range(1, 2)) == range(3, 6)
    assert vocabulary.text_at(1, 2) == "in Paris"


def test_a_second_run_needs_no_model(stub_store):
    build_vocabulary(stub_store, ["Bread needs flour."], Task())
    stub_store.encoders.calls.clear()
    build_vocabulary(stub_store, ["Bread needs flour."], Task())
    assert not stub_store.encoders.calls
