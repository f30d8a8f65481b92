"""Judges from their words whether a passage is an earlier take of the one that follows it.

Two takes that differ in one word look just like two items of a list. So a passage counts as a take
only if the next one says all that it says, or if the speaker says that it went wrong.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

import numpy as np

from nextcut_engine.text.filler_words import is_filler_word
from nextcut_engine.text.terms import tokens_of
from nextcut_engine.text.words import UNSPACED_SCRIPTS

# What a speaker says between two takes. Most of these count only if punctuation sets them off.
_ASIDE = re.compile(
    r"\b(?:(?:let me|let's|I'll) (?:try|start|do|say)\b[^.]{0,16}?\b(?:again|over)|scratch that|"
    r"je recommence|je reprends|oops)\b|重来|"
    r"(?<=[^\w\s])\s*(?:sorry|no,? wait|wait,? no|hang on|hold on|one more time|take two|noch ?mal|"
    r"entschuldigung|pardon|perdón|otra vez|de novo|desculpa|scusate|再来一次|もう一回)"
    r"(?=[^\w\s]|$)",
    re.IGNORECASE,
)
_MAX_ASIDE_WORDS = 10
# A take may lose these without losing anything that it says.
_SMALL_WORDS = frozenset(
    tokens_of(
        """a an the this that that's it it's i i'm we we're we'll you you're am is are will going
        gonna to of so and but well now okay ok alright right just really quite very actually
        basically also like lot der die das ein eine und le la les un une et el los las y o os e"""
    )
)
_FIRST_PERSON, _SECOND_PERSON = {"i", "i'm", "we", "we're"}, {"you", "you're"}
_NEGATION = re.compile(r"not?|never|\w+n't|cannot|nicht|kein\w*|nie|pas|não|nunca|non|не|不|没")
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
_CUT_OFF = ("-", "\u2013", "\u2014", "...", "\u2026")
_QUESTION_MARKS = ("?", "\uff1f")
_STOPS = (".", "!", "\u3002", "\uff01", *_QUESTION_MARKS)
# People repeat fewer words than this on purpose, as in "Thank you. Thank you."
_MIN_SENTENCE_WORDS, _MIN_FALSE_START_WORDS = 5, 3
_MIN_SIMILAR_SHARE, _MAX_CHANGED_SHARE, _MIN_SPELLING_SHARE = 0.5, 0.35, 0.8


class Likeness(Enum):
    """How a passage relates to the one that follows it."""

    UNRELATED = auto()
    # Much of it is said again, but it may be a list, an answer or rhetoric.
    SIMILAR = auto()
    RETAKE = auto()


@dataclass(frozen=True)
class _Differences:
    """How the tokens of a passage recur at the start of the next one."""

    said_again: list[str]
    # The earlier passage's other tokens: those before the last one that recurs, and those after.
    lost: list[str]
    lost_ending: list[str]
    # The later passage's other tokens: before the first one that recurs, between, and after.
    opening: list[str]
    gained: list[str]
    following: list[str]

    @classmethod
    def of(cls, first: list[str], second: list[str]) -> "_Differences":
        sides = first, second[: 2 * len(first) + 2]
        pairs = _common_tokens(*([_respell(token, first) for token in side] for side in sides))
        end, matched = max(pairs, default=-1) + 1, set(pairs.values())
        start, stop = min(matched, default=0), max(matched, default=-1) + 1
        return cls(
            said_again=[first[index] for index in pairs],
            lost=[token for index, token in enumerate(first[:end]) if index not in pairs],
            lost_ending=first[end:],
            opening=second[:start],
            gained=[second[index] for index in range(start, stop) if index not in matched],
            following=second[stop:],
        )

    @property
    def keeps_meaning(self) -> bool:
        """Whether the later passage says the same, up to the last token that recurs."""
        gained = self.opening + self.gained
        is_echo = _FIRST_PERSON.intersection(self.lost) and _SECOND_PERSON.intersection(gained)
        changes = max(len(self.lost), len(gained))
        return (
            _SMALL_WORDS.issuperset(self.lost)
            and changes <= _MAX_CHANGED_SHARE * (changes + len(self.said_again))
            and not is_echo
            and not any(map(_NEGATION.fullmatch, gained))
        )


def compare_takes(earlier: str, later: str, may_be_unfinished: bool = False) -> Likeness:
    """Compares a passage with what follows it, which may go on for longer.

    `may_be_unfinished` ignores a full stop after `earlier`, which Whisper puts after any clip.
    """
    take, has_aside = _without_aside(earlier)
    first, second = _spoken_tokens(take), _spoken_tokens(later)
    found = _Differences.of(first, second)
    is_similar = len(found.said_again) >= max(2, _MIN_SIMILAR_SHARE * len(first))
    # Other words before the repetition belong to the earlier passage, or are an aside.
    if not is_similar or not _SMALL_WORDS.issuperset(found.opening):
        return Likeness.UNRELATED
    if has_aside:
        return Likeness.RETAKE
    is_cut_off = take.endswith(_CUT_OFF)
    is_false_start = (
        bool(found.following)
        and (is_cut_off or may_be_unfinished or not take.endswith(_STOPS))
        and not _sentence_ends_after(later, len(second) - len(found.following))
    )
    if is_false_start:
        # Its last word may be broken off.
        ends_alike = len(found.lost_ending) <= 1 and all(
            is_cut_off or token in _SMALL_WORDS or found.following[0].startswith(token)
            for token in found.lost_ending
        )
    else:
        is_answered = take.endswith(_QUESTION_MARKS) and not set(later) & set(_QUESTION_MARKS)
        ends_alike = not found.lost_ending and not is_answered
    min_words = _MIN_FALSE_START_WORDS if is_false_start else _MIN_SENTENCE_WORDS
    is_retake = ends_alike and found.keeps_meaning and _word_count(found.said_again) >= min_words
    return Likeness.RETAKE if is_retake else Likeness.SIMILAR


def lacks_opening(earlier: str, later: str) -> bool:
    """Whether `later` repeats a passage only from some way in, without its first words."""
    first = _spoken_tokens(earlier)
    skipped = min(_common_tokens(first, _spoken_tokens(later)[: len(first)]), default=0)
    return not _SMALL_WORDS.issuperset(first[:skipped])


def _without_aside(text: str) -> tuple[str, bool]:
    """Returns a passage without a closing remark such as "sorry, again", and whether it had one."""
    for aside in _ASIDE.finditer(text):
        if aside.start() and _word_count(tokens_of(text[aside.start() :])) <= _MAX_ASIDE_WORDS:
            return text[: aside.start()].strip(), True
    return text.strip(), False


def _spoken_tokens(text: str) -> list[str]:
    return [token for token in tokens_of(text) if not is_filler_word(token, is_english=True)]


def _common_tokens(first: list[str], second: list[str]) -> dict[int, int]:
    """Pairs the indexes of the common subsequence with the most letters, as early as it goes."""
    letters = np.zeros((len(first) + 1, len(second) + 1), int)
    for row, token in enumerate(first):
        paired = (letters[row, :-1] + len(token)) * [token == other for other in second]
        letters[row + 1, 1:] = np.maximum.accumulate(np.maximum(letters[row, 1:], paired))
    pairs, row, column = {}, len(first), len(second)
    while letters[row, column]:
        if letters[row, column] == letters[row, column - 1]:
            column -= 1
        elif letters[row, column] == letters[row - 1, column]:
            row -= 1
        else:
            row, column = row - 1, column - 1
            pairs[row] = column
    return pairs


def _respell(token: str, known: list[str]) -> str:
    """Returns the first known token that is the same word but for an ending or a letter, if any."""
    for other in known:
        is_alike = other[:2] == token[:2] and (token + other).isalpha()
        if is_alike and SequenceMatcher(None, token, other).ratio() >= _MIN_SPELLING_SHARE:
            return other
    return token


def _sentence_ends_after(text: str, tokens: int) -> bool:
    """Whether a sentence of the text ends with its first so many tokens."""
    ends = re.finditer("|".join(map(re.escape, _STOPS)), text)
    return any(len(_spoken_tokens(text[: end.start()])) == tokens for end in ends)


def _word_count(tokens: list[str]) -> float:
    return sum(0.6 if _UNSPACED.match(token) else 1 for token in tokens)
