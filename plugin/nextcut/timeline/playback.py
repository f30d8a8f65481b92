"""A clip's level and place in the frame over the timeline's time, with all its effects applied."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import TypeVar

from nextcut.timeline.effects import Transform
from nextcut.timeline.geometry import Geometry, Size
from nextcut.timeline.keyframes import Curve, subdivided, value_at
from nextcut.timeline.placements import Placement
from nextcut_proto.time import Span
from nextcut_proto.values import GainKeyframe, LayerKeyframe

Keyframe = TypeVar("Keyframe", GainKeyframe, LayerKeyframe)
# A curve, with the offset and the speed of its clock.
_Timed = tuple[Curve, float, float]

# 60 dB down.
_INAUDIBLE = 0.001


def gain_of(clip: Placement) -> tuple[GainKeyframe, ...]:
    """Empty if it plays at its file's own level."""
    timed = [(c, offset, speed) for own, offset, speed in clip.with_parents() for c in own.gains]
    times = _times(clip, timed, lambda at: _product(timed, at)) if timed else []
    keyframes = tuple(GainKeyframe(at, _product(timed, at)) for at in times)
    return keyframes if any(keyframe.gain != 1 for keyframe in keyframes) else ()


def audible_parts(clip: Placement, rate: Fraction) -> list[Placement]:
    if not (gain := gain_of(clip)):
        return [clip]
    silent = spans_where(gain, lambda keyframe: keyframe.gain <= _INAUDIBLE, clip.position, rate)
    return [clip.during(part) for part in clip.position.without(silent)]


def layer_keyframes(clip: Placement, own: Size, frame: Size) -> tuple[LayerKeyframe, ...]:
    """Empty for an opaque picture that is fitted into the frame."""
    holders = list(clip.with_parents())
    opacities = [
        (c, offset, speed) for effects, offset, speed in holders for c in effects.opacities
    ]
    moves = [(t, offset, speed) for effects, offset, speed in holders for t in effects.transforms]
    if not opacities and not moves:
        return ()
    if not clip.effects.transforms:
        moves.insert(0, (Transform(), 0, 0))

    def state(at: float) -> tuple[float, Geometry]:
        timed = ((transform, offset + speed * at) for transform, offset, speed in moves)
        return min(_product(opacities, at), 1), Geometry.of(timed, own, frame)

    curves = [(c, offset, speed) for t, offset, speed in moves for c in t.curves.values()]
    states = {at: state(at) for at in _times(clip, opacities + curves, state)}
    if set(states.values()) == {(1, Geometry.of([], own, frame))}:
        return ()
    return tuple(LayerKeyframe(at, o, own.crop, own.matrix) for at, (o, own) in states.items())


def geometry_of(keyframe: LayerKeyframe) -> Geometry:
    left, top, right, bottom = keyframe.crop
    a, b, c, d, e, f = keyframe.matrix
    return Geometry((left, top, right, bottom), (a, b, c, d, e, f))


def spans_where(
    keyframes: Sequence[Keyframe], holds: Callable[[Keyframe], bool], whole: Span, rate: Fraction
) -> Iterator[Span]:
    """The whole frames between neighbouring keyframes of which it holds."""
    for is_true, run in groupby(pairwise(keyframes), lambda pair: all(map(holds, pair))):
        pairs = list(run)
        first, last = pairs[0][0], pairs[-1][1]
        start = whole.start if first is keyframes[0] else _frames(first, rate, math.ceil)
        end = whole.end if last is keyframes[-1] else _frames(last, rate, math.floor)
        if is_true and start < end and (part := Span(start, end).overlap(whole)):
            yield part


def _frames(keyframe: Keyframe, rate: Fraction, rounded: Callable[[float], int]) -> Fraction:
    return rounded(round(keyframe.seconds * rate, 4)) / rate


def _product(curves: Iterable[_Timed], at: float) -> float:
    return math.prod(
        max(0, value_at(curve, offset + speed * at)) for curve, offset, speed in curves
    )


def _times(
    clip: Placement, curves: Iterable[_Timed], value: Callable[[float], object]
) -> list[float]:
    start, end = float(clip.position.start), float(clip.position.end)
    keys = ((at - offset) / speed for c, offset, speed in curves if len(c) > 1 for at, _ in c)
    return subdivided([start, end, *(at for at in keys if start < at < end)], value)
