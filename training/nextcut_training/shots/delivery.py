"""Does to an edit what happens to real ones: titles, bars, rate conversion, noise, compression."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, islice

import av
import cv2
import numpy as np

from nextcut_engine.analysis.shot_detection.network import FrameClass
from nextcut_engine.arrays import Image, Ints, true_runs
from nextcut_engine.media.video import Frame
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.edits import UNSURE, edit
from nextcut_training.shots.scenes import Scene

_RATE = 25
# Fewer frames of a transition that runs beyond an end of the edit may show nothing of it.
_MIN_SEEN_FRAMES = 8
# The frames of the edit for each frame of the file. The others are repeats.
_CONVERSIONS = {1: 84, 4 / 5: 5, 5 / 6: 2, 1 / 2: 5, 2 / 5: 2, 1 / 3: 1.5, 1 / 5: 0.5}
_Labelled = Iterator[tuple[Image, int]]


def delivered_edit(scene: Scene, length: int, chance: Chance) -> tuple[list[Frame], Ints]:
    """Returns `length` frames of a made-up edit as a decoder would give them, and their labels."""
    # Starting late lets a transition be under way at the first frame.
    labelled = islice(edit(scene, chance), int(chance.integers(24)) * chance.happens(0.3), None)
    timed = _with_lost_frames(_converted(labelled, chance.weighted(_CONVERSIONS)), chance)
    numbers, images, labels = map(list, zip(*islice(timed, length), strict=True))
    for start in chance.integers(length, size=chance.poisson(length / 250)):
        overlay = scene.overlay(start)
        images = [overlay(image, time) for time, image in enumerate(images)]
    if chance.happens(0.5):
        images = _with_noise(images, chance)
    if chance.happens(0.25):
        images = _with_bars(images, chance)
    if chance.happens(0.2):
        images = _compressed(images, chance)
    frames = [Frame(Fraction(n, _RATE), image) for n, image in zip(numbers, images, strict=True)]
    classes = np.array([_unchanged(labels[0]), *labels[1:]], np.int8)
    for start, end in true_runs(classes == FrameClass.GRADUAL_TRANSITION):
        ends_unseen = (start == 0) + (end == length)
        if ends_unseen == 2 or (ends_unseen and end - start < _MIN_SEEN_FRAMES):
            classes[start:end] = UNSURE
    return frames, classes


def _unchanged(label: int) -> int:
    """Returns the label of a frame that repeats one with this label, or has none before it."""
    return FrameClass.SAME_SHOT if label in (FrameClass.CUT, FrameClass.JUMP_CUT) else label


def _converted(frames: _Labelled, share: float) -> _Labelled:
    for number, (image, label) in enumerate(frames):
        yield image, label
        for _ in range(int((number + 1) / share) - int(number / share) - 1):
            yield image, _unchanged(label)


def _with_lost_frames(frames: _Labelled, chance: Chance) -> Iterator[tuple[int, Image, int]]:
    """Numbers the frames, and drops or freezes a few within shots, as phones and calls do."""
    probability = chance.scale(0.01, 0.06) * chance.happens(0.3)
    fault = chance.weighted({"freeze": 3, "gap": 1, "skip": 1})
    numbers, lost, held = count(), 0, None
    for image, label in frames:
        if lost and held is not None and label == FrameClass.SAME_SHOT:
            lost -= 1
            if fault == "freeze":
                yield next(numbers), held, label
            elif fault == "gap":
                next(numbers)
            continue
        held, lost = image, 0
        if label == FrameClass.SAME_SHOT and chance.happens(probability):
            lost = int(chance.integers(1, 3 if fault == "skip" else 10))
        yield next(numbers), image, label


def _with_noise(images: Sequence[Image], chance: Chance) -> list[Image]:
    """Adds grain and flicker. A keyframe renews a pattern that the frames in between keep."""
    height, shape = len(images[0]), (2 * len(images[0]), *images[0].shape[1:])
    grain = np.rint(chance.standard_normal(shape, np.float32) * chance.scale(0.5, 4) + 128)
    grain, flicker = grain.astype(np.uint8), chance.scale(0.002, 0.05) * chance.happens(0.25)
    period = 1 if chance.happens(0.6) else chance.count(8, 60)
    tops = chance.integers(height, size=len(images)).repeat(period)
    return [
        np.asarray(
            cv2.addWeighted(image, chance.normal(1, flicker), grain[top : top + height], 1, -128),
            np.uint8,
        )
        for image, top in zip(images, tops, strict=False)
    ]


def _with_bars(images: Sequence[Image], chance: Chance) -> list[Image]:
    """Adds a letterbox, a pillarbox, or a still surround such as a slide beside a camera."""
    height, width = images[0].shape[:2]
    rows, columns = chance.weighted({(0.13, 0): 5, (0, 0.13): 2, (0, 0.33): 1, (0.15, 0.15): 1})
    top, left = (int(n * chance.uniform(0.6, 1.1)) for n in (rows * height, columns * width))
    inside = np.s_[top : height - top, left : width - left]
    surround = images[0][::-1] * np.uint8(chance.happens(0.15))
    framed = [surround.copy() for _ in images]
    for frame, image in zip(framed, images, strict=True):
        frame[inside] = image[inside]
    return framed


def _compressed(images: Sequence[Image], chance: Chance) -> list[Image]:
    """Encodes and decodes the images, with keyframes that take no notice of the cuts."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, _RATE)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {
        "preset": "superfast",
        "crf": str(chance.integers(14, 31)),
        "x264-params": f"keyint={chance.count(10, 60)}:scenecut=0",
    }
    packets = []
    for number, image in enumerate(images):
        planes = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")
        frame.pts = number
        packets += encoder.encode(frame)
    return [
        np.asarray(cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420), np.uint8)
        for packet in (*packets, *encoder.encode(None), None)
        for frame in decoder.decode(packet)
    ]
