"""Tests when cutaways start and end."""

import random
from itertools import pairwise

import pytest

from nextcut_engine.cutaways.schedule import Schedule, Slot


def times(*slots, cuts=()):
    schedule = Schedule()
    for slot in slots:
        if schedule.has_room(slot):
            schedule.add(slot)
    return list(schedule.times(cuts))


def test_a_cutaway_comes_just_before_its_word_and_ends_with_the_sentence():
    assert times(Slot.on_words((11, 11.5), (10, 14.5))) == [pytest.approx((10.6, 14.7))]


def test_it_starts_earlier_for_the_last_word_but_never_before_the_sentence():
    assert times(Slot.on_words((14, 14.5), (10, 14.5))) == [pytest.approx((12.5, 15))]
    assert times(Slot.on_words((10.2, 11), (10, 11))) == [pytest.approx((10, 12.5))]


def test_two_make_room_for_each_other_and_a_third_is_left_out():
    first, second = Slot.on_words((11, 11.5), (10, 14)), Slot.on_words((15, 15.5), (14.2, 18))
    between = Slot.on_words((13, 13.5), (10, 14))
    assert times(first, second, between) == [
        pytest.approx((10.6, 12.7)),
        pytest.approx((14.8, 18.2), abs=0.11),
    ]


def test_three_sentences_of_three_seconds_get_one_each():
    slots = [Slot.on_words((at + 1.5, at + 2), (at, at + 2.7)) for at in (10, 13, 16)]
    assert len(times(*slots)) == 3


def test_it_is_left_out_rather_than_pushed_onto_the_next_sentence():
    first, second = Slot.on_words((10, 10.5), (10, 12)), Slot.on_words((13.6, 14), (12.2, 14))
    assert len(times(first, second)) == 1


def test_it_is_stretched_over_a_cut_that_is_near():
    assert times(Slot.on_words((11, 11.5), (10, 13.5)), cuts=[14.5]) == [
        pytest.approx((10.6, 14.8))
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_talk_keeps_the_limits(seed):
    rng, schedule = random.Random(seed), Schedule()
    for _ in range(60):
        word = rng.uniform(5, 200)
        sentence = word - rng.uniform(0, 5), word + rng.uniform(0.4, 8)
        slot = rng.choice([Slot.on_words((word, word + 0.4), sentence), Slot.on_cut(word)])
        if schedule.has_room(slot):
            schedule.add(slot)
    found = list(schedule.times(sorted(7.3 * n % 200 for n in range(40))))
    assert len(found) > 15
    for slot, (start, end) in zip(schedule.slots, found, strict=True):
        assert slot.earliest_start - 1e-6 <= start <= slot.latest_start + 1e-6
        assert 2 < end - start <= 5 + 1e-6
    assert min(after[0] - before[1] for before, after in pairwise(found)) >= 1.5
