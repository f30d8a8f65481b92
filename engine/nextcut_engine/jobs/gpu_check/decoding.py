"""The trials of the hardware decoder, on clips that are made for them."""

import time
import zlib
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from nextcut_engine.jobs.gpu_check.measuring import Measurement
from nextcut_engine.media.hwaccel import HardwareDecoder
from nextcut_engine.media.probe import probe
from nextcut_engine.media.video import decode_with

_RATE = 30
# One group of frames is encoded, and written several times over.
_GROUP_FRAMES, _GROUPS = 12, 20
# It shares no factor with the group's length, so that every frame of the group is compared.
_COMPARE_EVERY = 17


@dataclass(frozen=True)
class DecoderTrial:
    """A kind of video to decode."""

    name: str
    encoder: str
    pixel_format: str
    size: tuple[int, int] = 1920, 1080


DECODER_TRIALS = (
    DecoderTrial("Decoding H.264, 1080p", "libx264", "yuv420p"),
    DecoderTrial("Decoding 10-bit HEVC, 1080p", "libx265", "yuv420p10le"),
)


def write_clip(trial: DecoderTrial, path: Path) -> None:
    """Writes an MP4 of blurred noise that pans."""
    noise = np.random.default_rng(0).integers(0, 256, (54, 96, 3), np.uint8)
    image = np.asarray(cv2.resize(noise, trial.size), np.uint8)
    with av.open(str(path), "w", "mp4") as container:
        options = {"preset": "superfast", "x265-params": "log-level=error"}
        stream = container.add_stream(trial.encoder, _RATE, options)
        assert isinstance(stream, av.VideoStream)
        (stream.width, stream.height), stream.pix_fmt = trial.size, trial.pixel_format
        container.start_encoding()
        group = []
        for number in range(_GROUP_FRAMES):
            frame = av.VideoFrame.from_ndarray(np.roll(image, 7 * number, 1), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, _RATE)
            group += stream.encode(frame)
        group += stream.encode()
        for first in range(0, _GROUPS * _GROUP_FRAMES, _GROUP_FRAMES):
            for encoded in group:
                assert encoded.pts is not None and encoded.dts is not None
                packet = av.Packet(bytes(encoded))
                packet.pts, packet.dts = first + encoded.pts, first + encoded.dts
                packet.time_base, packet.is_keyframe = Fraction(1, _RATE), encoded.is_keyframe
                packet.stream = stream
                container.mux(packet)


def measure_decoder(device: str | None, trial: DecoderTrial, path: Path) -> Measurement:
    """Decodes the clip on an FFmpeg device, or with None on the CPU. It gives frames' checksums."""
    source = probe(path)
    decoder = HardwareDecoder(device, trial.pixel_format) if device else None
    kept, count, start = [], 0, time.perf_counter()
    for count, (_, frame) in enumerate(decode_with(decoder, source, source.info.span), 1):
        if count % _COMPARE_EVERY == 0:
            kept.append(frame)
    seconds = time.perf_counter() - start
    checksums = [zlib.crc32(frame.to_ndarray(format="rgb48le").tobytes()) for frame in kept]
    return Measurement(np.array([*checksums, count], np.float64), count / seconds)


def share_that_differs(on_gpu: np.ndarray, on_cpu: np.ndarray) -> float:
    """Returns the share of the compared frames that differ at all, or 1 if frames are missing."""
    return float((on_gpu[:-1] != on_cpu[:-1]).mean()) if on_gpu[-1] == on_cpu[-1] else 1
