"""Answers questions about a shot's picture, from the stills that were kept of it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from nextcut_engine.arrays import Flags, Floats, Image, Ints
from nextcut_engine.framing import boxes

# In grey levels, between neighbouring pixels of a still.
_MAX_PLAIN_CONTRAST = 2
_MIN_DETAIL_CONTRAST = 8


@dataclass(frozen=True)
class Stills:
    """The stills of one shot, about a second apart."""

    frames: Ints
    # Shape (stills, side, side).
    greys: Image
    # For each still, the boxes of its lines of text.
    text_lines: list[Floats]
    # For each of the shot's samples, the index of the nearest still.
    of_sample: Ints
    # The recording's whole frame, and what lies between its black bars.
    whole: Floats
    content: Floats

    @classmethod
    def of(cls, stills: np.ndarray, lines: np.ndarray, scale: Floats, samples: Ints) -> "Stills":
        """Takes rows of `STILL` and `TEXT_LINE`. `scale` turns their boxes into pixels."""
        frames, whole = stills["frame"], scale * (0, 0, 1, 1)
        lit = stills["content"][boxes.area(stills["content"]) > 0] * scale
        content = boxes.around(lit) if len(lit) else whole
        # A title on black may happen to be centred, but bars run along two sides only.
        has_bars = np.any(boxes.sizes(content) == boxes.sizes(whole))
        return cls(
            frames=frames,
            greys=stills["grey"],
            text_lines=[lines["box"][lines["frame"] == frame] * scale for frame in frames],
            of_sample=_nearest(frames, samples),
            whole=whole,
            content=content if has_bars else whole,
        )

    @property
    def reach(self) -> Floats:
        """What to add to a box, for it to hold all the pixels in which its edges show as detail."""
        return np.asarray(
            np.tile(boxes.sizes(self.whole) / self.greys.shape[1], 2) * (-2, -2, 2, 2)
        )

    def during(self, samples: slice) -> slice:
        """Returns the indexes of the stills that stand for some samples."""
        first, last = self.of_sample[samples][[0, -1]].tolist()
        return slice(first, last + 1)

    def _pixels_in(self, box: Floats) -> Flags:
        """Returns which pixels of a still have their centres in a box."""
        return boxes.holds(box, self._pixel_centres)

    def likeness(self, box: Floats, frame: int) -> Floats:
        """Returns how well each still correlates, within a box, with the one nearest to a frame."""
        parts = self.greys[:, self._pixels_in(box)].astype(np.float32)
        parts -= parts.sum(axis=1, keepdims=True) / max(1, parts.shape[1])
        parts /= np.linalg.norm(parts, axis=1, keepdims=True) + 1e-3
        return np.asarray(parts @ parts[_nearest(self.frames, np.array([frame]))[0]])

    def _contrast(self, stills: slice) -> Floats:
        """Returns each pixel's greatest contrast with its neighbours, in some of the stills."""
        kernel = np.ones((3, 3), np.uint8)
        greys = self.greys[stills]
        contrasts = [cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, kernel) for grey in greys]
        return np.asarray(np.max(contrasts, axis=0), np.float32)

    def plain_share(self, still: int, ignored: list[Floats]) -> float:
        """Returns the fraction of a still, outside some boxes, that is as plain as graphics are."""
        contrast = cv2.morphologyEx(self.greys[still], cv2.MORPH_GRADIENT, np.ones((2, 2)))
        is_counted = self._pixels_apart_from(ignored)
        return float(
            np.sum(is_counted & (contrast <= _MAX_PLAIN_CONTRAST)) / (is_counted.sum() + 1)
        )

    def detail(self, stills: slice, ignored: list[Floats]) -> Floats:
        """Returns the x and y of the pixels with detail, away from the bars and from `ignored`."""
        is_detail = self._contrast(stills) >= _MIN_DETAIL_CONTRAST
        return np.asarray(self._pixel_centres[is_detail & self._pixels_apart_from(ignored)])

    def _pixels_apart_from(self, ignored: list[Floats]) -> Flags:
        inner = np.where(self.content == self.whole, self.whole, self.content - self.reach)
        is_apart = self._pixels_in(inner)
        for box in ignored:
            is_apart &= ~self._pixels_in(box + self.reach)
        return is_apart

    def centre_of_interest(self, stills: slice) -> Floats:
        """Returns the x and y around which the picture has most detail and movement."""
        movement = self.greys[stills].std(axis=0)
        weights = (self._contrast(stills) + 2 * movement) ** 3 * self._pixels_in(self.content) + 1
        return np.asarray(np.tensordot(weights, self._pixel_centres) / weights.sum())

    @cached_property
    def _pixel_centres(self) -> Floats:
        fractions = (np.arange(self.greys.shape[1]) + 0.5) / self.greys.shape[1]
        return np.asarray(np.dstack(np.meshgrid(fractions, fractions)) * boxes.sizes(self.whole))


def _nearest(frames: Ints, wanted: Ints) -> Ints:
    """Returns the index of the nearest of some ascending frames to each of those wanted."""
    return np.searchsorted((frames[1:] + frames[:-1]) / 2, wanted)
