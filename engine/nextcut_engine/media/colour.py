"""Converts decoded frames to 8-bit Rec. 709 RGB or YUV, and tone-maps HDR."""

import math
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from nextcut_engine.arrays import Floats, Image

# The Y, U and V samples of a frame, each of shape (height, width).
Planes = list[NDArray[np.uint8]]
# How many pixels lie between two samples of each plane, in 4:2:0 video.
SUBSAMPLING = 1, 2, 2

_UNTAGGED = 2
_PLANAR_DTYPES = {
    **dict.fromkeys(("yuv420p", "yuvj420p", "yuv422p", "yuvj422p"), "u1"),
    **dict.fromkeys(("yuv420p10le", "yuv422p10le"), "<u2"),
}
_SD_LINES = 576
# HDR reference white in nits, from ITU-R BT.2408.
_REFERENCE_WHITE = 203
# Linear light up to the knee is unchanged. Anything brighter is compressed between the knee and 1.
_KNEE = 0.45
_TABLE_STEPS = 2**16
_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f4"
)
_LUMINANCE_2020 = np.array([[0.2627, 0.678, 0.0593]], "f4")


class ColourConverter:
    """Scales decoded frames to one size, and converts them to 8-bit Rec. 709.

    With `for_display`, it scales bicubically and deinterlaces. Without, it takes a faster route
    that is good enough for analysis.
    """

    def __init__(self, width: int, height: int, for_display: bool) -> None:
        self._size = width, height
        self._for_display = for_display
        self._reformatter, self._yuv_reformatter = VideoReformatter(), VideoReformatter()

    def rgb(self, frame: av.VideoFrame) -> Image:
        """Returns the frame as an image of shape (height, width, 3)."""
        is_hdr = _is_hdr(frame)
        pixels: np.ndarray = self._reformatter.reformat(
            frame if self._for_display else _halve_repeatedly(frame, 2 * self._size[0]),
            *self._size,
            "rgb48le" if is_hdr else "rgb24",
            src_colorspace=_assumed_colourspace(frame),
            interpolation="BICUBIC" if self._for_display else "AREA",
            threads=None if self._for_display else 1,
        ).to_ndarray()
        if is_hdr:
            pixels = _tone_map(pixels, frame.color_trc == ColorTrc.ARIB_STD_B67)
        if frame.interlaced_frame and self._for_display:
            pixels = _blend_fields(pixels)
        return np.asarray(pixels, np.uint8)

    def yuv(self, frame: av.VideoFrame) -> Planes:
        """Returns the frame as 4:2:0 planes in limited range. They may share the frame's memory."""
        if _is_hdr(frame):
            frame = av.VideoFrame.from_ndarray(self.rgb(frame), "rgb24")
        converted = self._yuv_reformatter.reformat(
            frame,
            *self._size,
            "yuv420p",
            src_colorspace=_assumed_colourspace(frame),
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation="BICUBIC",
        )
        planes = planes_of(converted)
        return [_blend_fields(plane) for plane in planes] if frame.interlaced_frame else planes

    def rgba(self, frame: av.VideoFrame) -> Image:
        """Returns the frame and its alpha channel as an image of shape (height, width, 4)."""
        alpha = av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgba")[..., 3].copy(), "gray")
        return np.dstack([self.rgb(frame), alpha.reformat(*self._size).to_ndarray()])


def planes_of(frame: av.VideoFrame) -> Planes:
    """Returns views of the planes of an 8-bit planar frame."""
    return [_plane_array(plane, "u1") for plane in frame.planes]


def crop_frame(frame: av.VideoFrame, left: int, top: int, width: int, height: int) -> av.VideoFrame:
    """Returns a part of a frame in any pixel format, without copying or converting it."""
    if (width, height) == (frame.width, frame.height):
        return frame
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1)),
        graph.add("crop", f"{width}:{height}:{left}:{top}:exact=1"),
        graph.add("buffersink"),
    ).configure()
    graph.vpush(frame)
    part = graph.vpull()
    # The part may be too small to be taken for HD.
    if _assumed_colourspace(frame) == Colorspace.ITU709:
        part.colorspace = Colorspace.ITU709
    return part


def _is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def _assumed_colourspace(frame: av.VideoFrame) -> Colorspace | None:
    """Returns the matrix that players assume for an untagged frame, or None for a tagged one."""
    if frame.colorspace != _UNTAGGED:
        return None
    return Colorspace.ITU709 if min(frame.width, frame.height) > _SD_LINES else Colorspace.ITU601


def _blend_fields(pixels: np.ndarray) -> Image:
    """Removes the combing on the moving objects of an interlaced frame."""
    return np.asarray(cv2.GaussianBlur(pixels, (1, 3), 0), np.uint8)


def _halve_repeatedly(frame: av.VideoFrame, min_width: int) -> av.VideoFrame:
    """Halves a planar YUV frame as often as `min_width` allows. Other frames are left as they are.

    Doing this first makes the whole conversion twice as fast.
    """
    halvings = int(math.log2(max(1, frame.width / min_width)))
    dtype = _PLANAR_DTYPES.get(frame.format.name)
    if not halvings or dtype is None or frame.height >> halvings < 16:
        return frame
    small = av.VideoFrame(frame.width >> halvings, frame.height >> halvings, frame.format.name)
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    for plane, target in zip(frame.planes, small.planes, strict=True):
        values = _plane_array(plane, dtype)
        for remaining in reversed(range(halvings)):
            size = target.width << remaining, target.height << remaining
            values = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
        _plane_array(target, dtype)[:] = values
    return small


def _plane_array(plane: VideoPlane, dtype: str) -> np.ndarray:
    """Returns a view of a plane's samples, without the padding at the end of each line."""
    return np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]


def _tone_map(signal: np.ndarray, is_hlg: bool) -> Image:
    """Converts 16-bit Rec. 2020 RGB, in HLG or else PQ, to 8-bit Rec. 709."""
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
    """Returns a lookup table from a 16-bit signal to linear light, following ITU-R BT.2100.

    For HLG that is scene light from 0 to 1. For PQ it is in multiples of reference white.
    """
    signal = np.linspace(0, 1, _TABLE_STEPS)
    if is_hlg:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
    root = signal ** (1 / 78.84375)
    light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return np.asarray(light * 10_000 / _REFERENCE_WHITE, np.float32)


@cache
def _gamma_table() -> Image:
    """Returns a lookup table from 16-bit linear light to an 8-bit signal with a gamma of 2.4."""
    return np.rint(255 * np.linspace(0, 1, _TABLE_STEPS) ** (1 / 2.4)).astype(np.uint8)
