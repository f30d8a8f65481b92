"""Decoded frames as ordinary 8-bit Rec. 709 RGB, with HDR tone-mapped."""

import math
from functools import cache

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import Colorspace, ColorTrc, VideoReformatter

from nextcut_engine.arrays import Floats, Image

_UNTAGGED = 2
_PLANAR = {
    **dict.fromkeys(("yuv420p", "yuvj420p", "yuv422p", "yuvj422p"), "u1"),
    **dict.fromkeys(("yuv420p10le", "yuv422p10le"), "<u2"),
}
_SD_LINES = 576
# ITU-R BT.2408 puts a white card at this many nits.
_REFERENCE_WHITE = 203
# Up to the knee, light is left as it is. All that is brighter shares what remains.
_KNEE = 0.45
_TABLE_STEPS = 2**16
_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f4"
)
_LUMINANCE_2020 = np.array([[0.2627, 0.678, 0.0593]], "f4")


class Developer:
    def __init__(self, width: int, height: int, is_for_viewing: bool) -> None:
        self._size = width, height
        self._is_for_viewing = is_for_viewing
        self._reformatter = VideoReformatter()

    def rgb(self, frame: av.VideoFrame) -> Image:
        is_hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        # Players take untagged HD for Rec. 709, and FFmpeg takes it for 601.
        is_hd = frame.colorspace == _UNTAGGED and min(frame.width, frame.height) > _SD_LINES
        pixels: np.ndarray = self._reformatter.reformat(
            frame if self._is_for_viewing else _shrunk(frame, 2 * self._size[0]),
            *self._size,
            "rgb48le" if is_hdr else "rgb24",
            src_colorspace=Colorspace.ITU709 if is_hd else None,
            interpolation="BICUBIC" if self._is_for_viewing else "AREA",
            threads=None if self._is_for_viewing else 1,
        ).to_ndarray()
        if is_hdr:
            pixels = _tone_mapped(pixels, frame.color_trc == ColorTrc.ARIB_STD_B67)
        if frame.interlaced_frame and self._is_for_viewing:
            # Blending the two fields takes the comb off what moves.
            pixels = cv2.GaussianBlur(pixels, (1, 3), 0)
        return np.asarray(pixels, np.uint8)

    def rgba(self, frame: av.VideoFrame) -> Image:
        whole = av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgba")[..., 3].copy(), "gray")
        return np.dstack([self.rgb(frame), whole.reformat(*self._size).to_ndarray()])


def _shrunk(frame: av.VideoFrame, least_width: int) -> av.VideoFrame:
    """Halved as often as it can be, which makes the whole conversion twice as quick."""
    halvings = int(math.log2(max(1, frame.width / least_width)))
    kind = _PLANAR.get(frame.format.name)
    if not halvings or kind is None or frame.height >> halvings < 16:
        return frame
    small = av.VideoFrame(frame.width >> halvings, frame.height >> halvings, frame.format.name)
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    for plane, target in zip(frame.planes, small.planes, strict=True):
        values = _values(plane, kind)
        for left in reversed(range(halvings)):
            size = target.width << left, target.height << left
            values = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
        _values(target, kind)[:] = values
    return small


def _values(plane: VideoPlane, kind: str) -> np.ndarray:
    return np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]


def _tone_mapped(signal: np.ndarray, is_hlg: bool) -> Image:
    light = _light_table(is_hlg)[signal]
    if is_hlg:
        light *= cv2.transform(light, _LUMINANCE_2020)[..., None] ** 0.2 * (1000 / _REFERENCE_WHITE)
    light = np.maximum(cv2.transform(light, _TO_709), 0)
    # One gain for the three channels keeps the hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    over = (peak - _KNEE) / (1 - _KNEE)
    light *= ((_KNEE + (1 - _KNEE) * over / (1 + over)) / peak * (_TABLE_STEPS - 1))[..., None]
    return _gamma_table()[light.astype(np.uint16)]


@cache
def _light_table(is_hlg: bool) -> Floats:
    """By ITU-R BT.2100: HLG's scene light from 0 to 1, or PQ's light in reference whites."""
    signal = np.linspace(0, 1, _TABLE_STEPS)
    if is_hlg:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
    root = signal ** (1 / 78.84375)
    light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return np.asarray(light * 10_000 / _REFERENCE_WHITE, np.float32)


@cache
def _gamma_table() -> Image:
    return np.rint(255 * np.linspace(0, 1, _TABLE_STEPS) ** (1 / 2.4)).astype(np.uint8)
