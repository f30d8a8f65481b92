"""Reduces all of a clip's transforms to the one crop, scale and position that editors offer."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from opentimelineio import schema

from nextcut.timeline.effects import SIDES, Transform
from nextcut.timeline.geometry import Geometry, Size, convert_curves
from nextcut.timeline.keyframes import Curve, simplify, value_at
from nextcut.timeline.otio_effects import RESOLVE_UNITS, set_resolve_motion
from nextcut.timeline.playback import LayerState, MovingLayer

OPACITY = "opacity"
# As a fraction of the frame, this is under half a pixel of 4K.
_TOLERANCE = 1e-4
# Scales that differ by less than this fraction come from rounding a pane to whole pixels.
_STRETCH_TOLERANCE = 0.005


@dataclass(frozen=True)
class Motion:
    """Where a clip's picture lies in the frame, and how opaque it is.

    `curves` has `OPACITY`, and the sides, scales, rotation, `x` and `y` of a `Transform` that
    scales the image from its size in pixels. Their times are frames from the clip's start.
    """

    curves: Mapping[str, Curve]
    image: Size
    frame: Size

    @classmethod
    def from_states(cls, states: Mapping[int, LayerState], image: Size, frame: Size) -> "Motion":
        """Builds the motion through a layer's states, which are given by frame."""
        in_order = sorted(states.items())
        values = [(at, _to_values(state, image, frame)) for at, state in in_order]
        # What lies outside the frame needs no crop, and the user can then pan freely.
        uncropped = set(SIDES).intersection(*(_sides_outside(state[1]) for _, state in in_order))
        curves = {
            name: simplify([(at, 0 if name in uncropped else own[name]) for at, own in values])
            for name in values[0][1]
        }
        return cls(curves, image, frame)

    @property
    def is_cropped(self) -> bool:
        return any(value for side in SIDES for _, value in self.curves[side])

    @property
    def is_opaque(self) -> bool:
        return all(value >= 1 for _, value in self.curves[OPACITY])

    @property
    def is_rotated(self) -> bool:
        """Whether the picture's edges are ever at an angle to the frame's."""
        rotation = self.curves["rotation"]
        return len(rotation) > 1 or round(rotation[0][1], 2) % 90 != 0

    @property
    def is_stretched(self) -> bool:
        """Whether the picture is scaled more along one axis than along the other."""
        scales = self.keyframes("scale_x", "scale_y")
        return any(not math.isclose(abs(x), abs(y)) for _, (x, y) in scales)

    def is_flipped(self, scale: str) -> bool:
        """Whether the picture is mirrored along the axis of "scale_x" or "scale_y"."""
        return self.curves[scale][0][1] < 0

    def in_units(self, units: Transform) -> "Motion":
        """Returns the curves as an editor counts them, which `units` says with its fit and unit."""
        return Motion(
            convert_curves(self.curves, units, self.image, self.frame), self.image, self.frame
        )

    def keyframes(self, *names: str) -> list[tuple[int, list[float]]]:
        """Returns the values of some curves at each frame where one has a keyframe."""
        curves = [self.curves[name] for name in names]
        frames = sorted({int(at) for curve in curves for at, _ in curve})
        return [(at, [value_at(curve, at) for curve in curves]) for at in frames]

    def geometry_at(self, frame: int) -> Geometry:
        timed = Transform(self.curves, "none"), frame
        return Geometry.from_transforms([timed], self.image, self.frame)

    def apply_to(self, clip: schema.Clip) -> None:
        """Gives a clip that has no transform or opacity this motion, as Resolve's effects."""
        set_resolve_motion(clip, self.in_units(RESOLVE_UNITS).curves)


def sample_states(layer: MovingLayer, rate: Fraction) -> dict[int, LayerState]:
    """Returns a layer's states at enough timeline frames that it changes linearly between them."""
    position = layer.clip.position
    first = round(position.start * rate)
    last = max(first, round(position.end * rate) - 1)
    exact = (round(seconds * rate, 3) for seconds in layer.keyframe_positions)
    rounded = {rounding(frame) for frame in exact for rounding in (math.floor, math.ceil)}
    frames = sorted({first, last, *(frame for frame in rounded if first < frame < last)})
    states = {frame: layer.state_at(float(frame / rate)) for frame in frames}
    pending = list(pairwise(frames))
    while pending:
        start, end = pending.pop()
        if (middle := (start + end) // 2) == start or states[start] == states[end]:
            continue
        state, share = layer.state_at(float(middle / rate)), (middle - start) / (end - start)
        numbers = zip(*map(_numbers, (states[start], state, states[end])), strict=True)
        if any(abs(a + share * (c - a) - b) > _TOLERANCE for a, b, c in numbers):
            states[middle] = state
            pending += [(start, middle), (middle, end)]
    return states


def _numbers(state: LayerState) -> tuple[float, ...]:
    opacity, geometry = state
    return opacity, *geometry.crop, *geometry.matrix


def _to_values(state: LayerState, image: Size, frame: Size) -> dict[str, float]:
    """Returns the value of each of `Motion.curves` that gives a state."""
    opacity, geometry = state
    left, top, right, bottom = geometry.crop
    a, b, c, d, e, f = geometry.matrix
    # Where a step of one pixel along each of the image's axes leads in the frame.
    across = a * frame[0] / image[0], d * frame[1] / image[0]
    down = b * frame[0] / image[1], e * frame[1] / image[1]
    angle, scale_y = math.atan2(*down), math.hypot(*down)
    scale_x = math.cos(angle) * across[0] - math.sin(angle) * across[1]
    if math.isclose(abs(scale_x), scale_y, rel_tol=_STRETCH_TOLERANCE):
        scale_y = max(abs(scale_x), scale_y)
        scale_x = math.copysign(scale_y, scale_x)
    if scale_x < 0 and abs(angle) > math.pi / 2:
        # It is a vertical flip, and not a horizontal one turned upside down.
        angle, scale_x, scale_y = angle - math.copysign(math.pi, angle), -scale_x, -scale_y
    values = {
        **dict(zip(SIDES, (left, top, 1 - right, 1 - bottom), strict=True)),
        "scale_x": scale_x,
        "scale_y": scale_y,
        "rotation": math.degrees(angle),
        "x": (a + b) / 2 + c - 0.5,
        "y": (d + e) / 2 + f - 0.5,
        OPACITY: opacity,
    }
    return {name: round(value, 7) + 0.0 for name, value in values.items()}


def _sides_outside(geometry: Geometry) -> Iterator[str]:
    """Yields the sides of the image whose crop takes away nothing that is in the frame."""
    needed = geometry.part_in_frame
    for side, kept, wanted, sign in zip(SIDES, geometry.crop, needed, (1, 1, -1, -1), strict=True):
        if sign * (kept - wanted) <= _TOLERANCE:
            yield side
