"""Draws a block of glyphs with its outline, shadow, plate and highlight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import uharfbuzz as hb
from PIL import Image as Pillow

from nextcut_engine.arrays import Image
from nextcut_engine.rendering.captions.styles import BLACK, Look, legible_on
from nextcut_engine.rendering.captions.typesetting import BOX_PADDING, PLATE_PADDING, Block, Line
from nextcut_engine.text.shaping import Bounds, ink_bounds

# Left, top, right and bottom, in pixels.
Box = tuple[float, float, float, float]

# In ems: the room around a block for its shadow and for tall accents; the shadow's drop and blur.
_BLEED, _SHADOW_DROP, _SHADOW_BLUR = 0.7, 0.05, 0.15
_BOX_RADIUS, _PLATE_RADIUS = 0.22, 0.36
_MIN_BOX_PADDING = 0.05


@dataclass(frozen=True)
class _DrawnWord:
    mask: Image
    # The mask's top left corner on the canvas.
    corner: tuple[int, int]
    # Where the box goes that highlights the word.
    box: Box


class Drawing:
    """The layers of one block, in the middle of a transparent canvas. Each word is drawn once."""

    def __init__(self, block: Block, look: Look) -> None:
        self._block, self._look, em = block, look, block.em
        widest = max(line.width * line.scale[0] for line in block.lines)
        width, height = (math.ceil((side + 2 * _BLEED) * em) for side in (widest, block.height))
        self._letters = np.zeros((height, width), np.uint8)
        # None for a word that has nothing to draw.
        self._words: list[_DrawnWord | None] = []
        for number, line in enumerate(block.lines):
            middle = height / 2 + (number - (len(block.lines) - 1) / 2) * block.pitch * em
            self._add_line(line, middle)
        self._backing = Pillow.new("RGBA", (width, height))
        if look.plate_opacity and widest:
            half = widest / 2 + PLATE_PADDING[0], block.height / 2
            x, y = half[0] * em, half[1] * em
            plate = width / 2 - x, height / 2 - y, width / 2 + x, height / 2 + y
            mask, corner = _rounded_box(plate, _PLATE_RADIUS * em)
            _paint(self._backing, look.backing, mask, corner, look.plate_opacity)
        if look.outline:
            self._add_outline()

    def image(self, spoken: int | None = None) -> Pillow.Image:
        """Returns the canvas as RGBA, with the word of that index highlighted."""
        look, canvas = self._look, self._backing.copy()
        if spoken is None or (word := self._words[spoken]) is None:
            _paint(canvas, look.colour, self._letters)
            return canvas
        others, colour = self._letters.copy(), look.highlight
        if look.has_box:
            _paint(canvas, look.highlight, *_rounded_box(word.box, _BOX_RADIUS * self._block.em))
            colour = legible_on(look.highlight, look.colour)
        (left, top), (height, width) = word.corner, word.mask.shape
        others[top : top + height, left : left + width] -= word.mask
        _paint(canvas, look.colour, others)
        _paint(canvas, colour, word.mask, word.corner)
        return canvas

    def _add_line(self, line: Line, middle: float) -> None:
        """Rasterises a line's words into the letters, around the row `middle`."""
        block, (height, width) = self._block, self._letters.shape
        across, down = (factor * block.em for factor in line.scale)
        x = width / 2 - (line.left + line.width / 2) * across
        y = round(middle + (block.ascent - block.descent) / 2 * down)
        inks = [ink_bounds(glyphs) for glyphs in line.words]
        for glyphs, ink in zip(line.words, inks, strict=True):
            raster = hb.RasterDraw()
            raster.extents = hb.RasterExtents(0, 0, width, height, width)
            for glyph in glyphs:
                units, place = glyph.font.scale[0], (x + glyph.x * across, y - glyph.y * down)
                raster.transform = across / units, 0, 0, -down / units, *place
                raster.draw_glyph(glyph.font, glyph.number)
            mask = np.frombuffer(raster.render().buffer, np.uint8).reshape(height, width)
            if ink is None or not mask.any():
                self._words.append(None)
                continue
            np.maximum(self._letters, mask, out=self._letters)
            left, top, columns, rows = cv2.boundingRect(mask)
            ems = self._box_around(ink, [other for other in inks if other and other is not ink])
            box = x + ems[0] * across, y - ems[3] * down, x + ems[2] * across, y - ems[1] * down
            cropped = mask[top : top + rows, left : left + columns].copy()
            self._words.append(_DrawnWord(cropped, (left, top), box))

    def _box_around(self, ink: Bounds, others: Sequence[Bounds]) -> Bounds:
        """Returns the box for a word's ink, which reaches over no other word of its line."""
        (left, bottom, right, top), (across, down) = ink, BOX_PADDING
        gaps = [max(other[0] - right, left - other[2]) for other in others]
        across = max(_MIN_BOX_PADDING, min([across, *gaps]))
        return (
            left - across,
            min(-self._block.descent - down, bottom - _MIN_BOX_PADDING),
            right + across,
            max(self._block.ascent + down, top + _MIN_BOX_PADDING),
        )

    def _add_outline(self) -> None:
        look, em = self._look, self._block.em
        radius = max(1, round(look.outline * em))
        steps = np.arange(-radius, radius + 1)
        disc = np.hypot(steps, steps[:, None]) <= radius + 0.3
        outline = np.asarray(cv2.dilate(self._letters, disc.astype(np.uint8)), np.uint8)
        lowered = np.roll(outline, round(_SHADOW_DROP * em), axis=0)
        side = 2 * round(_SHADOW_BLUR * em) + 1
        shadow = np.asarray(cv2.stackBlur(lowered, (side, side)), np.uint8)
        _paint(self._backing, BLACK, shadow, opacity=look.shadow_opacity)
        _paint(self._backing, look.backing, outline)


def _rounded_box(box: Box, radius: float) -> tuple[Image, tuple[int, int]]:
    """Returns the mask of a box with round, smooth corners, and that mask's top left corner."""
    left, top, right, bottom = (max(0, round(side)) for side in box)
    width, height = max(1, right - left), max(1, bottom - top)
    radius = max(0.5, min(radius, width / 2, height / 2))
    x, y = (
        np.maximum(
            0, np.abs(np.arange(side, dtype=np.float32) + 0.5 - side / 2) - side / 2 + radius
        )
        for side in (width, height)
    )
    coverage = np.clip(radius + 0.5 - np.sqrt(x**2 + y[:, None] ** 2), 0, 1)
    return (255 * coverage).astype(np.uint8), (left, top)


def _paint(
    canvas: Pillow.Image,
    colour: int,
    mask: Image,
    corner: tuple[int, int] = (0, 0),
    opacity: float = 1,
) -> None:
    """Lays a colour over the canvas, as far as the mask lets it through."""
    layer = Pillow.new("RGBA", mask.shape[1::-1], tuple(colour.to_bytes(3)))
    layer.putalpha(Pillow.fromarray(mask if opacity == 1 else (mask * opacity).astype(np.uint8)))
    canvas.alpha_composite(layer, corner)
