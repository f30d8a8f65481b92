"""Encodes frames as H.264 video in Rec. 709."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from nextcut_engine.arrays import Image

X264_PRESET = "veryfast"
_CODEC = "libx264"
_MAX_THREADS = 16


def add_h264_stream(
    container: OutputContainer, size: tuple[int, int], rate: Fraction, crf: int
) -> av.VideoStream:
    """Adds a stream that encodes H.264 to the container. `size` is its width and height."""
    video = container.add_stream(_CODEC, rate)
    assert isinstance(video, av.VideoStream)
    _configure(video.codec_context, size, crf)
    return video


def new_h264_encoder(size: tuple[int, int], rate: Fraction, crf: int) -> av.VideoCodecContext:
    """Returns an encoder like that of `add_h264_stream`, whose packets are muxed elsewhere."""
    codec = av.CodecContext.create(_CODEC, "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.framerate, codec.time_base = rate, 1 / rate
    _configure(codec, size, crf)
    return codec


def _configure(codec: av.VideoCodecContext, size: tuple[int, int], crf: int) -> None:
    codec.options = {"crf": str(crf), "preset": X264_PRESET}
    (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
    codec.thread_type = "AUTO"
    # By itself, x264 starts three threads for every two cores, and each holds several frames.
    if (os.cpu_count() or 1) * 3 // 2 > _MAX_THREADS:
        codec.thread_count = _MAX_THREADS
    codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709


def encode_h264(
    encoder: av.VideoStream | av.VideoCodecContext,
    rate: Fraction,
    frames: Iterable[av.VideoFrame | Image],
) -> Iterator[list["av.Packet[Any]"]]:
    """Encodes at a constant frame rate, and yields a list of packets for each frame.

    A frame is an RGB image, or is already 4:2:0 in Rec. 709. A list may be empty while the encoder
    buffers. One more list at the end holds what it had left.
    """
    reformatter = VideoReformatter()
    for number, frame in enumerate(frames):
        if not isinstance(frame, av.VideoFrame):
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
        frame.pts, frame.time_base = number, 1 / rate
        yield encoder.encode(frame)
    yield encoder.encode(None)
