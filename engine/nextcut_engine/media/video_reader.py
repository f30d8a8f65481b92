"""Seeks in the video stream of an open container, and decodes it."""

import heapq
import math
import os
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeAlias

import av
from av.container import InputContainer

from nextcut_engine.media.container import (
    Source,
    decode_packet,
    iter_packets,
    seconds_of,
)
from nextcut_engine.media.h264_headers import has_one_reference, x264_build
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.time import Span

_MIN_LINES_TO_SKIP_DEBLOCKING = 1000
_MIN_THREADS = 7
_REORDER_DEPTH = 6

Packet: TypeAlias = "av.Packet[Any]"


class VideoReader:
    """Seeks and decodes the video stream of an open container."""

    def __init__(
        self, source: Source, container: InputContainer, fast_decode: bool = False
    ) -> None:
        assert source.video_stream is not None and source.info.video is not None
        stream = container.streams[source.video_stream]
        assert isinstance(stream, av.VideoStream)
        stream.thread_type = "AUTO"
        if stream.codec_context.is_hwaccel:
            # Each thread would hold one more frame on the GPU.
            stream.thread_count = 1
        elif fast_decode:
            # Having more threads than cores keeps the cores busy while the caller analyses a frame.
            stream.thread_count = min(max(_MIN_THREADS, os.cpu_count() or 1), 16)
        self.stream = stream
        self._container = container
        self._origin = source.origin
        self._is_h264 = stream.codec_context.name == "h264"
        if fast_decode:
            self._skip_deblocking("all")

    def _skip_deblocking(self, frames: str) -> None:
        if min(self.stream.width, self.stream.height) >= _MIN_LINES_TO_SKIP_DEBLOCKING:
            self.stream.codec_context.options |= {"skip_loop_filter": frames}

    def skip_all_but_references(self) -> None:
        """Has the decoder skip frames that no other needs, and deblock only keyframes if large."""
        self.stream.codec_context.skip_frame = "NONREF"
        self._skip_deblocking("nokey")

    @cached_property
    def needs_b_frames(self) -> bool:
        """Whether decoding the P-frames may take some of the B-frames."""
        return not (self._is_h264 and has_one_reference(self.stream.codec_context.extradata or b""))

    def packets(self) -> Iterator[Packet]:
        """Yields the packets from the current position on."""
        return iter_packets(self._container, self.stream)

    def time_of(self, ticks: int | None) -> Fraction:
        """Converts one of the stream's timestamps to media time."""
        return seconds_of(ticks, self.stream) - self._origin

    def ticks_of(self, time: Fraction) -> Fraction:
        """Converts a media time to the stream's time base."""
        return (time + self._origin) / seconds_of(1, self.stream)

    def seek(self, time: Fraction) -> bool:
        """Seeks to the keyframe at or before a media time. Returns False if that fails."""
        # Only the first packet names the encoder. Unless the decoder is told, some files from old
        # versions of x264 decode as noise.
        for packet in islice(self.packets(), 1):
            if self._is_h264 and (build := x264_build(bytes(packet))):
                self.stream.codec_context.options |= {"x264_build": build}
        try:
            self._container.seek(math.floor(self.ticks_of(time)), stream=self.stream)
        except av.FFmpegError:
            return False
        return True

    def decode_for(self, span: Span, decoder: av.CodecContext | None) -> Iterator[av.VideoFrame]:
        """Decodes from the current position on, leaving out frames that a span does not need."""
        return self.with_sorted_timestamps(self.decode(self._packets_for(span), decoder))

    def _packets_for(self, span: Span) -> Iterator[Packet]:
        """Yields the packets up to a span's end, and has unused B-frames outside it skipped."""
        codec = self.stream.codec_context
        start = math.floor(self.ticks_of(span.start))
        end = max(start + 1, math.ceil(self.ticks_of(span.end)))
        latest, is_reordered = -math.inf, False
        for packet in self.packets():
            is_unused = False
            if packet.pts is not None:
                # Timestamps in storage order, as in AVI, do not tell when a B-frame is shown.
                is_reordered |= packet.pts < latest
                is_past_end = packet.dts is not None and packet.dts >= end and latest > -math.inf
                if is_past_end and (is_reordered or not codec.has_b_frames):
                    return
                is_unused = packet.pts < latest and (latest <= start or packet.pts >= end)
                latest = max(latest, packet.pts)
            # In HEVC, a frame that counts as no reference may still be one for a higher layer.
            codec.skip_frame = "NONREF" if is_unused and self._is_h264 else "DEFAULT"
            yield packet

    def decode(
        self, packets: Iterable[Packet], decoder: av.CodecContext | None = None
    ) -> Iterator[av.VideoFrame]:
        """Resets the decoder, and decodes packets that start at a keyframe."""
        self.stream.codec_context.flush_buffers()
        for packet in chain(packets, [None]):
            for frame in decode_packet(decoder or self.stream, packet):
                decode_counters.frames += 1
                yield frame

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
                waiting.append(frame)
                heapq.heappush(timestamps, frame.pts)
            while len(waiting) > (0 if frame is None else _REORDER_DEPTH):
                oldest, timestamp = waiting.popleft(), heapq.heappop(timestamps)
                if timestamp > latest:
                    oldest.pts = latest = timestamp
                    yield oldest
