"""Fits the shot detector's network to made-up edits."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nextcut_engine.analysis.shot_detection.network import DILATIONS, FrameClass, class_logits
from nextcut_engine.arrays import Floats
from nextcut_engine.runtime.task import Task
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.edits import UNSURE
from nextcut_training.shots.examples import Example

_NETWORKS = 3
_STEPS = 2200
_BATCH_FRAMES = 1280
_WIDTH = 48
_FEATURE_NOISE = 0.15
_FEATURE_DROPOUT = 0.1
# A cut is one frame, and a gradual transition many.
_CLASS_WEIGHTS = (1, 2, 2, 0.4)


def fit_detector(
    examples: Sequence[Example], seed: int, task: Task, steps: int = _STEPS
) -> dict[str, Floats]:
    """Returns the weights of an ensemble of networks, for `class_probabilities`."""
    seeds = range(seed * _NETWORKS, (seed + 1) * _NETWORKS)
    networks = [_fit_network(examples, own, task, steps) for own in seeds]
    return {name: np.stack([weights[name] for weights in networks]) for name in networks[0]}


def _fit_network(
    examples: Sequence[Example], seed: int, task: Task, steps: int
) -> dict[str, Floats]:
    torch.manual_seed(seed)
    chance, device = Chance(seed), training_device()
    rows = np.concatenate([example.features[::4] for example in examples]).astype(np.float32)
    weights = _initial_weights(rows)
    groups = [
        [example for example in examples if len(example.labels) == length]
        for length in sorted({len(example.labels) for example in examples})
    ]
    shares = {n: sum(len(e.labels) for e in group) for n, group in enumerate(groups)}

    def batches(_: int) -> Iterator[tuple[Tensor, Tensor]]:
        for _ in range(steps):
            group = groups[chance.weighted(shares)]
            numbers = chance.integers(len(group), size=_BATCH_FRAMES // len(group[0].labels))
            yield (
                torch.tensor(np.array([group[n].features for n in numbers])).float().to(device),
                torch.tensor(np.array([group[n].labels for n in numbers])).long().to(device),
            )

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        features, labels = batch
        # Real footage differs from the made-up, so no feature may be relied on too exactly.
        offsets = torch.randn_like(features[:, :1]) * _FEATURE_NOISE * weights["scale"]
        is_dropped = torch.rand_like(features[:, :1]) < _FEATURE_DROPOUT
        features = torch.where(is_dropped, weights["mean"], features + offsets)
        return nn.functional.cross_entropy(
            class_logits(dict(weights.items()), features).flatten(0, 1),
            labels.flatten(),
            torch.tensor(_CLASS_WEIGHTS, device=device),
            ignore_index=UNSURE,
        )

    config = TrainConfig(steps_per_epoch=steps, learning_rate=4e-3, weight_decay=0.1, seed=seed)
    train_loop(weights, batches, loss, config, task)
    return {name: values.detach().half().numpy() for name, values in weights.items()}


def _initial_weights(features: Floats) -> nn.ParameterDict:
    count, classes = features.shape[1], len(FrameClass)
    weights = {
        "input": torch.randn(count, _WIDTH) / count**0.5,
        "output": torch.zeros(_WIDTH, classes),
        "output_bias": torch.zeros(classes),
    }
    for layer in range(len(DILATIONS)):
        weights[f"layer{layer}"] = torch.randn(4, _WIDTH, _WIDTH) / (4 * _WIDTH) ** 0.5
        weights[f"bias{layer}"] = torch.zeros(_WIDTH)
    parameters = nn.ParameterDict(weights)
    for name, values in (("mean", features.mean(axis=0)), ("scale", features.std(axis=0) + 1e-3)):
        parameters[name] = nn.Parameter(torch.tensor(values), requires_grad=False)
    return parameters
