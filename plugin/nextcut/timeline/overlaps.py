"""Finds out which of many spans overlap, without comparing each with every other."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction

from nextcut_proto.time import Span


class SpanIndex:
    """Looks spans up by time. It is quick if they come in few runs, each in order, as tracks do."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._starts, self._ends = [span.start for span in spans], [span.end for span in spans]
        breaks = [n for n in range(1, len(spans)) if not _is_in_order(spans[n - 1], spans[n])]
        self._runs = list(zip([0, *breaks], [*breaks, len(spans)], strict=True))

    def overlapping(self, span: Span) -> list[int]:
        """Returns the indices of the spans that share time with this one, or lie within it."""
        return [
            index
            for run in self._runs
            for index in range(
                bisect_right(self._ends, span.start, *run),
                bisect_left(self._starts, span.end, *run),
            )
        ]


def _is_in_order(one: Span, other: Span) -> bool:
    return one.end is other.start or (one.start <= other.start and one.end <= other.end)


def split_at_edges(spans: Sequence[Span]) -> tuple[list[Fraction], list[slice]]:
    """Returns the times at which any span starts or ends, in order, and the spans as slices.

    Interval `n` lies between the times `n` and `n + 1`, and a span's slice holds its intervals.
    """
    times = [time for span in spans for time in (span.start, span.end)]
    # A fraction is slow to hash.
    keys = [time.as_integer_ratio() for time in times]
    edges = sorted(dict(zip(keys, times, strict=True)).values())
    numbers = {time.as_integer_ratio(): number for number, time in enumerate(edges)}
    ends = [numbers[key] for key in keys]
    return edges, list(map(slice, ends[::2], ends[1::2]))
