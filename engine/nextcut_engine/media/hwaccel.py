"""Chooses a hardware video decoder, where one gives the CPU's pixels within the memory limit."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.video.reformatter import VideoReformatter
from filelock import FileLock

from nextcut_engine.media.container import Source, open_media
from nextcut_engine.runtime.gpu_memory import decoder_bytes
from nextcut_engine.runtime.process_pool import Value
from nextcut_proto.home import run_folder

# 8 s of 4K at 30 fps. Setting a decoder up takes time, so short ranges stay on the CPU.
_MIN_PIXELS = 2e9
# Their standards fix every decoded sample. Those of MPEG-2 and ProRes allow for rounding.
_EXACT_CODECS = {"h264", "hevc", "vp9"}
_BYTES_PER_PIXEL = {"yuv420p": 1.5, "yuvj420p": 1.5, "yuv420p10le": 3, "yuv422p10le": 4}
# A decoder sets aside 16 reference frames, and FFmpeg a few more to work in.
_HELD_FRAMES = 20
# Files on which the hardware decoder has failed in this process.
failed_files: set[Path] = set()
_is_switched_off = False


@dataclass(frozen=True)
class HardwareDecoder:
    """An FFmpeg device type, and the pixel format in which the CPU decodes the same file."""

    device: str
    pixel_format: str
    _reformatter: VideoReformatter = field(default_factory=VideoReformatter)

    @property
    def settings(self) -> HWAccel:
        """What `av.open` takes. If the hardware lacks the format, decoding raises an error."""
        return HWAccel(self.device, allow_software_fallback=False)

    def repack(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Returns the samples as the CPU lays them out, since each layout is scaled differently."""
        return self._reformatter.reformat(frame, format=self.pixel_format, threads=1)


@contextmanager
def hardware_decoder(source: Source, seconds: float) -> Iterator[HardwareDecoder | None]:
    """Reserves the hardware decoder for `seconds` of a file. It gives None to use the CPU.

    Only one range at a time is decoded in hardware, in all of the user's workers together.
    """
    with ExitStack() as stack:
        if decoder := _decoder_for(source, seconds):
            try:
                stack.enter_context(FileLock(run_folder() / "decoder.lock", blocking=False))
            # This includes filelock's `Timeout`.
            except OSError:
                decoder = None
        yield decoder


def _decoder_for(source: Source, seconds: float) -> HardwareDecoder | None:
    info, device = source.info, hardware_device()
    if not device or _is_switched_off or info.path in failed_files or not info.video:
        return None
    pixels = info.video.width * info.video.height
    if pixels * (info.rate or 0) * seconds < _MIN_PIXELS:
        return None
    codec, pixel_format = stored_format(source)
    if codec not in _EXACT_CODECS or pixel_format not in _BYTES_PER_PIXEL:
        return None
    fits = pixels * _BYTES_PER_PIXEL[pixel_format] * _HELD_FRAMES <= decoder_bytes()
    return HardwareDecoder(device, pixel_format) if fits else None


@lru_cache(maxsize=64)
def stored_format(source: Source) -> tuple[str, str]:
    """Returns FFmpeg's names for the codec and the pixel format of a file's video."""
    assert source.video_stream is not None
    with open_media(source.info.path, full_probe=True) as container:
        stream = container.streams[source.video_stream]
        assert isinstance(stream, av.VideoStream)
        return stream.codec_context.name, stream.codec_context.pix_fmt or ""


def without_hardware(function: Callable[..., Iterable[Value]], *arguments: Any) -> Iterator[Value]:
    """Yields the items of `function(*arguments)` in a worker, with all its decoding on the CPU."""
    global _is_switched_off
    _is_switched_off = True
    try:
        yield from function(*arguments)
    finally:
        _is_switched_off = False


@cache
def hardware_device() -> str | None:
    """Returns this system's device type, or None if it is unavailable or switched off."""
    if os.environ.get("NEXTCUT_HARDWARE_DECODING") == "0" or not decoder_bytes():
        return None
    if sys.platform == "darwin":
        wanted = "videotoolbox"
    elif sys.platform == "win32":
        wanted = "d3d11va"
    else:
        wanted = "cuda" if Path("/dev/nvidiactl").exists() else ""
    return wanted if wanted in hwdevices_available() else None
