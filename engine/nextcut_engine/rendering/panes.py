"""Arranges crops of a recording's frame in a new frame, as a `Framing` says."""

from collections.abc import Sequence

import cv2
import numpy as np

from nextcut_engine.arrays import Image, black_image
from nextcut_engine.rendering.frames import Size
from nextcut_proto.framing import Pane, Rect


def draw_panes(image: Image, panes: Sequence[Pane], seconds: float, size: Size) -> Image:
    """Returns a frame of this size that shows each pane's crop of the image."""
    frame = black_image(size)
    for pane in panes:
        place = _region(frame, pane.place)
        crop = _region(image, pane.crop_at(seconds))
        if pane.is_blurred:
            crop = np.asarray(cv2.resize(crop, (9, 16), interpolation=cv2.INTER_AREA), np.uint8)
        place[:] = cv2.resize(crop, place.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return frame


def _region(image: Image, rect: Rect) -> Image:
    height, width = image.shape[:2]
    rows = slice(round(rect.top * height), round(rect.bottom * height))
    return image[rows, round(rect.left * width) : round(rect.right * width)]
