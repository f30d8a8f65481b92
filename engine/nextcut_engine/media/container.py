"""Opens media files with PyAV, and reads their packets and frames while skipping damaged ones."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Stream

from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.errors import FileError, UnreadableFileError, file_error
from nextcut_proto.values import MediaInfo

# These formats only point to other files, which could be anywhere, and which the hash of the
# file's contents would not cover.
_PLAYLIST_FORMATS = {
    "avisynth",
    "concat",
    "dash",
    "hls",
    "imf",
    "rtp",
    "sdp",
    "vapoursynth",
    "vobsub",
}
_MP4_SUFFIXES = (".m4v", ".mov", ".mp4")
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(sorted(av.formats_available - _PLAYLIST_FORMATS)),
    # Keeps FFmpeg from reading `%d` in a file name as the pattern of an image sequence.
    "pattern_type": "none",
}


@dataclass(frozen=True)
class Source:
    """A probed file: its `MediaInfo`, and the further details that are needed to decode it."""

    info: MediaInfo
    # The container's timestamp, in seconds, that is media time 0.
    origin: Fraction
    # The stream's index. None for an audio file, and for a HEIC photo, which FFmpeg cannot decode.
    video_stream: int | None


def unreadable_error(path: Path, fact: str) -> FileError:
    """Returns the error for a file that cannot be read as media, for the reason given."""
    return UnreadableFileError(
        f"{fact}. If it plays elsewhere, convert it to MP4; if not, copy it again.", path=path
    )


@contextmanager
def open_media(
    path: Path, hwaccel: HWAccel | None = None, full_probe: bool = False
) -> Iterator[InputContainer]:
    """Opens a media file for a `with` block, and turns FFmpeg's errors into `FileError`s.

    FFmpeg normally decodes a few frames on opening, to complete each stream's parameters. For an
    MP4 or MOV, only probing needs those, so this is skipped unless `full_probe` is set.
    """
    open_file = partial(
        av.open, str(path), "r", container_options=_OPTIONS, metadata_errors="replace"
    )
    try:
        if not full_probe and path.suffix.lower() in _MP4_SUFFIXES:
            with open_file(options={"skip_frame": "all"}, hwaccel=hwaccel) as container:
                if "mp4" in container.format.name:
                    yield container
                    return
        with open_file(hwaccel=hwaccel) as container:
            yield container
    except (FileNotFoundError, PermissionError) as error:
        raise file_error(path, error) from error
    except av.FFmpegError as error:
        if _is_playlist(path):
            reason = "is a playlist, which only points elsewhere. Name the video itself."
            raise UnreadableFileError(reason, path=path) from error
        raise unreadable_error(path, "is damaged, or is not a video or audio file") from error


def _is_playlist(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(500)
        return any(mark in head for mark in (b"#EXTM3U", b"ffconcat", b"<MPD"))
    return False


def iter_packets(container: InputContainer, stream: Stream) -> Iterator["av.Packet[Any]"]:
    """Yields a stream's non-empty packets. A truncated file ends quietly where it breaks off."""
    try:
        for packet in container.demux(stream):
            decode_counters.packets += 1
            if packet.size:
                yield packet
    # PyAV raises IndexError at the end of a transport stream in which new streams turned up.
    except (av.InvalidDataError, av.EOFError, IndexError):
        return


def decode_packet(stream: Any, packet: "av.Packet[Any] | None") -> list[Any]:
    """Decodes a packet, and returns the frames that have timestamps. A damaged packet gives none.

    Passing None flushes the decoder, and returns the frames that it still holds. The errors of a
    hardware decoder are raised, since they may be the GPU's and not the packet's.
    """
    try:
        return [frame for frame in stream.decode(packet) if frame.pts is not None]
    except av.FFmpegError:
        # A stream that FFmpeg has no decoder for lacks the attribute.
        if getattr(stream, "is_hwaccel", False):
            raise
        # Players skip a damaged packet too; the frames around it keep their times.
        return []


def decode_stream(
    container: InputContainer, stream: Stream, decoder: av.CodecContext | None = None
) -> Iterator[Any]:
    """Yields a stream's frames from the current position on, using `decoder` if one is given."""
    for packet in iter_packets(container, stream):
        yield from decode_packet(decoder or stream, packet)
    yield from decode_packet(decoder or stream, None)


def alpha_decoder(stream: Stream) -> av.CodecContext | None:
    """Returns a libvpx decoder for a VP8 or VP9 stream with alpha, and None for any other stream.

    WebM stores the alpha channel as side data, which FFmpeg's default decoders drop.
    """
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)
    has_alpha = any(k.lower() == "alpha_mode" and v == "1" for k, v in stream.metadata.items())
    return av.CodecContext.create(name, "r") if name and has_alpha else None


def seconds_of(ticks: int | None, stream: Stream) -> Fraction:
    """Converts a timestamp or a duration from the stream's time base to exact seconds."""
    assert ticks is not None and stream.time_base is not None
    return Fraction(ticks * stream.time_base.numerator, stream.time_base.denominator)
