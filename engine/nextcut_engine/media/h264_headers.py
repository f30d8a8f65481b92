"""Reads from an H.264 stream's headers what lets a decoder skip work safely."""

import re

_X264_BUILD = re.compile(rb"x264 - core (\d{1,4})")
_START_OF_PPS = re.compile(rb"\x00\x00\x01[\x28\x48\x68]")


def x264_build(first_packet: bytes) -> str | None:
    """Returns the version of x264 that a stream's first packet names, if it names one."""
    return build[1].decode() if (build := _X264_BUILD.search(first_packet)) else None


def has_one_reference(extradata: bytes) -> bool:
    """Whether P-frames have a single reference, by the first picture parameter set (PPS).

    That is the P-frame or keyframe before, so they can be decoded without any B-frame.
    """
    bits = "".join(f"{byte:08b}" for byte in _first_pps(extradata)[:8])
    # In Exp-Golomb code, a single 1 is zero. The fields are the IDs of the PPS and of its sequence,
    # two flags, and one less than the numbers of slice groups and of references.
    return re.match("11..11", bits) is not None


def _first_pps(extradata: bytes) -> bytes:
    """Returns the headers from the first PPS's fields on, or nothing if there is none."""
    if extradata.startswith(b"\0") and (start := _START_OF_PPS.search(extradata)):
        return extradata[start.end() :]
    # MP4's layout: six bytes, the sequence parameter set with its length, and then a count, the
    # length and the type of the PPS.
    if len(extradata) > 8 and extradata[0] == 1 and extradata[5] & 31 == 1:
        return extradata[8 + int.from_bytes(extradata[6:8]) + 4 :]
    return b""
