"""Turns windows of shots into the tensors that a TCC network takes."""

from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextcut_engine.arrays import Floats, Ints, l2_normalize
from nextcut_engine.models.tcc.affinity import AffinityGraph
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.models.tcc.similarity import NUM_SIMILARITIES, SimilarityFeatures

# "affinity" comes from an `AffinityGraph`, and "relations" from `SimilarityFeatures`. "raw" is the
# embeddings, as in the paper.
InputKind = Literal["affinity", "relations", "raw"]


class Batch(NamedTuple):
    """The inputs for a batch of windows. One that a kind of network does not take is empty."""

    # "affinity" and "relations": (windows, candidates, context shots, features).
    # "raw": the embeddings, (windows, candidates, dim).
    candidates: Tensor
    # "relations": each context shot's similarities to the one before, (windows, context shots, 10).
    # "raw": the embeddings, (windows, context shots, dim).
    context: Tensor
    # "affinity": the two results of `AffinityGraph.rivals`.
    rivals: Tensor
    to_rivals: Tensor
    # The scale probabilities of the last context shot, (windows, 5).
    last_scale: Tensor
    # The scale probabilities of the candidates, (windows, candidates, 5).
    candidate_scale: Tensor

    def to(self, device: str | torch.device, dtype: torch.dtype = torch.float32) -> "Batch":
        """Returns the batch on a device, with `dtype` for all but its indices."""
        return Batch(*(t.to(device, dtype if t.is_floating_point() else None) for t in self))


class BatchBuilder:
    """Builds batches from one set of shots, which it compares only once."""

    def __init__(self, shots: Shots, inputs: InputKind) -> None:
        self._shots = shots
        self._graph = AffinityGraph.of(shots) if inputs == "affinity" else None
        self._similarities = SimilarityFeatures.of(shots) if inputs == "relations" else None

    def build(self, context: Ints, candidates: Ints) -> Batch:
        """Returns the batch for these windows. Both arguments hold rows of the shots."""
        empty: Floats = np.zeros((len(context), 0))
        rivals: tuple[Ints | Floats, Floats] = empty, empty
        if self._graph is not None:
            inputs = self._graph.features(context, candidates), empty
            rivals = self._graph.rivals(candidates)
        elif self._similarities is not None:
            features = self._similarities.features(context, candidates)
            inputs = features, features[:, 0, :, NUM_SIMILARITIES : 2 * NUM_SIMILARITIES]
        else:
            embeddings = self._shots.embeddings
            inputs = l2_normalize(embeddings[candidates]), l2_normalize(embeddings[context])
        scales = self._shots.scale[context[:, -1]], self._shots.scale[candidates]
        return Batch(*map(torch.from_numpy, (*inputs, *rivals, *scales))).to("cpu")
