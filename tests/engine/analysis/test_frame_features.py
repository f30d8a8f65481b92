"""Tests which frames are given to the image model, and which share an earlier one's embedding."""

from fractions import Fraction

import cv2
import numpy as np

from clips import scene, solid_frames, take
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.encoders.resnet import EMBEDDING_DIM
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.task import Task
from stub_encoders import StubEncoders, embed


def features_of(images):
    frames = [Frame(Fraction(second), image) for second, image in enumerate(images)]
    return FrameFeatures.of(frames, StubEncoders().resnet, Task())


def encoded_for(images):
    """Returns, for each image, the index of the image whose embedding it gets."""
    own = embed(images, EMBEDDING_DIM)
    return (features_of(images).embedding @ own.T).argmax(axis=1).tolist()


def slide(text, face):
    (image,) = solid_frames(255, 1)
    for line in range(6):
        cv2.putText(image, text, (10, 25 + 25 * line), 0, 0.7, (0, 0, 90), 2)
    image[-20:, -30:] = scene(face)[:20, :30]
    return image


def test_each_slide_is_encoded_once_while_a_face_moves_in_its_corner():
    texts = [f"{number} loaves of bread"[:: (-1) ** number] for number in range(10)]
    slides = [slide(text, face) for text in texts for face in range(3)]
    assert encoded_for(slides) == [3 * (row // 3) for row in range(30)]


def test_a_repeat_keeps_its_own_time_and_measurements():
    features = features_of(solid_frames(10, 1) + solid_frames(14, 1))
    assert np.array_equal(*features.embedding) and np.array_equal(*features.texture)
    assert features.seconds.tolist() == [0, 1]
    assert features.brightness.tolist() == [10, 14]


def test_a_small_title_on_black_is_encoded():
    black, title = solid_frames(0, 2)
    cv2.putText(title, "End", (150, 90), 0, 0.3, (255, 255, 255))
    assert encoded_for([black, title]) == [0, 1]


def test_each_frame_of_a_slow_pan_is_encoded():
    assert encoded_for(take(1, 3, speed=1)) == [0, 1, 2]


def test_small_changes_do_not_add_up_unnoticed():
    assert encoded_for([solid_frames(grey, 1)[0] for grey in range(0, 25, 5)]) == [0, 0, 2, 2, 4]


def test_no_frames_give_no_rows():
    assert features_of([]).embedding.shape == (0, EMBEDDING_DIM)
