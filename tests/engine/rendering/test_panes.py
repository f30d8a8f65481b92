"""Tests that a render shows each pane's crop in its place, sharp and without jitter."""

import av
import cv2
import numpy as np
import pytest

from clips import HEIGHT, WIDTH, decode_video, scene, solid_frames, write
from nextcut_engine.media.colour import planes_of
from nextcut_engine.rendering.blending import OverlayBlender
from nextcut_engine.rendering.captions import Overlay
from nextcut_engine.rendering.compositing import Picture
from nextcut_engine.rendering.panes import PanePainter
from nextcut_proto.framing import WHOLE_FRAME, CropKeyframe, FramedShot, Framing, Layout, Pane, Rect
from renders import edit_of, one_shot, pane, placed, render_to, span

RED, BLUE = (200, 0, 0), (0, 0, 200)
LEFT, RIGHT = Rect(0, 0, 0.4, 1), Rect(0.6, 0, 1, 1)
TOP, BOTTOM = Rect(0, 0, 1, 0.5), Rect(0, 0.5, 1, 1)


def picture_of(image, **options):
    return Picture(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24"), **options)


def rgb_of(frame):
    return frame.to_ndarray(format="rgb24", src_colorspace="itu709").astype(int)


def test_each_shot_has_its_panes_from_its_first_frame(store, tmp_path):
    (image,) = solid_frames(RED, 1)
    image[:, WIDTH // 2 :] = BLUE
    arrangements = [pane(LEFT)], [pane(RIGHT, TOP), pane(LEFT, BOTTOM)], [pane(RIGHT, BOTTOM)]
    shots = (FramedShot(span(n, n + 1), Layout.SPLIT, tuple(p)) for n, p in enumerate(arrangements))
    path, framing = write(tmp_path / "a.mp4", [image] * 75), Framing(90, 160, tuple(shots))
    render_to(tmp_path / "out.mp4", store, path, [(0.92, 1.04), (1.96, 2.04)], framing=framing)
    halves = np.array([frame[[40, 120], 45] for frame in decode_video(tmp_path / "out.mp4")])
    expected = [(RED, RED)] * 2 + [(BLUE, RED)] * 2 + [((0, 0, 0), BLUE)]
    assert halves == pytest.approx(np.array(expected), abs=10)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("size", [(60, 100), (240, 400)])
def test_a_crop_is_taken_from_the_picture_as_it_is_displayed(turns, size):
    upright = cv2.GaussianBlur(scene(1), (0, 0), 2)
    picture = picture_of(np.rot90(upright, -turns), quarter_turns=turns)
    crop = Rect(101 / 640, 31 / 360, 221 / 640, 231 / 360)
    expected = cv2.resize(upright[31:231, 101:221], size, interpolation=cv2.INTER_CUBIC)
    assert np.abs(rgb_of(PanePainter(size).paint(picture, [pane(crop)], 0)) - expected).mean() < 3


@pytest.mark.parametrize("height", [100, 160, 360, 640])
def test_a_slow_pan_moves_by_the_same_fraction_of_a_pixel_in_each_frame(height):
    bump = 220 * np.exp(-(((np.arange(640) - 300) / 9) ** 2))
    picture = picture_of(np.broadcast_to(bump.astype(np.uint8)[:, None], (360, 640, 3)))
    size, width = (height * 9 // 32 * 2, height), 360 * 9 / 16 / 640
    keyframes = (CropKeyframe(t, Rect(x, 0, x + width, 1)) for t, x in ((0, 0.3), (60, 0.32)))
    panes, painter = [Pane(WHOLE_FRAME, tuple(keyframes))], PanePainter(size)
    rows = np.array([planes_of(painter.paint(picture, panes, t))[0][9] - 16.0 for t in range(60)])
    steps = -np.diff(rows @ np.arange(size[0]) / rows.sum(1))
    assert steps == pytest.approx(np.full(59, 0.02 / 60 / width * size[0]), abs=0.15)


def test_fine_detail_is_averaged_and_not_aliased():
    stripes = np.broadcast_to(np.uint8(np.arange(640) % 2 * 255)[:, None], (360, 640, 3))
    frame = PanePainter((150, 84)).paint(picture_of(stripes), [pane()], 0)
    assert planes_of(frame)[0][:, 4:-4].std() < 3


def test_a_background_is_blurred_and_a_little_darker():
    picture, painter = picture_of(scene(3)), PanePainter((640, 360))
    sharp, soft = (
        planes_of(painter.paint(picture, [pane(is_blurred=is_blurred)], 0))[0] - 16.0
        for is_blurred in (False, True)
    )
    assert 0.6 < soft.mean() / sharp.mean() < 0.85
    assert np.abs(np.diff(soft)).max() <= 3 < 50 < np.abs(np.diff(sharp)).max()


def test_a_timelines_plain_clip_is_cropped_from_the_files_own_pixels(store, tmp_path):
    (stripes,) = solid_frames(0, 1)
    stripes[:, np.arange(WIDTH) % 4 < 2] = 255
    clip = placed(write(tmp_path / "a.mp4", [stripes] * 5), 0, 0.2, 0)
    edit = edit_of(tmp_path, [clip], width=WIDTH // 4, height=WIDTH // 4)
    framing = one_shot(WIDTH // 2, WIDTH, pane(Rect(0.25, 0, 0.75, 1)))
    render_to(tmp_path / "out.mp4", store, edit, [(0, 0.2)], framing=framing)
    contrast = decode_video(tmp_path / "out.mp4")[0].std(axis=(1, 2))
    assert np.flatnonzero(contrast > 100)[[0, -1]] == pytest.approx([70, 70 + HEIGHT], abs=5)


@pytest.mark.parametrize(("left", "top"), [(10, 20), (-10, -4), (50, 56), (70, 0), (0, -40)])
def test_an_overlay_is_blended_by_its_alpha_wherever_it_lies(left, top):
    frame = PanePainter((64, 64)).paint(picture_of(solid_frames(BLUE, 1)[0]), [pane()], 0)
    OverlayBlender().blend(frame, [Overlay(left, top, np.full((16, 24, 4), (*RED, 64), np.uint8))])
    expected = np.full((64, 64, 3), BLUE)
    expected[max(0, top) : max(0, top + 16), max(0, left) : max(0, left + 24)] = 50, 0, 150
    assert np.abs(rgb_of(frame) - expected).mean() < 2
    assert rgb_of(frame)[np.clip(top + 8, 0, 63), np.clip(left + 12, 0, 63)] == pytest.approx(
        expected[np.clip(top + 8, 0, 63), np.clip(left + 12, 0, 63)], abs=4
    )
