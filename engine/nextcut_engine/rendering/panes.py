"""Arranges crops of a recording's picture in a new frame, as the panes of a `Framing` say.

FFmpeg cuts a box of whole pixels out of the decoded frame, converts only that, and scales it down
if need be. OpenCV then moves it by the remaining fraction of a pixel, and scales it up if need be.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import av
import cv2
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.colour import SUBSAMPLING, ColourConverter, Planes, crop_frame, planes_of
from nextcut_engine.rendering.compositing import Picture
from nextcut_engine.rendering.frames import Size
from nextcut_proto.framing import BACKGROUND_BRIGHTNESS, WHOLE_FRAME, Pane, Rect

_BLACK = 16, 128, 128
# The filter that moves an image by a fraction of a pixel reads this many pixels to each side.
_LANCZOS_RADIUS = 3
# A background is blurred with this many pixels on its longer side, and this sigma in those.
_BLUR_PIXELS, _BLUR_SIGMA = 96, 2.5
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class PanePainter:
    """Draws the frames of one video, whose width and height are even."""

    def __init__(self, size: Size) -> None:
        self._size = size
        # What the last frame was made from, and each of its crops by its size in the new frame.
        self._source: av.VideoFrame | None = None
        self._crops: dict[tuple[Rect, Size], Planes] = {}

    def paint(self, picture: Picture, panes: Sequence[Pane], seconds: float) -> av.VideoFrame:
        """Returns a 4:2:0 frame with the panes as they are at that time of the recording."""
        frame = av.VideoFrame(*self._size, "yuv420p")
        canvas = planes_of(frame)
        # A photo or a held frame is scaled only once.
        earlier = self._crops if picture.frame is self._source else {}
        self._source, self._crops = picture.frame, {}
        _fill_black(canvas)
        for pane in panes:
            _fill_black(self._region(canvas, pane.place))
            crop = pane.crop_at(seconds)
            if (visible := _intersection(crop, picture.area)) is None:
                continue
            target = self._region(canvas, _map_rect(visible, crop, pane.place))
            if not target[0].size:
                continue
            size = _size_of(target)
            key = _map_rect(visible, picture.area), _blur_size(size) if pane.is_blurred else size
            self._crops[key] = planes = earlier.get(key) or _upright_crop(picture, *key)
            for plane, into in zip(
                _blur(planes) if pane.is_blurred else planes, target, strict=True
            ):
                cv2.resize(plane, into.shape[::-1], into, interpolation=cv2.INTER_CUBIC)
        return frame

    def _region(self, canvas: Planes, rect: Rect) -> Planes:
        """Returns views of a part of the frame, with its edges moved to even pixels."""
        width, height = self._size
        left, right = (max(0, _even(side * width)) for side in (rect.left, rect.right))
        top, bottom = (max(0, _even(side * height)) for side in (rect.top, rect.bottom))
        return [
            plane[top // step : bottom // step, left // step : right // step]
            for plane, step in zip(canvas, SUBSAMPLING, strict=True)
        ]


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
        margin = _even(2 * _LANCZOS_RADIUS * shrink)
        box_length = min(frame_length, _even(length) + 2 * margin + 4)
        box_start = max(0, min(int(first * frame_length) - margin, frame_length - box_length))
        box_start -= box_start % 2
        scaled_length = max(2, _even(box_length / shrink))
        scale = scaled_length / box_length
        kept = min(scaled_length, wanted if shrink > 1 else max(2, _even(length)))
        start = ((first + last) / 2 * frame_length - box_start) * scale - kept / 2
        start = min(max(0, round(start, 3)), scaled_length - kept)
        return cls(box_start, box_length, scaled_length, start, kept)


def _upright_crop(picture: Picture, crop: Rect, size: Size) -> Planes:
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


def _blur_size(size: Size) -> Size:
    scale = min(1, _BLUR_PIXELS / max(size))
    return max(2, _even(size[0] * scale)), max(2, _even(size[1] * scale))


def _blur(planes: Planes) -> Planes:
    """Blurs and darkens a small picture."""
    blurred = []
    for plane, black in zip(planes, _BLACK, strict=True):
        soft = cv2.GaussianBlur(plane, (0, 0), _BLUR_SIGMA * max(plane.shape) / _BLUR_PIXELS)
        blurred.append(np.rint(black + (soft - float(black)) * BACKGROUND_BRIGHTNESS).astype("u1"))
    return blurred


def _fill_black(planes: Planes) -> None:
    for plane, black in zip(planes, _BLACK, strict=True):
        plane[:] = black


def _size_of(planes: Planes) -> Size:
    return planes[0].shape[1], planes[0].shape[0]


def _even(pixels: float) -> int:
    return 2 * round(pixels / 2)


def _intersection(a: Rect, b: Rect) -> Rect | None:
    both = Rect(
        max(a.left, b.left), max(a.top, b.top), min(a.right, b.right), min(a.bottom, b.bottom)
    )
    return both if both.width > 0 and both.height > 0 else None


def _map_rect(rect: Rect, source: Rect, target: Rect = WHOLE_FRAME) -> Rect:
    """Returns where a rectangle goes when `source` is stretched onto `target`."""
    left, right = (
        target.left + (side - source.left) / source.width * target.width
        for side in (rect.left, rect.right)
    )
    top, bottom = (
        target.top + (side - source.top) / source.height * target.height
        for side in (rect.top, rect.bottom)
    )
    return Rect(left, top, right, bottom)
