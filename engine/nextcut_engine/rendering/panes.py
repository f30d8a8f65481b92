"""Arranges crops of a recording's picture in a new frame, as the panes of a `Framing` say."""

from collections.abc import Sequence

import av
import cv2
import numpy as np

from nextcut_engine.media.colour import SUBSAMPLING, Planes, planes_of
from nextcut_engine.rendering.compositing import Picture
from nextcut_engine.rendering.cropping import nearest_even, upright_crop
from nextcut_engine.rendering.frames import Size
from nextcut_proto.framing import BACKGROUND_BRIGHTNESS, WHOLE_FRAME, Pane, Rect

_BLACK = 16, 128, 128
# A background is blurred with this many pixels on its longer side, and this sigma in those.
_BLUR_PIXELS, _BLUR_SIGMA = 96, 2.5


class PanePainter:
    """Draws the frames of one video, whose width and height are even."""

    def __init__(self, size: Size) -> None:
        self._size = size
        # The decoded frame that was painted last, and each of its crops at each size.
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
            crop = pane.crop_at(seconds)
            if (visible := crop.intersection(picture.area)) != crop:
                _fill_black(self._region(canvas, pane.place))
            if visible is None:
                continue
            target = self._region(canvas, visible.mapped(crop, pane.place))
            if not target[0].size:
                continue
            size = _size_of(target)
            source = visible.mapped(picture.area, WHOLE_FRAME)
            key = source, _blur_size(size) if pane.is_blurred else size
            self._crops[key] = planes = earlier.get(key) or upright_crop(picture, *key)
            shown = _blur(planes) if pane.is_blurred else planes
            for plane, into in zip(shown, target, strict=True):
                cv2.resize(plane, into.shape[::-1], into, interpolation=cv2.INTER_CUBIC)
        return frame

    def _region(self, canvas: Planes, rect: Rect) -> Planes:
        """Returns views of a part of the frame, with its edges moved to even pixels."""
        width, height = self._size
        left, right = (max(0, nearest_even(side * width)) for side in (rect.left, rect.right))
        top, bottom = (max(0, nearest_even(side * height)) for side in (rect.top, rect.bottom))
        return [
            plane[top // step : bottom // step, left // step : right // step]
            for plane, step in zip(canvas, SUBSAMPLING, strict=True)
        ]


def _blur_size(size: Size) -> Size:
    scale = min(1, _BLUR_PIXELS / max(size))
    return max(2, nearest_even(size[0] * scale)), max(2, nearest_even(size[1] * scale))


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
