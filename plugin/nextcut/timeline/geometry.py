"""Where a picture lies in the frame, after its transforms and those of what holds it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from nextcut.timeline.effects import Transform
from nextcut.timeline.keyframes import value_at

Size = tuple[float, float]
# Left, top, right and bottom. A picture and the frame both run from (0, 0) to (1, 1).
Box = tuple[float, float, float, float]
# The two rows of an affine map.
Matrix = tuple[float, float, float, float, float, float]

_WHOLE: Box = (0, 0, 1, 1)
_ONE_BY_DEFAULT = ("width", "height", "scale_x", "scale_y")
# A picture whose shape is this near the frame's fills it.
_SLACK = 0.004


@dataclass(frozen=True)
class Geometry:
    # The part of the picture that shows.
    crop: Box
    # From the picture to the frame.
    matrix: Matrix

    @classmethod
    def of(
        cls, transforms: Iterable[tuple[Transform, float]], own: Size, frame: Size
    ) -> "Geometry":
        """Each transform comes with the time at which its keyframes are read."""
        first, *later = list(transforms) or [(Transform(), 0.0)]
        result = _transformed(*first, own, frame)
        for transform, seconds in later:
            result = result._within(_transformed(transform, seconds, frame, frame))
        return result

    @property
    def share(self) -> float:
        """Roughly how much of the frame it fills."""
        left, top, right, bottom = _overlap(_bounds(self.matrix, self.crop), _WHOLE)
        return (right - left) * (bottom - top)

    @property
    def covers(self) -> bool:
        if (inverse := _inverse(self.matrix)) is None:
            return False
        needed = _bounds(inverse, (_SLACK, _SLACK, 1 - _SLACK, 1 - _SLACK))
        return _overlap(needed, self.crop) == needed

    def _within(self, outer: "Geometry") -> "Geometry":
        (a, b, c, d, e, f), (g, h, i, j, k, m) = outer.matrix, self.matrix
        matrix = (
            *(a * g + b * j, a * h + b * k, a * i + b * m + c),
            *(d * g + e * j, d * h + e * k, d * i + e * m + f),
        )
        inverse = _inverse(self.matrix)
        crop = _overlap(self.crop, _bounds(inverse, outer.crop)) if inverse else self.crop
        return Geometry(crop, matrix)


def _transformed(transform: Transform, seconds: float, own: Size, frame: Size) -> Geometry:
    def value(name: str) -> float:
        curve = transform.curves.get(name)
        return value_at(curve, seconds) if curve else float(name in _ONE_BY_DEFAULT)

    side = own[1] / own[0] if transform.unit == "height" else 1
    kept = side * value("left"), value("top"), 1 - side * value("right"), 1 - value("bottom")
    crop = _overlap(kept, _WHOLE)
    left, top, right, bottom = crop if transform.zooms_to_crop else _WHOLE
    box = value("width") * frame[0], value("height") * frame[1]
    # The size that the whole picture must have, for the part to fill the box each way.
    wide, high = box[0] / max(right - left, 1e-6), box[1] / max(bottom - top, 1e-6)
    if transform.fit != "stretch":
        factors = wide / own[0], high / own[1]
        factor = {"fit": min(factors), "fill": max(factors), "none": 1}[transform.fit]
        wide, high = factor * own[0], factor * own[1]
    units = {"frame": frame, "picture": (wide, high), "height": (frame[1], frame[1])}
    unit = units[transform.unit]
    anchor_unit = unit if transform.unit == "height" else (wide, high)
    anchor = value("anchor_x") * anchor_unit[0], value("anchor_y") * anchor_unit[1]
    x = frame[0] / 2 + value("x") * unit[0] + transform.keeps_anchor * anchor[0]
    y = frame[1] / 2 + value("y") * unit[1] + transform.keeps_anchor * anchor[1]
    # From the picture's top left corner to the point that is put at x, y.
    across, down = wide * (left + right) / 2 + anchor[0], high * (top + bottom) / 2 + anchor[1]
    angle = math.radians(value("rotation"))
    a, b = math.cos(angle) * value("scale_x"), math.sin(angle) * value("scale_y")
    d, e = -math.sin(angle) * value("scale_x"), math.cos(angle) * value("scale_y")
    matrix = (
        *(a * wide / frame[0], b * high / frame[0], (x - a * across - b * down) / frame[0]),
        *(d * wide / frame[1], e * high / frame[1], (y - d * across - e * down) / frame[1]),
    )
    return Geometry(crop, matrix)


def _inverse(matrix: Matrix) -> Matrix | None:
    a, b, c, d, e, f = matrix
    if abs(area := a * e - b * d) < 1e-12:
        return None
    return e / area, -b / area, (b * f - c * e) / area, -d / area, a / area, (c * d - a * f) / area


def _bounds(matrix: Matrix, box: Box) -> Box:
    a, b, c, d, e, f = matrix
    corners = [(x, y) for x in box[::2] for y in box[1::2]]
    xs, ys = [a * x + b * y + c for x, y in corners], [d * x + e * y + f for x, y in corners]
    return min(xs), min(ys), max(xs), max(ys)


def _overlap(one: Box, other: Box) -> Box:
    left, top = max(one[0], other[0]), max(one[1], other[1])
    return left, top, max(left, min(one[2], other[2])), max(top, min(one[3], other[3]))
