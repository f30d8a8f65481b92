"""Turns spoken words into phrases, written as a style of captions shows them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nextcut_engine.text.break_scores import break_scores
from nextcut_engine.text.captions import split_at_sentences_and_pauses, split_into_parts
from nextcut_engine.text.directions import is_right_to_left
from nextcut_engine.text.words import Word, join_words
from nextcut_engine.text.writing_systems import is_turkish, main_script, to_capitals

_SCRIPTS_WITH_CAPITALS = ("Latn", "Cyrl", "Grek")
_BLANKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


@dataclass(frozen=True)
class Phrase:
    """A sentence, or a part of one between pauses. A line keeps each of its words whole."""

    # Each with the score of a break after it.
    words: tuple[tuple[Word, float], ...]
    right_to_left: bool


def phrases_of(words: Sequence[Word], in_capitals: bool) -> list[Phrase]:
    """Returns the words as phrases. Capitals are only for a text whose main script has them."""
    parts = split_into_parts([replace(word, text=printable(word.text)) for word in words])
    parts = [part for part in parts if part.text.strip()]
    text, scores = join_words(parts), iter([*break_scores(parts), 0.0])
    in_capitals, turkish = (
        in_capitals and main_script(text) in _SCRIPTS_WITH_CAPITALS,
        is_turkish(text),
    )

    def written(word: Word) -> Word:
        return replace(word, text=to_capitals(word.text, turkish)) if in_capitals else word

    return [
        Phrase(
            tuple((written(word), next(scores)) for word in phrase),
            is_right_to_left(join_words(phrase)),
        )
        for phrase in split_at_sentences_and_pauses(parts)
    ]


def printable(text: str) -> str:
    """Turns line breaks and control characters into spaces, and composes accents with letters."""
    return unicodedata.normalize("NFC", _BLANKS.sub(" ", text))
