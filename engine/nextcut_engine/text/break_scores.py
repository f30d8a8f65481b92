"""Judges how natural a break between two spoken words is, for captions of a few words."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nextcut_engine.text.words import Word
from nextcut_engine.text.writing_systems import script_of

# For each language: the words that belong with the next word, such as articles and prepositions;
# those that belong with the word before, such as postpositions and particles; and other words that
# often open a phrase.
_FUNCTION_WORDS = {
    "en": (
        "a an the my your our their his its of to in on at for with from by about into and or but "
        "because if than as when which who i we they he she i'm we're you're they're i've we've "
        "i'll we'll very every mr mrs ms dr",
        "it me him us them up out off ago percent",
        "that is was are were has have had will would can so then what how why where like",
    ),
    "de": (
        "der die das den dem des ein eine einen einem einer eines mein meine dein deine unser "
        "unsere kein keine in im am zu zum zur mit von vom für bei beim nach aus auf über und oder "
        "aber weil dass wenn ob als sehr herr frau dr",
        "prozent",
        "ist war sind hat haben wird werden kann nicht",
    ),
    "fr": (
        "le la les un une des du de au aux à en dans sur pour par avec sans et ou mais que qui si "
        "je tu il ils on ne se ce cette ces mon ma mes ton ta tes son sa ses notre votre très",
        "pas",
        "est sont c'est",
    ),
    "es": (
        "el la los las un una unos unas de del a al en con por para sin y o pero que si porque "
        "cuando mi mis tu tus su sus se me te lo le no muy",
        "",
        "es son está",
    ),
    "pt": (
        "o a os as um uma de do da dos das em no na nos nas ao com por para sem e ou mas que se "
        "porque quando meu minha seu sua não eu muito",
        "",
        "é são está",
    ),
    "it": (
        "il lo la i gli le un una uno di del della dei a al alla in nel nella da con su per e o ma "
        "che se perché quando mi ti si ci non molto",
        "",
        "è sono",
    ),
    "nl": (
        "de het een van in op aan met voor naar bij uit en of maar dat als omdat mijn onze",
        "",
        "is zijn was",
    ),
    "ru": (
        "в на с к у о из за по до от для без и а но или что если когда не мой наш",  # noqa: RUF001
        "же ли бы",
        "это как",
    ),
    "ar": ("في من إلى على عن مع أن إن لا لم لن قد هذا هذه أو ثم لكن الذي التي كل", "", ""),
    "he": ("של את על עם אל לא כי אם אבל או כל", "הזה הזאת", ""),
    "hi": ("और या लेकिन कि एक इस उस अगर", "का की के को में से ने पर है हैं था थी थे ही भी लिए", ""),
    "th": ("ที่ และ แต่ ของ ใน กับ จะ การ ความ ไม่ เพื่อ", "ครับ ค่ะ คะ นะ แล้ว ๆ นี้", ""),
    "zh": (
        "在 和 把 被 对 从 跟 很 不 一个 这个",
        "的 了 吗 呢 吧 啊 着 过 们",
        "因为 但是 如果 是",
    ),
}
_CLAUSE_END = re.compile(r"[,;:\u2013\u2014\u2026\u3001\uff0c\uff1a\uff1b\u060c\u061b]\W*$")
# A pause of this length is as good a break as a comma.
_CLEAR_PAUSE_SECONDS = 0.4


def break_scores(words: Sequence[Word]) -> list[float]:
    """Scores the break after each word but the last: 1 at a comma, 0 anywhere, -1 after `the`."""
    keys = [_key(word) for word in words]
    leading, trailing, opening = max(
        ([set(names.split()) for names in lists] for lists in _FUNCTION_WORDS.values()),
        key=lambda lists: sum(key in names for names in lists for key in keys),
    )
    scores = []
    for index, (word, following) in enumerate(pairwise(words)):
        key, next_key = keys[index : index + 2]
        if _CLAUSE_END.search(word.text) or _is_thai_space(word, following):
            score = 1.0
        elif key in leading or next_key in trailing:
            score = -1.0
        elif next_key in leading | opening or key in trailing:
            score = 0.3
        elif key[-1:].isdigit() or next_key[:1].isdigit() or _is_name(word, following):
            score = -0.6
        else:
            # The word after an article is often an adjective, which its noun follows.
            score = -0.4 * (index > 0 and keys[index - 1] in leading)
        pause = max(0, following.start - word.end) / _CLEAR_PAUSE_SECONDS
        scores.append(min(1, score + min(1, pause)))
    return scores


def _key(word: Word) -> str:
    return word.text.strip(' .,!?"\u3002\uff0c\u0964').lower().replace("\u2019", "'")


def _is_name(word: Word, following: Word) -> bool:
    return word.text.istitle() and following.text.istitle()


def _is_thai_space(word: Word, following: Word) -> bool:
    """Returns whether a space parts two Thai words, where it does the work of a comma."""
    letters = word.text[-1:] + following.text[1:2]
    return following.text.startswith(" ") and {*map(script_of, letters)} == {"Thai"}
