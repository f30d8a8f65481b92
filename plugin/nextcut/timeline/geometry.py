"""Computes where an image lies in the frame, after its own transforms and its parents'."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from nextcut.timeline.effects import Transform
from nextcut.timeline.keyframes import Curve, scale_curve, value_at

# Width and height, in pixels.
Size = tuple[float, float]
# Left, top, right and bottom. An image and the frame both run from (0, 0) to (1, 1).
Box = tuple[float, float, float, float]
# A 2x3 affine matrix, row by row.
Matrix = tuple[float, float, float, float, float, float]

_UNIT_BOX: Box = (0, 0, 1, 1)
_ONE_BY_DEFAULT = ("width", "height", "scale_x", "scale_y")
# An image still covers the frame if it leaves no more than this fraction free at each edge.
_EDGE_TOLERANCE = 0.004


@dataclass(frozen=True)
class Geometry:
    """The crop and placement of an image in the frame, at one moment."""

    # The part of the image that shows.
    crop: Box
    # Maps image coordinates to frame coordinates.
    matrix: Matrix

    @classmethod
    def from_transforms(
        cls, transforms: Iterable[tuple[Transform, float]], image: Size, frame: Size
    ) -> "Geometry":
        """Applies transforms in order, each paired with the time at which to read its keyframes.

        With no transforms, the image is fitted into the frame.
        """
        first, *later = list(transforms) or [(Transform(), 0.0)]
        result = _evaluate(*first, image, frame)
        for transform, seconds in later:
            result = result._compose(_evaluate(transform, seconds, frame, frame))
        return result

    @cached_property
    def coverage(self) -> float:
        """The fraction of the frame's area that the image's bounding box covers."""
        left, top, right, bottom = self.box_in_frame
        return (right - left) * (bottom - top)

    @property
    def box_in_frame(self) -> Box:
        """The part of the frame that the cropped image's bounding box covers."""
        return _intersection(_bounding_box(self.matrix, self.crop), _UNIT_BOX)

    @property
    def part_in_frame(self) -> Box:
        """The box around the part of the image that would lie in the frame without the crop."""
        inverse = _inverse(self.matrix)
        return _intersection(_bounding_box(inverse, _UNIT_BOX), _UNIT_BOX) if inverse else _UNIT_BOX

    @cached_property
    def covers_frame(self) -> bool:
        """Whether the image fills the whole frame."""
        if (inverse := _inverse(self.matrix)) is None:
            return False
        needed = _bounding_box(
            inverse, (_EDGE_TOLERANCE, _EDGE_TOLERANCE, 1 - _EDGE_TOLERANCE, 1 - _EDGE_TOLERANCE)
        )
        return _intersection(needed, self.crop) == needed

    def _compose(self, outer: "Geometry") -> "Geometry":
        """Returns the geometry of this one followed by `outer`."""
        (a, b, c, d, e, f), (g, h, i, j, k, m) = outer.matrix, self.matrix
        matrix = (
            *(a * g + b * j, a * h + b * k, a * i + b * m + c),
            *(d * g + e * j, d * h + e * k, d * i + e * m + f),
        )
        inverse = _inverse(self.matrix)
        crop = (
            _intersection(self.crop, _bounding_box(inverse, outer.crop)) if inverse else self.crop
        )
        return Geometry(crop, matrix)


@lru_cache
def fitted(image: Size, frame: Size) -> Geometry:
    """Returns the geometry of an image that is fitted into the frame."""
    return Geometry.from_transforms([], image, frame)


def convert_curves(
    curves: Mapping[str, Curve], units: Transform, image: Size, frame: Size
) -> dict[str, Curve]:
    """Converts the curves of a transform that has no fit and counts in frames to other units.

    With the fit and the unit of `units`, the result puts the image in the same place.
    """
    matrix = _evaluate(units, 0, image, frame).matrix
    fitted = matrix[0] * frame[0], matrix[4] * frame[1]
    unit = _offset_unit(units, fitted, frame)
    factors = {
        "scale_x": image[0] / fitted[0],
        "scale_y": image[1] / fitted[1],
        "x": frame[0] / unit[0],
        "y": frame[1] / unit[1],
        **dict.fromkeys(("left", "right"), 1 / _side_crop_unit(units, image)),
    }
    return {name: scale_curve(curve, factors.get(name, 1)) for name, curve in curves.items()}


