"""Detects shots in a stream of frames, using a fixed amount of memory."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntFlag
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.shot_detection.features import frame_features
from nextcut_engine.analysis.shot_detection.frame_difference import FrameMeter, MeasuredFrame
from nextcut_engine.analysis.shot_detection.network import (
    FrameClass,
    class_probabilities,
    shipped_ensemble,
)
from nextcut_engine.arrays import Floats, Ints, true_runs
from nextcut_engine.media.video import Frame

CHUNK_FRAMES = 500
MARGIN_FRAMES = 80
_LIKELY_CUT = 0.7
# A gradual transition is a run of frames that may each belong to one, of which most are likely to.
# Fast movement looks like a wipe for a few frames only.
_POSSIBLE = 0.25
_LIKELY_GRADUAL = 0.98
_MAX_UNEXPLAINED = 0.035
# A `FrameDifference.raw_structure`. The network learns no answer for jumps that are hard to see.
_MIN_JUMP = 0.12
# So few frames between two gradual transitions are a hitch in one transition, and not a shot.
_MAX_TRANSITION_GAP_FRAMES = 4


class FrameFlag(IntFlag):
    """What shot detection found at one frame."""

    CUT = 1  # the first frame of a shot
    GRADUAL_TRANSITION = 2  # part of a dissolve, a fade, a wipe or a slide
    BLANK = 4  # plain black or white


def flag_frames(frames: Iterable[Frame]) -> Iterator[tuple[list[MeasuredFrame], Ints]]:
    """Yields the frames in consecutive chunks, each with the `FrameFlag` bits of its frames.

    Each chunk is analysed together with a margin of frames on both sides, so that a transition
    across two chunks is still found.
    """
    buffer: list[MeasuredFrame] = []
    start = 0
    for measured in map(FrameMeter().measure, frames):
        buffer.append(measured)
        end = start + CHUNK_FRAMES
        if len(buffer) == end + MARGIN_FRAMES:
            yield buffer[start:end], detect_flags(buffer)[start:end]
            buffer, start = buffer[end - MARGIN_FRAMES :], MARGIN_FRAMES
    if buffer:
        yield buffer[start:], detect_flags(buffer)[start:]


def detect_flags(frames: Sequence[MeasuredFrame]) -> Ints:
    """Returns the `FrameFlag` bits of each of some consecutive frames."""
    probabilities = class_probabilities(shipped_ensemble(), frame_features(frames))
    is_slight = [measured.difference.raw_structure < _MIN_JUMP for measured in frames]
    probabilities[is_slight, FrameClass.JUMP_CUT] = 0
    flags = _flags_from_probabilities(probabilities)
    for start, end in true_runs(flags == FrameFlag.GRADUAL_TRANSITION):
        if _is_camera_move(frames[start:end]):
            flags[start:end] = 0
    flags[[measured.thumbnail.is_blank for measured in frames]] |= int(FrameFlag.BLANK)
    return flags


def _is_camera_move(frames: Sequence[MeasuredFrame]) -> bool:
    """Whether optical flow explains all of their change. Even a push leaves more, at its edge."""
    unexplained = sum(measured.difference.structure for measured in frames)
    return unexplained < _MAX_UNEXPLAINED * sum(m.difference.raw_structure for m in frames)


def _flags_from_probabilities(probabilities: Floats) -> Ints:
    """Decides where the transitions are, from each frame's probability of each `FrameClass`."""
    cut, jump, gradual = (
        probabilities[:, kind]
        for kind in (FrameClass.CUT, FrameClass.JUMP_CUT, FrameClass.GRADUAL_TRANSITION)
    )
    change = cut + jump + gradual
    is_abrupt = cut + jump > gradual
    flags = np.zeros(len(change), np.uint8)
    flags[is_abrupt & (change > _LIKELY_CUT)] = FrameFlag.CUT
    # The first frame has none before it to differ from.
    flags[0] = 0
    for start, end in true_runs(~is_abrupt & (change > _POSSIBLE)):
        if np.median(change[start:end]) > _LIKELY_GRADUAL:
            flags[start:end] = FrameFlag.GRADUAL_TRANSITION
    return flags


def shots_from_flags(flags: Ints) -> list[tuple[int, int]]:
    """Returns each shot's first frame and exclusive end, given the frames' `FrameFlag` bits.

    Gradual transitions, including the black or white within a fade, belong to no shot.
    """
    gradual = flags & FrameFlag.GRADUAL_TRANSITION > 0
    for start, end in true_runs(gradual | (flags & FrameFlag.BLANK > 0)):
        gradual[start:end] = gradual[start:end].any()
    shots: list[tuple[int, int]] = []
    for start, end in true_runs(~gradual):
        if start > 0 and end < len(flags) and end - start <= _MAX_TRANSITION_GAP_FRAMES:
            continue
        cuts = start + 1 + np.flatnonzero(flags[start + 1 : end] & FrameFlag.CUT)
        boundaries = [start, *cuts.tolist(), end]
        shots += pairwise(boundaries)
    return shots
