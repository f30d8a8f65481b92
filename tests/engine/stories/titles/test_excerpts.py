"""Tests how a story is condensed for the title model."""

import numpy as np

from nextcut_engine.stories.titles.excerpts import excerpt_of, prompt_for


def test_a_long_story_gives_its_opening_and_its_typical_sentences_in_order():
    sentences = [f"Sentence {n} has ten words if you count them all." for n in range(100)]
    is_typical = [n >= 30 for n in range(100)]
    excerpt = excerpt_of(sentences, np.eye(2, dtype=np.float32)[np.int8(is_typical)])
    assert excerpt == " ".join([*sentences[:7], *sentences[30:49]])


def test_hesitations_stutters_and_overlong_words_are_left_out():
    sentences = ["Um, so I, I like the the oven, you know, hot.", f"It is {'x' * 10_000} too cold."]
    assert excerpt_of(sentences, np.ones((2, 4))) == "so I like the oven, hot. It is too cold."


def test_a_story_that_is_all_of_a_recording_is_neither_its_opening_nor_its_ending():
    places = (True, False), (False, True), (False, False), (True, True)
    parts = [prompt_for("Text.", *place).split()[5] for place in places]
    assert parts == ["opening", "ending", "part", "part"]
