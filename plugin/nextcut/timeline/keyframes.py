"""A value that changes over time, as straight lines between keyframes."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

# Seconds and values, in order. It holds its first value before them, and its last after.
Curve = Sequence[tuple[float, float]]

# A keyframe that jumps takes this long, which is under a frame and makes no click.
STEP_SECONDS = 0.002
# Final Cut's fader stops here, and calls it silence.
_SILENCE_DB = -96
_STEPS_A_SEGMENT = 8


def number_in_range(value: Any) -> float:
    if not math.isfinite(number := float(value)) or abs(number) > 1e9:
        raise ValueError(f"{value} is out of range")
    return number


def constant(value: float) -> Curve:
    return [(0.0, value)]


def value_at(curve: Curve, seconds: float) -> float:
    index = bisect_right(curve, seconds, key=lambda keyframe: keyframe[0])
    if index in (0, len(curve)):
        return curve[max(0, index - 1)][1]
    (start, first), (end, last) = curve[index - 1 : index + 1]
    return first + (last - first) * (seconds - start) / (end - start)


def mapped(curve: Curve, change: Callable[[float], float]) -> Curve:
    return [(seconds, change(value)) for seconds, value in curve]


def scaled(curve: Curve, factor: float) -> Curve:
    return mapped(curve, lambda value: value * factor)


def shifted(curve: Curve, by: float) -> Curve:
    return [(seconds + by, value) for seconds, value in curve]


def fades(duration: float, fade_in: float, fade_out: float) -> list[Curve]:
    """Factors for an item that lasts so long."""
    rising = [[(0.0, 0.0), (fade_in, 1.0)]] if fade_in > 0 else []
    falling = [[(duration - fade_out, 1.0), (duration, 0.0)]] if fade_out > 0 else []
    return [*rising, *falling]


def muted(start: float, end: float) -> Curve:
    return [(start - STEP_SECONDS, 1.0), (start, 0.0), (end, 0.0), (end + STEP_SECONDS, 1.0)]


def from_decibels(curve: Curve) -> Curve:
    """As factors. A line in decibels is a bend in factors, so it gets more keyframes."""
    times = subdivided([seconds for seconds, _ in curve], lambda at: value_at(curve, at))
    levels = ((seconds, value_at(curve, seconds)) for seconds in times)
    return [(at, 0.0 if db <= _SILENCE_DB else 10 ** (min(db, 60) / 20)) for at, db in levels]


def to_decibels(gain: float) -> float:
    return max(_SILENCE_DB, 20 * math.log10(gain)) if gain > 0 else _SILENCE_DB


def subdivided(times: Iterable[float], value: Callable[[float], object]) -> list[float]:
    """The times in order, with more between any two where the value changes slowly."""
    times = sorted(set(times))
    dense = times[:1]
    for start, end in pairwise(times):
        steps = _STEPS_A_SEGMENT if end - start > 0.1 and value(start) != value(end) else 1
        dense += [start + (end - start) * step / steps for step in range(1, steps)] + [end]
    return dense
