"""Tests that hardware decoding keeps to its limit, and that the CPU takes over when it fails."""

import os
import threading
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace, ColorTrc

import gpu_networks
from clips import number_in, numbered, take, write
from nextcut_engine.media import hwaccel, isolated, video
from nextcut_engine.media.colour import ColourConverter
from nextcut_engine.media.container import decode_packet
from nextcut_engine.media.probe import probe
from nextcut_engine.runtime.process_pool import ProcessPool, WorkerError
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return probe(write(tmp_path_factory.mktemp("clips") / "a.mp4", numbered(take(1, 150))))


@pytest.fixture(autouse=True)
def has_hardware(monkeypatch):
    for module in (hwaccel, isolated):
        monkeypatch.setattr(module, "hardware_device", lambda: "cuda")
    monkeypatch.setattr(hwaccel, "_MIN_PIXELS", 0)
    yield
    hwaccel.failed_files.clear()


# With None, the real device fails to open. With 99, only the last frame is missing.
@pytest.mark.parametrize("fails_after", [None, 20, 99])
def test_the_cpu_decodes_what_the_gpu_cannot(source, monkeypatch, fails_after):
    real = video._frames_in

    def failing(*asked):
        for count, frame in enumerate(real(*asked[:-1], None)):
            if asked[-1] and count == fails_after:
                raise UnreadableFileError("lost the device")
            yield frame

    if fails_after:
        monkeypatch.setattr(video, "_frames_in", failing)
    frames = video.every_frame(source, Span(Fraction(1), Fraction(5)), (320, 180))
    assert [number_in(frame.rgb) for frame in frames] == list(range(25, 125))
    if fails_after:
        assert not is_in_hardware(source)


def test_a_packet_that_the_hardware_fails_on_is_not_skipped_as_damaged():
    def decode(_):
        raise av.error.MemoryError(12, "Cannot allocate memory")

    assert decode_packet(SimpleNamespace(decode=decode, is_hwaccel=False), None) == []
    with pytest.raises(av.FFmpegError):
        decode_packet(SimpleNamespace(decode=decode, is_hwaccel=True), None)


def is_in_hardware(source):
    with hwaccel.hardware_decoder(source, 60) as decoder:
        return decoder is not None


def test_one_range_at_a_time_is_decoded_in_hardware(source):
    with hwaccel.hardware_decoder(source, 60) as decoder:
        assert (decoder.device, decoder.pixel_format) == ("cuda", "yuv420p")
        assert not is_in_hardware(source)
    assert is_in_hardware(source)


@pytest.mark.parametrize(
    ("stored", "size", "limit", "expected"),
    [
        (("hevc", "yuv420p10le"), (4096, 2160), "", True),
        (("hevc", "yuv420p"), (7680, 4320), "", False),
        (("hevc", "yuv420p"), (7680, 4320), "6000", True),
        (("mpeg2video", "yuv420p"), (1920, 1080), "", False),
        (("h264", "gbrp"), (1920, 1080), "", False),
    ],
)
def test_hardware_decodes_what_fits_and_is_exact(
    source, monkeypatch, stored, size, limit, expected
):
    monkeypatch.setenv("NEXTCUT_GPU_MB", limit)
    monkeypatch.setattr(hwaccel, "stored_format", lambda _: stored)
    sized = replace(source.info.video, width=size[0], height=size[1])
    assert is_in_hardware(replace(source, info=replace(source.info, video=sized))) == expected


@pytest.mark.parametrize(
    ("on_cpu", "on_gpu", "bits", "chroma_rows"),
    [
        ("yuv420p", "nv12", 8, 180),
        ("yuvj420p", "nv12", 8, 180),
        ("yuv420p10le", "p010le", 10, 180),
        ("yuv422p10le", "p210le", 10, 360),
    ],
)
def test_a_hardware_frame_gives_the_cpus_pixels(on_cpu, on_gpu, bits, chroma_rows):
    dtype, shift = ("u1", 0) if bits == 8 else ("<u2", 6)
    shapes = (360, 1024), (chroma_rows, 512), (chroma_rows, 512)
    rng = np.random.default_rng(0)
    y, u, v = (rng.integers(0, 2**bits, shape).astype(dtype) for shape in shapes)

    def frame_of(pixel_format, *planes):
        frame = av.VideoFrame(1024, 360, pixel_format)
        for plane, samples in zip(frame.planes, planes, strict=True):
            rows = np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)
            rows[:, : samples.shape[1]] = samples
        frame.colorspace = Colorspace.ITU709
        frame.color_range = ColorRange.JPEG if on_cpu == "yuvj420p" else ColorRange.MPEG
        frame.color_trc = ColorTrc.ARIB_STD_B67 if bits == 10 else ColorTrc.BT709
        return frame

    interleaved = np.dstack([u, v]).reshape(chroma_rows, -1)
    decoded = frame_of(on_gpu, y << shift, interleaved << shift)
    repacked = hwaccel.HardwareDecoder("cuda", on_cpu).repack(decoded)
    for converter in (ColourConverter(224, 128, False), ColourConverter(1024, 360, True)):
        assert (converter.rgb(repacked) == converter.rgb(frame_of(on_cpu, y, u, v))).all()


def test_a_worker_that_the_driver_crashes_goes_on_without_the_gpu(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(gpu_networks.__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(isolated, "DECODERS", pool := ProcessPool(max_idle=1))
    monkeypatch.setattr(isolated, "_hardware_is_faulty", threading.Event())

    def decode(crashes_on_cpu):
        count = gpu_networks.count_until_the_driver_crashes
        return list(isolated.stream_decoded(Task(), count, crashes_on_cpu))

    # A file that crashes the CPU's decoder too says nothing against the GPU.
    with pytest.raises(WorkerError):
        decode(True)
    assert decode(False) == list(enumerate(["gpu"] * 3 + ["cpu"] * 3))
    assert decode(False) == list(enumerate(["cpu"] * 6))
    pool.close_idle(0)
