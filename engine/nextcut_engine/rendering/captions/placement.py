"""Chooses the height at which text goes: inside the safe area, and off faces and slides.

Positions are fractions of the frame, as in `Rect`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_proto.framing import Rect
from nextcut_proto.rendering import CaptionPosition

# A shot's start and end in seconds, and the parts of the frame that text should stay off.
ShotRegions = tuple[float, float, tuple[Rect, ...]]

# Text keeps this far from a face or a slide where there is room.
_CLEARANCE = 0.05
# Costs, on the scale of the distance from the usual place: of a move from where the last shot had
# the captions; of one line fewer; of using up the clearance; and of reaching into a region.
_MOVE_COST, _LINE_COST, _CLEARANCE_COST, _COVER_COST = 0.15, 0.25, 0.1, 30


@dataclass(frozen=True)
class FrameShape:
    """What suits the frames of one shape."""

    # Text is centred, so the left margin equals the right one, where the apps' buttons are.
    safe_area: Rect
    # The middle of captions that nothing displaces.
    usual_middle: float
    max_lines: int
    # A factor on the size of text, which is measured against the frame's shorter side.
    text_scale: float


# Two lines then lie just below a whole 16:9 picture in the middle of the frame.
_VERTICAL = FrameShape(Rect(0.14, 0.13, 0.86, 0.76), 0.71, 2, 1)
# The apps show these in the middle of a vertical screen, with their buttons over the lower right.
_PORTRAIT = FrameShape(Rect(0.14, 0.06, 0.86, 0.87), 0.77, 2, 0.92)
_SQUARE = FrameShape(Rect(0.14, 0.06, 0.86, 0.92), 0.82, 2, 0.85)
# A player's controls cover the lowest tenth.
_WIDE = FrameShape(Rect(0.1, 0.06, 0.9, 0.9), 0.85, 1, 0.9)


@dataclass(frozen=True)
class Band:
    """The strip of the frame that holds the captions from `start` to `end`, in seconds."""

    start: float
    end: float
    top: float
    height: float
    lines: int


def shape_of(size: tuple[int, int]) -> FrameShape:
    """Returns what suits a frame of this width and height."""
    aspect = size[0] / size[1]
    if aspect < 0.9:
        return _VERTICAL if aspect < 0.7 else _PORTRAIT
    return _SQUARE if aspect < 1.2 else _WIDE


def caption_bands(
    shape: FrameShape,
    heights: Sequence[float],
    position: CaptionPosition,
    shots: Sequence[ShotRegions],
) -> list[Band]:
    """Returns bands that follow one another and cover all time. They change only between shots.

    `heights` are those of a caption of one line, of two, and so on. A shot gets fewer lines if
    that keeps them off a face or a slide.
    """
    safe = shape.safe_area
    middle = {
        CaptionPosition.AUTO: shape.usual_middle,
        CaptionPosition.TOP: safe.top,
        CaptionPosition.MIDDLE: 0.5,
        CaptionPosition.BOTTOM: safe.bottom,
    }[position]
    if position != CaptionPosition.AUTO or not shots:
        shots = [(0, math.inf, ())]
    bands: list[Band] = []
    for start, _, regions in sorted(shots, key=lambda shot: shot[0]):
        previous, choices = bands[-1].top if bands else None, []
        for lines, height in enumerate(heights, 1):
            if lines == 1 or height <= safe.height:
                cost, top = best_strip(safe, height, middle, regions, previous)
                choices.append((cost - _LINE_COST * lines, top, height, lines))
        _, top, height, lines = min(choices)
        if not bands:
            bands.append(Band(-math.inf, math.inf, top, height, lines))
        elif (top, lines) != (bands[-1].top, bands[-1].lines):
            bands[-1] = replace(bands[-1], end=start)
            bands.append(Band(start, math.inf, top, height, lines))
    return bands


def best_strip(
    safe: Rect, height: float, middle: float, regions: Sequence[Rect], previous: float | None = None
) -> tuple[float, float]:
    """Returns the cost and the top of the strip that covers least, and is nearest to `middle`."""
    tops = np.linspace(safe.top, max(safe.top, safe.bottom - height), 400)
    if previous is not None and previous <= tops[-1]:
        tops = np.append(tops, previous)
    costs = np.abs(tops + height / 2 - middle) + _MOVE_COST * (tops != previous)
    for region in regions:
        # A strip hides more of a face than of a slide, since the face is smaller.
        area = max(region.width * region.height, 0.01)
        costs += _COVER_COST * _depth(safe, tops, height, region) / area
        nearness = _depth(safe, tops - _CLEARANCE, height + 2 * _CLEARANCE, region) / _CLEARANCE
        costs += _CLEARANCE_COST * np.minimum(nearness, 1) ** 2
    return float(costs.min()), float(tops[costs.argmin()])


def is_clear(safe: Rect, top: float, height: float, regions: Sequence[Rect]) -> bool:
    """Returns whether a strip of the safe area covers none of the regions, but for a hair."""
    return all(_depth(safe, np.array(top), height, region) < 0.002 for region in regions)


def _depth(safe: Rect, tops: Floats, height: float, region: Rect) -> Floats:
    """Returns how far the strip at each top reaches into a region."""
    depth = np.minimum(tops + height, region.bottom) - np.maximum(tops, region.top)
    is_beside = region.right <= safe.left or region.left >= safe.right
    return np.zeros_like(tops) if is_beside else np.maximum(depth, 0)
