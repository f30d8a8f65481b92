"""How fillers are spelt, and how a text reads without them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from nextcut_engine.text.words import Word, split_off_punctuation

# None of these is a word in any language that we know of.
_FILLER = re.compile(
    "u+h+m*|umm+|ä+h+m*|öh+m*|h?eu+h+m*|eh+m+|eeh+m*|humm+|"
    "э+-?э+м*|эм+|え[ーぇ]+(?:っ?と)?|えっと|あのー+|呃+"
)
# "Um" is a word in German and Portuguese, and "er" in German, Dutch and Danish.
_ENGLISH_FILLER = re.compile("u+m|e+r|e+r+m+")
# A single letter, a hum, or a vowel with little else, such as "I'm", "and", "the" and "uh-huh".
_VOWEL_AND_HUM = re.compile(
    r"\w|h?m+(?:-hmm)?|(?:t?h|[jd])?[aeiouyäöüàáãâèéêóõ\u0430\u043e\u0443эя']+[hr]?[mnмн]*[de]?(?:-\w+)?"
)


def is_filler_word(text: str, is_english: bool) -> bool:
    """Returns whether a word is a filler. One in capitals is an abbreviation, such as "ER"."""
    word = split_off_punctuation(text)[1]
    return not (word.isupper() and len(word) > 1) and bool(
        _FILLER.fullmatch(word.lower()) or (is_english and _ENGLISH_FILLER.fullmatch(word.lower()))
    )


def without_fillers(words: Iterable[Word], is_english: bool) -> list[Word]:
    """Drops the fillers. One that starts or ends a sentence passes on its capital or its stop."""
    kept: list[Word] = []
    needs_capital = False
    for word in words:
        before, core, after = split_off_punctuation(word.text)
        if not is_filler_word(word.text, is_english):
            # A word such as "iPhone" keeps its spelling.
            core = core.capitalize() if needs_capital and core.islower() else core
            kept.append(replace(word, text=before + core + after))
            needs_capital = False
        elif core.istitle():
            needs_capital = True
        elif kept and after.endswith(tuple(".?!")) and not kept[-1].text.endswith(tuple(".?!")):
            kept[-1] = replace(kept[-1], text=kept[-1].text.rstrip(",") + after)
    return kept


def sounds_like_filler(text: str) -> bool:
    """Returns whether a word, when it is drawn out, can be mistaken for a filler."""
    word = split_off_punctuation(text)[1].lower().replace("\u2019", "'")
    return _VOWEL_AND_HUM.fullmatch(word) is not None
