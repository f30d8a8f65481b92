"""Measures words, breaks them into lines, and sets those lines as a block of glyphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from nextcut_engine.rendering.captions.styles import Look
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.line_breaks import split_long_part
from nextcut_engine.text.shaping import Glyph, ShapedLine, ink_bounds, shape_line
from nextcut_engine.text.writing_systems import main_script

# The space between the letters and the edge of a plate or a box, in ems: across, and down.
PLATE_PADDING, BOX_PADDING = (0.5, 0.34), (0.18, 0.15)
# A word that is too wide is narrowed down to this much of its shape, and beyond that made smaller.
_MIN_NARROWING = 0.8
# Several words are narrowed only so little that it does not show.
_UNSEEN_NARROWING = 0.93
_SAMPLE_LETTERS = 20
# These scripts look smaller than Latin does at the same size.
_SCRIPT_SCALES = dict.fromkeys(("Arab", "Thai", "Laoo", "Deva", "Beng", "Guru", "Gujr"), 1.12)


@dataclass(frozen=True)
class Line:
    """The glyphs of each word of a line. Lengths are in ems, before the line is scaled."""

    words: tuple[tuple[Glyph, ...], ...]
    # Of the glyphs' ink.
    left: float
    width: float
    # Factors on the width and the height, which are under 1 if a word is too wide for the line.
    scale: tuple[float, float]


@dataclass(frozen=True)
class Block:
    """Lines of glyphs that are centred under one another. Lengths are in ems, but for `em`."""

    lines: tuple[Line, ...]
    # The font's size in pixels.
    em: float
    # How far most words reach above and below the baseline.
    ascent: float
    descent: float
    # From one baseline to the next.
    pitch: float
    # The whole height, with any outline, box or plate.
    height: float


class Typesetter:
    """Sets the words of one text in one look, in lines that fit into `width` pixels.

    `em` is the font's size in pixels. `line_width` is what a line may hold, in ems.
    """

    def __init__(
        self, words: Sequence[str], fonts: Fonts, look: Look, em: float, width: float
    ) -> None:
        self._fonts, self._look, self._widths = fonts, look, dict[str, float]()
        padding = PLATE_PADDING if look.plate_opacity else BOX_PADDING if look.has_box else (0, 0)
        self._margin = tuple(max(side, look.outline) for side in padding)
        em *= _SCRIPT_SCALES.get(main_script("".join(words)) or "", 1)
        # However large the text is asked to be, a line holds a short word.
        self.em = min(max(em, 1), width / 4)
        self.line_width = width / self.em - 2 * self._margin[0]
        # The letters are measured, since fonts' own metrics leave room for every script they have.
        samples = (self._shape([word[:_SAMPLE_LETTERS]]).words[0] for word in set(words))
        inks = [ink for glyphs in samples if (ink := ink_bounds(glyphs))]
        self._ascent = max(0.7, float(np.quantile([ink[3] for ink in inks] or [0], 0.8)))
        self._descent = max(0.0, float(np.quantile([-ink[1] for ink in inks] or [0], 0.8)))

    def height(self, lines: int) -> float:
        """Returns the height of a block of that many lines, in ems."""
        letters = lines * (self._ascent + self._descent) + (lines - 1) * self._look.leading
        return letters + 2 * self._margin[1]

    def width(self, words: Sequence[str]) -> float:
        """Returns about how wide a line of these words is, in ems."""
        total = 0.0
        for word in (words[0].lstrip(), *words[1:]):
            if word not in self._widths:
                self._widths[word] = self._shape([word]).width
            total += self._widths[word]
        return total

    def split_wide(self, word: str) -> list[str]:
        """Splits a word that is too wide for a line. Any other comes back whole."""
        return split_long_part(word, lambda text: self.width([text]) / self.line_width)

    def wrap(
        self, words: Sequence[str], scores: Sequence[float], max_lines: int
    ) -> list[tuple[int, int]] | None:
        """Returns the first and the end index of each line, or None if the words do not fit.

        The lines are as few as possible, of similar width, and broken where `scores` is high.
        A word that is too wide gets a line of its own.
        """

        def cost(lines: list[tuple[int, int]]) -> float:
            widths = [self.width(words[first:end]) / self.line_width for first, end in lines]
            return max(widths) - min(widths) - 0.4 * sum(scores[end - 1] for _, end in lines[:-1])

        for count in range(1, min(max_lines, len(words)) + 1):
            if fitting := list(self._wrappings(words, count)):
                return min(fitting, key=cost)
        return None

    def set(self, lines: Sequence[Sequence[str]], right_to_left: bool) -> Block:
        """Shapes the lines, and scales down any that is too wide."""
        fitted = tuple(self._set_line(words, right_to_left) for words in lines)
        pitch = self._ascent + self._descent + self._look.leading
        return Block(fitted, self.em, self._ascent, self._descent, pitch, self.height(len(lines)))

    def _set_line(self, words: Sequence[str], right_to_left: bool) -> Line:
        shaped = self._shape([words[0].lstrip(), *words[1:]], right_to_left).words
        left, _, right, _ = ink_bounds([glyph for word in shaped for glyph in word]) or (0, 0, 0, 0)
        across = self.line_width / max(right - left, self.line_width)
        return Line(shaped, left, right - left, (across, min(1, across / _MIN_NARROWING)))

    def _wrappings(self, words: Sequence[str], count: int) -> Iterator[list[tuple[int, int]]]:
        limit = self.line_width / _UNSEEN_NARROWING
        for breaks in combinations(range(1, len(words)), count - 1):
            lines = list(pairwise((0, *breaks, len(words))))
            if all(b - a == 1 or self.width(words[a:b]) <= limit for a, b in lines):
                yield lines

    def _shape(self, words: Sequence[str], right_to_left: bool = False) -> ShapedLine:
        return shape_line(words, self._fonts, right_to_left, self._look.word_spacing)
