"""Picks the shorts: the best passages that neither overlap nor say the same."""

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet.intervals import max_weight_non_overlapping

# Between these cosines to a better short, a passage loses more and more of its score.
_OTHER_SUBJECT, _SAME_SUBJECT, _MAX_REPEAT_PENALTY = 0.5, 0.85, 0.4
# What each further passage is worth, when more are wanted than the best ones leave room for.
_BONUSES = (0.01, 0.03, 0.1, 0.3, 1, 1000)


def select(edges: Ints, scores: Floats, content: Floats | None, count: int) -> tuple[Ints, Floats]:
    """Returns the rows of the chosen passages, best first, and their scores after any penalty.

    `content` has a unit vector for what each is about. The very best are given up only if fewer
    than `count` passages would fit otherwise.
    """
    chosen = _take_in_turn(edges, scores, content)
    for bonus in _BONUSES:
        if len(chosen[0]) >= count:
            break
        rows = max_weight_non_overlapping(edges, scores + bonus)
        if len(rows) > len(chosen[0]):
            subjects = None if content is None else content[rows]
            order, lowered = _take_in_turn(edges[rows], scores[rows], subjects)
            chosen = rows[order], lowered
    return chosen


def _take_in_turn(edges: Ints, scores: Floats, content: Floats | None) -> tuple[Ints, Floats]:
    """Takes the best passage, drops those that it overlaps, and goes on with the rest."""
    chosen, chosen_scores, rows, left = [], [], np.arange(len(scores)), scores
    while len(rows):
        best = rows[left.argmax()]
        chosen.append(best)
        chosen_scores.append(left.max())
        is_free = (edges[rows, 1] <= edges[best, 0]) | (edges[rows, 0] >= edges[best, 1])
        rows, left = rows[is_free], left[is_free]
        if content is not None:
            cosines = (content @ content[best])[rows]
            repeats = np.interp(cosines, [_OTHER_SUBJECT, _SAME_SUBJECT], [0, _MAX_REPEAT_PENALTY])
            left = np.minimum(left, scores[rows] * (1 - repeats))
    return np.array(chosen, int), np.array(chosen_scores)
