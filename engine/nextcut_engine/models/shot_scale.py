"""Classifies shot scale, from extreme close to long, from ResNet-50 embeddings."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_proto.values import Scale


@dataclass(frozen=True)
class ScaleHead:
    """An ordinal regression that projects embeddings on one axis and cuts it into five classes.

    `embeddings` are those of one shot's frames, with shape (frames, dim). The names of its fields
    are the keys of `scale.safetensors`.
    """

    # The direction of the axis, with shape (dim,).
    weights: Floats
    # The four thresholds on the axis that separate the classes.
    edges: Floats
    # The head's typical error along the axis, as the scale of a logistic curve.
    softness: Floats

    @staticmethod
    def preprocess(embeddings: Floats) -> Floats:
        """Returns the regression's inputs: the square roots of the embeddings, L2-normalised."""
        return l2_normalize(np.sqrt(embeddings.astype(np.float32)))

    def project(self, embeddings: Floats) -> Floats:
        """Returns each frame's position on the axis. A higher value means a wider shot."""
        positions: Floats = self.preprocess(embeddings) @ self.weights
        return positions

    def position_of(self, embeddings: Floats) -> float:
        """Returns a shot's position on the axis, which is the mean of its frames'."""
        return float(self.project(embeddings).mean())

    def probabilities_at(self, position: float) -> Floats:
        """Returns the probabilities of the five scales for a shot's position, closest first."""
        cumulative = 1 / (1 + np.exp((position - self.edges) / self.softness))
        return np.asarray(np.diff(cumulative, prepend=0, append=1), np.float32)

    def scale_at(self, position: float) -> Scale:
        """Returns the scale in which a position falls."""
        return Scale(1 + int(np.searchsorted(self.edges, position)))

    def scale_of(self, embeddings: Floats) -> Scale:
        """Returns a shot's scale."""
        return self.scale_at(self.position_of(embeddings))
