"""Says which stories the title model can write for, and which of its titles may be used."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from nextcut_engine.stories.titles.gerunds import opens_with_gerund

MAX_TITLE_CHARACTERS = 70
_MIN_WORDS = 25
# These make up about a quarter of spoken English, and are hardly words in other languages.
_ENGLISH = frozenset(
    [
        "the",
        "and",
        "you",
        "that",
        "it",
        "this",
        "with",
        "they",
        "what",
        "have",
        "of",
        "are",
        "it's",
        "but",
        "to",
        "not",
        "there",
        "be",
        "can",
        "your",
        "which",
        "from",
    ]
)
# About half of the usual, so that a story in two languages is titled in the main one.
_MIN_ENGLISH_FRACTION = 0.12
# No word counts for more than this, since "of" is also Dutch, and "to" is Polish.
_MAX_WORD_FRACTION = 0.05
_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*")
_NUMBERS = frozenset(
    [
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "twenty",
        "thirty",
        "forty",
        "fifty",
        "hundred",
        "hundreds",
        "thousand",
        "thousands",
        "million",
        "millions",
        "billion",
        "billions",
    ]
)
# A title's first word has a capital whether or not it is a name. These are known to be none.
_OPENING = re.compile(
    r"An?|The|How|Why|What|When|Where|Who|Which|Is|Are|Do|Does|Can|Should|Will|From|"
    r"(?:Every|No|Some|Any)thing|Upcoming|"
    r"Introductions?|Wrap|Sponsors?|Advice|Tips|Pros|Benefits|Challenges|Lessons"
)


def is_english(text: str) -> bool:
    """Returns whether a text is mostly English, and long enough for the title model."""
    words = re.findall(r"[\w']+", text.casefold())
    # Scripts without spaces would otherwise count as a few long words.
    size = max(len(words), len(text) / 8)
    counts = Counter(word for word in words if word in _ENGLISH)
    common = sum(min(count, _MAX_WORD_FRACTION * size) for count in counts.values())
    return len(words) >= _MIN_WORDS and common >= _MIN_ENGLISH_FRACTION * size


def is_grounded(title: str, transcript: str) -> bool:
    """Returns whether every name and number in a title is also in the story's transcript."""
    spoken, words = _WORD.findall(transcript), _WORD.findall(title)
    if words and (_OPENING.fullmatch(words[0]) or opens_with_gerund(words, spoken)):
        words = words[1:]
    said = set(map(_singular, spoken))
    return all(_singular(word) in said for word in words if _is_name_or_number(word))


def is_well_formed(title: str) -> bool:
    """Returns whether a title is short enough, and says no word twice."""
    words = [_singular(word) for word in _WORD.findall(title) if len(word) > 3 or word.isupper()]
    return 0 < len(title) <= MAX_TITLE_CHARACTERS and len(set(words)) == len(words)


def repeats(title: str, others: Iterable[str]) -> bool:
    """Returns whether a title has the same main words as one of the others."""
    return _main_words(title) in map(_main_words, others)


# Each title is compared with all that came before it.
@lru_cache(maxsize=4096)
def _main_words(title: str) -> frozenset[str]:
    words = (_singular(w) for w in _WORD.findall(title) if len(w) > 3 or not w.islower())
    return frozenset(words) - {"the", "a", "an"}


def _is_name_or_number(word: str) -> bool:
    return not (word.isalpha() and word.islower()) or word in _NUMBERS


def _singular(word: str) -> str:
    return word.casefold().removesuffix("s")
