"""The plain next-shot baseline: nearest to any of the last four shots."""

import numpy as np

from nextcut_engine.arrays import Floats, unit

CONTEXT_SHOTS = 4


def similarities(context: Floats, candidates: Floats, project_mean: Floats) -> Floats:
    """Cosines, candidates by context, after taking out what all of a project's pictures share."""
    cosines: Floats = unit(candidates - project_mean) @ unit(context - project_mean).T
    return cosines


def nearest_to_any(context: Floats, candidates: Floats, project_mean: Floats) -> Floats:
    scores: Floats = np.max(similarities(context[-CONTEXT_SHOTS:], candidates, project_mean), 1)
    return scores
