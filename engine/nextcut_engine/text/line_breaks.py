"""Where a line or a caption may break: at a space, or between phrases in scripts without spaces."""

import re
from functools import cache

import budoux

from nextcut_engine.text.words import UNSPACED, split_words

_KANA, _HAN, _THAI = (
    re.compile(f"[{letters}]") for letters in ("\u3040-\u30ff", "\u3400-\u9fff", "\u0e00-\u0e7f")
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
# French sets these off with a space, and yet no line starts or ends with one.
_CLOSES = re.compile(
    r"\s*[!?:;%\u20ac\u00bb\u203a\u2026\u3001\u3002\uff01\uff0c\uff1f\u300d\u300f\uff09]+\W*$"
)
_OPENS = re.compile(r"[\u00ab\u2039\u300c\u300e\uff08]$")


def unbroken_parts(text: str) -> list[str]:
    """They add up to the text. Each has the space before it."""
    parts: list[str] = []
    is_japanese = bool(_KANA.search(text))
    for run in re.findall(r"[ \n]*[^ \n]+", text):
        for part in _phrases(run, is_japanese) if _UNSPACED.search(run) else [run]:
            if parts and _belongs_to(parts[-1], part):
                parts[-1] += part
            else:
                parts.append(part)
    return parts


def _belongs_to(before: str, part: str) -> bool:
    is_thousands = before[-1].isdigit() and re.match(r" \d{3}(?!\d)", part)
    return bool(_CLOSES.match(part) or _OPENS.search(before) or not before.strip() or is_thousands)


def _phrases(text: str, is_japanese: bool) -> list[str]:
    if is_japanese or _HAN.search(text) or _THAI.search(text):
        language = "japanese" if is_japanese else "thai" if _THAI.search(text) else "chinese"
        return _whole_latin_words(_parser(language).parse(text))
    return split_words(text)


def _whole_latin_words(phrases: list[str]) -> list[str]:
    whole = phrases[:1]
    for phrase in phrases[1:]:
        if (whole[-1][-1] + phrase[0]).isascii():
            whole[-1] += phrase
        else:
            whole.append(phrase)
    return whole


@cache
def _parser(language: str) -> budoux.Parser:
    if language == "chinese":
        return budoux.load_default_simplified_chinese_parser()
    if language == "thai":
        return budoux.load_default_thai_parser()
    return budoux.load_default_japanese_parser()
