"""A subtitle, or a paragraph of a transcript."""

from dataclasses import dataclass

from nextcut_engine.text.words import Word


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str
    speaker: str = ""
    # Words or parts of words that the file times, which need not be spelt as in the text.
    tokens: tuple[Word, ...] = ()
