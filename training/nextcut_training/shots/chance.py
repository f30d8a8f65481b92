"""The random choices from which edits are made up."""

from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

from nextcut_engine.arrays import Floats

Option = TypeVar("Option")


class Chance(np.random.Generator):
    """A random generator with the distributions that made-up edits need."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def happens(self, probability: float) -> bool:
        """Returns True with the given probability."""
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """Returns a number whose logarithm is uniform."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def count(self, low: int, high: int) -> int:
        """Returns a whole number from `low` to `high`, of which the small ones are likelier."""
        return int(self.scale(low, high + 1))

    def weighted(self, weights: Mapping[Option, float]) -> Option:
        """Returns one of the keys, each as often as its weight says."""
        shares = np.array(list(weights.values()))
        return list(weights)[self.choice(len(shares), p=shares / shares.sum())]

    def wander(self, frames: int, columns: int, smoothness: float) -> Floats:
        """Returns noise of unit variance that changes over about `smoothness` frames."""
        noise = cv2.GaussianBlur(self.normal(size=(frames, columns)), (1, 0), 0, sigmaY=smoothness)
        return np.asarray((noise - noise.mean(axis=0)) / noise.std(axis=0))

    def cloud(self, size: tuple[int, int], cells: int) -> Floats:
        """Returns smooth noise of about unit variance, as an image of this width and height."""
        noise = self.normal(size=(cells, cells)).astype(np.float32)
        return np.asarray(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC), np.float32)
