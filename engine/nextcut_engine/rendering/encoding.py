"""Writes H.264 and AAC into an MP4 file."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from nextcut_engine.arrays import Floats, Image
from nextcut_engine.media.h264 import h264_packets, h264_stream

SOUND_RATE = 48_000
_CRF = 18
_SOUND_BITS_PER_SECOND = 192_000


@dataclass(frozen=True)
class Pictures:
    size: tuple[int, int]
    rate: Fraction
    frames: Iterator[Image]


def write_mp4(path: Path, pictures: Pictures | None, sound: Iterator[Floats] | None) -> None:
    """`sound` is blocks of stereo samples."""
    with av.open(str(path), "w", "mp4", {"movflags": "+faststart"}) as container:
        video = h264_stream(container, pictures.size, pictures.rate, _CRF) if pictures else None
        seconds, heard = _sound_by_second(container, sound) if sound else iter(()), 0
        if pictures and video is not None:
            for number, packets in enumerate(h264_packets(video, pictures.rate, pictures.frames)):
                container.mux(packets)
                while heard <= number / pictures.rate:
                    container.mux(next(seconds, []))
                    heard += 1
        for packets in seconds:
            container.mux(packets)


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
