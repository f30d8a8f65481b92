"""Takes examples of what is no transition from finished films, whose shots are model-labelled."""

import json
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.shot_detection.detector import flag_frames
from nextcut_engine.analysis.shot_detection.features import frame_features
from nextcut_engine.analysis.shot_detection.network import FrameClass
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, moving_average
from nextcut_engine.media.video import every_frame
from nextcut_engine.runtime.task import Task
from nextcut_training.shots.edits import UNSURE
from nextcut_training.shots.fit import Example

_WINDOW_FRAMES = 64
_STEP_FRAMES = 16
_LABEL_ERROR_FRAMES = 2
# The labels give a fade no length, and leave out some cuts.
_FADE_FRAMES = 30
_POSSIBLE_CUT = 0.55


def film_examples(store: AnalysisStore, path: Path, task: Task) -> list[Example]:
    """Returns windows of a film, given the labels in the JSON file beside it."""
    labelled, media = json.loads(path.with_suffix(".json").read_bytes()), store.open(path, task)
    starts, examples = np.array(labelled["shots"])[:, 0], []
    for chunk, _ in flag_frames(every_frame(media.source, media.info.span)):
        times = np.array([float(measured.frame.time) for measured in chunk])
        is_start = np.abs(times[:, None] - starts).min(axis=1) < 0.5 / (media.info.rate or 1)
        is_unsure = (
            _near(is_start, _LABEL_ERROR_FRAMES)
            | _near(np.array([measured.thumbnail.is_blank for measured in chunk]), _FADE_FRAMES)
            | np.array([measured.difference.structure > _POSSIBLE_CUT for measured in chunk])
            | (times > labelled["valid_until"])
        )
        features = frame_features(chunk).astype(np.float16)
        labels = np.where(is_unsure, UNSURE, FrameClass.SAME_SHOT)
        for first in range(0, len(chunk) - _WINDOW_FRAMES + 1, _STEP_FRAMES):
            window = slice(first, first + _WINDOW_FRAMES)
            examples.append(Example(features[window], labels[window]))
    return examples


def _near(flags: Flags, frames: int) -> Flags:
    return moving_average(flags.astype(float), 2 * frames + 1) > 0
