"""Puts a render's encoded video and audio together in one MP4 file."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from nextcut_engine.rendering.video_track import EncodedFrame, VideoTrack

_Packets = Iterator["av.Packet[Any]"]


def write_mp4(
    path: Path, video: VideoTrack | None, frames: Iterable[EncodedFrame], soundtrack: Path | None
) -> None:
    """Writes the `frames` of a video track and the audio of another file. Either may be None."""
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(path), "w", "mp4", {"movflags": "+faststart"}))
        tracks = [_add_video(output, video, frames)] if video else []
        if soundtrack:
            tracks.append(
                _add_audio(output, stack.enter_context(av.open(str(soundtrack), "r", "mp4")))
            )
        for packet in heapq.merge(*tracks, key=_decoding_time):
            output.mux(packet)


def _decoding_time(packet: "av.Packet[Any]") -> Fraction:
    assert packet.dts is not None and packet.time_base is not None
    return packet.dts * packet.time_base


def _add_video(
    output: OutputContainer, video: VideoTrack, frames: Iterable[EncodedFrame]
) -> _Packets:
    width, height = video.size
    stream = output.add_mux_stream(
        "h264", video.rate, width=width, height=height, time_base=1 / video.rate
    )

    def to_packet(frame: EncodedFrame) -> "av.Packet[Any]":
        packet = av.Packet(frame.data)
        packet.stream, packet.time_base, packet.duration = stream, 1 / video.rate, 1
        packet.pts, packet.dts, packet.is_keyframe = frame.pts, frame.dts, frame.is_keyframe
        return packet

    return map(to_packet, frames)


def _add_audio(output: OutputContainer, soundtrack: InputContainer) -> _Packets:
    stream = output.add_stream_from_template(soundtrack.streams.audio[0])

    def move(packet: "av.Packet[Any]") -> "av.Packet[Any]":
        packet.stream = stream
        return packet

    return (move(packet) for packet in soundtrack.demux() if packet.size)
