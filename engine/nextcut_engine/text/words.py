"""The `Word` type, and functions that split, join, time and store words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Arrays

# Thai, Lao, Burmese, Khmer, kana and Han, which put no spaces between words.
UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_IS_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uffef]")
_WORD = re.compile(rf"\s*(?:[{UNSPACED_SCRIPTS}]{{1,2}}[^\w\s]*|[^\s{UNSPACED_SCRIPTS}]+)")


@dataclass(frozen=True, slots=True)
class Word:
    """A spoken word, with its start and end in seconds."""

    start: float
    end: float
    # Includes the space before the word, if its script uses spaces.
    text: str
    # False if the start was estimated from the word's position within a subtitle.
    is_timed: bool = True
    # Empty unless the transcript names who says it.
    speaker: str = ""

    @property
    def middle(self) -> float:
        """The time halfway between the word's start and its end."""
        return (self.start + self.end) / 2

    def shifted(self, seconds: float) -> "Word":
        """Returns a copy that is `seconds` later."""
        return replace(self, start=self.start + seconds, end=self.end + seconds)


def split_words(text: str) -> list[str]:
    """Splits text into words that each keep the whitespace before them.

    In a script without spaces, every two characters count as a word.
    """
    return _WORD.findall(text)


def add_leading_space(text: str) -> str:
    """Puts a space before the text, unless it is empty or starts in a script without spaces."""
    return text if not text or _IS_UNSPACED.match(text) else f" {text}"


def split_off_punctuation(text: str) -> tuple[str, str, str]:
    """Returns the spaces and punctuation before a word, the word itself, and those after it."""
    letters = [i for i, letter in enumerate(text) if unicodedata.category(letter)[0] not in "PZ"]
    first, end = (letters[0], letters[-1] + 1) if letters else (len(text), len(text))
    return text[:first], text[first:end], text[end:]


def merge_word_parts(words: Iterable[Word]) -> list[Word]:
    """Merges each word that has no space before it into the previous one, where spaces are used.

    Whisper gives `l'OCDE` and `3.5` in two such parts.
    """
    merged: list[Word] = []
    for word in words:
        junction = merged[-1].text[-1:] + word.text[:1] if merged else " "
        if " " in junction or _IS_UNSPACED.search(junction):
            merged.append(word)
        else:
            merged[-1] = replace(merged[-1], end=word.end, text=merged[-1].text + word.text)
    return merged


def join_words(words: Iterable[Word]) -> str:
    """Returns the words as one string."""
    return "".join(word.text for word in words).strip()


def distribute_words(texts: Sequence[str], start: float, end: float) -> list[Word]:
    """Returns words that share the time from `start` to `end` in proportion to their lengths.

    Only the first counts as timed, since the other starts are estimates.
    """
    offsets = np.cumsum([0, *(len(text) + 2 for text in texts)])
    times = (start + (end - start) * offsets / max(1, offsets[-1])).tolist()
    return [Word(times[i], times[i + 1], text, i == 0) for i, text in enumerate(texts)]


def to_arrays(words: Sequence[Word]) -> Arrays:
    """Packs words into a cache entry."""
    times = np.array([(w.start, w.end, w.is_timed) for w in words], float).reshape(-1, 3)
    text, speakers = (
        "\n".join(line.replace("\n", " ") for line in lines)
        for lines in ((word.text for word in words), (word.speaker for word in words))
    )
    return {"times": times, "text": text, "speakers": speakers}


def from_arrays(arrays: Arrays) -> list[Word]:
    """Unpacks the words that `to_arrays` packed."""
    texts, speakers = (str(arrays[name]).split("\n") for name in ("text", "speakers"))
    times = enumerate(arrays["times"].tolist())
    return [
        Word(start, end, texts[i], bool(timed), speakers[i]) for i, (start, end, timed) in times
    ]
