"""The `Overlay` type: a small picture that is laid over a frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image as Pillow

from nextcut_engine.arrays import Image


@dataclass(frozen=True, eq=False)
class Overlay:
    """An RGBA image with straight alpha, at its place in the frame. It is hashed by identity.

    Its position and its sides are even, so that it lines up with the colour planes of 4:2:0 video.
    """

    left: int
    top: int
    image: Image

    def scaled(self, factor: float) -> "Overlay":
        """Returns the overlay as it lies on a frame that is so many times as large."""
        height, width = self.image.shape[:2]
        sides = self.left, self.top, self.left + width, self.top + height
        left, top, right, bottom = (2 * round(side * factor / 2) for side in sides)
        size = max(2, right - left), max(2, bottom - top)
        return Overlay(left, top, np.array(Pillow.fromarray(self.image).resize(size)))


def centred_overlay(
    canvas: Pillow.Image, middle: float, size: tuple[int, int], scale: float = 1
) -> Overlay | None:
    """Centres a canvas across a frame, and on the row `middle`. Returns None if nothing shows."""
    if scale != 1:
        canvas = Pillow.fromarray(cv2.resize(np.asarray(canvas), None, fx=scale, fy=scale))
    if (ink := canvas.getbbox()) is None:
        return None
    x, y = (size[0] - canvas.width) // 2, round(middle - canvas.height / 2)
    left, top = max(0, x + ink[0]) // 2 * 2, max(0, y + ink[1]) // 2 * 2
    right, bottom = min(size[0], x + ink[2] + 1) // 2 * 2, min(size[1], y + ink[3] + 1) // 2 * 2
    if right <= left or bottom <= top:
        return None
    return Overlay(left, top, np.array(canvas.crop((left - x, top - y, right - x, bottom - y))))
