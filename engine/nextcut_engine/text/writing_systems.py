"""Tells which script a text is in, and writes it in capitals by that script's rules."""

import re
import unicodedata
from collections import Counter

from fontTools.unicodedata import script

# The ISO 15924 codes of digits, punctuation and accents, which belong to no script of their own.
_SHARED = ("Zyyy", "Zinh", "Zzzz")
_KANA, _HANGUL = re.compile("[\u3040-\u30ff]"), re.compile("[\uac00-\ud7a3]")
_TURKISH = re.compile("[\u0131\u0130\u011f]")
_GREEK_ACCENT = re.compile("(?<=[\u0391-\u03a9\u0308])\u0301")


def script_of(char: str) -> str | None:
    """Returns the ISO 15924 code of a character's script, or None if all scripts share it.

    Kana count as Han, since Japanese mixes them within a word.
    """
    code: str = script(char)
    return None if code in _SHARED else "Hani" if code in ("Hira", "Kana") else code


def main_script(text: str) -> str | None:
    """Returns the script that most of a text is in."""
    counts = Counter(filter(None, map(script_of, text)))
    # A Han character says about as much as three letters.
    return max(counts, key=lambda code: counts[code] * (3 if code == "Hani" else 1), default=None)


def han_language(text: str) -> str:
    """Returns the language of a text's Han characters: `ja`, `ko`, `zh-Hant` or `zh-Hans`."""
    if _KANA.search(text):
        return "ja"
    if _HANGUL.search(text):
        return "ko"
    traditional, simplified = (len(text.encode(name, "ignore")) for name in ("big5", "gb2312"))
    return "zh-Hant" if traditional > simplified else "zh-Hans"


def is_turkish(text: str) -> bool:
    """Returns whether a text has more of the letters that only Turkish has than a name would."""
    return len(_TURKISH.findall(text)) > len(text) / 100


def to_capitals(text: str, turkish: bool) -> str:
    """Returns the text in capitals. The Turkish i keeps its dot, and Greek loses its accents."""
    dotted = text.replace("i", "\u0130") if turkish else text
    # The capital of the micro sign looks like the M of mega.
    capitals = "\u00b5".join(part.upper() for part in dotted.split("\u00b5"))
    return unicodedata.normalize(
        "NFC", _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", capitals))
    )
