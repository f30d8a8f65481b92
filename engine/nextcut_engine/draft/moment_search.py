"""Searches the frames around a take's best sample for a steady part, and for a whole move."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.frame_search import possible_shots
from nextcut_engine.draft.moves import MAX_MOVE_SECONDS, Move, find_move
from nextcut_engine.next_shot.trimming import (
    MAX_LENGTH_RATIO,
    FrameQuality,
    find_usable_run,
    frames_within,
)
from nextcut_proto.time import Span

# A take is analysed whole if it is no longer than this times the window that is needed.
_WHOLE_TAKE_RATIO = 1.5
# In a file this short, a take is followed as far as its shot goes, whatever the samples say.
_SHORT_FILE_SECONDS = 12
# The frames within a window may stop this far short of its ends.
_FRAME_SLACK = Fraction(1, 8)
# A sample on a shot's first frame must not be rounded into the shot before.
_SAMPLE_ROUNDING = 1e-4


@dataclass(frozen=True)
class SteadyPart:
    """The frames that a moment may stretch over."""

    span: Span
    # The uncut shot around them, as far as it was analysed.
    shot: Span
    # As in `Run`.
    flaw: str
    # The time to keep in view.
    anchor: float
    move: Move | None


def window_seconds(seconds: float) -> Fraction:
    """Returns how much of a take to analyse for a moment of about `seconds`."""
    # In half seconds, so that a slight change of pace finds the same analysis in the cache.
    return Fraction(math.ceil(2 * MAX_LENGTH_RATIO * seconds), 2)


@dataclass(frozen=True)
class MomentSearch:
    """A `FrameSearch` for the steady part of one take."""

    anchor: Fraction
    # The result of `window_seconds`.
    window: Fraction
    # Less than this many seconds are of no use.
    shortest: float
    file: Span
    # As in `Take`.
    reach: Span
    # The ranges of the file that may be shown.
    free: tuple[Span, ...]
    # The times of the take's samples.
    samples: tuple[float, ...]
    # As in `ShotFeatures`.
    match_seconds: tuple[float, float]
    sharpness: float

    @property
    def limit(self) -> Span:
        """The widest window."""
        return list(self._windows())[-1]

    def wanted(self, seen: FrameMeasurements | None) -> Span | None:
        """Returns the take's shot within the first window that shows any move whole."""
        return self._search(seen)[0]

    def steady_part(self, seen: FrameMeasurements) -> SteadyPart | None:
        """Returns what the search has found, once it has seen all that it wants."""
        return self._search(seen)[1]

    def _search(self, seen: FrameMeasurements | None) -> tuple[Span | None, SteadyPart | None]:
        wanted = steady = None
        for window in self._windows():
            if (found := self._shot_within(window, seen)) is None:
                break
            wanted, shot = found
            if seen is None or (part := self._steady_part(seen, wanted, shot, window)) is None:
                break
            steady, around = part, seen.span.padded(_FRAME_SLACK)
            if around.overlap(wanted) != wanted or part.move is None or part.move.is_whole:
                break
        return wanted, steady

    def _windows(self) -> Iterator[Span]:
        """Yields the range of the take to analyse, and then a wider one in case a move goes on."""
        reach = self.reach
        if self.file.duration <= _SHORT_FILE_SECONDS and reach != self.file:
            yield self.file
            return
        for seconds in (self.window, self.window + MAX_MOVE_SECONDS):
            if reach.duration <= _WHOLE_TAKE_RATIO * seconds:
                yield reach
                return
            start = max(reach.start, min(self.anchor - seconds / 2, reach.end - seconds))
            yield Span(start, start + seconds)

    def _shot_within(
        self, window: Span, seen: FrameMeasurements | None
    ) -> tuple[Span, Span] | None:
        """Returns the free part of the shot that the take's samples show, and that shot.

        A shot without one of the samples is another picture than the one that was picked.
        """

        def count_samples(part: Span) -> int:
            return sum(part.start <= time + _SAMPLE_ROUNDING < part.end for time in self.samples)

        free = list(filter(None, map(window.overlap, self.free)))
        parts = [
            (part, shot)
            for shot in possible_shots(seen, self.limit)
            for part in filter(None, map(shot.overlap, free))
            if part.duration >= self.shortest and count_samples(part)
        ]
        return max(parts, key=lambda p: (self.anchor in p[0], count_samples(p[0])), default=None)

    def _steady_part(
        self, seen: FrameMeasurements, part: Span, shot: Span, window: Span
    ) -> SteadyPart | None:
        frames = frames_within(seen, part)
        if frames.stop <= frames.start:
            return None
        quality = FrameQuality.of(seen, frames, 1, self.sharpness)
        anchor = float(self.anchor if self.anchor in part else part.middle)
        seconds = float(self.window) / MAX_LENGTH_RATIO
        if (run := find_usable_run(quality, anchor, seconds, self.match_seconds)) is None:
            return None
        clean = slice(frames.start + run.first, frames.start + run.end)
        span = seen.span_of(clean.start, clean.stop)
        if span.duration < self.shortest:
            return None
        # Whether each end is one of the take's, and not only one of the window's.
        true_ends = (
            span.start > window.start + _FRAME_SLACK or window.start <= self.reach.start,
            span.end < window.end - _FRAME_SLACK or window.end >= self.reach.end,
        )
        move = find_move(seen, clean, true_ends)
        return SteadyPart(span, shot.overlap(seen.span) or span, run.flaw, anchor, move)
