"""Measures the edits that the shot detector learns from."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import cv2
import numpy as np

from nextcut_engine.analysis.catalog import Analysis
from nextcut_engine.analysis.shot_detection.features import frame_features
from nextcut_engine.analysis.shot_detection.frame_difference import FrameMeter
from nextcut_engine.analysis.shot_detection.network import FrameClass
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Floats, Ints
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.task import Task
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.delivery import delivered_edit
from nextcut_training.shots.footage import Take
from nextcut_training.shots.scenes import Scene

# This includes the modules that make up an edit, and the detector's features.
MADE_UP_EDITS = Analysis("made-up edits", version=1)

_EDITS = 2400
_EDITS_PER_ENTRY = 100
# Many requests analyse only a second or two, so the network must work near both ends of its input.
_EDIT_LENGTHS = {24: 3, 64: 4, 128: 5}
# Real movement is hardest to tell from a transition when it is sped up. Below 0 is backwards.
_SPEEDS = (1, -2, 3)
_FILMED_SIZE = 224, 128
_FILMED_FRAMES = 128
_TAKES_AT_A_TIME = 12


@dataclass(frozen=True)
class Example:
    """The features and the labels of the frames of one edit."""

    features: Floats
    labels: Ints


def made_up_examples(
    store: AnalysisStore,
    videos: Sequence[Take],
    photos: Sequence[Take],
    task: Task,
    count: int = _EDITS,
) -> list[Example]:
    """Makes up `count` edits. They are the same in each training, and so are cached."""
    examples, footage = [], _digest([*videos, *photos])
    for first in range(0, count, _EDITS_PER_ENTRY):
        task.progress("Making up edits", first / count)
        numbers = range(first, min(first + _EDITS_PER_ENTRY, count))
        compute = partial(_measure_edits, videos, photos, numbers)
        entry = store.get_or_compute(MADE_UP_EDITS, [], compute, task, [footage, numbers])
        examples += [Example(entry[f"features{n}"], entry[f"labels{n}"]) for n in numbers]
    return examples


def _digest(takes: Sequence[Take]) -> str:
    digest = hashlib.sha256()
    for take in takes:
        digest.update(f"{len(take.frames)} {take.weight} {take.is_talk}".encode())
        digest.update(take.frames[0].tobytes())
    return digest.hexdigest()


def _measure_edits(videos: Sequence[Take], photos: Sequence[Take], numbers: range) -> Arrays:
    arrays: Arrays = {}
    for number in numbers:
        chance = Chance(number)
        scene = Scene(videos, photos, chance)
        frames, labels = delivered_edit(scene, chance.weighted(_EDIT_LENGTHS), chance)
        arrays |= {f"features{number}": _measure(frames), f"labels{number}": labels}
    return arrays


def filmed_examples(videos: Sequence[Take]) -> list[Example]:
    """Returns overlapping windows of the takes as they were filmed and cut, at several speeds."""
    return [
        window
        for first in range(0, len(videos), _TAKES_AT_A_TIME)
        for speed in _SPEEDS
        for window in _windows(_joined(videos[first : first + _TAKES_AT_A_TIME], speed))
    ]


def _joined(takes: Sequence[Take], speed: int) -> Example:
    images = []
    labels: list[FrameClass] = []
    for take in takes:
        for number, rgb in enumerate(take.frames[::speed]):
            images.append(cv2.resize(rgb, _FILMED_SIZE, interpolation=cv2.INTER_AREA))
            labels.append(FrameClass.CUT if labels and number == 0 else FrameClass.SAME_SHOT)
    frames = (Frame(Fraction(n), np.asarray(rgb, np.uint8)) for n, rgb in enumerate(images))
    return Example(_measure(frames), np.array(labels, np.int8))


def _windows(example: Example) -> Iterator[Example]:
    for first in range(0, len(example.labels) - _FILMED_FRAMES + 1, _FILMED_FRAMES // 2):
        window = slice(first, first + _FILMED_FRAMES)
        yield Example(example.features[window], example.labels[window])


def _measure(frames: Iterable[Frame]) -> Floats:
    return frame_features(list(map(FrameMeter().measure, frames))).astype(np.float16)
