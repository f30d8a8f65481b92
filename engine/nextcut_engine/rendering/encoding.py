"""Writes H.264 and AAC into an MP4 file."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from nextcut_engine.arrays import Floats, Image

SOUND_RATE = 48_000
_SOUND_BITS_PER_SECOND = 192_000


@dataclass(frozen=True)
class Pictures:
    size: tuple[int, int]
    rate: Fraction
    frames: Iterator[Image]


def write_mp4(path: Path, pictures: Pictures | None, sound: Iterator[Floats] | None) -> None:
    """`sound` is blocks of stereo samples."""
    with av.open(str(path), "w", "mp4", {"movflags": "+faststart"}) as container:
        video = _video_stream(container, pictures) if pictures else None
        seconds = _sound_by_second(container, sound) if sound else iter(())
        reformatter, heard = VideoReformatter(), 0
        for number, picture in enumerate(pictures.frames if pictures else ()):
            assert video is not None and pictures is not None
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts, frame.time_base = number, 1 / pictures.rate
            container.mux(video.encode(frame))
            while heard <= number / pictures.rate:
                container.mux(next(seconds, []))
                heard += 1
        if video is not None:
            container.mux(video.encode())
        for packets in seconds:
            container.mux(packets)


def _video_stream(container: OutputContainer, pictures: Pictures) -> av.VideoStream:
    video = container.add_stream("libx264", pictures.rate, {"crf": "18", "preset": "veryfast"})
    assert isinstance(video, av.VideoStream)
    video.width, video.height = pictures.size
    codec = video.codec_context
    codec.thread_type = "AUTO"
    codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return video


def _sound_by_second(container: OutputContainer, blocks: Iterator[Floats]) -> Iterator[list[Any]]:
    # A stream must be added before the first packet is written, so not inside the generator.
    audio = container.add_stream("aac", SOUND_RATE, layout="stereo")
    assert isinstance(audio, av.AudioStream)
    audio.bit_rate = _SOUND_BITS_PER_SECOND

    def packets() -> Iterator[list[Any]]:
        written = 0
        for block in blocks:
            for start in range(0, len(block), SOUND_RATE):
                samples = np.ascontiguousarray(block[start : start + SOUND_RATE].T.clip(-1, 1))
                frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
                frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
                frame.pts, written = written, written + frame.samples
                yield audio.encode(frame)
        yield audio.encode()

    return packets()
