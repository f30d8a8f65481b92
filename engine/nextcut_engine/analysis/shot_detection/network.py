"""The temporal convolutional network that tells what happens at each frame.

It runs on NumPy, because the decoders' processes do without PyTorch.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
import safetensors.numpy

from nextcut_engine.arrays import Floats
from nextcut_engine.checkpoints import SHIPPED_SHOTS

# One residual layer for each, which compares every frame with those this far before and after it.
DILATIONS = (1, 2, 1, 4, 8, 16, 32, 2, 1)


class FrameClass(IntEnum):
    """What the network tells apart, in the order of its outputs."""

    SAME_SHOT = 0
    CUT = 1  # the first frame of another view
    JUMP_CUT = 2  # the first frame after time skips within one view
    GRADUAL_TRANSITION = 3


def class_logits(weights: Mapping[str, Any], features: Any) -> Any:
    """Maps features of shape (..., frames, features) to logits of shape (..., frames, classes).

    The arguments are either NumPy's arrays or, in training, PyTorch's tensors.
    """
    state = (features - weights["mean"]) / weights["scale"] @ weights["input"]
    for layer, step in enumerate(DILATIONS):
        before, own, after, output = weights[f"layer{layer}"]
        hidden = state @ own + weights[f"bias{layer}"]
        hidden[..., step:, :] += (state @ before)[..., :-step, :]
        hidden[..., :-step, :] += (state @ after)[..., step:, :]
        state = state + hidden.clip(min=0) @ output
    return state @ weights["output"] + weights["output_bias"]


def class_probabilities(ensemble: Mapping[str, Floats], features: Floats) -> Floats:
    """Returns the ensemble's probability of each `FrameClass` for each frame.

    Each array of `ensemble` has one row for each network. Their mistakes differ, so their mean
    makes fewer.
    """
    logits = np.mean(
        [
            class_logits(dict(zip(ensemble, weights, strict=True)), features)
            for weights in zip(*ensemble.values(), strict=True)
        ],
        axis=0,
    )
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def shipped_ensemble() -> dict[str, Floats]:
    """Returns the weights that ship, for `class_probabilities`."""
    stored = safetensors.numpy.load(SHIPPED_SHOTS.read_bytes())
    return {name: values.astype(np.float32) for name, values in stored.items()}
