"""NumPy type aliases, and small array functions that the analyses and the models share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.integer]
Flags: TypeAlias = NDArray[np.bool_]
# Of shape (height, width, channels).
Image: TypeAlias = NDArray[np.uint8]
# Named arrays, or values that NumPy can make arrays of: the form of a cache entry.
Arrays: TypeAlias = dict[str, Any]


def l2_normalize(vectors: Floats) -> Floats:
    """Scales each row to length 1. A row of zeros stays zero."""
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-6)


def true_runs(flags: Flags) -> list[tuple[int, int]]:
    """Returns the start and the exclusive end of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def fill_gaps(flags: Flags, max_gap: int) -> Flags:
    """Returns a copy with the short gaps between two runs of true flags filled in.

    A gap is filled if it has at most `max_gap` elements and touches neither end of the array.
    """
    filled = flags.copy()
    for start, end in true_runs(~flags):
        filled[start:end] = start > 0 and end < len(flags) and end - start <= max_gap
    return filled


def moving_average(values: Floats, window: int) -> Floats:
    """Returns the mean over a centred window, made odd. Beyond each end, its value is repeated."""
    width = window // 2 * 2 + 1
    return np.convolve(np.pad(values, width // 2, "edge"), np.full(width, 1 / width), "valid")


def prefix_sums(rows: Floats) -> Floats:
    """Returns cumulative sums that start with 0: `sums[b] - sums[a]` is the sum of `rows[a:b]`."""
    sums = np.zeros((len(rows) + 1, *rows.shape[1:]), np.float32)
    np.cumsum(rows, axis=0, out=sums[1:])
    return sums


def black_image(size: tuple[int, int]) -> Image:
    """Returns a black RGB image. `size` is its width and height."""
    return np.zeros((size[1], size[0], 3), np.uint8)


def best_path(scores: Floats, costs: Floats) -> Ints:
    """Returns the column for each row that gives the best sum of scores less costs, by Viterbi.

    `costs[a, b]` is that of column `b` following column `a`. It may have a first axis for the rows.
    """
    costs = np.broadcast_to(costs, (*scores.shape, scores.shape[1]))
    origins, totals = np.zeros(scores.shape, np.int32), scores[0]
    for row in range(1, len(scores)):
        options = totals[:, None] - costs[row]
        origins[row], totals = options.argmax(axis=0), options.max(axis=0) + scores[row]
    path = np.full(len(scores), totals.argmax())
    for row in range(len(scores) - 1, 0, -1):
        path[row - 1] = origins[row, path[row]]
    return path
