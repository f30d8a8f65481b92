"""The affinity graph of one project's shots, from which TCC's default input is taken.

Unlike embeddings, its measures keep their meaning when the backbone changes. They do not depend on
the order of the shots. Checkpoints depend on every definition here, so a change needs a new format
version.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize
from nextcut_engine.models.tcc.gram import (
    centred_gram,
    cosines,
    embedding_gram,
    log_hue_gram,
    whiten,
)
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.models.tcc.pairs import context_pairs, side_by_side

# The indices of the affinity, and of the probability of a step, among the measures.
AFFINITY, STEP = 0, 2
NUM_MEASURES = 14
# The three kinds of `context_pairs`, how far the candidate is behind the one most like the context
# shot, and the numbers of shots and of candidates.
NUM_STEP_FEATURES = 4 * NUM_MEASURES + 2
# A candidate's rivals are the other candidates that it is most like.
NUM_RIVALS = 4
# Beyond these counts, more shots or more candidates change nothing in how to read the measures.
_MANY_SHOTS_AND_CANDIDATES = 60, 20
# In a large project, a walk's step goes to one of about this many shots.
_NEIGHBOURHOOD = 30
_MAX_AFFINITY = 8
_SINKHORN_STEPS = 12
# The probability that a random walk takes one more step.
_GOES_ON = 0.8


@dataclass(frozen=True)
class AffinityGraph:
    """Fourteen measures between every pair of shots.

    In order, they are:

    - 0: the affinity, which joins the likeness of the embeddings and that of the hues;
    - 1: the product of those two, which is high only if they agree;
    - 2, 3: the probability that a random walk steps from one shot to the other, and its log;
    - 4, 5, 6: that log for a walk that strays more, for one by embedding, and for one by hue;
    - 7: the log probability of getting there in two steps;
    - 8, 9: how far longer walks from the two end alike, and the resistance distance between them;
    - 10, 11: the cosine of the centred embeddings, before and after whitening;
    - 12, 13: that of the centred log hue histograms, and their Bhattacharyya coefficient.

    The first ten are relative to the project. The last four say more where it has few shots.
    """

    # The shape is (shots, shots, measures).
    measures: Floats

    @classmethod
    def of(cls, shots: Shots) -> "AffinityGraph":
        """Computes the measures among two or more shots."""
        embeddings = embedding_gram(shots.embeddings)
        plain, whitened = cosines(embeddings), cosines(whiten(embeddings))
        picture, root_hue = _likeness(plain, whitened), l2_normalize(np.sqrt(shots.hue))
        hue = _likeness(
            cosines(centred_gram(root_hue)), cosines(whiten(centred_gram(np.sqrt(root_hue))))
        )
        affinity = _standardise(picture + hue)
        walks = [_random_walk(values) for values in (affinity, affinity / 2, picture, hue)]
        measures = [
            affinity,
            picture * hue,
            walks[0],
            *(np.log(walk * min(len(shots), _NEIGHBOURHOOD) + 0.03) for walk in walks),
            np.log(walks[0] @ walks[0] + 0.003),
            *_compare_long_walks(walks[0]),
            plain,
            whitened,
            cosines(log_hue_gram(shots.hue)),
            root_hue @ root_hue.T,
        ]
        return cls(np.stack(measures, axis=-1, dtype=np.float32))

    def features(self, context: Ints, candidates: Ints) -> Floats:
        """Describes each candidate beside each context shot.

        The shape is (windows, candidates, context shots, `NUM_STEP_FEATURES`).
        """
        to_context, *within_context = context_pairs(self.measures, context, candidates)
        counts = np.minimum([len(self.measures), candidates.shape[1]], _MANY_SHOTS_AND_CANDIDATES)
        behind = to_context - to_context.max(axis=1, keepdims=True)
        return side_by_side([to_context, *within_context, behind, np.log(counts)])

    def rivals(self, candidates: Ints) -> tuple[Ints, Floats]:
        """Returns each candidate's rivals as columns of `candidates`, and its measures to them.

        The shapes are (windows, candidates, rivals) and (windows, candidates, rivals, measures).
        """
        count = candidates.shape[1]
        affinity = self.measures[candidates[:, :, None], candidates[:, None, :], AFFINITY]
        distance = np.where(np.eye(count, dtype=bool), np.inf, -affinity)
        kept = min(NUM_RIVALS, count - 1)
        columns = np.argpartition(distance, kept, axis=-1)[..., :kept]
        rows = np.take_along_axis(candidates[:, None], columns, axis=-1)
        return columns, self.measures[candidates[..., None], rows]


def _likeness(plain: Floats, whitened: Floats) -> Floats:
    """Joins two kinds of cosine, of which the whitened one counts double."""
    return _standardise(_standardise(plain) + 2 * _standardise(whitened))


def _standardise(pairs: Floats) -> Floats:
    """Gives the values of different shots a mean of 0 and a deviation of 1. The diagonal is 0."""
    differ = ~np.eye(len(pairs), dtype=bool)
    values = pairs[differ]
    return np.asarray((pairs - values.mean()) / (values.std() + 1e-3) * differ)


def _random_walk(affinity: Floats) -> Floats:
    """Returns the probabilities of a step between shots, made doubly stochastic (Sinkhorn).

    In an edit, each shot has one before it and one after it. So a shot that is like many others
    gets no more of the steps than one that is like few.
    """
    weights = np.exp(np.minimum(affinity, _MAX_AFFINITY)) * (1 - np.eye(len(affinity))) + 1e-6
    factors = np.ones(len(weights))
    for _ in range(_SINKHORN_STEPS):
        factors = np.sqrt(factors / (weights @ factors))
    return np.asarray(weights * factors[:, None] * factors)


def _compare_long_walks(walk: Floats) -> tuple[Floats, Floats]:
    """Returns the cosines of where walks from two shots go, and the log resistance distances."""
    count = len(walk)
    # The expected visits to each shot, less those that any walk would pay it.
    visits = np.linalg.inv(np.eye(count) - _GOES_ON * walk) - _GOES_ON / (1 - _GOES_ON) / count
    directions, returns = l2_normalize(visits), np.diag(visits)
    resistance = np.maximum(returns[:, None] + returns - 2 * visits, 0)
    return directions @ directions.T, np.log(resistance + 0.3)
