"""Lines items up so that similar ones are neighbours, and cuts that line into groups."""

import numpy as np

from nextcut_engine.arrays import Floats, Ints

_MIN_GAIN = 1e-5


def line_up(distances: Floats) -> Ints:
    """Returns an order of the items in which the steps between neighbours are short."""
    # Without this, an item that is near to everything would be used to bridge two groups.
    remoteness = distances.mean(axis=1)
    relative = distances - remoteness[:, None] - remoteness
    return _shorten(_dendrogram_order(relative), relative - relative.min())


def split_line(line: Ints, distances: Floats, threshold: float) -> list[Ints]:
    """Cuts a line into groups. Two neighbours are joined while their mean distance is that low."""
    groups = [line[index : index + 1] for index in range(len(line))]

    def gap_after(index: int) -> float:
        return float(distances[np.ix_(groups[index], groups[index + 1])].mean())

    gaps = [gap_after(index) for index in range(len(groups) - 1)]
    while gaps and min(gaps) <= threshold:
        nearest = gaps.index(min(gaps))
        groups[nearest : nearest + 2] = [np.concatenate(groups[nearest : nearest + 2])]
        del gaps[nearest]
        for index in range(max(0, nearest - 1), min(nearest + 1, len(gaps))):
            gaps[index] = gap_after(index)
    return groups


def _dendrogram_order(distances: Floats) -> Ints:
    """Clusters the items by average linkage, and lines them up so that each cluster is unbroken."""
    between = distances + np.diag(np.full(len(distances), np.inf, np.float32))
    lines = {index: [index] for index in range(len(between))}
    # Following nearest neighbours until two are each other's takes quadratic time in all.
    path: list[int] = []
    while len(lines) > 1:
        path = path or [min(lines)]
        nearest = int(between[path[-1]].argmin())
        if len(path) < 2 or between[path[-1], nearest] < between[path[-1], path[-2]]:
            path.append(nearest)
            continue
        kept, gone = sorted((path.pop(), path.pop()))
        left, right = lines[kept], lines.pop(gone)
        lines[kept] = _facing(left, right, distances) + _facing(right, left, distances)[::-1]
        mean = np.average(between[[kept, gone]], axis=0, weights=[len(left), len(right)])
        between[kept] = between[:, kept] = mean
        between[gone] = between[:, gone] = np.inf
    return np.array(lines[0])


def _facing(line: list[int], others: list[int], distances: Floats) -> list[int]:
    """Returns a line turned so that its end that is nearer to some others comes last."""
    first, last = distances[np.ix_([line[0], line[-1]], others)].mean(axis=1)
    return line[::-1] if first < last else line


def _shorten(line: Ints, distances: Floats) -> Ints:
    """Reverses parts of a line for as long as that shortens it, which is known as 2-opt."""
    # An extra item at no distance from any other closes the line into a loop.
    padded, loop = np.pad(distances, (0, 1)), np.array([len(line), *line, len(line)])
    is_shorter = True
    while is_shorter:
        is_shorter = False
        for start in range(1, len(line)):
            before, first, lasts, afters = (
                loop[start - 1],
                loop[start],
                loop[start:-1],
                loop[start + 1 :],
            )
            gains = padded[before, first] + padded[lasts, afters]
            gains -= padded[before, lasts] + padded[first, afters]
            if gains.max() > _MIN_GAIN:
                part = slice(start, start + int(gains.argmax()) + 1)
                loop[part], is_shorter = loop[part][::-1].copy(), True
    return loop[1:-1]
