"""Compares the music before and after some of the rows of its chroma or its timbre.

`reach` is how many of the intervals between those rows count on each side.
"""

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize, prefix_sums


def harmony_change(chroma: Floats, rows: Ints, reach: int) -> Floats:
    """Returns how much the harmony changes at each row."""
    before, after = map(l2_normalize, _sides(chroma, rows, reach))
    return np.asarray(np.linalg.norm(after - before, axis=1))


def sound_change(timbre: Floats, rows: Ints, reach: int) -> Floats:
    """Returns how much the sound changes at each row, in colour or in strength."""
    before, after = _sides(timbre, rows, reach)
    return np.asarray(np.abs(after - before).sum(axis=1) / ((after + before).sum(axis=1) + 1e-6))


def _sides(curves: Floats, rows: Ints, reach: int) -> tuple[Floats, Floats]:
    """Returns the curves' means before and after each of some rows."""
    sums, edges = prefix_sums(curves), np.pad(rows, reach, "edge")
    first, last = edges[: len(rows)], edges[2 * reach :]
    before, after = (
        (sums[end] - sums[start]) / np.maximum(end - start, 1)[:, None]
        for start, end in ((first, rows), (rows, last))
    )
    # Nothing is known to change at the two ends.
    before[0], after[-1] = after[0], before[-1]
    return before, after
