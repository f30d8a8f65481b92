"""Recognises title cards: text in the middle of a smooth background."""

import cv2
import numpy as np

from nextcut_engine.analysis.subjects.text_lines import find_text_lines
from nextcut_engine.arrays import Floats, Image

# In grey levels: how much a smooth background varies, and how far ink stands out from it.
_SMOOTH, _INK = 10, 45
# The fraction that must be smooth if there is a clear line of text, or else just rows of strokes.
_SMOOTH_WITH_LINE, _SMOOTH_WITH_STROKES = 0.55, 0.8
_MIN_STROKES, _MIN_ROWS = 5, 3
# Text within this fraction of the top or the bottom is a subtitle or a watermark.
_MARGIN = 0.15
# A card keeps clear of its sides, and a landscape does not.
_SIDE_MARGIN = 0.04


def may_be_title_card(layout: Floats) -> bool:
    """Rules out most pictures by their colour layout alone, which saves decoding a thumbnail."""
    side = round(np.sqrt(len(layout) / 3))
    steps = np.abs(np.diff(layout.reshape(side, side, 3), axis=1)).max(axis=2)
    return bool(np.median(steps) <= _SMOOTH)


def is_title_card(grey: Image) -> bool:
    """Returns whether a thumbnail is a title card."""
    smooth = np.mean(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))) <= _SMOOTH)
    if smooth < _SMOOTH_WITH_LINE:
        return False
    top, side = round(_MARGIN * len(grey)), max(1, round(_SIDE_MARGIN * grey.shape[1]))
    middle = grey[top : len(grey) - top]
    ink = np.abs(middle - np.median(middle, axis=1, keepdims=True)) > _INK
    rows = ink[np.diff(ink, axis=1).sum(axis=1) >= 2 * _MIN_STROKES]
    is_clear = not rows[:, :side].any() and not rows[:, -side:].any()
    has_strokes = smooth >= _SMOOTH_WITH_STROKES and len(rows) >= _MIN_ROWS and is_clear
    return bool(has_strokes or len(find_text_lines(middle)))
