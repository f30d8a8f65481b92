"""Decodes video to RGB frames with their media times.

Frames are rotated as the file's metadata says that they should be displayed.
"""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import av
import numpy as np
from av.codec.hwaccel import HWAccel

from nextcut_engine.arrays import Image
from nextcut_engine.media.colour import ColourConverter
from nextcut_engine.media.container import (
    Source,
    alpha_decoder,
    open_media,
    unreadable_error,
)
from nextcut_engine.media.heif import decode_heic
from nextcut_engine.media.hwaccel import HardwareDecoder, failed_files, hardware_decoder
from nextcut_engine.media.video_reader import VideoReader
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo

_ANALYSIS_PIXELS = 224 * 128

# A file's index is in decoding order, which can differ from display order by this many frames.
_MAX_REORDERED_FRAMES = 16
# Across a longer gap than this, seeking is quicker than decoding every frame.
_SEEK_SECONDS = 3
_ENDLESS = Fraction(10**9)
_log = logging.getLogger(__name__)

# A frame as the decoder gave it, after the media time at which it is first shown.
_TimedFrame = tuple[Fraction, av.VideoFrame]
# PyAV raises RuntimeError if the device has no decoder for the codec.
HARDWARE_ERRORS = FileError, RuntimeError, av.FFmpegError


@dataclass(frozen=True)
class Frame:
    """A decoded image, and the media time in seconds at which it is first shown."""

    time: Fraction
    rgb: Image


def analysis_size(video: VideoInfo) -> tuple[int, int]:
    """Returns the width and height at which a video is analysed.

    They are multiples of 16 that roughly keep its aspect ratio, with about 224x128 pixels in all.
    """
    aspect = min(max(video.width / video.height, 0.4), 2.5)
    height = math.sqrt(_ANALYSIS_PIXELS / aspect)
    return round(height * aspect / 16) * 16, round(height / 16) * 16


def every_frame(
    source: Source, span: Span, size: tuple[int, int] | None = None, fast_decode: bool = False
) -> Iterator[Frame]:
    """Yields the frame that is on screen at the span's start, and each later one within the span.

    `size` is the width and height after rotation, by default the analysis size. `fast_decode` uses
    more threads, and skips the deblocking filter on video large enough that blocks do not show once
    it is scaled down. Long spans are decoded on the GPU if possible.
    """
    if source.video_stream is None:
        yield heic_frame(source, size)
        return
    convert = image_converter(source, size)
    for time, frame in _decode_span(source, span, span.duration, fast_decode):
        yield Frame(time, convert(frame))


def image_converter(
    source: Source, size: tuple[int, int] | None, with_alpha: bool = False
) -> Callable[[av.VideoFrame], Image]:
    """Returns a function that scales a file's decoded frames to RGB, and rotates them for display.

    `size` is as in `every_frame`. `with_alpha` adds alpha as a fourth channel.
    """
    assert source.info.video is not None
    quarter_turns = source.info.video.rotation // 90
    width, height = (size or analysis_size(source.info.video))[:: -1 if quarter_turns % 2 else 1]
    converter = ColourConverter(width, height, for_display=size is not None)
    to_pixels = converter.rgba if with_alpha else converter.rgb
    return lambda frame: np.rot90(to_pixels(frame), quarter_turns).astype(np.uint8, "C")


def _decode_span(
    source: Source, span: Span, expected_seconds: Fraction, fast_decode: bool = False
) -> Iterator[_TimedFrame]:
    """Decodes a span, on the GPU if the `expected_seconds` that will be read of it are many."""
    latest = None
    with hardware_decoder(source, float(expected_seconds)) as decoder:
        try:
            for latest, frame in decode_with(decoder, source, span) if decoder else ():
                yield latest, frame
        except HARDWARE_ERRORS as error:
            cause = error.__cause__ or error
            _log.warning("The CPU takes over decoding %s: %s", source.info.path, cause)
            failed_files.add(source.info.path)
        else:
            end = min(span.end, source.info.duration)
            if latest is not None and end - latest <= 2 / (source.info.rate or 1):
                return
    # The CPU decodes whatever the GPU did not.
    rest = span if latest is None else Span(latest, span.end)
    for time, frame in _frames_in(source, rest, fast_decode, None):
        if latest is None or time > latest:
            yield time, frame


def decode_with(
    decoder: HardwareDecoder | None, source: Source, span: Span
) -> Iterator[_TimedFrame]:
    """Decodes a span in hardware alone, or with None on the CPU alone."""
    for time, frame in _frames_in(source, span, False, decoder.settings if decoder else None):
        yield time, decoder.repack(frame) if decoder else frame


def heic_frame(source: Source, size: tuple[int, int] | None) -> Frame:
    """Returns a HEIC photo as a frame. `size` is as in `every_frame`."""
    assert source.info.video is not None
    size = size or analysis_size(source.info.video)
    return Frame(Fraction(0), decode_heic(source.info.path, size))


