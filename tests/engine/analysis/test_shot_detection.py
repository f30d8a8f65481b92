"""Tests the detection of cuts and gradual transitions in generated frames."""

import subprocess
import sys
from fractions import Fraction as F

import cv2
import numpy as np
import pytest

from clips import blurred, crossfade, solid_frames, take
from nextcut_engine.analysis.shot_detection.detector import flag_frames, shots_from_flags
from nextcut_engine.media.video import Frame


def timed(images):
    return (Frame(F(n, 25), cv2.resize(p, (224, 128))) for n, p in enumerate(images))


def shots_in(images):
    return shots_from_flags(np.concatenate([marks for _, marks in flag_frames(timed(images))]))


def talk(times):
    """Returns a still view in which only a figure sways."""
    room, figure = take(1, 1)[0], take(3, 1)[0][:140, :100]
    frames = [room.copy() for _ in times]
    for frame, time in zip(frames, times, strict=True):
        left = round(110 + 15 * np.sin(time / 25))
        frame[40:, left : left + 100] = figure
    return frames


def wipe(before, after, share):
    edge = round(share * before.shape[1])
    return np.hstack([after[:, :edge], before[:, edge:]])


def iris(before, after, share):
    rows, columns = np.indices(before.shape[:2])
    distance = np.hypot(rows - rows.mean(), columns - columns.mean())
    return np.where((distance < share * distance.max())[..., None], after, before)


def push(before, after, share):
    edge = round(share * before.shape[1])
    return np.hstack([before[:, edge:], after[:, :edge]])


def slide_down(before, after, share):
    edge = round(share * len(before))
    return np.vstack([after[-edge:], before[edge:]])


def lit(frame, gain):
    return cv2.convertScaleAbs(frame, alpha=gain, beta=30 * max(0, gain - 1))


def test_hard_cuts_are_frame_exact_even_around_short_shots():
    images = take(1, 30) + take(2, 3) + take(3, 30) + take(4, 1) + take(5, 30)
    assert shots_in(images) == [(0, 30), (30, 33), (33, 63), (63, 64), (64, 94)]


def test_cuts_between_fast_shaky_shots_are_found():
    images = take(1, 30, shake=12, speed=8) + take(6, 30, shake=12, speed=8)
    assert shots_in(images) == [(0, 30), (30, 60)]


def test_a_jump_within_one_framing_is_a_cut():
    images = take(1, 160)
    assert shots_in(images[:40] + images[120:]) == [(0, 40), (40, 80)]


def test_a_jump_of_one_figure_is_a_cut():
    assert shots_in(talk([*range(30), *range(100, 130)])) == [(0, 30), (30, 60)]


def test_a_picture_that_freezes_for_a_moment_is_no_jump_cut():
    assert shots_in(talk([*range(70), *[70] * 6, *range(76, 110)])) == [(0, 110)]


def test_a_caption_that_appears_is_no_cut():
    images = talk(range(60))
    for image in images[30:]:
        cv2.putText(image, "Hello there", (40, 165), cv2.FONT_HERSHEY_DUPLEX, 1, (255,) * 3, 2)
    assert shots_in(images) == [(0, 60)]


@pytest.mark.parametrize("length", [8, 25])
@pytest.mark.parametrize("mix", [wipe, iris, push, slide_down])
def test_a_wipe_or_a_slide_is_left_out_of_both_shots(mix, length):
    first, second = take(1, 30 + length), take(2, 30 + length)
    mixed = map(mix, first[30:], second, np.arange(1, length + 1) / (length + 1))
    (_, end), (start, _) = shots_in([*first[:30], *mixed, *second[length:]])
    assert abs(end - 30) <= 1 + length // 10
    assert abs(start - 30 - length) <= 1 + length // 10


def test_the_detector_runs_without_pytorch():
    code = """
import sys, numpy as np
from nextcut_engine.analysis.exact import Frame, flag_frames
assert list(flag_frames([Frame(0, np.zeros((128, 224, 3), "u1"))]))
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_plain_cards_are_told_apart_by_colour():
    assert shots_in(solid_frames((200, 0, 0), 20) + solid_frames((0, 0, 200), 20)) == [
        (0, 20),
        (20, 40),
    ]


@pytest.mark.parametrize("count", [1, 2, 75])
def test_a_clip_without_a_cut_is_one_shot(count):
    assert shots_in(take(1, count)) == [(0, count)]


@pytest.mark.parametrize("gains", [[20], [20, 20], [2], [20, 3, 1.5]])
def test_a_flash_is_no_cut(gains):
    images = take(1, 80)
    for offset, gain in enumerate(gains):
        images[40 + offset] = lit(images[40 + offset], gain)
    assert shots_in(images) == [(0, 80)]


def test_a_lamp_going_off_is_no_cut():
    images = take(1, 80)
    assert shots_in(images[:40] + [lit(p, 0.4) for p in images[40:]]) == [(0, 80)]


def test_coming_into_focus_is_no_dissolve():
    images = take(1, 90)
    pull = crossfade(blurred(images[30:60]), images[30:60])
    assert shots_in(blurred(images[:30]) + pull + images[60:]) == [(0, 90)]


def test_repeated_frames_are_no_cuts():
    assert shots_in([p for p in take(1, 30, speed=10) for _ in range(3)]) == [(0, 90)]


@pytest.mark.parametrize("length", [8, 25, 60])
def test_a_dissolve_is_left_out_of_both_shots(length):
    first, second = take(1, 40 + length), take(2, 40 + length)
    (_, end), (start, _) = shots_in(
        first[:40] + crossfade(first[40:], second[:length]) + second[length:]
    )
    slack = 1 + length // 10
    assert abs(end - 40) <= slack
    assert abs(start - 40 - length) <= slack


@pytest.mark.parametrize("colour", [0, 255])
def test_a_fade_and_its_hold_are_left_out(colour):
    first, second, card = take(1, 55), take(2, 55), solid_frames(colour, 15)
    fade = crossfade(first[40:], card) + card + crossfade(card, second[:15])
    (_, end), (start, _) = shots_in(first[:40] + fade + second[15:])
    assert abs(end - 40) <= 1
    assert abs(start - 85) <= 1


def test_a_long_video_is_taken_in_bounded_chunks_without_losing_a_cut():
    lengths = [499, 1, 500, 300, 201, 99]
    images = (p for seed, count in enumerate(lengths) for p in take(seed, count))
    read = 0

    def counted():
        nonlocal read
        for frame in timed(images):
            read += 1
            yield frame

    marks = []
    for _, chunk_marks in flag_frames(counted()):
        assert read - len(marks) < 750
        marks += list(chunk_marks)
    assert [end for _, end in shots_from_flags(np.array(marks))] == np.cumsum(lengths).tolist()
