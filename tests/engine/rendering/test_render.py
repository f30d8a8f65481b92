"""Tests the rotation, frame rate, colour and vertical crop of a rendered video."""

from fractions import Fraction as F

import av
import numpy as np
import pytest
from av.video.reformatter import ColorTrc

from clips import (
    WIDTH,
    decode_video,
    number_in,
    numbered,
    solid_frames,
    take,
    write,
)
from nextcut_engine.rendering.pipeline import render
from nextcut_engine.runtime.task import Task
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource


def rendered(store, source, start, end, target, **options):
    with target.open("wb") as file:
        request = RenderRequest(StorySource(source), (Span(F(start), F(end)),), **options)
        render(store, request, Task(), file.write)
    return target


def test_a_turned_video_comes_out_upright_in_square_pixels(store, tmp_path):
    frame = solid_frames(0, 1)[0]
    frame[:, : WIDTH // 2] = 200, 30, 30
    path = write(tmp_path / "a.mp4", [frame] * 10, rotation=90, pixel_aspect=F(3, 2))
    image = decode_video(rendered(store, path, 0, 0.4, tmp_path / "out.mp4"))[0]
    assert image.shape == (480, 180, 3)
    assert image[100, 90] == pytest.approx([0, 0, 0], abs=4)
    assert image[400, 90] == pytest.approx([200, 30, 30], abs=4)


def test_dropped_frames_are_held_so_that_the_rate_is_constant(store, tmp_path):
    ticks = [0, 3, 6, *range(9, 60)]
    path = write(tmp_path / "vfr.mp4", numbered(take(1, len(ticks))), 30, ticks=ticks)
    images = decode_video(rendered(store, path, F(2, 30), F(11, 30), tmp_path / "out.mp4"))
    assert [number_in(image) for image in images] == [0, 1, 1, 1, 2, 2, 2, 3, 4]


def test_real_hdr_comes_out_as_ordinary_video_with_its_colour(store, data, tmp_path):
    source = data / "camera" / "hdr10_vfr.mp4"
    path = rendered(store, source, 0, 0.1, tmp_path / "out.mp4")
    with av.open(str(path)) as container, av.open(str(source)) as original:
        frame, pale = next(container.decode(video=0)), next(original.decode(video=0))
        assert (frame.color_trc, frame.format.name) == (ColorTrc.BT709, "yuv420p")
        ours, theirs = (np.ptp(f.to_ndarray(format="rgb24"), axis=2).mean() for f in (frame, pale))
    assert ours > 1.3 * theirs
