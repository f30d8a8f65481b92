"""Measures how much two frames still differ after motion compensation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.media.video import Frame

# The side of a block, in pixels of a thumbnail. It divides every thumbnail's width and height.
BLOCK = 8
_BLANK_CONTRAST = 3.5
# Local contrast below this many grey levels is noise.
_NOISE_LEVEL = 1.5
# Below this difference in structure, optical flow has explained the change well enough.
_RETRY_THRESHOLD = 0.3


@dataclass(frozen=True)
class Thumbnail:
    """A frame at half its analysis size, with the statistics that shot detection uses."""

    # Four channels: red, green, blue and `detail`.
    pixels: Image
    # Edges and texture, normalised by local contrast so that lighting does not affect them. 128
    # means flat.
    detail: Image
    # The sum of the squares of `detail`'s distances from 128.
    detail_energy: float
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
        energy = cv2.norm(edges, cv2.NORM_L2SQR) / edges.size
        full_grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        _, laplacian_std = cv2.meanStdDev(cv2.Laplacian(full_grey, cv2.CV_16S))
        return cls(
            pixels=np.asarray(cv2.merge([rgb, detail]), np.uint8),
            detail=np.asarray(detail, np.uint8),
            detail_energy=_energy(detail),
            brightness=cv2.mean(grey)[0],
            contrast=float(std.sum()) / 3,
            edge_energy=energy,
            sharpness=float(laplacian_std.item() / math.sqrt(energy + 1)),
        )

    @property
    def is_blank(self) -> bool:
        """Whether the frame is plain black or plain white."""
        return self.contrast < _BLANK_CONTRAST and not 20 < self.brightness < 235


@dataclass(frozen=True)
class FrameDifference:
    """How a frame differs from an earlier one."""

    # How much the detail differs after motion compensation: 0 when it matches, and about 0.7 for
    # unrelated images.
    structure: float
    # Like `structure`, but without motion compensation.
    raw_structure: float
    # Shape (blocks, 2): the optical flow of each block, in pixels.
    flow: Floats
    # The earlier thumbnail's `pixels`, moved along the flow.
    predicted: Image


@dataclass(frozen=True)
class MeasuredFrame:
    """A frame with its thumbnail and its difference from the frame before."""

    frame: Frame
    thumbnail: Thumbnail
    difference: FrameDifference


class FrameMeter:
    """Compares consecutive frames, using optical flow to discount motion."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._flow.setPatchStride(6)
        # `detail` has the same mean everywhere.
        self._flow.setUseMeanNormalization(False)
        self._previous: Thumbnail | None = None

    def measure(self, frame: Frame) -> MeasuredFrame:
        """Measures the next frame. The first is compared with itself."""
        thumbnail = Thumbnail.of(frame.rgb)
        difference = self._compare(self._previous or thumbnail, thumbnail)
        self._previous = thumbnail
        return MeasuredFrame(frame, thumbnail, difference)

    def _compare(self, before: Thumbnail, after: Thumbnail) -> FrameDifference:
        raw_structure = _detail_difference(before.detail, after)

        def along(flow: Floats) -> FrameDifference:
            predicted = warp(before.pixels, flow)
            structure = _detail_difference(cv2.extractChannel(predicted, 3), after)
            vectors = flow[::BLOCK, ::BLOCK].reshape(-1, 2)
            return FrameDifference(structure, raw_structure, vectors, predicted)

        difference = along(self._flow_between(before.detail, after.detail))
        if difference.structure < _RETRY_THRESHOLD:
            return difference
        # Optical flow loses track of a sudden camera jolt. Phase correlation finds one of any size.
        jolt, _ = cv2.phaseCorrelate(*(frame.detail - np.float32(128) for frame in (after, before)))
        offset = np.rint(jolt).astype(np.float32)
        if not offset.any():
            return difference
        stabilised = warp(before.detail, np.tile(offset, (*after.detail.shape, 1)))
        retry = along(self._flow_between(stabilised, after.detail) + offset)
        # Two attempts on unrelated images differ by chance, so only a clear gain counts.
        return retry if retry.structure < 0.8 * difference.structure else difference

    def _flow_between(self, before: Image, after: Image) -> Floats:
        flow: Floats = self._flow.calc(after, before, None)  # type: ignore[call-overload]
        return flow


def camera_shifts(frames: Sequence[MeasuredFrame]) -> Floats:
    """Returns the camera's movement (x, y) into each frame, in frame widths and heights."""
    flow = np.array([measured.difference.flow for measured in frames])
    shift = np.median(flow, axis=1)
    # If a quarter of the image is still, it is a subject that moves and not the camera.
    slow = np.sort(np.linalg.norm(flow, axis=2))[:, flow.shape[1] // 4]
    shift[slow < 0.3 * np.linalg.norm(shift, axis=1)] = 0
    return np.asarray(shift / frames[0].thumbnail.detail.shape[::-1], np.float32)


def warp(image: np.ndarray, flow: Floats) -> np.ndarray:
    """Returns an image in which each pixel is taken from as far away as the flow says."""
    mode = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    border = cv2.BORDER_REPLICATE
    warped = cv2.remap(image, flow, None, mode, borderMode=border)  # type: ignore[call-overload]
    return np.asarray(warped)


def _detail_difference(detail: np.ndarray, other: Thumbnail) -> float:
    """Returns 0 if two images of detail are equal or both flat, and nearly 1 if unrelated."""
    distance = cv2.norm(detail, other.detail, cv2.NORM_L2SQR)
    return distance / (_energy(detail) + other.detail_energy + 20 * detail.size)


def _energy(detail: np.ndarray) -> float:
    return cv2.norm(detail, np.full_like(detail, 128), cv2.NORM_L2SQR)
