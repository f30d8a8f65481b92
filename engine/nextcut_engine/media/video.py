"""Decodes video to RGB frames with their media times: either a sparse sample, or every frame.

Frames are rotated as the file's metadata says that they should be displayed.
"""

import heapq
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby, islice
from typing import Any

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from nextcut_engine.arrays import Image
from nextcut_engine.media.colour import ColourConverter
from nextcut_engine.media.container import (
    Source,
    alpha_decoder,
    decode_packet,
    decode_stream,
    iter_packets,
    open_media,
    seconds_of,
    unreadable_error,
)
from nextcut_engine.media.heif import decode_heic
from nextcut_engine.media.hwaccel import device_for, failed_devices
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo

_ANALYSIS_PIXELS = 224 * 128
# In seconds. Samples are at least a step apart. Keyframes serve as the samples unless the gap
# between two of them is longer than the maximum.
_SAMPLE_STEP = Fraction(7, 5)
_MAX_KEYFRAME_GAP = Fraction(3)
_MIN_SAMPLES = 4
_MIN_LINES_TO_SKIP_DEBLOCKING = 1000
_MIN_THREADS = 7
_REORDER_DEPTH = 6

# A file's index is in decoding order, which can differ from display order by this many frames.
_MAX_REORDERED_FRAMES = 16
# Across a longer gap than this, seeking is quicker than decoding every frame.
_SEEK_SECONDS = 3
_ENDLESS = Fraction(10**9)

# A frame as the decoder gave it, after the media time at which it is first shown.
_TimedFrame = tuple[Fraction, av.VideoFrame]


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


def sample_frames(source: Source, decodes_all: bool = False) -> Iterator[Frame]:
    """Yields a frame about every two seconds, at the analysis size.

    Where keyframes are close enough together, only those are decoded, unless `decodes_all` is set.
    """
    if source.video_stream is None:
        yield _heic_frame(source, None)
        return
    duration = source.info.duration
    step = min(_SAMPLE_STEP, duration / _MIN_SAMPLES)
    # A short clip's only keyframe may be its first frame, which is the least representative one.
    max_gap = min(_MAX_KEYFRAME_GAP, duration * Fraction(11, 20))
    next_sample_time, convert = Fraction(0), image_converter(source, None)
    with open_media(source.info.path) as container:
        reader = _VideoReader(source, container)
        if decodes_all or duration < _MAX_KEYFRAME_GAP:
            frames = reader.with_sorted_timestamps(decode_stream(container, reader.stream))
        else:
            frames = reader.decode_sparsely(max_gap, lambda: next_sample_time)
        for frame in frames:
            if (time := reader.time_of(frame.pts)) >= next_sample_time:
                next_sample_time = time + step
                yield Frame(time, convert(frame))


def every_frame(
    source: Source, span: Span, size: tuple[int, int] | None = None, fast_decode: bool = False
) -> Iterator[Frame]:
    """Yields the frame that is on screen at the span's start, and each later one within the span.

    `size` is the width and height after rotation, by default the analysis size. `fast_decode` uses
    more threads, and skips the deblocking filter on video large enough that blocks do not show once
    it is scaled down. Long spans are decoded on the GPU if possible.
    """
    if source.video_stream is None:
        yield _heic_frame(source, size)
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
    if device := device_for(source.info, float(expected_seconds)):
        with suppress(FileError, RuntimeError):
            for latest, frame in _frames_in(source, span, False, HWAccel(device)):
                yield latest, frame
        if latest is None:
            failed_devices.add(device)
        elif min(span.end, source.info.duration) - latest <= 2 / (source.info.rate or 1):
            return
    # The CPU decodes whatever the GPU did not.
    rest = span if latest is None else Span(latest, span.end)
    for time, frame in _frames_in(source, rest, fast_decode, None):
        if latest is None or time > latest:
            yield time, frame


def _heic_frame(source: Source, size: tuple[int, int] | None) -> Frame:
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
            reader = _VideoReader(source, container, fast_decode)
            needs_seek = span.start > back_off
            if needs_seek and not reader.seek(span.start - back_off):
                continue
            decoder = alpha_decoder(reader.stream) if with_alpha else None
            frames = reader.with_sorted_timestamps(decode_stream(container, reader.stream, decoder))
            current = next(frames, None)
            if needs_seek and (current is None or reader.time_of(current.pts) > span.start):
                continue
            if current is None:
                return
            for frame in frames:
                time = reader.time_of(frame.pts)
                if time >= span.end:
                    break
                if time > span.start:
                    yield reader.time_of(current.pts), current
                current = frame
            yield reader.time_of(current.pts), current
            return


class FrameFinder:
    """Finds the frame that is on screen at any time of a file, and keeps its decoder in between.

    `expected_seconds` is about how much will be read, which decides whether the GPU is worth it.
    `with_alpha` chooses a decoder that keeps the alpha channel.
    """

    def __init__(self, source: Source, expected_seconds: Fraction, with_alpha: bool) -> None:
        self.source = source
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
            self._frames = _decode_span(source, rest, self._expected_seconds)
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
        stream = _VideoReader(source, container).stream
        timestamps = (
            int((t + source.origin) / seconds_of(1, stream)) for t in (span.start, span.end)
        )
        first, last = (stream.index_entries.search_timestamp(t, any_frame=True) for t in timestamps)
    return last - first > _MAX_REORDERED_FRAMES


