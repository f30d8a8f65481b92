"""Places a crop around some faces: with headroom, and without halving anybody else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crop_path import moving_path, steadied, still_range

# Where a face's centre ideally lies, as fractions of the crop's width and height.
_IDEAL_PLACE = np.array([0.5, 0.4])
# How far it may stray from there, as fractions of the same.
_MAX_STRAY = np.array([0.24, 0.2])
# The crop tries these fractions of its size in turn, until it halves nobody's face.
_ZOOMS = (1, 0.85, 0.7)
_POSITIONS_TRIED = 21


@dataclass(frozen=True)
class Crop:
    """A crop of constant size."""

    # Shape (samples, 2): its top left corner in each sample.
    corners: Floats
    size: Floats

    @property
    def boxes(self) -> Floats:
        """Its box in each sample."""
        return boxes.box_at(self.corners, self.size)


def heads_of(faces: Floats) -> Floats:
    """Returns the boxes that a crop should hold for these faces: with the hair and some room."""
    return boxes.grown(faces, 0.05, 0.35, 0.05, 0.15)


class CropPlanner:
    """Plans crops, and returns to an earlier one where that still suits.

    So a jump cut does not shift the picture, and each speaker is always shown the same way.
    """

    def __init__(self) -> None:
        self._earlier: list[Floats] = []

    def plan(
        self, faces: Floats, others: Sequence[Floats], size: Floats, bounds: Floats, per_second: int
    ) -> Crop:
        """Returns a crop within `bounds` that holds `faces`, which has a box for each sample.

        It has the shape of `size`, and is no larger. `others` are the boxes of the other faces.
        """
        faces = steadied(faces, round(0.7 * per_second))
        heads = boxes.intersection(heads_of(faces), bounds)
        sizes = [size * z for z in _ZOOMS if z == 1 or np.all(boxes.sizes(heads) < size * z)]
        crops = []
        for zoomed in sizes:
            crops.append(self._plan_at(faces, heads, others, zoomed, bounds, per_second))
            if not _halving(crops[-1].boxes, others):
                break
        crop = min(crops, key=lambda crop: _halving(crop.boxes, others))
        if not np.ptp(crop.corners, axis=0).any():
            self._earlier = [crop.boxes[0], *self._earlier[:20]]
        return crop

    def _plan_at(
        self,
        faces: Floats,
        heads: Floats,
        others: Sequence[Floats],
        size: Floats,
        bounds: Floats,
        per_second: int,
    ) -> Crop:
        ideal, lowest, highest = _suitable_corners(faces, heads, size, bounds, _MAX_STRAY)
        # To stay still, the crop may clip the hair and the ears for a moment, but never the face.
        core = boxes.intersection(boxes.grown(faces, -0.12, 0, -0.12, 0), bounds)
        _, least, most = _suitable_corners(faces, core, size, bounds, 1.3 * _MAX_STRAY)
        corners, ranges = np.zeros_like(ideal), []
        for axis in (0, 1):
            wanted, low, high = ideal[:, axis], lowest[:, axis], highest[:, axis]
            limits = still_range(low, high) or _mostly_still_range(
                low, high, least[:, axis], most[:, axis]
            )
            corners[:, axis] = (
                np.clip(np.median(wanted), *limits)
                if limits
                else moving_path(wanted, low, high, per_second)
            )
            ranges.append(limits)
        if ranges[0] is None:
            return Crop(corners, size)
        candidates = [
            np.broadcast_to(box[:2], corners.shape)
            for box in self._earlier
            if np.allclose(boxes.sizes(box), size)
            if np.all((least - 1e-6 <= box[:2]) & (box[:2] <= most + 1e-6))
            if np.all(np.abs(box[:2] - np.median(ideal, axis=0)) < size * _MAX_STRAY / 3)
        ]
        shifts = np.linspace(*ranges[0], _POSITIONS_TRIED) - corners[0, 0]
        candidates += [corners + np.array([shift, 0]) for shift in sorted([0, *shifts], key=abs)]
        best = min(candidates, key=lambda corner: _halving(boxes.box_at(corner, size), others))
        return Crop(best, size)


def _mostly_still_range(
    lowest: Floats, highest: Floats, least: Floats, most: Floats
) -> tuple[float, float] | None:
    """Returns the positions that keep to the first limits mostly, and to the second always."""
    usual_low, usual_high = np.percentile(lowest, 80), np.percentile(highest, 20)
    return still_range(np.maximum(least, usual_low), np.minimum(most, usual_high))


def _suitable_corners(
    faces: Floats, heads: Floats, size: Floats, bounds: Floats, max_stray: Floats
) -> tuple[Floats, Floats, Floats]:
    """Returns the crop's ideal corner in each sample, and the lowest and highest that will do."""
    # A close-up that has no room for the whole head keeps at least the middle of the face.
    play = 0.04 * size
    centred = boxes.centres(faces) - size / 2
    has_room = boxes.sizes(heads) + 2 * play <= size
    lowest = np.where(has_room, heads[:, 2:] - size, centred - play)
    highest = np.where(has_room, heads[:, :2], centred + play)
    ideal = np.clip(boxes.centres(faces) - _IDEAL_PLACE * size, lowest, highest)
    lowest = np.maximum(lowest, ideal - max_stray * size)
    highest = np.minimum(highest, ideal + max_stray * size)
    first, last = bounds[:2], np.maximum(bounds[:2], bounds[2:] - size)
    return np.clip(ideal, first, last), np.clip(lowest, first, last), np.clip(highest, first, last)


def _halving(crop: Floats, others: Sequence[Floats]) -> float:
    """Returns for how much of the time the crop's edge runs through other faces, in tenths."""
    shares = np.array([boxes.share_inside(faces, crop) for faces in others])
    return round(float(np.sum((shares > 0.05) & (shares < 0.9)) / len(crop)), 1)
