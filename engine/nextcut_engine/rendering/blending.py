"""Blends the overlays of captions into 4:2:0 frames, touching only the pixels under them."""

from collections.abc import Sequence

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from nextcut_engine.arrays import Image
from nextcut_engine.media.colour import SUBSAMPLING, planes_of
from nextcut_engine.rendering.captions import Overlay


class OverlayBlender:
    """Draws overlays on the frames of one video, and converts each only once."""

    def __init__(self) -> None:
        self._converted: dict[Overlay, list[tuple[Image, Image]]] = {}

    def blend(self, frame: av.VideoFrame, overlays: Sequence[Overlay]) -> None:
        """Draws the overlays into the frame, from the bottom up. They may reach outside it."""
        self._converted = {o: self._converted.get(o) or _premultiplied(o) for o in overlays}
        for overlay, converted in self._converted.items():
            layers = zip(planes_of(frame), converted, SUBSAMPLING, strict=True)
            for plane, (colour, clear), step in layers:
                x, y = overlay.left // step, overlay.top // step
                below = plane[max(0, y) : max(0, y + len(colour))]
                below = below[:, max(0, x) : max(0, x + colour.shape[1])]
                rows = slice(max(0, -y), max(0, -y) + len(below))
                columns = slice(max(0, -x), max(0, -x) + below.shape[1])
                if below.size:
                    through = cv2.multiply(below, clear[rows, columns], scale=1 / 255)
                    cv2.add(through, colour[rows, columns], below)


def _premultiplied(overlay: Overlay) -> list[tuple[Image, Image]]:
    """Returns for each plane the overlay's samples times their alpha, and its transparency."""
    rgba = np.ascontiguousarray(overlay.image)
    yuv = av.VideoFrame.from_ndarray(rgba, "rgba").reformat(
        format="yuv444p",
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        threads=1,
    )
    alpha = np.ascontiguousarray(rgba[..., 3])
    return [
        (_shrink(cv2.multiply(plane, alpha, scale=1 / 255), step), _shrink(255 - alpha, step))
        for plane, step in zip(planes_of(yuv), SUBSAMPLING, strict=True)
    ]


def _shrink(plane: np.ndarray, step: int) -> Image:
    small = cv2.resize(plane, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8)
