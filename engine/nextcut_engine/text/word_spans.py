"""Finds the dictionary words of a text, in any script."""

import re
import unicodedata
from collections.abc import Iterator

from nextcut_engine.text.line_breaks import split_at_break_points
from nextcut_engine.text.words import UNSPACED_SCRIPTS

# `\w` lacks the combining marks and joiners, without which Hindi, Thai or Persian falls apart.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_LETTER = rf"[\w{_MARKS}\u200c\u200d]"
_SPACED = rf"(?:(?![{UNSPACED_SCRIPTS}]){_LETTER})+"
_WORD = re.compile(
    # A note such as "[laughter]" is not speech.
    r"\[[^\[\]]*\]"
    rf"|(?P<unspaced>(?:(?=[{UNSPACED_SCRIPTS}]){_LETTER})+)"
    # The article of "l'inflation" is a word of its own, but "don't" and "O'Brien" are one word.
    r"|(?P<elided>[a-z]{1,5}['\u2019](?=\w{4})|[A-Z][a-z]{0,4}['\u2019](?=[^\WA-Z]{4}))"
    rf"|(?P<spaced>{_SPACED}(?:(?:[-.'\u2019&]|(?<=\d)[,:](?=\d)){_SPACED})*[-+#%]*)"
)
# BudouX knows no words of Lao, Burmese or Khmer, which are therefore split at spaces only.
_HAS_BUDOUX_MODEL = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each word. In Japanese and Korean it includes its particles."""
    for match in _WORD.finditer(text):
        if match.lastgroup == "unspaced" and _HAS_BUDOUX_MODEL.match(match[0]):
            start = match.start()
            for part in split_at_break_points(match[0]):
                yield start, start + len(part)
                start += len(part)
        elif match.lastgroup:
            yield match.span()
