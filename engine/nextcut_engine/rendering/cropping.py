"""Cuts a crop out of a decoded frame, to a fraction of a pixel.

FFmpeg cuts out a box of whole pixels, converts only that, and scales it down if need be. OpenCV
then moves it by the remaining fraction.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.colour import SUBSAMPLING, ColourConverter, Planes, crop_frame
from nextcut_engine.rendering.compositing import Picture
from nextcut_engine.rendering.frames import Size
from nextcut_proto.framing import Rect

# The filter that moves an image by a fraction of a pixel reads this many pixels to each side.
_LANCZOS_RADIUS = 3
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def upright_crop(picture: Picture, crop: Rect, size: Size) -> Planes:
    """Returns a crop of the picture as it is displayed, scaled down to `size` if it is larger."""
    frame, turns = picture.frame, picture.quarter_turns % 4
    for _ in range(turns):
        crop, size = Rect(1 - crop.bottom, crop.left, 1 - crop.top, crop.right), size[::-1]
    x = _Axis.of(crop.left, crop.right, frame.width, size[0])
    y = _Axis.of(crop.top, crop.bottom, frame.height, size[1])
    box = crop_frame(frame, x.box_start, y.box_start, x.box_length, y.box_length)
    planes = _converter(x.scaled_length, y.scaled_length).yuv(box)
    planes = [
        _window(plane, x.start / step, y.start / step, x.length // step, y.length // step)
        for plane, step in zip(planes, SUBSAMPLING, strict=True)
    ]
    return (
        [np.asarray(cv2.rotate(p, _ROTATIONS[turns]), np.uint8) for p in planes]
        if turns
        else planes
    )


def nearest_even(pixels: float) -> int:
    """Rounds to a whole number of chroma samples."""
    return 2 * round(pixels / 2)


@dataclass(frozen=True)
class _Axis:
    """How a crop is cut out along one axis of a frame."""

    # The box around the crop, in the frame's pixels.
    box_start: int
    box_length: int
    # The box's length after it is scaled down, and where the crop then lies in it.
    scaled_length: int
    start: float
    length: int

    @classmethod
    def of(cls, first: float, last: float, frame_length: int, wanted: int) -> "_Axis":
        """Plans a crop from `first` to `last`, as fractions of the frame, for `wanted` pixels.

        Only the starts depend on where the crop is. If a length did, a moving crop would jitter.
        """
        length = round((last - first) * frame_length, 3)
        shrink = max(1, length / wanted)
        # There are half as many samples of chroma, so its filter reaches twice as far.
        margin = nearest_even(2 * _LANCZOS_RADIUS * shrink)
        box_length = min(frame_length, nearest_even(length) + 2 * margin + 4)
        box_start = max(0, min(int(first * frame_length) - margin, frame_length - box_length))
        box_start -= box_start % 2
        scaled_length = max(2, nearest_even(box_length / shrink))
        scale = scaled_length / box_length
        kept = min(scaled_length, wanted if shrink > 1 else max(2, nearest_even(length)))
        start = ((first + last) / 2 * frame_length - box_start) * scale - kept / 2
        start = min(max(0, round(start, 3)), scaled_length - kept)
        return cls(box_start, box_length, scaled_length, start, kept)


@lru_cache(maxsize=8)
def _converter(width: int, height: int) -> ColourConverter:
    """Returns a converter that is kept, because setting one up takes as long as using it."""
    return ColourConverter(width, height, for_display=True)


def _window(plane: np.ndarray, left: float, top: float, width: int, height: int) -> np.ndarray:
    """Returns a part of a plane whose corner may lie between pixels."""
    (x_fraction, x), (y_fraction, y) = math.modf(left), math.modf(top)
    if x_fraction or y_fraction:
        plane = cv2.sepFilter2D(
            plane, -1, _lanczos(x_fraction), _lanczos(y_fraction), borderType=cv2.BORDER_REPLICATE
        )
    return plane[int(y) : int(y) + height, int(x) : int(x) + width]


def _lanczos(fraction: float) -> Floats:
    """Returns the kernel that reads a row this fraction of a pixel further on."""
    if not fraction:
        return np.ones(1, np.float32)
    distances = np.arange(-_LANCZOS_RADIUS, _LANCZOS_RADIUS + 1) - fraction
    kernel = np.sinc(distances) * np.sinc(np.clip(distances / _LANCZOS_RADIUS, -1, 1))
    return np.asarray(kernel / kernel.sum(), np.float32)
