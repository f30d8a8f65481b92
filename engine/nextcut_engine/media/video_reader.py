"""Seeks in the video stream of an open container, and decodes it."""

import heapq
import math
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby, islice
from typing import Any

import av
from av.container import InputContainer

from nextcut_engine.media.container import (
    Source,
    decode_packet,
    iter_packets,
    seconds_of,
)
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.time import Span

_MIN_LINES_TO_SKIP_DEBLOCKING = 1000
_MIN_THREADS = 7
_REORDER_DEPTH = 6
_X264_BUILD = re.compile(rb"x264 - core (\d{1,4})")


def _keyframe_groups(stream: Iterator["av.Packet[Any]"]) -> Iterator[Iterator["av.Packet[Any]"]]:
    """Splits packets into groups of pictures (GOPs), starting a new one at each keyframe."""
    keyframes = 0

    def group_number(packet: "av.Packet[Any]") -> int:
        nonlocal keyframes
        keyframes += packet.is_keyframe
        return keyframes

    return (group for _, group in groupby(stream, group_number))


class VideoReader:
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
        self._is_h264 = stream.codec_context.name == "h264"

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
        for packet in islice(iter_packets(self._container, self.stream), 1):
            if self._is_h264 and (build := _X264_BUILD.search(bytes(packet))):
                self.stream.codec_context.options |= {"x264_build": build[1].decode()}
        try:
            self._container.seek(math.floor(self.ticks_of(time)), stream=self.stream)
        except av.FFmpegError:
            return False
        return True

    def decode_for(self, span: Span, decoder: av.CodecContext | None) -> Iterator[av.VideoFrame]:
        """Decodes from the current position on, leaving out frames that a span does not need."""
        packets = chain(self._packets_for(span), [None])
        return self.with_sorted_timestamps(
            frame for packet in packets for frame in decode_packet(decoder or self.stream, packet)
        )

    def _packets_for(self, span: Span) -> Iterator["av.Packet[Any]"]:
        """Yields the packets up to a span's end, and has unused B-frames outside it skipped."""
        codec = self.stream.codec_context
        start = math.floor(self.ticks_of(span.start))
        end = max(start + 1, math.ceil(self.ticks_of(span.end)))
        latest, is_reordered = -math.inf, False
        for packet in iter_packets(self._container, self.stream):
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
