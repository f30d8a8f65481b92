"""Turns a line of text in any script into positioned glyphs, with HarfBuzz."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import uharfbuzz as hb

from nextcut_engine.text.directions import visual_order
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.writing_systems import script_of

# Left, bottom, right and top, in ems from the start of the baseline.
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Glyph:
    """A glyph of a font. `x` and `y` are ems to the right of the line's start and above it."""

    font: hb.Font
    number: int
    x: float
    y: float


@dataclass(frozen=True)
class ShapedLine:
    """The glyphs of each word of a line, and the line's width in ems."""

    words: tuple[tuple[Glyph, ...], ...]
    width: float


def shape_line(
    words: Sequence[str], fonts: Fonts, right_to_left: bool = False, word_spacing: float = 0
) -> ShapedLine:
    """Shapes words that `fonts` has prepared, leaving out the characters that no font has.

    `word_spacing` is added to each space, in ems.
    """
    text = "".join(words)
    owners = [index for index, word in enumerate(words) for _ in word]
    glyphs: list[list[Glyph]] = [[] for _ in words]
    code_points, x = [ord(char) for char in text], 0.0
    for font, is_reversed, indices in _runs(text, fonts, right_to_left):
        buffer = hb.Buffer()
        # The rest of the line is the run's context, so that Arabic joins across a change of font.
        buffer.add_codepoints(code_points, min(indices), len(indices))
        buffer.direction = "rtl" if is_reversed else "ltr"
        # Without this, HarfBuzz takes the computer's language, and with it some letters' shapes.
        buffer.language = "und"
        buffer.guess_segment_properties()
        hb.shape(font, buffer)
        # Glyph 0 is the box that stands for a missing one.
        em, blanks = font.scale[0], (0, font.get_nominal_glyph(ord(" ")))
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            if info.codepoint not in blanks:
                place = x + position.x_offset / em, position.y_offset / em
                glyphs[owners[info.cluster]].append(Glyph(font, info.codepoint, *place))
            x += position.x_advance / em + word_spacing * (text[info.cluster] == " ")
    return ShapedLine(tuple(map(tuple, glyphs)), x)


def ink_bounds(glyphs: Sequence[Glyph]) -> Bounds | None:
    """Returns the bounds of what the glyphs draw, or None if they are blank."""
    boxes = []
    for glyph in glyphs:
        if (ink := glyph.font.get_glyph_extents(glyph.number)) and ink.width and ink.height:
            em = glyph.font.scale[0]
            left, top = glyph.x + ink.x_bearing / em, glyph.y + ink.y_bearing / em
            boxes.append((left, top + ink.height / em, left + ink.width / em, top))
    if not boxes:
        return None
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _runs(
    text: str, fonts: Fonts, right_to_left: bool
) -> Iterator[tuple[hb.Font, bool, list[int]]]:
    """Yields, from left to right, each run of characters with one font, direction and script."""
    char_fonts, scripts = fonts.fonts_of(text), []
    script = next(filter(None, map(script_of, text)), None)
    for char in text:
        scripts.append(script := script_of(char) or script)
    runs: list[list[tuple[int, bool]]] = []
    for _, group in groupby(
        visual_order(text, right_to_left),
        lambda char: (char_fonts[char[0]], scripts[char[0]], char[1]),
    ):
        runs.append([])
        for index, is_reversed in group:
            # Neighbours on the screen may lie far apart in the text.
            if runs[-1] and abs(index - runs[-1][-1][0]) != 1:
                runs.append([])
            runs[-1].append((index, is_reversed))
    for run in runs:
        if font := char_fonts[run[0][0]]:
            yield font, run[0][1], [index for index, _ in run]