def _offset_unit(transform: Transform, fitted: Size, frame: Size) -> Size:
    """Returns how many pixels an `x` and a `y` of 1 are. `fitted` is the image's fitted size."""
    return {"frame": frame, "picture": fitted, "height": (frame[1], frame[1])}[transform.unit]


def _side_crop_unit(transform: Transform, image: Size) -> float:
    """Returns the fraction of the image's width that a left or right crop of 1 takes off."""
    return image[1] / image[0] if transform.unit == "height" else 1


def _evaluate(transform: Transform, seconds: float, image: Size, frame: Size) -> Geometry:
    """Returns the geometry that one transform gives at a time."""

    def value(name: str) -> float:
        curve = transform.curves.get(name)
        return value_at(curve, seconds) if curve else float(name in _ONE_BY_DEFAULT)

    side_crop_scale = _side_crop_unit(transform, image)
    uncropped = (
        side_crop_scale * value("left"),
        value("top"),
        1 - side_crop_scale * value("right"),
        1 - value("bottom"),
    )
    crop = _intersection(uncropped, _UNIT_BOX)
    left, top, right, bottom = crop if transform.zooms_to_crop else _UNIT_BOX
    box = value("width") * frame[0], value("height") * frame[1]
    # The size of the whole image at which the fitted part would fill the box in both directions.
    width, height = box[0] / max(right - left, 1e-6), box[1] / max(bottom - top, 1e-6)
    if transform.fit != "stretch":
        factors = width / image[0], height / image[1]
        factor = {"fit": min(factors), "fill": max(factors), "none": 1}[transform.fit]
        width, height = factor * image[0], factor * image[1]
    unit = _offset_unit(transform, (width, height), frame)
    anchor_unit = unit if transform.unit == "height" else (width, height)
    anchor = value("anchor_x") * anchor_unit[0], value("anchor_y") * anchor_unit[1]
    x = frame[0] / 2 + value("x") * unit[0] + transform.keeps_anchor * anchor[0]
    y = frame[1] / 2 + value("y") * unit[1] + transform.keeps_anchor * anchor[1]
    # The pivot is the point that is put at x, y, measured from the image's top left corner.
    pivot_x, pivot_y = (
        width * (left + right) / 2 + anchor[0],
        height * (top + bottom) / 2 + anchor[1],
    )
    angle = math.radians(value("rotation"))
    a, b = math.cos(angle) * value("scale_x"), math.sin(angle) * value("scale_y")
    d, e = -math.sin(angle) * value("scale_x"), math.cos(angle) * value("scale_y")
    matrix = (
        *(a * width / frame[0], b * height / frame[0], (x - a * pivot_x - b * pivot_y) / frame[0]),
        *(d * width / frame[1], e * height / frame[1], (y - d * pivot_x - e * pivot_y) / frame[1]),
    )
    return Geometry(crop, matrix)


def _inverse(matrix: Matrix) -> Matrix | None:
    """Returns the inverse of an affine matrix, or None if it is singular."""
    a, b, c, d, e, f = matrix
    if abs(det := a * e - b * d) < 1e-12:
        return None
    return e / det, -b / det, (b * f - c * e) / det, -d / det, a / det, (c * d - a * f) / det


def _bounding_box(matrix: Matrix, box: Box) -> Box:
    """Returns the axis-aligned box around a transformed box."""
    a, b, c, d, e, f = matrix
    corners = [(x, y) for x in box[::2] for y in box[1::2]]
    xs, ys = [a * x + b * y + c for x, y in corners], [d * x + e * y + f for x, y in corners]
    return min(xs), min(ys), max(xs), max(ys)


def _intersection(one: Box, other: Box) -> Box:
    left, top = max(one[0], other[0]), max(one[1], other[1])
    return left, top, max(left, min(one[2], other[2])), max(top, min(one[3], other[3]))
