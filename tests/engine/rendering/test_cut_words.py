"""Tests that a word which is heard stays in the captions, even if it was timed inside a cut."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.rendering import cut_words
from nextcut_engine.rendering.cut_words import move_words_out_of_cuts
from nextcut_engine.rendering.kept_ranges import end_to_end
from nextcut_engine.text.words import distribute_words, join_words, split_words
from nextcut_proto.time import Span


@pytest.mark.parametrize(
    ("cut", "next_word_at", "expected"),
    [
        (" um,", 5, "Well. then bake"),
        (" And", 4, "Well. And then bake"),
        (" Let it rest and", 6, "Well. Let it rest and then bake"),
        (" Let it rest and", 4, "Well. then bake"),
    ],
    ids=["a filler", "a word on a filler", "a take written once", "words that are really cut"],
)
def test_the_captions_have_the_words_that_are_heard(cut, next_word_at, expected):
    parts = (" Well.", 0, 2), (cut, 2, 4), (" then bake", next_word_at, 8)
    words = [w for text, *times in parts for w in distribute_words(split_words(text), *times)]
    kept = [Span(Fraction(0), Fraction(2)), Span(Fraction(4), Fraction(8))]
    moved = move_words_out_of_cuts(words, kept, SimpleNamespace(is_pause=np.zeros(400, bool)))
    assert join_words(w for part in end_to_end(kept) for w in part.moved_words(moved)) == expected


def test_a_struck_word_is_not_taken_for_one_that_was_timed_on_a_filler(monkeypatch):
    words = distribute_words(split_words(" It is not true."), 0, 4)
    monkeypatch.setattr(cut_words, "timed_words", lambda *_: words)
    analysis = SimpleNamespace(features=SimpleNamespace(is_pause=np.zeros(400, bool)))
    whole, struck = (
        Span(Fraction(0), Fraction(4)),
        Span(Fraction(words[2].start), Fraction(words[2].end)),
    )
    heard = cut_words.heard_words(None, analysis, whole, whole.without([struck]), None, [struck])
    assert join_words(heard) == "It is true."
