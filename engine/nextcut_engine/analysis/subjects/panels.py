"""Finds the rectangles of a composed picture: inside its black bars, and around a webcam."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from nextcut_engine.arrays import Flags, Floats, Image

# In grey levels.
_MAX_BLACK = 10
_MIN_EDGE_CONTRAST = 7
# An edge is compared with the picture this many pixels to each side.
_REACH = 3
# A side's support is the fraction of its length that lies on an edge. The frame's own sides need
# none, and count as this much.
_FRAME_SUPPORT = 0.8
_MIN_SUPPORT = 0.6
_CANDIDATES_PER_SIDE = 4
# As fractions of the frame.
_MAX_AREA, _MIN_PLAIN_SHARE = 0.75, 0.35


def find_content(grey: Image) -> Floats:
    """Returns the left, top, right and bottom of what lies between any black bars, in pixels.

    Bars come in equal pairs, which tells them from the dark side of a picture.
    """
    bars = []
    for axis in (0, 1):
        is_lit = grey.max(axis=axis) > _MAX_BLACK
        first, last = int(is_lit.argmax()), int(is_lit[::-1].argmax())
        # The row next to a bar is partly black.
        is_pair = first > 1 and abs(first - last) <= 2
        bars.append(max(first, last) + 1 if is_pair else 0 if is_lit.any() else len(is_lit) / 2)
    (x, y), (height, width) = bars, grey.shape
    return np.array([x, y, width - x, height - y], np.float32)


class PanelFinder:
    """Finds the webcam picture around a face, in some grey frames of one shot."""

    def __init__(self, frames: Sequence[Image]) -> None:
        self._upright = _lasting_edges(frames)
        self._level = _lasting_edges([np.ascontiguousarray(frame.T) for frame in frames])
        self._frame = frames[0]

    def around(self, face: Floats) -> Floats | None:
        """Returns the panel's left, top, right and bottom, or None if the face is in no panel.

        `face` is its centre's x and y, and its size. All are in pixels.
        """
        edged, island = self._within_edges(face), self._island(face)
        if edged is None or island is None:
            return island if edged is None else edged
        # Edges are more exact, but may be those of something larger that holds the panel.
        edged_area, island_area = (np.prod(box[2:] - box[:2]) for box in (edged, island))
        return island if island_area < 0.6 * edged_area else edged

    def _island(self, face: Floats) -> Floats | None:
        """Finds a panel of any shape that has a plain colour all around it."""
        frame = self._frame
        is_plain = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, np.ones((7, 7))) <= 1
        if is_plain.mean() < _MIN_PLAIN_SHARE:
            return None
        # Letters and rules are too thin to survive the opening.
        near_plain = cv2.dilate(is_plain.view(np.uint8), np.ones((7, 7)))
        solid = cv2.morphologyEx(1 - near_plain, cv2.MORPH_OPEN, np.ones((15, 15)))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
        label = labels[int(face[1]), int(face[0])]
        x, y, width, height, area = stats[label].tolist()
        is_compact = 0.72 * width * height < area < _MAX_AREA * frame.size
        if not label or not is_compact or min(width, height) < 1.8 * face[2]:
            return None
        return np.array([x, y, x + width, y + height], np.float32)

    def _within_edges(self, face: Floats) -> Floats | None:
        """Finds a panel whose sides are straight edges, or the frame's own."""
        x, y, size = face
        lefts, rights = _candidates(self._upright, x, y, size)
        tops, bottoms = _candidates(self._level, y, x, size)
        height, width = len(self._upright) - 1, len(self._level) - 1
        best, best_score = None, _FRAME_SUPPORT - 0.15
        for left, top, right, bottom in product(lefts, tops, rights, bottoms):
            supports = [
                *(_support(self._upright, side, top, bottom) for side in (left, right)),
                *(_support(self._level, side, left, right) for side in (top, bottom)),
            ]
            area = (right - left) * (bottom - top) / (width * height)
            score = (min(supports) + sum(supports) / 4) / 2 - 0.15 * area
            if min(supports) >= _MIN_SUPPORT and area < _MAX_AREA and score > best_score:
                best, best_score = np.array([left, top, right, bottom], np.float32), score
        return best


def _lasting_edges(frames: Sequence[Image]) -> Floats:
    """Counts, down each column, the pixels that are on an upright edge in every frame."""
    is_edge: Flags = np.ones(frames[0].shape, bool)
    for frame in frames:
        contrast = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, np.ones((1, 3)))
        # Texture and soft edges have as much contrast a little to each side.
        beside = np.minimum(np.roll(contrast, _REACH, axis=1), np.roll(contrast, -_REACH, axis=1))
        is_edge &= (contrast >= _MIN_EDGE_CONTRAST) & (contrast // 4 > beside)
    return np.pad(np.cumsum(is_edge, axis=0, dtype=np.float32), ((1, 0), (0, 0)))


def _support(edges: Floats, column: int, start: int, end: int) -> float:
    if column in (0, edges.shape[1]):
        return _FRAME_SUPPORT
    return float(edges[end, column] - edges[start, column]) / max(1, end - start)


def _candidates(
    edges: Floats, across: float, along: float, size: float
) -> tuple[list[int], list[int]]:
    """Returns the likeliest columns before and after a face, with the frame's own sides."""
    start, end = np.clip([along - size, along + size], 0, len(edges) - 1).astype(int)
    support = (edges[end] - edges[start]) / max(1, end - start)
    columns = np.arange(len(support))
    is_peak = (support >= np.roll(support, 1)) & (support > np.roll(support, -1))
    is_candidate = (
        is_peak & (support > 0.3) & (columns > _REACH) & (columns < len(columns) - _REACH - 1)
    )
    before, after = (
        sorted(columns[is_candidate & side].tolist(), key=lambda column: -support[column])
        for side in (columns < across - 0.55 * size, columns > across + 0.55 * size)
    )
    return [0, *before[:_CANDIDATES_PER_SIDE]], [len(support), *after[:_CANDIDATES_PER_SIDE]]
