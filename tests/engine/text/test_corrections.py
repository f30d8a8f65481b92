from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextcut_engine.text.corrections.applying import correct_everywhere, correct_once
from nextcut_engine.text.corrections.differences import differences
from nextcut_engine.text.corrections.spelling import mend_terms
from nextcut_engine.text.words import Word, add_leading_space, join_words, split_words
from nextcut_proto.values import Correction


def spoken(text, seconds=0.3, delay=0.0):
    texts = split_words(add_leading_space(text))
    return [Word(delay + i * seconds, delay + (i + 1) * seconds, t) for i, t in enumerate(texts)]


@pytest.mark.parametrize(
    ("text", "heard", "written", "expected"),
    [
        ('Mowie, or "mowie".', "Mowie", "MAUI", 'MAUI, or "MAUI".'),
        ("Mowie's Mowies l'Mowie", "Mowie", "MAUI", "MAUI's Mowies l'MAUI"),
        ("I can, you can't", "can", "may", "I may, you can't"),
        ("don't use t", "t", "tea", "don't use tea"),
        ("using Donut, Bowie.", "donut bowie", ".NET MAUI", "using .NET MAUI."),
        ("a net and .net", ".net", ".NET", "a net and .NET"),
        ("in C sharp.", "C sharp", "C#", "in C#."),
        ("There dog, there cat", "there", "their", "Their dog, their cat"),
        ("an Apple a day", "Apple", "apple", "an apple a day"),
        ("York and New York", "York", "New York", "New York and New York"),
        ("So, um, we go um. Yes", "um", "", "So, we go. Yes"),
        ("a (b) c", "b", r"\1 $x", r"a (\1 $x) c"),
        ("今天天气很好。", "天气", "天氣啊", "今天天氣啊很好。"),
        ("我们用毛衣开发", "毛衣", "MAUI", "我们用MAUI开发"),
        ("कम कमी", "कम", "काम", "काम कमी"),
    ],
)
def test_a_correction_changes_whole_words_everywhere(text, heard, written, expected):
    words = spoken(text)
    correct_everywhere(words, Correction(heard, written))
    assert join_words(words) == expected
    correct_everywhere(words, Correction(heard, written))
    assert join_words(words) == expected
    assert all(a.start < a.end <= b.start + 1e-9 for a, b in pairwise(words))


def test_corrected_words_keep_their_times_speaker_and_cue():
    words = [Word(1, 2, " um", True, "Ann"), Word(2, 3, " Donut", False, "Ann"), Word(5, 6, " x")]
    correct_everywhere(words, Correction("um", ""))
    correct_everywhere(words, Correction("Donut", "dot net"))
    assert [(w.text, w.is_timed, w.speaker) for w in words[:2]] == [
        (" dot", True, "Ann"),
        (" net", False, "Ann"),
    ]
    assert (words[0].start, words[1].end, words[2].start) == (2, pytest.approx(3.35), 5)


@pytest.mark.parametrize(
    ("text", "delay", "expected"),
    [
        ("Mowie we use Mowie for apps", 0, "Mowie we use MAUI for apps"),
        # The times in a cue are estimates.
        ("Mowie we use Mowie for apps", 0.9, "Mowie we use MAUI for apps"),
        # Other speech models.
        ("Mowie we use Mow we for apps", 0, "Mowie we use MAUI for apps"),
        ("Mowie we use Maui, for apps", 0, "Mowie we use MAUI, for apps"),
        ("Mowie we use for apps", 9, None),
        ("so we use for apps", 0, None),
    ],
)
def test_a_timed_correction_finds_its_place_in_another_transcript(text, delay, expected):
    words = spoken(text, delay=delay)
    is_found = correct_once(words, Correction("Mowie", "MAUI", Fraction(105, 100), "use", "for"))
    assert (is_found, join_words(words)) == (expected is not None, expected or text)


def test_the_edge_of_the_transcript_counts_as_a_neighbour():
    words = spoken("Donut Bowie uses Donut Bowie.")
    assert correct_once(words, Correction("DonutBowie", "MAUI", Fraction(1), "uses", ""))
    assert correct_once(words, Correction("DonutBowie", "MAUI", Fraction(0), "", "uses"))
    assert join_words(words) == "MAUI uses MAUI."


_BEFORE = "So we use the the Mowie tool. It is good, and we like it a lot for all of our new apps."


def edit(text, edited):
    words = spoken(text)
    corrections = differences(words, edited)
    for correction in corrections:
        assert correct_once(words, correction)
    return words, corrections


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the the", "the"),
        ("Mowie", ".NET MAUI"),
        ("tool. It", "tool, it"),
        ("good, and", "good and"),
        ("It is", "Well, it really is"),
        ("It is", "Yes. It is"),
        ("So we", "We"),
        ("So we", "OK So we"),
        ("It is", "It is is"),
        ("So we", "So we we"),
        (" new apps.", "."),
        ("apps.", "apps. Bye!"),
        ("good,", "good \N{EN DASH}"),
    ],
)
def test_an_edited_transcript_becomes_corrections_that_can_be_applied_twice(old, new):
    edited = _BEFORE.replace(old, new)
    words, corrections = edit(_BEFORE, edited)
    assert join_words(words) == edited
    for correction in corrections:
        correct_once(words, correction)
    assert join_words(words) == edited


@settings(max_examples=300, deadline=None)
@given(
    st.dictionaries(
        st.integers(0, 19), st.sampled_from(["", "x", "the", "Y z.", "we a,"]), max_size=4
    )
)
def test_any_edit_is_reproduced(changes):
    tokens = [changes.get(index, token) for index, token in enumerate(_BEFORE.split())]
    edited = " ".join(filter(None, tokens))
    assert join_words(edit(_BEFORE, edited)[0]) == edited


def test_an_edit_in_a_script_without_spaces_changes_single_characters():
    words, corrections = edit("今天天气很好。我们去公园。", "今天天氣很好。我们一起去公园。")
    assert join_words(words) == "今天天氣很好。我们一起去公园。"
    assert [(c.heard, c.written) for c in corrections] == [("气", "氣"), ("们", "们一起")]


def test_another_text_is_no_edit():
    assert differences(spoken(_BEFORE), "The weather will be fine for all of this week.") is None


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("using .NET Maui.", ".NET MAUI", "using .NET MAUI."),
        ("we run Cubernetis here", "Kubernetes", "we run Kubernetes here"),
        ("on Git Hub or github", "GitHub", "on GitHub or GitHub"),
        ("ask Mark to mark it", "Marc", "ask Marc to mark it"),
        ("with Zoe Muller", "Zoë Müller", "with Zoë Müller"),
        ("open visual studio now", "Visual Studio", "open Visual Studio now"),
        ("Mark my words", "Marc", None),
        ("Rust never sleeps, and rust is red", "RUST", None),
        ("the net is up", ".NET", None),
        ("two Androids", "Android", None),
        ("in Austria", "Australia", None),
        ("ask Mario", "Maria", None),
        ("use Visual Studio to build", "Visual Studio Code", None),
        ("the RTX4080Ti card", "RTX4090Ti", None),
        ("it is visual. Studio two", "Visual Studio", None),
    ],
)
def test_terms_mend_near_misses_and_leave_other_words(text, term, expected):
    words = spoken(text)
    mend_terms(words, [term])
    assert join_words(words) == (expected or text)


def test_a_term_is_not_mended_into_another():
    words = spoken("both Marc and Mark")
    mend_terms(words, ["Marc", "Mark"])
    assert join_words(words) == "both Marc and Mark"
