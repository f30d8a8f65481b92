"""The plain story baseline: a dynamic programme over one row of picture and sound a second."""

import math
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, unit

_PICTURE_DIMENSIONS = 192
_SOUND_WEIGHT = 0.5
# A stream that varies less than this is one static scene, and its noise is not blown up.
_LEAST_PICTURE_SPREAD = 0.35
_LEAST_SOUND_SPREAD_DB = 30
# As shares of the usual length; set on the scenes of 22 edited programmes.
_SEGMENT_PRICE = 0.2
_ODD_LENGTH_PRICE = 0.12
_LEFT_OUT_PRICE = 10


@dataclass(frozen=True)
class Lengths:
    """In seconds."""

    shortest: int
    usual: float
    longest: int

    @classmethod
    def for_recording(cls, seconds: int, shortest: int | None, longest: int | None) -> "Lengths":
        usual = min(max(1.5 * math.sqrt(seconds), 25), 240)
        longest = longest or max(math.ceil(8 * usual), 2 * (shortest or 0))
        shortest = shortest or min(max(3, round(usual / 5)), seconds, max(1, longest // 2))
        return cls(shortest, min(max(usual, shortest), longest), longest)


def story_rows(picture: Floats | None, bands_db: Floats | None) -> Floats:
    """Both streams, centred and scaled alike. Either may be absent."""
    streams = []
    if picture is not None:
        streams.append(_scaled(picture, _LEAST_PICTURE_SPREAD))
    if bands_db is not None:
        weight = _SOUND_WEIGHT if streams else 1
        streams.append(weight * _scaled(bands_db.astype(np.float32), _LEAST_SOUND_SPREAD_DB))
    return np.hstack(streams)


def compact(picture: Floats) -> Floats:
    """Fewer dimensions with nearly the same distances, so that hours of rows stay small."""
    shape = (picture.shape[1], _PICTURE_DIMENSIONS)
    projection = np.random.default_rng(0).standard_normal(shape, np.float32)
    compacted: Floats = unit(picture.astype(np.float32)) @ projection / math.sqrt(shape[1])
    return compacted


def _scaled(rows: Floats, least_spread: float) -> Floats:
    centred: Floats = rows - rows.mean(axis=0)
    return centred / max(math.sqrt(np.mean(np.sum(centred**2, axis=1))), least_spread)


def best_segments(rows: Floats, lengths: Lengths) -> list[tuple[int, int]]:
    """The segments that are most alike within, at a price for each and for an unusual length.

    Rows are left out only where the bounds on length cannot be met otherwise.
    """
    sums = np.vstack([np.zeros(rows.shape[1]), np.cumsum(rows, axis=0, dtype=np.float64)])
    squares = np.sum(sums**2, axis=1)
    sizes = np.arange(lengths.shortest, min(lengths.longest, len(rows)) + 1)
    prices = lengths.usual * (
        _SEGMENT_PRICE + _ODD_LENGTH_PRICE * np.log(sizes / lengths.usual) ** 2
    )
    gains = np.zeros(len(rows) + 1)
    taken = np.zeros(len(rows) + 1, int)
    for end in range(1, len(rows) + 1):
        gains[end] = gains[end - 1] - _LEFT_OUT_PRICE * lengths.usual
        if fitting := int(np.searchsorted(sizes, end, side="right")):
            starts = slice(end - sizes[fitting - 1], end - lengths.shortest + 1)
            cohesion = (squares[end] + squares[starts] - 2 * sums[starts] @ sums[end])[::-1]
            options = gains[starts][::-1] + cohesion / sizes[:fitting] - prices[:fitting]
            if options.max() > gains[end]:
                gains[end], taken[end] = options.max(), sizes[options.argmax()]
    segments = []
    end = len(rows)
    while end:
        if taken[end]:
            segments.append((end - int(taken[end]), end))
        end -= int(taken[end]) or 1
    return segments[::-1]


def distinctness(rows: Floats, start: int, end: int) -> float:
    """From 0 to 1: how far a segment lies from its nearer neighbour, against its own scatter."""
    inside = rows[start:end]
    centre = inside.mean(axis=0)
    sides = (rows[max(0, 2 * start - end) : start], rows[end : 2 * end - start])
    distances = [np.linalg.norm(side.mean(axis=0) - centre) for side in sides if len(side)]
    if not distances:
        return 1.0
    scatter = math.sqrt(np.mean(np.sum((inside - centre) ** 2, axis=1)))
    # Any one shot is uniform and unlike its neighbours, so a few seconds earn little.
    maturity = 1 - math.exp(-len(inside) / 15)
    return float(maturity * min(distances) / (min(distances) + scatter + 0.1))
