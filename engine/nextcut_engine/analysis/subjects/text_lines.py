"""Finds the lines of text on a slide or a screen: rows of strokes on a plain background."""

import cv2
import numpy as np

from nextcut_engine.arrays import Flags, Floats, Image

# In grey levels.
_MIN_STROKE_CONTRAST = 30
_BACKGROUND_TOLERANCE = 5
# In pixels. Letters that are no further apart are joined, for small type and then for large.
_LETTER_GAPS = (7, 19)
_MIN_WIDTH, _MIN_HEIGHT = 18, 3
_MARGIN = 2


def find_text_lines(grey: Image) -> Floats:
    """Returns the left, top, right and bottom of each line or dense block of text, in pixels."""
    strokes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 3))) > _MIN_STROKE_CONTRAST
    lines = []
    for gap in _LETTER_GAPS:
        joined = cv2.morphologyEx(strokes.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, gap)))
        boxes = cv2.connectedComponentsWithStats(joined)[2][1:]
        _, _, width, height, area = boxes.T
        is_row = (width >= np.maximum(_MIN_WIDTH, 1.5 * height)) & (area > 0.4 * width * height)
        for x, y, w, h, _ in boxes[is_row & (height >= _MIN_HEIGHT)].tolist():
            if _is_text(grey, strokes, x, y, w, h):
                lines.append((x, y, x + w, y + h))
                strokes[y : y + h, x : x + w] = False
    return np.reshape(lines, (-1, 4)).astype(np.float32)


def _is_text(grey: Image, strokes: Flags, x: int, y: int, width: int, height: int) -> bool:
    """Whether a box has many strokes, and one plain colour between them and around them."""
    columns = slice(x, x + width)
    above, below = max(0, y - _MARGIN), min(len(grey) - 1, y + height - 1 + _MARGIN)
    around = grey[[above, below], columns].astype(np.int16)
    background = int(np.median(around))
    if np.mean(np.abs(around - background) <= _BACKGROUND_TOLERANCE) < 0.75:
        return False
    distance = np.abs(grey[y : y + height, columns].astype(np.int16) - background)
    is_ink = distance > distance.max() / 2
    stroke_count = np.diff(is_ink, axis=1).sum(axis=1).max() / 2
    return bool(stroke_count >= 4 and is_ink.mean() < 0.6)
