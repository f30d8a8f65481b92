"""Moves a crop along one axis: not at all until it must, and then smoothly."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.arrays import Floats, Ints, moving_average, true_runs

# A move eases in and out over about this long.
_EASE_SECONDS = 0.9
# A rest that is shorter than this is part of a move.
_MIN_REST_SECONDS = 1.5


def still_range(lowest: Floats, highest: Floats) -> tuple[float, float] | None:
    """Returns the positions that suit every sample, or None, given those that suit each."""
    low, high = float(lowest.max()), float(highest.min())
    return (low, high) if low <= high else None


def moving_path(ideal: Floats, lowest: Floats, highest: Floats, per_second: int) -> Floats:
    """Returns a position for each sample, between `lowest` and `highest` or very nearly.

    It rests wherever one position suits for a while, and follows `ideal` in between.
    """
    ease = round(_EASE_SECONDS * per_second / 2)
    path = ideal.copy()
    for rest in _rests(ideal, lowest, highest, round(_MIN_REST_SECONDS * per_second)):
        path[rest] = np.clip(np.median(ideal[rest]), lowest[rest].max(), highest[rest].min())
    # Each round pulls the path back between its limits, and smooths it less than the one before.
    for window in (ease, ease // 2):
        path = moving_average(moving_average(np.clip(path, lowest, highest), window), window)
    return path


def _rests(ideal: Floats, lowest: Floats, highest: Floats, min_length: int) -> list[slice]:
    """Returns the runs of samples in which the subject stays in about one place."""
    # A rest ends well before the limits are reached, so that a move starts before it is overdue.
    inner_low, inner_high = (ideal + 0.6 * (limit - ideal) for limit in (lowest, highest))
    rests: list[slice] = []
    start = 0
    while start < len(ideal):
        end = start + _rest_length(inner_low[start:], inner_high[start:])
        if end - start < min_length:
            start += 1
            continue
        if rests and still_range(lowest[rests[-1].start : end], highest[rests[-1].start : end]):
            start = rests.pop().start
        rests.append(slice(start, end))
        start = end
    return rests


def _rest_length(lowest: Floats, highest: Floats) -> int:
    """Returns for how many samples from the first one position suits them all."""
    low, high = -np.inf, np.inf
    for index in range(len(lowest)):
        low, high = max(low, lowest[index]), min(high, highest[index])
        if low > high:
            return index
    return len(lowest)


def steadied(values: Floats, window: int) -> Floats:
    """Returns the moving median along the first axis, which ignores a brief lean or a glitch."""
    padded = np.pad(values, ((window // 2, window // 2), (0, 0)), "edge")
    return np.asarray(np.median(sliding_window_view(padded, window // 2 * 2 + 1, axis=0), axis=-1))


def keyframes_of(path: Floats, tolerance: float) -> Ints:
    """Returns the few rows of a path between which straight lines stay within `tolerance` of it.

    This is Ramer, Douglas and Peucker's algorithm. The ends of each rest are always among the rows,
    so the crop does not creep.
    """
    is_moving = np.abs(np.diff(path, axis=0)).max(axis=1) > 1e-6
    if not is_moving.any():
        return np.array([0])
    rows = {0, len(path) - 1}
    pending = true_runs(is_moving)
    while pending:
        first, last = pending.pop()
        rows |= {first, last}
        line = np.linspace(path[first], path[last], last - first + 1)
        errors = np.abs(path[first : last + 1] - line).max(axis=1)
        if errors.max() > tolerance:
            middle = first + int(errors.argmax())
            pending += [(first, middle), (middle, last)]
    return np.array(sorted(rows))
