"""Tracks the faces through a few seconds of one shot.

The detector is slow and misses turned heads, so it scans only a few frames. Optical flow carries
each face that it finds to the other frames, and measures the lips on the way.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from nextcut_engine.analysis.subjects.face_motion import FaceMotionMeter, face_patch
from nextcut_engine.arrays import Floats, Image
from nextcut_engine.encoders.haar import FaceDetector, View

# The scans take turns. Each gives its views and the smallest face, in pixels.
_SCANS = (((View.FRONTAL,), 20), ((View.LEFT, View.RIGHT), 34))
# Intervals are in samples, of which there are about 15 a second.
_SCAN_INTERVAL = 15
_CHECK_INTERVAL = 8
# A check looks at a patch that has been scaled to give the face this size.
_CHECK_SIZE = 32
_MIN_SIZE = 12
_MIN_VOTES = 4
# The cascades know only upright heads, so a check also tilts its patch by these degrees.
_TILTS = (0, 18, -18)
# A check moves the tracked face this fraction of the way to the detected one.
_CORRECTION = 0.4
# Below this correlation with its last detection, the face is hidden or has been lost.
_MIN_LIKENESS = 0.35


@dataclass(frozen=True)
class TrackPoint:
    """A face in one sample."""

    # Its centre's x and y, and its size, in pixels.
    face: Floats
    # As in `FaceMotion`, or NaN where the lips were not measured.
    lip_change: float = math.nan
    lip_opening: float = math.nan
    # The detector's votes, or NaN where it did not look.
    votes: float = math.nan


# By the index of the sample. The indexes are consecutive.
Track = dict[int, TrackPoint]


class FaceTracker:
    """Finds and tracks faces. An instance must be used by one thread only."""

    def __init__(self) -> None:
        self._detector = FaceDetector()
        self._meter = FaceMotionMeter()

    def tracks_in(self, samples: Sequence[Image]) -> list[Track]:
        """Returns the track of each face in consecutive grey samples of one shot."""
        tracks: list[Track] = []
        for index, face in self._scan(samples):
            if _is_tracked(tracks, index, face):
                continue
            found, votes = self._check(samples[index], face)
            if votes:
                tracks.append(self._track_from(samples, index, found, votes, tracks))
        return tracks

    def _scan(self, samples: Sequence[Image]) -> Iterator[tuple[int, Floats]]:
        """Yields the faces in a few evenly spaced samples, each with its sample's index."""
        count = max(len(_SCANS), round(len(samples) / _SCAN_INTERVAL))
        for number in range(count):
            index = int(len(samples) * (number + 0.5) / count)
            views, min_size = _SCANS[number % len(_SCANS)]
            for view in views:
                for face in self._detector.detect(samples[index], view, min_size):
                    yield index, face[:3]

    def _check(self, sample: Image, face: Floats) -> tuple[Floats, float]:
        """Looks closely for a face near this one. Returns it and its votes, or this one and 0."""
        patch, origin, scale = face_patch(sample, face, _CHECK_SIZE)
        sizes = round(0.75 * _CHECK_SIZE), round(1.4 * _CHECK_SIZE)
        for tilt, view in product(_TILTS, View):
            turn = cv2.getRotationMatrix2D((_CHECK_SIZE, _CHECK_SIZE), tilt, 1)
            tilted = cv2.warpAffine(patch, turn, patch.shape, borderMode=cv2.BORDER_REPLICATE)
            found = self._detector.detect(np.asarray(tilted), view, *sizes, scale_step=1.1)
            for x, y, size, votes in found[found[:, 3] >= _MIN_VOTES]:
                centre = cv2.invertAffineTransform(turn) @ np.array([x, y, 1]) * scale + origin
                if _is_inside(candidate := np.append(centre, size * scale), sample, margin=0.3):
                    return candidate, votes
        return face, 0

    def _track_from(
        self, samples: Sequence[Image], seed: int, face: Floats, votes: float, others: list[Track]
    ) -> Track:
        """Follows a face forwards and backwards, until it is lost or meets another track."""
        track = {seed: TrackPoint(face, votes=votes)}
        for step, stop in ((1, len(samples)), (-1, -1)):
            current, velocity = face, np.zeros(2)
            look = _look_of(samples[seed], face)
            for index in range(seed + step, stop, step):
                sample = samples[index]
                motion = self._meter.measure(samples[index - step], sample, current, velocity)
                velocity, current = motion.face[:2] - current[:2], motion.face
                if not _is_inside(current, sample) or _is_tracked(others, index, current):
                    break
                is_alike = float(look @ _look_of(sample, current)) > _MIN_LIKENESS
                votes = math.nan
                if not is_alike or (index - seed) % _CHECK_INTERVAL == 0:
                    found, votes = self._check(sample, current)
                    if votes:
                        current = current + (_CORRECTION if is_alike else 1) * (found - current)
                        look = _look_of(sample, current)
                    elif not is_alike:
                        break
                track[index] = TrackPoint(
                    current, motion.lip_change, step * motion.lip_opening, votes
                )
        return dict(sorted(track.items()))


def _is_tracked(tracks: list[Track], index: int, face: Floats) -> bool:
    """Whether one of the tracks is already at this face's place in a sample."""
    others = (track[index].face for track in tracks if index in track)
    return any(math.dist(other[:2], face[:2]) < 0.55 * max(other[2], face[2]) for other in others)


def _is_inside(face: Floats, sample: Image, margin: float = 0) -> bool:
    """Whether a face's centre is inside the frame by at least `margin` times its size."""
    (x, y, size), (height, width) = face, sample.shape
    return bool(min(x, y, width - x, height - y) > margin * size and size > _MIN_SIZE)


def _look_of(sample: Image, face: Floats) -> Floats:
    """Returns a tiny image of a face as a unit vector, which does not depend on the light."""
    patch, _, _ = face_patch(sample, face, 12)
    look = cv2.blur(patch, (2, 2))[6:18, 6:18].astype(np.float32).ravel()
    look -= look.mean()
    return np.asarray(look / (np.linalg.norm(look) + 1e-3))
