"""Spells the user's names and terms as they gave them, where a transcript has nearly got them.

A wrong change is worse than a missed one, so an ordinary word is left alone: the term "Rust" does
not change "rust", and "Marc" does not change "mark".
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from nextcut_engine.text.corrections.applying import places_to_correct
from nextcut_engine.text.corrections.phrases import Passage, units_of
from nextcut_engine.text.words import Word
from nextcut_proto.values import Correction

# Letters that a recogniser cannot tell apart by ear.
_SAME_SOUND = (("ph", "f"), ("[cq]", "k"), ("y", "i"), ("z", "s"), (r"([a-z])\1", r"\1"))
# Shorter words must sound the same. Longer ones may differ in about one letter of seven.
_MIN_INEXACT_LETTERS, _MIN_SIMILARITY = 7, 0.85
_MAX_EXTRA_WORDS = 1


def mend_terms(words: list[Word], terms: Sequence[str]) -> None:
    """Respells the near misses of terms, in place."""
    by_first_letter = defaultdict(list)
    # The longest come first, so that ".NET MAUI" is found before "MAUI" is.
    for term in sorted(filter(units_of, terms), key=len, reverse=True):
        by_first_letter[_sound(units_of(term)[0])[:1]].append((term, units_of(term)))
    if not by_first_letter:
        return
    units, names = _units_and_names(words)
    known = {"".join(units_of(term)).casefold() for term in terms}
    misses: dict[str, str] = {}
    for index, unit in enumerate(units):
        for term, parts in by_first_letter.get(_sound(unit)[:1], ()) if unit else ():
            for count in range(max(1, len(parts) - 1), len(parts) + _MAX_EXTRA_WORDS + 1):
                heard = units[index : index + count]
                if all(heard) and _is_near_miss(heard, parts, names, known):
                    misses.setdefault(" ".join(heard), term)
    for phrase, term in sorted(misses.items(), key=lambda miss: -len(miss[0])):
        passage = Passage(words)
        places = [
            (first, end)
            for first, end in places_to_correct(passage, Correction(phrase, term))
            if units_of(passage.text[first:end]) == phrase.split()
        ]
        words[:] = passage.replaced(places, phrase, term)


def _units_and_names(words: Sequence[Word]) -> tuple[list[str], set[str]]:
    """Returns the words, with "" at each comma or stop, and those that are written as names.

    A name has a capital where no sentence starts.
    """
    units, names = [], set()
    for before, word in pairwise([Word(0, 0, "."), *words]):
        parts = units_of(word.text)
        units += parts if word.text[-1:] not in ".,!?;:" else [*parts, ""]
        names |= {part for part in parts if not part[before.text[-1:] in ".!?" :].islower()}
    return units, {name for name in names if name != name.lower()}


def _is_near_miss(heard: list[str], term: list[str], names: set[str], known: set[str]) -> bool:
    letters, is_name = "".join(heard).casefold(), any(word in names for word in heard)
    if letters == "".join(term).casefold():
        # Only a name or a phrase is spelt like "GitHub" or "visual studio".
        is_unusual = len(term) > 1 or not (term[0][1:].islower() or term[0].isupper())
        return is_name or (is_unusual and len(heard) == len(term))
    if letters in known or not is_name:
        return False
    if len(heard) != len(term):
        return _sound("".join(heard)) == _sound("".join(term))
    return all(map(_sounds_like, heard, term))


def _sounds_like(heard: str, wanted: str) -> bool:
    one, other = _sound(heard), _sound(wanted)
    if one == other or min(len(one), len(other)) < _MIN_INEXACT_LETTERS:
        return one == other
    # "Androids" and "Australian" are right as they are, and so is another version number.
    if one.startswith(other) or other.startswith(one) or re.search(r"\d", one + other):
        return False
    similarity = SequenceMatcher(None, one, other).ratio()
    return abs(len(one) - len(other)) <= 1 and similarity >= _MIN_SIMILARITY


@lru_cache(maxsize=10_000)
def _sound(word: str) -> str:
    """Returns a word without its case and accents, and with one letter for each sound."""
    sound = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
    for pattern, letter in _SAME_SOUND:
        sound = re.sub(pattern, letter, sound)
    return sound
