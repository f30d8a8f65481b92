"""Tests which stories the title model writes for, and which of its titles may be used."""

import pytest

from nextcut_engine.stories.titles import checks
from talks import BREAD, FOOTBALL, GERMAN, PLANETS

OTHER_LANGUAGES = [
    GERMAN,
    "Ik weet niet of het cloud hosting is of een eigen server, of dat we de backend in de browser "
    "draaien. Het is een proof of concept, en we hebben nog geen state of the art framework nodig.",
    "Aujourd'hui on va parler du machine learning et de la loi. On a un proof of concept, mais "
    "le but est de savoir si le time to market est bon pour nos clients, et pour leur business.",
    "Hoy vamos a hablar del software open source y de cómo el product manager decide el roadmap. "
    "No he visto Game of Thrones, pero me dicen que es lo mejor que se ha hecho en la televisión.",
    "To jest to, o czym dzisiaj mówimy, bo nasz nowy framework działa bardzo szybko i nie wymaga "
    "żadnej konfiguracji, a potem pokażę wam, jak to wdrożyć na serwerze w pięć minut.",
    "我们今天聊一聊 go to market 这个话题。然后再看看 proof of concept 是怎么做的。" * 6,
]


@pytest.mark.parametrize("text", [BREAD, PLANETS.upper(), FOOTBALL.replace(".", "")])
def test_english_is_recognised_however_it_is_written(text):
    assert checks.is_english(text)


@pytest.mark.parametrize("text", [*OTHER_LANGUAGES, "", "That is the end of it."])
def test_other_languages_with_english_terms_and_short_texts_are_not(text):
    assert not checks.is_english(text)


def test_a_story_in_two_languages_counts_as_the_main_one():
    assert checks.is_english(f"{BREAD} {PLANETS} {GERMAN}")
    assert not checks.is_english(f"{BREAD} {GERMAN} {GERMAN}")


@pytest.mark.parametrize(
    ("title", "is_grounded"),
    [
        ("Jupiter and its moons", True),
        ("Finding Venus without a telescope", True),
        ("Why astronomers count thousands of worlds", True),
        ("Neptune and its moons", False),
        ("Finding Neptune", False),
        ("What NASA knows", False),
        ("The 8 planets", False),
        ("The eight planets", False),
    ],
)
def test_a_title_has_no_name_or_number_that_the_story_lacks(title, is_grounded):
    assert checks.is_grounded(title, PLANETS) == is_grounded


@pytest.mark.parametrize(
    ("title", "said", "is_grounded"),
    [
        ("Boeing and its planes", "Airbus builds planes.", False),
        ("Beijing in winter", "The city is cold.", False),
        ("Turing's test", "A machine takes a test.", False),
        ("Browning and her poems", "Mrs Brown wrote poems.", False),
        ("Boeing and its planes", "I think boeing builds planes.", True),
        ("Choosing planes", "Airbus builds planes.", True),
        ("Kneading the dough", "Work it with your hands.", True),
        ("Kneading dough", "You knead it well.", True),
        ("Baking bread", "Bake it, or buy it baked.", True),
        ("Chopping onions", "You chop them first.", True),
        ("Frying onions", "They are fried in oil.", True),
        ("Everything about onions", "They are fried in oil.", True),
    ],
)
def test_a_first_word_in_ing_must_be_said_unless_it_is_no_name(title, said, is_grounded):
    assert checks.is_grounded(title, said) == is_grounded


@pytest.mark.parametrize("title", ["", "Planets and the planet Mars", "AI and AI", "x" * 71])
def test_an_empty_long_or_repetitive_title_is_refused(title):
    assert not checks.is_well_formed(title)
    assert checks.is_well_formed("The rings of Saturn and the moons of Jupiter")


def test_a_title_repeats_one_with_the_same_main_words():
    assert checks.repeats("The rings of Saturn", ["Mars", "Saturn and its ring"])
    assert not checks.repeats("The rings of Saturn", ["The moons of Saturn"])
    assert not checks.repeats("Vue 2", ["Vue 3"])
