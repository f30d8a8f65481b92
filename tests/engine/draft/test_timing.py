"""Tests how lengths become cuts, and which sentences and lines set them."""

from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

from clips import NTSC
from nextcut_engine.draft.passages import passages_in
from nextcut_engine.draft.script import lines_of
from nextcut_engine.draft.speech import is_same_piece
from nextcut_engine.draft.timing import Length, fit_cuts
from nextcut_engine.text.sentences import Sentence
from nextcut_engine.text.words import Word
from nextcut_proto.time import Span

WHOLE = Span(F(0), F(60))


def sentences(*rows):
    return [Sentence((Word(start, end, text),), True) for start, end, text in rows]


@pytest.mark.parametrize("seed", range(5))
def test_cuts_add_up_on_frames_and_keep_every_limit(seed):
    rows = np.sort(np.random.default_rng(seed).uniform(1, 8, (20, 3)))
    cuts = fit_cuts([Length(*row) for row in rows.tolist()], F(0), F(90), NTSC)
    assert abs(cuts[-1] - 90) <= 1 / NTSC / 2
    for (start, end), (shortest, _, longest) in zip(pairwise([0, *cuts]), rows, strict=True):
        assert (end * NTSC).denominator == 1
        assert shortest - 1 / NTSC <= end - start <= longest


def test_stretching_keeps_the_rhythm_and_stops_at_the_limits():
    lengths = [Length(1, 2, 5), Length(1, 4, 7)]
    assert fit_cuts(lengths, F(10), F(19), F(25)) == [13, 19]
    assert fit_cuts(lengths, F(0), F(60), F(25)) == [5, 12]


def test_a_passage_takes_the_last_of_two_tries_and_half_of_each_pause():
    said = sentences(
        (1, 3, "Today we go to the, the coast."),
        (3.4, 5, "Today we go to the coast."),
        (5.2, 8, "It takes an hour."),
        (8.6, 10, "Let us start."),
    )
    first = next(passages_in(said, WHOLE, WHOLE, [], wanted_seconds=4, room=30))
    assert first.texts == ("Today we go to the coast.", "It takes an hour.")
    assert first.bounds == Span(F("3.2"), F("8.3"))
    later = next(passages_in(said, WHOLE, WHOLE, first.texts, wanted_seconds=4, room=30))
    assert later.texts == ("Let us start.",)


def test_a_freely_worded_retake_is_the_same_piece():
    first = sentences(
        (0, 9, "Welcome back, today we are driving up the coast to see the old port.")
    )
    again = sentences((0, 9, "Hi and welcome, today we drive along the coast to the old port."))
    other = sentences((0, 9, "The port was closed, so we had to look for a room in the town."))
    assert (is_same_piece(first, again), is_same_piece(first, other)) == (True, False)


def test_a_voice_overs_lines_cover_the_draft_and_none_is_a_flash():
    said = sentences(
        (0.2, 0.8, "Well."), (1, 4, "We sailed."), (5, 8, "We ate."), (9.5, 12, "Bye.")
    )
    lines = lines_of(said, F(10))
    assert [(line.text, line.end) for line in lines] == [
        ("Well. We sailed.", F("4.8")),
        ("We ate. Bye.", 10),
    ]
