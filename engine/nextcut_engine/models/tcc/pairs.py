"""Lays out measures between pairs of shots as the steps that TCC's LSTM reads."""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Floats, Ints


def context_pairs(measures: Floats, context: Ints, candidates: Ints) -> list[Floats]:
    """Returns the measures of each context shot to the candidate, the shot before, and the last.

    `measures` has the shape (shots, shots, measures). Each result broadcasts to (windows,
    candidates, context shots, measures).
    """
    to_context = measures[candidates[:, :, None], context[:, None, :]]
    within = measures[context[:, :, None], context[:, None, :]]
    steps = np.arange(context.shape[1])
    to_previous = within[:, steps, steps - 1] * (steps > 0)[:, None]
    to_last = within[:, :, -1].copy()
    # The last shot's similarity to itself says nothing. Its similarity to the shot two before it
    # shows whether the edit is cutting back and forth.
    to_last[:, -1] = within[:, -1, -3] if len(steps) > 2 else 0
    return [to_context, to_previous[:, None], to_last[:, None]]


def side_by_side(parts: Sequence[Floats]) -> Floats:
    """Joins arrays along their last axis, after broadcasting their others to the first array's."""
    shape = parts[0].shape[:-1]
    broadcast = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
    return np.concatenate(broadcast, axis=-1, dtype=np.float32)
