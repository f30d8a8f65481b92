"""Finds where a line of text may break: at spaces, or between phrases in scripts without spaces."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import cache

import budoux

from nextcut_engine.text.words import UNSPACED_SCRIPTS, split_words
from nextcut_engine.text.writing_systems import han_language

_HAN, _THAI = re.compile("[\u3400-\u9fff]"), re.compile("[\u0e00-\u0e7f]")
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
# No line may start with a closing mark or end with an opening one, even in French, which sets
# them off with a space.
_CLOSING_MARKS = re.compile(
    r"\s*[!?:;%\u20ac\u00bb\u203a\u2026\u060c\u061f\u0964\u0e46\u3001\u3002\uff01"
    r"\uff0c\uff1f\u300d\u300f\uff09]+\W*$"
)
_OPENING_MARK = re.compile(r"[\u00ab\u2039\u300a\u300c\u300e\u3010\uff08]$")
# Nor may one start with a small kana or a sign that lengthens or ends what comes before it, or end
# with a Thai or Lao vowel that is written before its consonant.
_NEVER_FIRST = re.compile(
    "[,.!?)\u3001\u3002\u3005\u300b\u300d\u300f\u3011\uff01\uff09\uff0c\uff1a\uff1b\uff1f\u30fc"
    "ぁぃぅぇぉっゃゅょァィゥェォッャュョ\u0e30\u0e32\u0e33\u0e46\u0eb0\u0eb2\u0eb3\u200d]"
)
_NEVER_LAST = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4\u200d]")
_VIRAMA = 9
# How many lines wide a part may be before it is split after a hyphen or within a script without
# spaces, and before it is split between any letters. Up to there, smaller text is the lesser evil.
_MAX_PHRASE_WIDTH, _MAX_WORD_WIDTH = 1.15, 2.3
# A longer part is too wide without being measured.
_MAX_PART_LENGTH = 64


def split_at_break_points(text: str) -> list[str]:
    """Splits text into the parts between which a line may break. Each keeps the space before it."""
    parts: list[str] = []
    language = han_language(text)
    for run in re.findall(r"[ \n]*[^ \n]+", text):
        for part in _split_into_phrases(run, language) if _UNSPACED.search(run) else [run]:
            if parts and _must_join(parts[-1], part):
                parts[-1] += part
            else:
                parts.append(part)
    return parts


def split_long_part(part: str, width_of: Callable[[str], float]) -> list[str]:
    """Splits a part that is far too wide, such as an address. `width_of` measures in lines."""
    width = math.inf if len(part) > _MAX_PART_LENGTH else width_of(part)
    if width <= _MAX_PHRASE_WIDTH:
        return [part]
    anywhere = [i for i in range(2, len(part)) if not _splits_syllable(part[i - 1], part[i])]
    allowed = [i for i in anywhere if part[i - 1] in "-/_" or _UNSPACED.search(part[i - 1 : i + 1])]
    if width > _MAX_WORD_WIDTH:
        allowed = allowed or anywhere or list(range(2, len(part)))
    if not allowed:
        return [part]
    # A change of script, as from katakana to Han, is likely the edge of a word.
    place = min(allowed, key=lambda i: abs(i - len(part) / 2) - 4 * _changes_script(part, i))
    return [*split_long_part(part[:place], width_of), *split_long_part(part[place:], width_of)]


def _changes_script(text: str, index: int) -> bool:
    before, after = (unicodedata.name(char, "")[:4] for char in text[index - 1 : index + 1])
    return before != after and after != "HIRA"


def _splits_syllable(before: str, after: str) -> bool:
    """Returns whether two characters belong together, as a consonant and its vowel sign do."""
    return bool(
        unicodedata.category(after).startswith("M")
        or unicodedata.combining(before) == _VIRAMA
        or _NEVER_FIRST.match(after)
        or _NEVER_LAST.match(before)
        or _OPENING_MARK.match(before)
    )


def _must_join(before: str, part: str) -> bool:
    """Returns whether a line may not break between two parts, as within `10 000` or before `!`."""
    is_thousands = before[-1].isdigit() and re.match(r" \d{3}(?!\d)", part)
    # After a sentence's end, a dash opens the next speaker's line.
    is_dash = before[-1].isalnum() and part.strip() in ("\u2013", "\u2014")
    return bool(
        _CLOSING_MARKS.match(part)
        or _OPENING_MARK.search(before)
        or not before.strip()
        or is_thousands
        or is_dash
        or (not part[0].isspace() and _splits_syllable(before[-1], part[0]))
    )


def _split_into_phrases(text: str, language: str) -> list[str]:
    """Splits Japanese, Chinese or Thai with BudouX, and other scripts into pairs of characters."""
    if _THAI.search(text):
        return _rejoin_latin_words(_parser("th").parse(text))
    if language == "ja" or _HAN.search(text):
        return _rejoin_latin_words(_parser(language).parse(text))
    return split_words(text)


def _rejoin_latin_words(phrases: list[str]) -> list[str]:
    """Merges phrases that were split between two ASCII characters, and so within a Latin word."""
    rejoined = phrases[:1]
    for phrase in phrases[1:]:
        if (rejoined[-1][-1] + phrase[0]).isascii():
            rejoined[-1] += phrase
        else:
            rejoined.append(phrase)
    return rejoined


@cache
def _parser(language: str) -> budoux.Parser:
    loaders = {
        "ja": budoux.load_default_japanese_parser,
        "th": budoux.load_default_thai_parser,
        "zh-Hant": budoux.load_default_traditional_chinese_parser,
    }
    return loaders.get(language, budoux.load_default_simplified_chinese_parser)()
