"""Finds the move or action in a shot: a stretch of motion that should be shown whole."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, fill_gaps, true_runs
from nextcut_engine.next_shot.trimming import camera_movement

# In frame widths a second. Anything slower is a drift.
_MIN_SPEED = 0.04
# Below this fraction of its peak, motion has come to rest.
_REST_FRACTION = 0.3
_MIN_REST_SECONDS = 0.4
_MIN_MOVE_SECONDS = 0.6
MAX_MOVE_SECONDS = 10
# In frame widths. A move that lasts a whole shot must reveal this much to count.
_MIN_TRAVEL = 0.5
# The viewer sees the picture at rest for this long before and after a move.
_HOLD_SECONDS = 0.3


@dataclass(frozen=True)
class Move:
    """The media times between which something moves."""

    start: float
    end: float
    # Whether it is seen to start and to stop. If not, more frames may show the rest of it.
    is_whole: bool


def motion_of(seconds: Floats, shift: Floats) -> Floats:
    """Returns how much goes on in each frame, in frame widths a second."""
    return camera_movement(seconds, shift)[1]


def find_move(seconds: Floats, motion: Floats, is_edge: tuple[bool, bool]) -> Move | None:
    """Returns the largest move among some frames, or None if they are still or move evenly.

    `seconds` has each frame's start, and the last one's end. `is_edge` says whether the first and
    the last frame are those of the shot.
    """
    step = float(np.median(np.diff(seconds)))
    is_moving = motion > max(_MIN_SPEED, _REST_FRACTION * motion.max())
    runs = true_runs(fill_gaps(is_moving, round(_MIN_REST_SECONDS / step)))
    if not runs:
        return None
    first, end = max(runs, key=lambda run: motion[run[0] : run[1]].sum())
    is_even = end - first == len(motion) and motion.sum() * step < _MIN_TRAVEL
    if is_even or not _MIN_MOVE_SECONDS <= (end - first) * step <= MAX_MOVE_SECONDS:
        return None
    return Move(
        start=float(max(seconds[first] - _HOLD_SECONDS, seconds[0])),
        end=float(min(seconds[end] + _HOLD_SECONDS, seconds[-1])),
        is_whole=(first > 0 or is_edge[0]) and (end < len(motion) or is_edge[1]),
    )