def keyframe_in(source: Source, span: Span, size: tuple[int, int]) -> Frame | None:
    """Returns the last keyframe up to the span's end, decoding no other frame.

    Returns None if that keyframe lies before the span, or cannot be decoded by itself.
    """
    with open_media(source.info.path) as container:
        reader = _VideoReader(source, container)
        reader.stream.thread_type = "SLICE"
        if not reader.seek(span.end):
            return None
        for packet in islice(iter_packets(container, reader.stream), 1):
            if packet.pts is not None and span.start <= reader.time_of(packet.pts) <= span.end:
                for frame in reader.decode_group([packet] * packet.is_keyframe):
                    return Frame(reader.time_of(frame.pts), image_converter(source, size)(frame))
    return None


def _keyframe_groups(stream: Iterator["av.Packet[Any]"]) -> Iterator[Iterator["av.Packet[Any]"]]:
    """Splits packets into groups of pictures (GOPs), starting a new one at each keyframe."""
    keyframes = 0

    def group_number(packet: "av.Packet[Any]") -> int:
        nonlocal keyframes
        keyframes += packet.is_keyframe
        return keyframes

    return (group for _, group in groupby(stream, group_number))


class _VideoReader:
    """Seeks and decodes the video stream of an open container."""

    def __init__(
        self, source: Source, container: InputContainer, fast_decode: bool = False
    ) -> None:
        assert source.video_stream is not None and source.info.video is not None
        stream = container.streams[source.video_stream]
        assert isinstance(stream, av.VideoStream)
        stream.thread_type = "AUTO"
        if fast_decode:
            # Having more threads than cores keeps the cores busy while the caller analyses a frame.
            stream.thread_count = min(max(_MIN_THREADS, os.cpu_count() or 1), 16)
        if fast_decode and min(stream.width, stream.height) >= _MIN_LINES_TO_SKIP_DEBLOCKING:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        self.stream = stream
        self._container = container
        self._origin = source.origin

    def time_of(self, ticks: int | None) -> Fraction:
        """Converts one of the stream's timestamps to media time."""
        return seconds_of(ticks, self.stream) - self._origin

    def seek(self, time: Fraction) -> bool:
        """Seeks to the keyframe at or before a media time. Returns False if that fails."""
        ticks = math.floor((time + self._origin) / seconds_of(1, self.stream))
        # The first packet names the encoder. Unless the decoder has seen it, some files from old
        # versions of x264 decode as noise.
        for packet in islice(iter_packets(self._container, self.stream), 1):
            decode_packet(self.stream, packet)
        try:
            self._container.seek(ticks, stream=self.stream)
        except av.FFmpegError:
            return False
        return True

    def decode_sparsely(
        self, max_gap: Fraction, next_sample_time: Callable[[], Fraction]
    ) -> Iterator[av.VideoFrame]:
        """Yields the keyframes that are not before `next_sample_time()`, and decodes no others.

        Where keyframes are more than `max_gap` seconds apart, it yields every reference frame.
        """
        self.stream.codec_context.skip_frame = "NONREF"
        for group in _keyframe_groups(iter_packets(self._container, self.stream)):
            head, ended = self._read_ahead(group, max_gap)
            if not ended or head[0].is_discard:
                yield from self.decode_group(chain(head, group))
            elif head[0].pts is None or self.time_of(head[0].pts) >= next_sample_time():
                yield from list(self.decode_group(head[:1])) or self.decode_group(head)

    def _read_ahead(
        self, group: Iterator["av.Packet[Any]"], seconds: Fraction
    ) -> tuple[list["av.Packet[Any]"], bool]:
        """Returns the first `seconds` of a group's packets, and whether that was all of them."""
        head = [next(group)]
        limit = (head[0].pts or 0) + int(seconds / seconds_of(1, self.stream))
        for packet in group:
            head.append(packet)
            if packet.pts is None or packet.pts > limit:
                return head, False
        return head, True

    def decode_group(self, group: Iterable["av.Packet[Any]"]) -> Iterator[av.VideoFrame]:
        """Decodes packets that start at a keyframe, and then resets the decoder."""
        with_flush = chain(group, [None])
        yield from self.with_sorted_timestamps(
            f for packet in with_flush for f in decode_packet(self.stream, packet)
        )
        self.stream.codec_context.flush_buffers()

    def with_sorted_timestamps(self, frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Yields the frames with strictly increasing timestamps, dropping any that cannot have one.

        A decoder outputs frames in display order, but AVI and poor muxers timestamp them in storage
        order. So the timestamps are sorted over a short window and handed out again.
        """
        waiting: deque[av.VideoFrame] = deque()
        timestamps: list[int] = []
        latest = -math.inf
        for frame in chain(frames, [None]):
            if frame is not None:
                assert frame.pts is not None
                decode_counters.frames += 1
                waiting.append(frame)
                heapq.heappush(timestamps, frame.pts)
            while len(waiting) > (0 if frame is None else _REORDER_DEPTH):
                oldest, timestamp = waiting.popleft(), heapq.heappop(timestamps)
                if timestamp > latest:
                    oldest.pts = latest = timestamp
                    yield oldest