def _frames_in(
    source: Source,
    span: Span,
    fast_decode: bool,
    hwaccel: HWAccel | None,
    with_alpha: bool = False,
) -> Iterator[_TimedFrame]:
    """Seeks to a span and yields its frames, as `every_frame` does, with one choice of decoder."""
    # Some containers seek past the target, so try earlier targets until a seek lands before it.
    for back_off in (0, 3, 15, span.start):
        with open_media(source.info.path, hwaccel) as container:
            reader = VideoReader(source, container, fast_decode)
            needs_seek = span.start > back_off
            if needs_seek and not reader.seek(span.start - back_off):
                continue
            decoder = alpha_decoder(reader.stream) if with_alpha else None
            is_found = not needs_seek
            for timed in frames_from(reader, span, needs_seek, decoder):
                is_found = True
                yield timed
            if is_found:
                return


def frames_from(
    reader: VideoReader, span: Span, after_seek: bool, decoder: av.CodecContext | None = None
) -> Iterator[_TimedFrame]:
    """Yields a span's frames from the reader's position, or none if a seek went past its start."""
    frames = reader.decode_for(span, decoder)
    current = next(frames, None)
    if current is None or (after_seek and reader.time_of(current.pts) > span.start):
        return
    for frame in frames:
        time = reader.time_of(frame.pts)
        if time >= span.end:
            break
        if time > span.start:
            yield reader.time_of(current.pts), current
        current = frame
    yield reader.time_of(current.pts), current


class FrameFinder:
    """Finds the frame that is on screen at any time of a file, and keeps its decoder in between.

    `expected_seconds` is about how much will be read, which decides whether the GPU is worth it.
    `with_alpha` chooses a decoder that keeps the alpha channel. `fast_decode` is as in
    `every_frame`.
    """

    def __init__(
        self,
        source: Source,
        expected_seconds: Fraction,
        with_alpha: bool,
        fast_decode: bool = False,
    ) -> None:
        self.source, self._fast_decode = source, fast_decode
        self._expected_seconds, self._with_alpha = expected_seconds, with_alpha
        self._frames: Iterator[_TimedFrame] = iter(())
        self._current: _TimedFrame | None = None
        self._upcoming: _TimedFrame | None = None
        self._asked = self._checked = Fraction(0)
        self._is_lost = False

    def is_near(self, time: Fraction) -> bool:
        """Returns whether `frame_at` reaches this time without a seek."""
        if self._current is None or time < min(self._asked, self._current[0]):
            return False
        return self._upcoming is None or time < self._upcoming[0] + _SEEK_SECONDS

    def frame_at(self, time: Fraction) -> av.VideoFrame | None:
        """Returns the frame as it was decoded: the same object for as long as it is on screen.

        Where damage has lost the file's frames, it returns None, starting one second after the last
        good frame.
        """
        if not self.is_near(time):
            self._seek(time)
        self._asked = time
        while self._upcoming is not None and self._upcoming[0] <= time:
            self._current, self._upcoming = self._upcoming, next(self._frames, None)
            self._is_lost = False
        if self._current is None:
            raise unreadable_error(self.source.info.path, "its video cannot be decoded")
        shown_since, frame = self._current
        if not self._is_lost and time > max(shown_since, self._checked) + 1:
            self._checked = time
            self._is_lost = _has_lost_frames(self.source, Span(shown_since, time))
        return None if self._is_lost else frame

    def _seek(self, time: Fraction) -> None:
        source, info = self.source, self.source.info
        rest = Span(min(time, info.duration), _ENDLESS)
        if source.video_stream is None:
            assert info.video is not None
            photo = decode_heic(info.path, (info.video.width, info.video.height))
            self._frames = iter([(Fraction(0), av.VideoFrame.from_ndarray(photo, "rgb24"))])
        elif self._with_alpha:
            self._frames = _frames_in(source, rest, False, None, with_alpha=True)
        else:
            self._frames = _decode_span(source, rest, self._expected_seconds, self._fast_decode)
        self._current, self._upcoming = next(self._frames, None), next(self._frames, None)
        self._checked, self._is_lost = Fraction(0), False


def images_at(
    source: Source, times: Sequence[Fraction], size: tuple[int, int]
) -> Iterator[Image | None]:
    """Yields the image that is on screen at each of `times`, or None where frames are lost."""
    finder = FrameFinder(source, abs(times[-1] - times[0]), with_alpha=False)
    convert = image_converter(source, size)
    for time in times:
        yield None if (frame := finder.frame_at(time)) is None else convert(frame)


def _has_lost_frames(source: Source, span: Span) -> bool:
    """Returns whether the file's index lists frames within a span in which none could be decoded.

    This tells damage from a screen recording that holds one frame for a long time.
    """
    if source.info.is_photo:
        return False
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container)
        first, last = (
            reader.stream.index_entries.search_timestamp(int(reader.ticks_of(time)), any_frame=True)
            for time in (span.start, span.end)
        )
    return last - first > _MAX_REORDERED_FRAMES


def keyframe_in(source: Source, span: Span, size: tuple[int, int]) -> Frame | None:
    """Returns the last keyframe up to the span's end, decoding no other frame.

    Returns None if that keyframe lies before the span, or cannot be decoded by itself.
    """
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container)
        reader.stream.thread_type = "SLICE"
        if not reader.seek(span.end):
            return None
        for packet in islice(reader.packets(), 1):
            if packet.pts is not None and span.start <= reader.time_of(packet.pts) <= span.end:
                for frame in reader.decode([packet] * packet.is_keyframe):
                    return Frame(reader.time_of(frame.pts), image_converter(source, size)(frame))
    return None
