"""Measures how a face moves between two frames: as a whole, and at the lips."""

from dataclasses import dataclass

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image

# The face's size in its patch, in pixels.
_SIZE = 40


def _part(left: float, top: float, right: float, bottom: float) -> tuple[slice, slice]:
    """Returns the rows and columns of the patch for some fractions of the face's square."""
    x, y, x_end, y_end = (round(_SIZE * (0.5 + side)) for side in (left, top, right, bottom))
    return slice(y, y_end), slice(x, x_end)


# The eyes, nose and cheeks, which move only with the head.
_RIGID = _part(0.2, 0.2, 0.8, 0.66)
_CHEEKS = _part(0.2, 0.48, 0.8, 0.66)
_MOUTH = _part(0.28, 0.68, 0.72, 0.98)
_UPPER_LIP = _part(0.35, 0.6, 0.65, 0.74)
_LOWER_LIP = _part(0.35, 0.84, 0.65, 1.0)
_PIXELS = np.dstack(np.meshgrid(*[np.arange(2 * _SIZE, dtype=np.float32)] * 2))


@dataclass(frozen=True)
class FaceMotion:
    """Where a face has gone, and what its lips did meanwhile."""

    # Its centre's x and y, and its size, in pixels.
    face: Floats
    # How much more the mouth changed than the cheeks, as a fraction of the face's contrast.
    lip_change: float
    # How far the lips moved apart, as a fraction of the face's size. It is negative as they close.
    lip_opening: float


def face_patch(grey: Image, face: Floats, size: int) -> tuple[Image, Floats, float]:
    """Cuts out a square twice as wide as a face, and scales it to give the face `size` pixels.

    Also returns the patch's top left corner in the image, and the image's pixels to one of its own.
    """
    side = 2 * round(face[2])
    origin = np.rint(face[:2]) - side / 2
    centre = origin + (side - 1) / 2
    square = cv2.getRectSubPix(grey, (side, side), (float(centre[0]), float(centre[1])))
    interpolation = cv2.INTER_AREA if side > 2 * size else cv2.INTER_LINEAR
    patch = cv2.resize(square, (2 * size, 2 * size), interpolation=interpolation)
    return np.asarray(patch, np.uint8), origin, side / (2 * size)


class FaceMotionMeter:
    """Measures faces with optical flow. An instance must be used by one thread only."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def measure(self, before: Image, after: Image, face: Floats, velocity: Floats) -> FaceMotion:
        """Follows a face from one grey frame to another. `velocity` is a guess at its shift."""
        first, origin, scale = face_patch(before, face, _SIZE)
        second, second_origin, _ = face_patch(after, face + np.append(velocity, 0), _SIZE)
        flow: Floats = self._flow.calc(first, second, None)  # type: ignore[call-overload]
        points = _PIXELS[_RIGID][::3, ::3].reshape(-1, 2)
        targets = points + flow[_RIGID][::3, ::3].reshape(-1, 2)
        head, _ = cv2.estimateAffinePartial2D(points, targets, ransacReprojThreshold=1)
        head = np.eye(2, 3) if head is None else head
        zoom = float(np.clip(np.hypot(*head[:, 0]), 0.95, 1.05))
        shift = (head @ (_SIZE, _SIZE, 1) - _SIZE) * scale + second_origin - origin
        aligned = cv2.warpAffine(
            second,
            head,
            first.shape[::-1],
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        change = cv2.GaussianBlur(aligned.astype(np.float32) - first, (3, 3), 0)
        contrast = first[_part(0.2, 0.2, 0.8, 1)].std() + 4
        downwards = flow[..., 1] - (_PIXELS @ head[1, :2] + head[1, 2] - _PIXELS[..., 1])
        return FaceMotion(
            face=np.append(face[:2] + shift, face[2] * zoom),
            lip_change=float((change[_MOUTH].std() - change[_CHEEKS].std()) / contrast),
            lip_opening=float(downwards[_LOWER_LIP].mean() - downwards[_UPPER_LIP].mean()) / _SIZE,
        )
