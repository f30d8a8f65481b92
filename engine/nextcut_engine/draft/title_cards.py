"""Recognises title cards: text in the middle of a smooth background, or centred over a picture."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from nextcut_engine.analysis.subjects.text_lines import find_text_lines
from nextcut_engine.arrays import Flags, Image, Ints

# In grey levels: how much a smooth background varies, and how far ink stands out from it.
_SMOOTH, _INK = 10, 45
# The fraction that must be smooth if there is a clear line of text, or else just rows of strokes.
_SMOOTH_WITH_LINE, _SMOOTH_WITH_STROKES = 0.55, 0.8
_MIN_STROKES, _MIN_ROWS = 5, 3
# Text within this fraction of the top or the bottom is a subtitle or a watermark.
_MARGIN = 0.15
# A card keeps clear of its sides, and a landscape does not.
_SIDE_MARGIN = 0.04
# Over a picture: grey levels that ink may be lighter than, and how much lighter than its ground.
_INK_LEVELS, _TITLE_CONTRAST = (120, 160, 200, 230), 80
# In pixels of a thumbnail: the widest stroke, the lowest line, and the widest space in small
# type and in large.
_STROKE, _MIN_HEIGHT, _SPACES = 11, 4, (15, 27)
# Of the frame's width: how far a title's middle may be from the frame's, and its least width.
_OFF_CENTRE, _MIN_WIDTH = 0.025, 0.16
# A title's least strokes: in all, and for each length that is as long as it is high.
_TITLE_STROKES, _STROKES_PER_HEIGHT = 7, 1.1
# The least part of its box that its words cover, and the most ink just outside, against inside.
_MIN_COVER, _MAX_STRAY_INK = 0.55, 0.3
# A row of columns or windows looks like text, but is not pure white or black, and is not alone. So
# a title must hold this much of the picture's ink, or less if its own is pure.
_MIN_SHARE, _MIN_SHARE_IF_PURE, _PURE_INK = 0.85, 0.2, 235


def is_title_card(grey: Image) -> bool:
    """Returns whether a thumbnail is a title card."""
    top = round(_MARGIN * len(grey))
    middle = grey[top : len(grey) - top]
    return _has_text_on_plain(grey, middle) or _has_centred_text(middle)


def _has_text_on_plain(grey: Image, middle: Image) -> bool:
    smooth = np.mean(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))) <= _SMOOTH)
    if smooth < _SMOOTH_WITH_LINE:
        return False
    side = max(1, round(_SIDE_MARGIN * grey.shape[1]))
    ink = np.abs(middle - np.median(middle, axis=1, keepdims=True)) > _INK
    rows = ink[_strokes(ink) >= _MIN_STROKES]
    # Text has strokes in most of its rows. A bird against the sky has them in a few.
    if 2 * len(rows) < ink.any(axis=1).sum():
        return False
    is_clear = not rows[:, :side].any() and not rows[:, -side:].any()
    has_strokes = smooth >= _SMOOTH_WITH_STROKES and len(rows) >= _MIN_ROWS and is_clear
    return bool(has_strokes or len(find_text_lines(middle)))


def _has_centred_text(grey: Image) -> bool:
    """Looks for a line that is level and centred, as a sign that was filmed hardly ever is."""
    for image in (grey, ~grey):
        is_thin = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, np.ones((_STROKE, _STROKE))) > _INK
        inks = (is_thin & (image > level) for level in _INK_LEVELS)
        with_strokes = (ink for ink in inks if _strokes(ink).max() >= _TITLE_STROKES)
        for ink, space in product(with_strokes, _SPACES):
            joined = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, space)))
            joined = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((3, space)))
            boxes = cv2.connectedComponentsWithStats(joined)[2][1:]
            if any(_is_title(image, ink, box) for box in boxes.tolist()):
                return True
    return False


def _is_title(image: Image, ink: Flags, box: Sequence[int]) -> bool:
    """Returns whether a box is centred and full of clear strokes, with little ink around it."""
    (left, top, width, height, area), size = box, ink.shape[1]
    is_centred = abs(left + (width - size) / 2) <= _OFF_CENTRE * size
    is_line = _MIN_HEIGHT <= height <= width / 2 and area > _MIN_COVER * width * height
    if not (is_centred and is_line and _MIN_WIDTH <= width / size <= 1 - _SIDE_MARGIN):
        return False
    inside = np.s_[top : top + height, left : left + width]
    line, greys = ink[inside], image[inside].astype(float)
    around = ink[max(0, top - 3) : top + height + 3, max(0, left - 6) : left + width + 6]
    level, share = np.percentile(greys[line], 75), line.sum() / ink.sum()
    return bool(
        share >= (_MIN_SHARE_IF_PURE if level >= _PURE_INK else _MIN_SHARE)
        and np.median(_strokes(line)) >= max(_TITLE_STROKES, _STROKES_PER_HEIGHT * width / height)
        and around.sum() < (1 + _MAX_STRAY_INK) * line.sum()
        and level - np.median(greys[~line]) > _TITLE_CONTRAST
    )


def _strokes(ink: Flags) -> Ints:
    """Returns how many strokes each row crosses."""
    return np.asarray((np.diff(ink, axis=1).sum(axis=1) + 1) // 2)
