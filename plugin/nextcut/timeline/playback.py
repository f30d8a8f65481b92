"""Computes a clip's gain, opacity and geometry over time, from its effects and its parents'.

The resulting keyframes are at timeline positions, in seconds.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import TypeVar

from nextcut.timeline.effects import Transform
from nextcut.timeline.geometry import Geometry, Size, fitted
from nextcut.timeline.keyframes import Curve, subdivide, value_at
from nextcut.timeline.placements import Placement
from nextcut_proto.time import Span
from nextcut_proto.values import GainKeyframe, LayerKeyframe

Keyframe = TypeVar("Keyframe", GainKeyframe, LayerKeyframe)
# A video clip's opacity and geometry at one moment.
LayerState = tuple[float, Geometry]
# A curve, an offset and a speed. At position t, the curve is read at `offset + speed * t`.
_TimedCurve = tuple[Curve, float, float]

# This is -60 dB.
_INAUDIBLE_GAIN = 0.001


def gain_of(clip: Placement) -> tuple[GainKeyframe, ...]:
    """Returns a clip's gain keyframes. There are none if it plays at its file's own level."""
    if not clip.has_effects:
        return ()
    timed = [
        (c, offset, speed) for effects, offset, speed in clip.effect_chain() for c in effects.gains
    ]
    if not timed:
        return ()
    times = subdivide(_keyframe_positions(clip, timed), lambda at: _product(timed, at))
    keyframes = tuple(GainKeyframe(at, _product(timed, at)) for at in times)
    return keyframes if any(keyframe.gain != 1 for keyframe in keyframes) else ()


def audible_parts(clip: Placement, rate: Fraction) -> list[Placement]:
    """Returns the parts of an audio clip that are not muted. `rate` is the timeline's."""
    if not (gain := gain_of(clip)):
        return [clip]
    silent = spans_where(
        gain, lambda keyframe: keyframe.gain <= _INAUDIBLE_GAIN, clip.position, rate
    )
    return [clip.with_position(part) for part in clip.position.without(silent)]


class MovingLayer:
    """A video clip under all its transforms and opacities, and then under `outer`, if given.

    The keyframes of `outer` are at timeline positions.
    """

    def __init__(
        self, clip: Placement, image: Size, frame: Size, outer: Transform | None = None
    ) -> None:
        self.clip, self._image, self._frame = clip, image, frame
        chain = list(clip.effect_chain())
        self._opacities = [(c, offset, speed) for e, offset, speed in chain for c in e.opacities]
        self._transforms = [
            *([] if clip.effects.transforms else [(Transform(), 0.0, 0.0)]),
            *((t, offset, speed) for e, offset, speed in chain for t in e.transforms),
            *([(outer, 0.0, 1.0)] if outer else []),
        ]

    @property
    def keyframe_positions(self) -> list[float]:
        """The clip's two ends, and the positions of the keyframes between them."""
        transforms = self._transforms
        curves = [(c, offset, speed) for t, offset, speed in transforms for c in t.curves.values()]
        return _keyframe_positions(self.clip, self._opacities + curves)

    def state_at(self, position: float) -> LayerState:
        timed = ((t, offset + speed * position) for t, offset, speed in self._transforms)
        geometry = Geometry.from_transforms(timed, self._image, self._frame)
        return min(_product(self._opacities, position), 1), geometry


def layer_keyframes(clip: Placement, image: Size, frame: Size) -> tuple[LayerKeyframe, ...]:
    """Returns keyframes of a clip's opacity and geometry.

    There are none for an opaque clip that is simply fitted into the frame.
    """
    if not any(effects.opacities or effects.transforms for effects, _, _ in clip.effect_chain()):
        return ()
    layer = MovingLayer(clip, image, frame)
    states = {at: layer.state_at(at) for at in subdivide(layer.keyframe_positions, layer.state_at)}
    if set(states.values()) == {(1, fitted(image, frame))}:
        return ()
    return tuple(
        LayerKeyframe(at, opacity, geometry.crop, geometry.matrix)
        for at, (opacity, geometry) in states.items()
    )


def geometry_of(keyframe: LayerKeyframe) -> Geometry:
    """Returns a keyframe's crop and matrix as a `Geometry`."""
    left, top, right, bottom = keyframe.crop
    a, b, c, d, e, f = keyframe.matrix
    return Geometry((left, top, right, bottom), (a, b, c, d, e, f))


def spans_where(
    keyframes: Sequence[Keyframe],
    predicate: Callable[[Keyframe], bool],
    whole: Span,
    rate: Fraction,
) -> Iterator[Span]:
    """Yields the spans in which consecutive keyframes all satisfy a predicate.

    `whole` is the span that the keyframes cover. Edges inside it are rounded inwards to whole
    frames.
    """
    for is_true, run in groupby(pairwise(keyframes), lambda pair: all(map(predicate, pair))):
        pairs = list(run)
        first, last = pairs[0][0], pairs[-1][1]
        start = whole.start if first is keyframes[0] else _round_to_frame(first, rate, math.ceil)
        end = whole.end if last is keyframes[-1] else _round_to_frame(last, rate, math.floor)
        if is_true and start < end and (part := Span(start, end).overlap(whole)):
            yield part


def _round_to_frame(
    keyframe: Keyframe, rate: Fraction, rounding: Callable[[float], int]
) -> Fraction:
    return rounding(round(keyframe.seconds * rate, 4)) / rate


def _product(curves: Iterable[_TimedCurve], at: float) -> float:
    """Multiplies the curves' values at a position. Negative values count as 0."""
    return math.prod(
        max(0, value_at(curve, offset + speed * at)) for curve, offset, speed in curves
    )


def _keyframe_positions(clip: Placement, curves: Iterable[_TimedCurve]) -> list[float]:
    """Returns the positions of a clip's ends, and of the keyframes between them."""
    start, end = float(clip.position.start), float(clip.position.end)
    keys = ((at - offset) / speed for c, offset, speed in curves if len(c) > 1 for at, _ in c)
    return sorted({start, end, *(at for at in keys if start < at < end)})
