"""Tests which passages count as earlier takes, by their words."""

import pytest

from nextcut_engine.text.filler_words import is_filler_word
from nextcut_engine.tightening.takes import Likeness, compare_takes, lacks_opening


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Let the dough rest for an hour.", "Let the dough rest for an hour. Then bake it."),
        (
            "So, um, let the dough just rest for an hour.",
            "Now let the dough rest for a whole hour.",
        ),
        (
            "It probably sound quite different than before.",
            "This probably sounds different than before.",
        ),
        ("The oven should be", "The oven should be as hot as it goes."),
        ("Most people make a bread", "Most people make their bread in a cold oven."),
        ("The oven should be as h", "The oven should be as hot as it goes."),
        ("The oven should be co-", "The oven should be hot."),
        ("Bake it for fifty minutes, sorry.", "Bake it for forty minutes."),
        ("Bake it for ages. Let me try that again.", "Bake it for forty minutes."),
        ("Der Teig muss eine Stunde ruhen.", "Der Teig muss eine Stunde ruhen, dann backen wir."),
        ("今天我们来学习怎么做面包。", "今天我们来学习怎么做面包。首先要面粉。"),
    ],
)
def test_a_passage_that_is_said_again_is_a_retake(earlier, later):
    assert compare_takes(earlier, later) is Likeness.RETAKE


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("We shall walk in the hills,", "we shall walk in the streets."),
        (
            "Add two cups of flour to the bowl and stir.",
            "Add two cups of sugar to the bowl and stir.",
        ),
        ("Turn the left switch on and wait a bit.", "Turn the left switch off and wait a bit."),
        ("The first loaf takes 40 minutes to bake.", "The first loaf takes 400 minutes to bake."),
        ("Prices will increase in the coming year.", "Prices will decrease in the coming year."),
        ("Some say the bread is done by then.", "Some say the bread is not done by then."),
        ("I am the one who bakes the bread here.", "You are the one who bakes the bread here."),
        ("The bread is done after forty minutes?", "The bread is done after forty minutes."),
        ("Thank you so much.", "Thank you so much."),
        ("I have a plan.", "I have a plan that cannot fail."),
        ("Never leave the oven alone. I repeat:", "Never leave the oven alone."),
        ("This is the video you would see", "on Android. This is the video you would see on iOS."),
        ("We are sorry.", "We are closed today."),
        ("We went to Rome, sorry to say.", "We went to Paris next."),
        ("", "Nothing came before."),
        ("Nothing comes after.", ""),
    ],
)
def test_a_list_an_answer_and_rhetoric_are_no_retakes(earlier, later):
    assert compare_takes(earlier, later) is not Likeness.RETAKE


def test_the_full_stop_that_whisper_puts_after_a_clip_does_not_finish_it():
    takes = "The oven should be.", "The oven should be hot."
    assert compare_takes(*takes) is Likeness.SIMILAR
    assert compare_takes(*takes, may_be_unfinished=True) is Likeness.RETAKE


@pytest.mark.parametrize(
    ("earlier", "later", "is_lacking"),
    [
        ("Your oven should be as hot", "be as hot as it goes. Your oven needs time.", True),
        ("So the oven should be hot,", "oven should be clean.", False),
        ("The first loaf takes an hour.", "The second loaf takes an hour.", False),
        ("Nothing comes after.", "", False),
    ],
)
def test_a_transcript_that_runs_two_takes_together_lacks_an_opening(earlier, later, is_lacking):
    assert lacks_opening(earlier, later) is is_lacking


@pytest.mark.parametrize(
    ("word", "in_english", "elsewhere"),
    [
        *(
            (word, True, True)
            for word in (" Uh,", " umm...", " ähm", " euh", " эм", "えーと", "呃")
        ),
        *((word, True, False) for word in (" um", " Er,", " erm")),
        *((word, False, False) for word in (" uh-huh", " ER", " err", " eu", " Ehe", " hum", " a")),
    ],
)
def test_a_filler_of_one_language_is_a_word_in_another(word, in_english, elsewhere):
    assert (is_filler_word(word, True), is_filler_word(word, False)) == (in_english, elsewhere)
