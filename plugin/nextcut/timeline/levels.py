"""Reduces a clip's gain to what an editor shows on it: two fades, and a few keyframes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from nextcut.timeline.keyframes import Curve, subdivide, to_decibels, value_at

# Keyframes as (frames from a clip's start, value).
FrameCurve = tuple[tuple[int, float], ...]

_TOLERANCE_DB = 0.25
# Below this level, no error can be heard.
_INAUDIBLE_DB = -60
_MIN_FADE_FRAMES = 2


@dataclass(frozen=True)
class Level:
    """A clip's volume, as the editors that count it in decibels hold it."""

    # Linear in decibels between keyframes. There are none if only the fades change the volume.
    decibels: FrameCurve = ()
    # Their lengths in frames. They are linear in gain.
    fade_in: int = 0
    fade_out: int = 0

    @classmethod
    def from_gain(cls, gain: FrameCurve, frame_count: int) -> "Level":
        """Converts a clip's linear gain. A ramp from silence at either end becomes a fade."""
        fade_in = _fade_length(gain)
        fade_out = _fade_length([(frame_count - frame, value) for frame, value in reversed(gain)])
        between = [key for key in gain if fade_in <= key[0] <= frame_count - fade_out]
        decibels = decibel_keyframes(between)
        return cls(decibels if any(db for _, db in decibels) else (), fade_in, fade_out)


def gain_by_frame(curve: Curve) -> FrameCurve:
    """Puts the keyframes of a gain, whose times are in frames, on whole frames."""
    if len({gain for _, gain in curve}) <= 1:
        return tuple((0, gain) for _, gain in curve[:1])
    # A keyframe between two frames becomes one on each, so that a sudden mute stays sudden.
    frames = {
        rounding(round(frame, 3)) for frame, _ in curve for rounding in (math.floor, math.ceil)
    }
    return tuple((frame, value_at(curve, frame)) for frame in sorted(frames))


def decibel_keyframes(gain: Curve) -> FrameCurve:
    """Returns few keyframes in decibels that follow a gain, if they are joined in decibels."""
    frames = subdivide((frame for frame, _ in gain), lambda frame: value_at(gain, frame))
    dense = [(at, to_decibels(value_at(gain, at))) for at in sorted(set(map(round, frames)))]
    return _thin(dense, lambda decibels: decibels)


def linear_keyframes(gain: FrameCurve) -> FrameCurve:
    """Returns a gain without the keyframes that make no audible difference."""
    return _thin(gain, to_decibels)


def _fade_length(gain: Curve) -> int:
    """Returns for how many frames a gain rises in a straight line from silence at frame 0."""
    if len(gain) < 2 or gain[0] != (0, 0) or not gain[1][1]:
        return 0
    slope, length = gain[1][1] / gain[1][0], 0
    for frame, value in gain[1:]:
        if not math.isclose(value, slope * frame, rel_tol=1e-3):
            break
        length = round(frame)
    return length if length >= _MIN_FADE_FRAMES else 0


def _thin(curve: Curve, as_decibels: Callable[[float], float]) -> FrameCurve:
    """Drops keyframes by the method of Douglas and Peucker. A constant keeps one, at frame 0."""

    def heard(value: float) -> float:
        return max(as_decibels(value), _INAUDIBLE_DB)

    levels = [round(as_decibels(value), 2) for _, value in curve]
    if len(set(levels)) <= 1:
        return tuple((0, value) for _, value in curve[:1])
    kept = list(_turning_points(levels))
    pending = list(pairwise(kept))
    while pending:
        first, last = pending.pop()
        line = [curve[first], curve[last]]
        errors = (
            (abs(heard(value_at(line, frame)) - heard(value)), index)
            for index, (frame, value) in enumerate(curve[first + 1 : last], first + 1)
        )
        error, worst = max(errors, default=(0, first))
        if error > _TOLERANCE_DB:
            kept.append(worst)
            pending += [(first, worst), (worst, last)]
    return tuple((round(curve[index][0]), curve[index][1]) for index in sorted(kept))


def _turning_points(values: list[float]) -> Iterator[int]:
    """Yields the indices at which the values start or stop rising or falling, in order."""
    directions = [0, *((later > value) - (later < value) for value, later in pairwise(values)), 0]
    return (index for index, (old, new) in enumerate(pairwise(directions)) if old != new)
