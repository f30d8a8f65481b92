"""Curves: values that change over time, interpolated linearly between keyframes."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

# Keyframes as (seconds, value), in time order. A curve is constant before its first keyframe and
# after its last.
Curve = Sequence[tuple[float, float]]

# How long a jump in value takes. It is shorter than a frame, but long enough to avoid a click.
STEP_SECONDS = 0.002
# The bottom of Final Cut's fader, which it treats as silence.
_SILENCE_DB = -96
_STEPS_PER_SEGMENT = 8
_SAME_VALUE = 1e-6


def parse_bounded_float(value: Any) -> float:
    """Converts a value from a file to a float. Raises ValueError if it is not finite, or huge."""
    if not math.isfinite(number := float(value)) or abs(number) > 1e9:
        raise ValueError(f"{value} is out of range")
    return number


def constant_curve(value: float) -> Curve:
    """Returns a curve that has the same value at all times."""
    return [(0.0, value)]


def value_at(curve: Curve, seconds: float) -> float:
    """Returns the value of a curve, which must not be empty, at a time."""
    index = bisect_right(curve, seconds, key=lambda keyframe: keyframe[0])
    if index in (0, len(curve)):
        return curve[max(0, index - 1)][1]
    (start, first), (end, last) = curve[index - 1 : index + 1]
    return first + (last - first) * (seconds - start) / (end - start)


def map_curve(curve: Curve, function: Callable[[float], float]) -> Curve:
    """Returns a curve with a function applied to each keyframe's value."""
    return [(seconds, function(value)) for seconds, value in curve]


def scale_curve(curve: Curve, factor: float) -> Curve:
    """Returns a curve with its values multiplied by a factor."""
    return map_curve(curve, lambda value: value * factor)


def shift_curve(curve: Curve, by: float) -> Curve:
    """Returns a curve with its keyframes moved later by `by` seconds."""
    return [(seconds + by, value) for seconds, value in curve]


def simplify(curve: Curve) -> Curve:
    """Drops the keyframes that make no difference. A constant curve keeps one, at time 0."""
    if all(abs(value - curve[0][1]) <= _SAME_VALUE for _, value in curve):
        return constant_curve(curve[0][1])
    kept = [curve[0]]
    for (seconds, value), following in pairwise(curve[1:]):
        if abs(value_at([kept[-1], following], seconds) - value) > _SAME_VALUE:
            kept.append((seconds, value))
    return [*kept, curve[-1]]


def fade_curves(duration: float, fade_in: float, fade_out: float) -> list[Curve]:
    """Returns curves of factors for an item's fade-in and fade-out, leaving out any of length 0.

    All three arguments are in seconds.
    """
    rising = [[(0.0, 0.0), (fade_in, 1.0)]] if fade_in > 0 else []
    falling = [[(duration - fade_out, 1.0), (duration, 0.0)]] if fade_out > 0 else []
    return [*rising, *falling]


def mute_curve(start: float, end: float) -> Curve:
    """Returns a gain curve that is 0 from `start` to `end`, and 1 elsewhere."""
    return [(start - STEP_SECONDS, 1.0), (start, 0.0), (end, 0.0), (end + STEP_SECONDS, 1.0)]


def from_decibels(curve: Curve) -> Curve:
    """Converts a curve in decibels to linear gain.

    A straight line in decibels is curved in linear gain, so keyframes are added along it.
    """
    times = subdivide([seconds for seconds, _ in curve], lambda at: value_at(curve, at))
    levels = ((seconds, value_at(curve, seconds)) for seconds in times)
    return [(at, 0.0 if db <= _SILENCE_DB else 10 ** (min(db, 60) / 20)) for at, db in levels]


def to_decibels(gain: float) -> float:
    """Converts a linear gain to decibels. Silence is -96 dB."""
    return max(_SILENCE_DB, 20 * math.log10(gain)) if gain > 0 else _SILENCE_DB


def subdivide(times: Iterable[float], value: Callable[[float], object]) -> list[float]:
    """Sorts times, and adds more between any two that are over 0.1 s apart and differ in value."""
    times = sorted(set(times))
    dense = times[:1]
    for start, end in pairwise(times):
        steps = _STEPS_PER_SEGMENT if end - start > 0.1 and value(start) != value(end) else 1
        dense += [start + (end - start) * step / steps for step in range(1, steps)] + [end]
    return dense
