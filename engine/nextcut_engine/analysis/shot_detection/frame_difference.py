"""Measures how much two frames still differ after motion compensation."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image

# Local contrast below this many grey levels is noise.
_NOISE_LEVEL = 1.5
# Below this difference in structure, optical flow has explained the change well enough.
_RETRY_THRESHOLD = 0.3


@dataclass(frozen=True)
class Thumbnail:
    """A frame at half its analysis size, with the statistics that shot detection uses."""

    rgb: Image
    # Edges and texture, normalised by local contrast so that lighting does not affect them. 128
    # means flat.
    detail: Image
    # The mean grey level, from 0 to 255.
    brightness: float
    # The mean standard deviation of the colour channels. It is near 0 for any plain colour.
    contrast: float
    # The mean square of the edges. It dips when two images are mixed, or one is blurred.
    edge_energy: float
    # The ratio of fine to coarser detail, which depends little on the subject or the lighting.
    sharpness: float

    @classmethod
    def of(cls, image: Image) -> "Thumbnail":
        """Scales down and measures an RGB image of shape (height, width, 3)."""
        rgb = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
        edges = cv2.GaussianBlur(grey, (3, 3), 0.8) - cv2.blur(grey, (9, 9))
        strength = cv2.blur(np.abs(edges), (15, 15))
        detail = cv2.convertScaleAbs(edges / (strength + _NOISE_LEVEL), alpha=40, beta=128)
        _, std = cv2.meanStdDev(rgb)
        energy = float(np.mean(edges * edges))
        full_grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        _, laplacian_std = cv2.meanStdDev(cv2.Laplacian(full_grey, cv2.CV_16S))
        return cls(
            rgb=np.asarray(rgb, np.uint8),
            detail=np.asarray(detail, np.uint8),
            brightness=float(grey.mean()),
            contrast=float(std.mean()),
            edge_energy=energy,
            sharpness=float(laplacian_std.item() / math.sqrt(energy + 1)),
        )

    @property
    def detail_fraction(self) -> float:
        """The fraction of the image that has detail, from 0 to 1."""
        return float(np.mean(np.abs(signed_detail(self.detail)) > 20))


@dataclass(frozen=True)
class FrameDifference:
    """How a frame differs from an earlier one. `structure` and `colour` are motion-compensated."""

    # How much the detail differs: 0 when it matches, and about 0.7 for unrelated images.
    structure: float
    # The mean absolute difference of the RGB values, from 0 to 255.
    colour: float
    # Like `structure`, but without motion compensation.
    raw_structure: float
    # The camera's movement (x, y), as fractions of the frame's width and height.
    camera_shift: tuple[float, float]

    @property
    def magnitude(self) -> float:
        """The overall difference, which is large only if detail and colour both change."""
        return self.structure * self.colour


class DifferenceMeter:
    """Compares frames, using optical flow to discount motion."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def measure(self, before: Thumbnail, after: Thumbnail) -> FrameDifference:
        """Returns how `after` differs from `before`."""
        difference = self._compare_along_flow(
            before, after, self._flow_between(before.detail, after.detail)
        )
        if difference.structure < _RETRY_THRESHOLD:
            return difference
        # Optical flow loses track of a sudden camera jolt. Phase correlation finds one of any size.
        jolt, _ = cv2.phaseCorrelate(*(frame.detail - np.float32(128) for frame in (after, before)))
        offset = np.rint(jolt).astype(np.float32)
        stabilised = _warp(before.detail, np.tile(offset, (*after.detail.shape, 1)))
        retry = self._compare_along_flow(
            before, after, self._flow_between(stabilised, after.detail) + offset
        )
        # Two attempts on unrelated images differ by chance, so only a clear gain counts.
        return retry if retry.structure < 0.8 * difference.structure else difference

    def _flow_between(self, before: Image, after: Image) -> Floats:
        flow: Floats = self._flow.calc(after, before, None)  # type: ignore[call-overload]
        return flow

    def _compare_along_flow(
        self, before: Thumbnail, after: Thumbnail, flow: Floats
    ) -> FrameDifference:
        """Warps `before` along the flow, and measures how it then differs from `after`."""
        height, width = after.detail.shape
        vectors = flow[::8, ::8].reshape(-1, 2)
        # This is the median. The overhead of `np.median` would cost as much as the optical flow.
        ordered = np.sort(vectors, axis=0)
        shift = (ordered[len(vectors) // 2] + ordered[(len(vectors) - 1) // 2]) / 2
        # If a quarter of the image is still, it is a subject that moves and not the camera.
        if np.sort(np.hypot(*vectors.T))[len(vectors) // 4] < 0.3 * np.hypot(*shift):
            shift *= 0
        return FrameDifference(
            structure=1
            - detail_similarity(
                signed_detail(_warp(before.detail, flow)), signed_detail(after.detail)
            ),
            colour=cv2.norm(_warp(before.rgb, flow), after.rgb, cv2.NORM_L1) / after.rgb.size,
            raw_structure=1
            - detail_similarity(signed_detail(before.detail), signed_detail(after.detail)),
            camera_shift=(float(shift[0] / width), float(shift[1] / height)),
        )


def _warp(image: Image, flow: Floats) -> Image:
    mode = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    border = cv2.BORDER_REPLICATE
    warped = cv2.remap(image, flow, None, mode, borderMode=border)  # type: ignore[call-overload]
    return np.asarray(warped, np.uint8)


def signed_detail(detail: Image) -> Floats:
    """Returns a thumbnail's `detail` as a flat vector of floats centred on 0."""
    return detail.astype(np.float32).ravel() - 128


def detail_similarity(first: Floats, second: Floats) -> float:
    """Compares two vectors of signed detail: 1 if they are equal or both flat, 0 if unrelated."""
    floor = 20.0 * first.size
    return float((2 * (first @ second) + floor) / (first @ first + second @ second + floor))
