"""How fillers are spelt, and how a text reads without them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.words import Word, split_off_punctuation

# None of these is a word in any language that we know of.
_FILLER = re.compile(
    "u+h+m*|umm+|ä+h+m*|öh+m*|h?eu+h+m*|eh+m+|eeh+m*|humm+|"
    "э+-?э+м*|эм+|え[ーぇ]+(?:っ?と)?|えっと|あのー+|呃+"
)
# "Um" is a word in German and Portuguese, and "er" in German, Dutch and Danish.
_ENGLISH_FILLER = re.compile("u+m|e+r|e+r+m+")
# Frequent words of English, and of those other languages. Neither has them from the other.
_ENGLISH = (
    "the and you that it this with they what have are but to not there if be just like know think "
    "yeah yes well okay right about because would can could do one my your from or which how"
)
_OTHER = (
    "der das und ist nicht ich sie wir ein eine einen zu mit auf für sich auch aber wie dass den "
    "dem es ja nur noch sehr von sagt geht wird "
    "que não é uma para por com em da de eu você mais muito foi isso ele ela e o os "
    "het een niet ik zijn van dat op maar ook geen nog wat "
    "og och ikke inte jeg jag det på til som vi du har af av en"
)
_ENGLISH_VOTES = dict.fromkeys(_ENGLISH.split(), 1) | dict.fromkeys(_OTHER.split(), -1)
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


def may_be_english(words: Sequence[Word]) -> Iterator[bool]:
    """Yields for each word whether it may be English, by the frequent words of its sentence.

    A language is heard for half a minute or more at a time, which misses a sentence in another.
    Where a sentence gives no clue, "um" and "er" count as English only alone or before a comma.
    """
    for sentence in sentences_of(words):
        parts = [split_off_punctuation(word.text.lower()) for word in sentence.words]
        votes = sum(_vote(core) for _, core, _ in parts)
        for _, core, after in parts:
            is_set_off = len(parts) == 1 or "," in after
            yield votes > 0 if votes else is_set_off or not _ENGLISH_FILLER.fullmatch(core)


def _vote(word: str) -> int:
    """Returns 1 for a word that speaks for English, and -1 for one that speaks against it."""
    is_english = word == "i" or re.search(r"['\u2019](s|t|m|re|ve|ll)$|...ing$|^th", word)
    return _ENGLISH_VOTES.get(word, int(bool(is_english)))


def without_fillers(words: Sequence[Word], is_english: bool) -> list[Word]:
    """Drops the fillers. One that starts or ends a sentence passes on its capital or its stop."""
    kept: list[Word] = []
    needs_capital = False
    for word, reads_as_english in zip(words, may_be_english(words), strict=True):
        before, core, after = split_off_punctuation(word.text)
        if not is_filler_word(word.text, is_english and reads_as_english):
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
