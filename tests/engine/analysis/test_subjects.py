"""Tests the measurements that framing uses, on drawn pictures."""

import cv2
import numpy as np
import pytest

from nextcut_engine.analysis.subjects.face_motion import FaceMotionMeter
from nextcut_engine.analysis.subjects.panels import PanelFinder, find_content
from nextcut_engine.analysis.subjects.text_lines import find_text_lines


def texture(seed=0):
    """Returns a grey frame with soft detail everywhere, like a camera's."""
    noise = np.random.default_rng(seed).integers(20, 200, (60, 107), np.uint8)
    return cv2.resize(noise, (640, 360), interpolation=cv2.INTER_CUBIC)


def slide(paper=245, ink=30, scale=0.6):
    image = np.full((360, 640), paper, np.uint8)
    for y in (80, 160):
        cv2.putText(image, "Bread needs flour and water", (30, y), 0, scale, ink, 1, cv2.LINE_AA)
    return image


@pytest.mark.parametrize(("paper", "ink"), [(245, 30), (30, 170)])
@pytest.mark.parametrize("scale", [0.35, 0.6, 1])
def test_lines_of_text_are_found(paper, ink, scale):
    image = slide(paper, ink, scale)
    is_covered = np.zeros(image.shape, bool)
    for left, top, right, bottom in find_text_lines(image).astype(int):
        is_covered[top:bottom, left:right] = True
    assert is_covered[image != paper].mean() > 0.7
    assert is_covered.mean() < 0.15


def test_texture_and_plain_shapes_are_no_text():
    shapes = cv2.rectangle(np.full((360, 640), 240, np.uint8), (50, 50), (400, 70), 40, -1)
    assert len(find_text_lines(texture())) == len(find_text_lines(shapes)) == 0


@pytest.mark.parametrize("panel", [(470, 250, 630, 340), (480, 0, 640, 90), (0, 0, 200, 360)])
def test_a_webcams_rectangle_is_found(panel):
    left, top, right, bottom = panel
    image = slide()
    image[top:bottom, left:right] = texture()[top:bottom, left:right]
    face = np.array([(left + right) / 2, (top + bottom) / 2, 32])
    assert PanelFinder([image]).around(face) == pytest.approx(panel, abs=2)


def test_a_round_webcam_is_found_and_a_plain_camera_picture_has_no_panel():
    is_inside = cv2.circle(np.zeros((360, 640), np.uint8), (540, 280), 55, 1, -1) > 0
    face = np.array([540, 270, 32])
    found = PanelFinder([np.where(is_inside, texture(), slide())]).around(face)
    assert found == pytest.approx((485, 225, 595, 335), abs=4)
    assert PanelFinder([texture()]).around(face) is None


def test_only_a_pair_of_black_bars_is_left_out():
    image = texture()
    image[:, :200] = 0
    assert find_content(image).tolist() == [0, 0, 640, 360]
    image[:, -200:] = 0
    assert find_content(image) == pytest.approx((200, 0, 440, 360), abs=1)


def test_a_moving_head_is_followed_and_only_an_opening_mouth_counts_as_lips():
    def head(mouth, shift=(0, 0), degrees=0):
        image = cv2.ellipse(texture(), (300, 206), (14, mouth), 0, 0, 360, 0, -1)
        matrix = cv2.getRotationMatrix2D((300, 180), degrees, 1) + np.c_[np.zeros((2, 2)), shift]
        return cv2.warpAffine(image, matrix, (640, 360))

    face, meter = np.array([300.0, 180, 80]), FaceMotionMeter()
    nod, word = (meter.measure(head(2), head(m, (7, -5), 3), face, np.zeros(2)) for m in (2, 7))
    assert nod.face == pytest.approx((307, 175, 80), abs=1)
    assert word.lip_change > 5 * abs(nod.lip_change)
