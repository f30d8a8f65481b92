"""Orders the characters of a line that mixes right-to-left and left-to-right text."""

import unicodedata

from bidi import get_display

# The Unicode tag characters. The bidirectional algorithm ignores them, and moves each with the
# character before it.
_FIRST_TAG, _TAG_BASE = 0xE0020, 48


def is_right_to_left(sentence: str) -> bool:
    """Returns whether a sentence reads from the right, even if it starts with a Latin name."""
    words = [direction for word in sentence.split() if (direction := _direction_of(word))]
    return bool(words) and (words[0] == "R" or words.count("R") >= len(words) / 3)


def visual_order(line: str, right_to_left: bool) -> list[tuple[int, bool]]:
    """Returns each character's index from left to right, and whether it runs right to left.

    The line may have up to 2,304 characters.
    """
    # python-bidi gives only the reordered text. So each character takes two tags along, which
    # spell its index, and which come back swapped where the text was reversed.
    tagged = "".join(
        ("\u200b" if 0 <= ord(char) - _FIRST_TAG < 2 * _TAG_BASE else char)
        + chr(_FIRST_TAG + index // _TAG_BASE)
        + chr(_FIRST_TAG + _TAG_BASE + index % _TAG_BASE)
        for index, char in enumerate(line)
    )
    # Direction marks set the line's direction, and keep the last tags from counting as blanks.
    mark = "\u200f" if right_to_left else "\u200e"
    shown = str(get_display(mark + tagged + mark))
    tags = [tag for char in shown if 0 <= (tag := ord(char) - _FIRST_TAG) < 2 * _TAG_BASE]
    return [
        (min(pair) * _TAG_BASE + max(pair) - _TAG_BASE, pair[0] > pair[1])
        for pair in zip(tags[::2], tags[1::2], strict=True)
    ]


def _direction_of(word: str) -> str:
    """Returns `L` or `R` by the word's first letter, or nothing if it has no letter."""
    kinds = map(unicodedata.bidirectional, word)
    return next(("L" if kind == "L" else "R" for kind in kinds if kind in ("L", "R", "AL")), "")
