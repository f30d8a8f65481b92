"""Chooses in and out points within one shot.

A good range is steady and sharp, has about the target length, and cuts between words.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.shot_detection.detector import FrameFlag
from nextcut_engine.arrays import Flags, Floats, true_runs
from nextcut_proto.time import Span

# A frame whose sharpness is below this is blurred, whatever the rest of its shot is like.
BLURRED_BELOW = 0.55
# In frame widths a second.
_SHAKY_ABOVE = 0.25
_WOBBLY_ABOVE = 0.06
_WHIP_ABOVE = 1.0
_SMOOTHING_SECONDS = 0.4
# A camera wobbles for about this long after it is started, and before it is stopped.
SETTLING_SECONDS = 0.3
# A whole shot is kept if it is no longer than this times the target length.
MAX_LENGTH_RATIO = 1.25
# Cutting into a word costs as much as missing the ideal in point by this many seconds.
CUT_WORD_PENALTY = 12
# Timestamps are rounded, so a range may start just inside a frame.
_ROUNDING_SECONDS = 0.002


@dataclass(frozen=True)
class FrameQuality:
    """Measurements of consecutive frames of one shot."""

    # Each frame's start, and then the last one's end: (frames + 1,).
    seconds: Floats
    blank: Flags
    sharpness: Floats
    # The camera's movement since the frame before, in frame widths and heights: (frames, 2).
    shift: Floats
    # How many times the usual camera shake is accepted.
    shake_tolerance: float
    # The best sharpness of the shot, which may lie outside these frames.
    max_sharpness: float

    @classmethod
    def of(
        cls,
        exact: FrameMeasurements,
        frames: slice,
        shake_tolerance: float,
        max_sharpness: float,
    ) -> "FrameQuality":
        """Takes the measurements of some frames."""
        return cls(
            seconds=exact.seconds[frames.start : frames.stop + 1],
            blank=exact.flags[frames] & FrameFlag.BLANK > 0,
            sharpness=exact.sharpness[frames],
            shift=exact.camera_shift[frames],
            shake_tolerance=shake_tolerance,
            max_sharpness=max_sharpness,
        )


def shake_tolerance(accepted_jitter: float) -> float:
    """Returns a `FrameQuality.shake_tolerance`, for an edit whose own shots shake this much.

    An edit of walking shots or action shows that the editor accepts that much shake.
    """
    # Rounded, so that a slight change finds the same analysis in the cache.
    return round(max(1.0, 1.5 * accepted_jitter / _SHAKY_ABOVE), 1)


def frames_within(exact: FrameMeasurements, span: Span) -> slice:
    """Returns the frames that lie wholly within a span."""
    first = int(np.searchsorted(exact.seconds, float(span.start) - _ROUNDING_SECONDS))
    end = int(np.searchsorted(exact.seconds, float(span.end) + _ROUNDING_SECONDS)) - 1
    return slice(first, end)


@dataclass(frozen=True)
class Run:
    """A range of frames, as indices into a `FrameQuality`. `end` is exclusive."""

    first: int
    end: int
    # "blurred" or "shaky" if no clean part was near, and otherwise empty.
    flaw: str = ""


def find_usable_run(
    quality: FrameQuality, anchor: float, target: float, match_seconds: tuple[float, float]
) -> Run | None:
    """Returns the frames near the time `anchor` from which to cut about `target` seconds.

    A clean range is preferred, but only one that reaches into `match_seconds`, the interval that
    shows what the user asked for. Otherwise the range may be blurred or shaky, and its `flaw` says
    which. Returns None if there are too few frames near the anchor that are not blank.
    """
    blurred, (shaky, wobbly) = _find_blurred(quality), _find_shaky(quality)
    # A clean sliver of a long take is worth less than the take with its flaw.
    min_seconds = min(max(1, target / 2), target, 0.6 * (quality.seconds[-1] - quality.seconds[0]))
    flaw = "blurred" if blurred.sum() > shaky.sum() else "shaky"
    flawed = quality.blank | blurred | shaky
    for unusable, label in ((flawed | wobbly, ""), (flawed, ""), (quality.blank, flaw)):
        options = [
            (max(quality.seconds[first] - anchor, anchor - quality.seconds[end], 0), first, end)
            for first, end in true_runs(~unusable)
            if quality.seconds[end] - quality.seconds[first] >= min_seconds
            and (
                label
                or (
                    quality.seconds[first] <= match_seconds[1]
                    and match_seconds[0] < quality.seconds[end]
                )
            )
        ]
        if options and min(options)[0] < target / 2 + 1:
            _, first, end = min(options)
            return Run(first, end, label)
    return None


def best_in_and_out(
    seconds: Floats, cut_cost: Floats, anchor: float, target: float, max_seconds: float
) -> tuple[int, int] | None:
    """Returns the indices of the best in and out points among the times of some usable frames.

    `cut_cost` is as in `VoiceActivity`. Returns None if no pair gives an allowed length.
    """
    available = seconds[-1] - seconds[0]
    length = min(available if available <= MAX_LENGTH_RATIO * target else target, max_seconds)
    # Where there is room, keep clear of the moments in which a camera is started and stopped.
    settling = min(SETTLING_SECONDS, (available - length) / 2)
    start = np.clip(anchor - length / 2, seconds[0] + settling, seconds[-1] - settling - length)
    lengths = seconds - seconds[:, None]
    cost = np.abs(seconds - start)[:, None] + np.abs(lengths - length) * 1.5
    cost += CUT_WORD_PENALTY * (cut_cost[:, None] + cut_cost)
    cost[(lengths < min(0.6, 0.5 * length)) | (lengths > max_seconds + 1e-6)] = np.inf
    chosen_first, chosen_end = np.unravel_index(cost.argmin(), cost.shape)
    return (int(chosen_first), int(chosen_end)) if cost.min() < np.inf else None


def _find_blurred(quality: FrameQuality) -> Flags:
    """Flags the frames that are blurred, either outright or compared with the rest of the shot."""
    sharpness = _smooth(quality.sharpness, quality.seconds, 0.15)
    best = max(float(np.percentile(sharpness, 85)), quality.max_sharpness)
    return sharpness < max(BLURRED_BELOW, min(0.5 * best, 1.0))


def _find_shaky(quality: FrameQuality) -> tuple[Flags, Flags]:
    """Flags the frames with camera shake or a whip pan, and those that only wobble.

    A wobble is less steady than the rest of its shot. It is better avoided, but is no flaw.
    """
    jitter, speed = camera_movement(quality.seconds, quality.shift)
    tolerance = quality.shake_tolerance
    shaky = (jitter > _SHAKY_ABOVE * tolerance) | (speed > _WHIP_ABOVE * tolerance)
    return shaky, jitter > max(4 * float(np.percentile(jitter, 25)), _WOBBLY_ABOVE)


def camera_movement(seconds: Floats, shift: Floats) -> tuple[Floats, Floats]:
    """Returns each frame's jitter and speed, in frame widths a second.

    Speed is the smooth part of the motion, as in a pan. Jitter is the part that keeps changing. The
    arguments are as in `FrameQuality`.
    """
    shift = shift.copy()
    # The first frame's shift is across the cut.
    shift[0] = shift[min(1, len(shift) - 1)] * (len(shift) > 1)
    velocity = shift / np.median(np.diff(seconds))
    drift = np.stack([_smooth(axis, seconds) for axis in velocity.T], axis=1)
    jitter = _smooth(np.linalg.norm(velocity - drift, axis=1), seconds)
    return jitter, np.linalg.norm(drift, axis=1)


def _smooth(values: Floats, seconds: Floats, window: float = _SMOOTHING_SECONDS) -> Floats:
    """Returns the moving average of per-frame values over `window` seconds."""
    width = max(3, round(window / float(np.median(np.diff(seconds))))) | 1
    return np.convolve(np.pad(values, width // 2, "symmetric"), np.ones(width) / width, "valid")
