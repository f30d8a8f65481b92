"""Measures only the frames that a search within a file turns out to need.

A search supposes that the frames which it has not seen are flawless and hold no cut, and asks for
those that it would then use. This repeats until it has seen all that it asks for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.growing_range import GrowingRange
from nextcut_engine.media.container import Source
from nextcut_proto.time import Span

# A dissolve is recognised only once about this much of it is seen.
_DISSOLVE_MARGIN = Fraction(1)
# A cut at the last frame that is seen can pass for a flash.
_END_MARGIN = Fraction(1, 10)
# A dissolve that reaches into a range changes the view between two samples this near to its edge.
_DISSOLVE_REACH = Fraction(3, 4)
# Times that a search computes are rounded.
_ROUNDING = Fraction(1, 500)


class FrameSearch(Protocol):
    """A search that can run in a decoder worker. Its `repr` must tell it from any other."""

    @property
    def anchor(self) -> Fraction:
        """A time in the shot that it looks for."""

    @property
    def limit(self) -> Span:
        """It wants nothing outside this range."""

    def wanted(self, seen: FrameMeasurements | None) -> Span | None:
        """Returns the range that it would use, or None if it has found that there is none."""


@dataclass(frozen=True)
class FixedRange:
    """A `FrameSearch` that wants all of a range, whatever it holds."""

    limit: Span

    @property
    def anchor(self) -> Fraction:
        """The start of the range."""
        return self.limit.start

    def wanted(self, seen: FrameMeasurements | None) -> Span:
        """Returns the range."""
        return self.limit


def possible_shots(seen: FrameMeasurements | None, limit: Span) -> list[Span]:
    """Returns the shots as they would be if the rest of `limit` held no transition."""
    if seen is None:
        return [limit]
    shots, span = list(seen.shots), seen.span
    if limit.start < span.start:
        goes_on = bool(shots) and shots[0].start == span.start
        shots[:goes_on] = [Span(limit.start, shots[0].end if goes_on else span.start)]
    if limit.end > span.end:
        goes_on = bool(shots) and shots[-1].end == span.end
        shots.append(Span(shots.pop().start if goes_on else span.end, limit.end))
    return shots


def widest_range(search: FrameSearch, file: Span) -> Span:
    """Returns all of a file that a search may need."""
    return search.limit.padded(_DISSOLVE_MARGIN).overlap(file) or file


def measure_for(
    search: FrameSearch, source: Source, view_changes: Sequence[Span]
) -> Iterator[FrameMeasurements]:
    """Yields all that has been measured after each step. This runs in a decoder worker.

    `view_changes` are the gaps between those coarse samples that differ.
    """
    limit = widest_range(search, source.info.span)
    needed = _needed(search, None, view_changes, limit) or limit
    start = _step_back(min(search.anchor, needed.end), needed.start, view_changes)
    frames = GrowingRange(source, Span(start, limit.end))
    frames.grow_forward(needed.end, search.anchor)
    while frames.seen:
        yield frames.seen
        needed = _needed(search, frames.seen, view_changes, limit) or frames.span
        first = min(frames.span.start, frames.seen.span.start)
        if needed.start < first - _ROUNDING:
            frames.grow_back(_step_back(first, needed.start, view_changes))
        elif needed.end > frames.span.end + _ROUNDING:
            frames.grow_forward(needed.end - _ROUNDING, search.anchor)
        else:
            return


def is_enough(
    search: FrameSearch, seen: FrameMeasurements, view_changes: Sequence[Span], file: Span
) -> bool:
    """Returns whether frames that were measured for another search will do for this one."""
    needed = _needed(search, seen, view_changes, widest_range(search, file)) or seen.span
    span = seen.span.padded(_ROUNDING)
    return search.anchor in span and span.start <= needed.start and needed.end <= span.end


def _needed(
    search: FrameSearch, seen: FrameMeasurements | None, view_changes: Sequence[Span], limit: Span
) -> Span | None:
    """Returns what a search wants, and enough around it to find a transition at either end."""
    if (wanted := search.wanted(seen)) is None:
        return None

    def may_dissolve(edge: Fraction) -> bool:
        return any(map(Span(edge, edge).padded(_DISSOLVE_REACH).overlap, view_changes))

    start = wanted.start - _DISSOLVE_MARGIN * may_dissolve(wanted.start)
    end = wanted.end + (_DISSOLVE_MARGIN if may_dissolve(wanted.end) else _END_MARGIN)
    # What lies beyond a cut does not matter.
    cuts = [a.end for a, b in pairwise(seen.shots if seen else ()) if a.end == b.start]
    start = max([start, *(cut for cut in cuts if cut <= wanted.start + _ROUNDING)])
    end = min([end, *(cut for cut in cuts if cut >= wanted.end - _ROUNDING)])
    return Span(start, max(start, end)).overlap(limit)


def _step_back(time: Fraction, start: Fraction, view_changes: Sequence[Span]) -> Fraction:
    """Returns how far to go back from `time` towards `start` before looking for a cut.

    That is to the sample before a change of view. Samples are mostly keyframes, so going on from
    there decodes no frame again.
    """
    return max([start, *(gap.start for gap in view_changes if gap.start < time - _ROUNDING)])
