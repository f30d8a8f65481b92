"""Finds the move or action in a shot: a stretch of motion that should be shown whole."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.arrays import Floats, fill_gaps, moving_average, true_runs
from nextcut_engine.next_shot.trimming import camera_movement

# In frame widths a second. Anything slower is a drift.
_MIN_SPEED = 0.1
# Puts the change of the picture in a second, which a moving subject causes, on the same scale.
_CHANGE_AS_SPEED = 0.1
# Below this fraction of its peak, motion has come to rest.
_REST_FRACTION = 0.3
_MIN_REST_SECONDS = 0.4
_MIN_MOVE_SECONDS = 0.6
MAX_MOVE_SECONDS = 8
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


def find_move(exact: FrameMeasurements, frames: slice, true_ends: tuple[bool, bool]) -> Move | None:
    """Returns the largest move among some frames, or None if they are still or move evenly.

    `true_ends` says whether the first and the last frame are those of the take.
    """
    seconds = exact.seconds[frames.start : frames.stop + 1]
    step = float(np.median(np.diff(seconds)))
    _, speed = camera_movement(seconds, exact.camera_shift[frames])
    motion = np.maximum(speed, _CHANGE_AS_SPEED * _rate_of_change(exact.change[frames], step))
    if motion.max() < _MIN_SPEED:
        return None
    is_moving = fill_gaps(motion > _REST_FRACTION * motion.max(), round(_MIN_REST_SECONDS / step))
    first, end = max(true_runs(is_moving), key=lambda run: motion[run[0] : run[1]].sum())
    has_rest = (len(motion) - (end - first)) * step >= _MIN_REST_SECONDS
    if not has_rest and speed.sum() * step < _MIN_TRAVEL:
        return None
    if not _MIN_MOVE_SECONDS <= (end - first) * step <= MAX_MOVE_SECONDS:
        return None
    return Move(
        start=float(max(seconds[first] - _HOLD_SECONDS, seconds[0])),
        end=float(min(seconds[end] + _HOLD_SECONDS, seconds[-1])),
        is_whole=(first > 0 or true_ends[0]) and (end < len(motion) or true_ends[1]),
    )


def _rate_of_change(change: Floats, step: float) -> Floats:
    """Returns the smoothed change a second, without the single jumps of a cut or a keyframe."""
    medians = np.median(sliding_window_view(np.pad(change, 1), 3), axis=1)
    return moving_average(medians, round(_MIN_REST_SECONDS / step)) / step
