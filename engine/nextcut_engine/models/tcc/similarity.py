"""Hand-built similarities between the shots of one project.

The untrained baselines use them, and so do the models stored in format 1, whose scores depend on
every definition here.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize
from nextcut_engine.models.tcc.gram import cosines, embedding_gram, log_hue_gram, whiten
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.models.tcc.pairs import context_pairs, side_by_side

# The indices of the two plain cosines among the similarities.
EMBEDDING, HUE = 0, 1
NUM_SIMILARITIES = 10
# The similarities of the candidate to a context shot, and of that shot to the one before it and to
# the last one; two densities each for the candidate and the context shot; the project's size.
NUM_BASE_FEATURES = 3 * NUM_SIMILARITIES + 5
# How far the candidate is behind the one most like a context shot, and three summaries of its
# similarities to the other candidates.
NUM_COMPARISON_FEATURES = 4 * NUM_SIMILARITIES
_NEIGHBOURS = 4


@dataclass(frozen=True)
class SimilarityFeatures:
    """Ten measures of similarity between every pair of shots.

    In order, they are:

    - 0, 1: the cosine of the centred embeddings, and of the centred log hue histograms;
    - 2, 3: the same after whitening;
    - 4: the Bhattacharyya coefficient of the hue histograms;
    - 5, 6: how high the second shot ranks among the first one's neighbours, by 0 and by 1;
    - 7, 8: the same the other way round;
    - 9: how far the two shots have the same neighbours.
    """

    # The shape is (shots, shots, 10).
    similarity: Floats
    # Each shot's mean cosine to its four nearest neighbours, in embedding and in hue: (shots, 2).
    density: Floats

    @classmethod
    def of(cls, shots: Shots) -> "SimilarityFeatures":
        """Computes the similarities among a set of shots."""
        grams = [embedding_gram(shots.embeddings), log_hue_gram(shots.hue)]
        root_hue = l2_normalize(np.sqrt(shots.hue))
        plain = [cosines(gram) for gram in grams]
        ranks = [_closeness_by_rank(values) for values in plain]
        measures = [
            *plain,
            *(cosines(whiten(gram)) for gram in grams),
            root_hue @ root_hue.T,
            *ranks,
            *(rank.T for rank in ranks),
            _shared_neighbours((plain[EMBEDDING] + plain[HUE]) / 2),
        ]
        nearest = np.sort(np.stack(plain, axis=-1), axis=1)[:, -_NEIGHBOURS - 1 : -1]
        return cls(np.stack(measures, axis=-1).astype(np.float32), nearest.mean(axis=1))

    def features(self, context: Ints, candidates: Ints) -> Floats:
        """Returns the network's input, with shape (windows, candidates, context shots, features).

        The first `NUM_BASE_FEATURES` describe a candidate and the context. The remaining
        `NUM_COMPARISON_FEATURES` compare it with the other candidates of its window.
        """
        to_context, *within_context = context_pairs(self.similarity, context, candidates)
        parts = [
            to_context,
            *within_context,
            self.density[candidates][:, :, None],
            self.density[context][:, None],
            np.full((1, 1, 1, 1), np.log(min(len(self.density), 300))),
            to_context - to_context.max(axis=1, keepdims=True),
            self._compare_candidates(candidates, to_context)[:, :, None],
        ]
        return side_by_side(parts)

    def _compare_candidates(self, candidates: Ints, to_context: Floats) -> Floats:
        """Returns each candidate's similarities to the other candidates: (windows, candidates, 30).

        For each measure there is the highest value, the mean of the four highest, and a mean that
        is weighted towards the candidates that fit the context best.
        """
        count = candidates.shape[1]
        if count == 1:
            return np.zeros((len(candidates), 1, 3 * NUM_SIMILARITIES))
        is_other = ~np.eye(count, dtype=bool)
        pairwise = self.similarity[candidates[:, :, None], candidates[:, None, :]]
        ranked = np.sort(np.where(is_other[..., None], pairwise, -9), axis=2)
        nearest = ranked[:, :, -min(_NEIGHBOURS, count - 1) :]
        weights = np.exp(8 * to_context.mean(axis=-1).max(axis=-1))[:, None, :] * is_other
        weighted_mean = np.einsum(
            "wcr,wcrk->wck", weights / weights.sum(-1, keepdims=True), pairwise
        )
        return np.concatenate([nearest[:, :, -1], nearest.mean(axis=2), weighted_mean], axis=-1)


def _closeness_by_rank(similarity: Floats) -> Floats:
    """Returns 1 for a shot itself, and less the more shots are closer. Ties share a rank."""
    rounded = -np.round(similarity, 6)
    closer = np.array([np.searchsorted(np.sort(row), row) for row in rounded])
    closeness: Floats = 1 - np.log1p(closer) / np.log(len(similarity))
    return closeness


def _shared_neighbours(similarity: Floats) -> Floats:
    """Compares shots by where one or two steps of a random walk between similar shots lead."""
    transitions = np.exp((similarity - 1) / 0.15)
    np.fill_diagonal(transitions, 0)
    transitions = (
        transitions / transitions.sum(axis=1, keepdims=True) + np.eye(len(transitions)) / 2
    )
    neighbourhoods = l2_normalize(transitions @ transitions + transitions)
    shared: Floats = neighbourhoods @ neighbourhoods.T
    return shared
