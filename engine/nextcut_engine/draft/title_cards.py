"""Recognises title cards: text on a plain background."""

import numpy as np

from nextcut_engine.analysis.subjects.text_lines import find_text_lines
from nextcut_engine.arrays import Floats, Image

# In grey levels.
_TOLERANCE = 10
_MIN_PLAIN_FRACTION = 0.7
# Text tints the cells that it crosses, so fewer cells than pixels are plain.
_MIN_PLAIN_CELLS = 0.4


def may_be_title_card(layout: Floats) -> bool:
    """Rules out most pictures by their colour layout alone, which saves decoding a thumbnail."""
    cells = layout.reshape(-1, 3)
    is_plain = np.abs(cells - np.median(cells, axis=0)).max(axis=1) <= _TOLERANCE
    return bool(is_plain.mean() >= _MIN_PLAIN_CELLS)


def is_title_card(grey: Image) -> bool:
    """Returns whether an image is mostly of one shade, and has a line of text on it."""
    plain = np.mean(np.abs(grey - np.median(grey)) <= _TOLERANCE)
    return bool(plain >= _MIN_PLAIN_FRACTION and len(find_text_lines(grey)))
