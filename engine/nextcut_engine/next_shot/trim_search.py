"""Searches the frames around a candidate's anchor for the best range to offer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.exact import CUT_MARGIN, FrameMeasurements
from nextcut_engine.analysis.frame_search import possible_shots
from nextcut_engine.analysis.voice_activity import VoiceActivity
from nextcut_engine.arrays import Floats
from nextcut_engine.next_shot.trimming import (
    FrameQuality,
    best_in_and_out,
    find_usable_run,
    frames_within,
)
from nextcut_proto.time import Span

_NEARLY_ALL = Fraction(19, 20)


@dataclass(frozen=True)
class Trim:
    """The range that a search would offer."""

    span: Span
    # The shot that it lies in, if no frame that was not seen holds a transition.
    shot: Span
    # "blurred" or "shaky" if no clean part was near, and otherwise empty.
    flaw: str


@dataclass(frozen=True)
class TrimSearch:
    """A `FrameSearch` for a steady, sharp range of about `target` seconds."""

    anchor: Fraction
    # The range in which the in and out points may lie.
    bounds: Span
    # Frames of the nearby shots that will play next to it. They are seen unless a cut comes first.
    neighbours: tuple[Span, ...]
    file: Span
    rate: Fraction
    target: Fraction
    max_seconds: float
    # As in `ShotFeatures`.
    match_seconds: tuple[float, float]
    # As in `FrameQuality`.
    shake_tolerance: float
    max_sharpness: float
    # The range whose voice activity `speech` is. Both are None if a cut may fall within a word.
    heard: Span | None
    speech: VoiceActivity | None = field(repr=False, compare=False)

    @property
    def limit(self) -> Span:
        """The bounds with a margin, and the neighbours."""
        around = _covering([self.bounds.padded(CUT_MARGIN), *self.neighbours])
        return around.overlap(self.file) or around

    def wanted(self, seen: FrameMeasurements | None) -> Span | None:
        """Returns the best range, or all of the usable part while no good range is known."""
        if (found := self._nearest_shot(seen)) is None:
            return None
        shot, usable = found
        if self._is_too_short(usable):
            # Only what is around it tells a whole shot from a leftover.
            return usable.padded(CUT_MARGIN).overlap(self.limit) if self._is_match else None
        trim, best = self._trim_within(shot, usable, seen), usable
        target = float(self.target)
        enough = min(max(1.0, target / 2), _NEARLY_ALL * min(target, self.max_seconds))
        if trim and not trim.flaw and trim.span.duration >= enough:
            best = trim.span
        # Unless it is seen, a cut may part the range from the picture that was ranked.
        anchor = Span(self.anchor, self.anchor + 1 / self.rate)
        return _covering([best, *filter(None, map(shot.overlap, [anchor, *self.neighbours]))])

    def trim(self, seen: FrameMeasurements) -> Trim | None:
        """Returns what the search has found, once it has seen all that it wants.

        That is None if no shot is within a second of the anchor, or too little of it is usable.
        """
        if (found := self._nearest_shot(seen)) is None:
            return None
        shot, usable = found
        is_whole_match = self._is_match and usable.duration > _NEARLY_ALL * shot.duration
        if self._is_too_short(usable) and not is_whole_match:
            return None
        return self._trim_within(shot, usable, seen)

    @property
    def _is_match(self) -> bool:
        return self.match_seconds[0] > -math.inf

    def _is_too_short(self, usable: Span) -> bool:
        return usable.duration < min(self.target / 2, Fraction(1, 2)) and usable != self.file

    def _nearest_shot(self, seen: FrameMeasurements | None) -> tuple[Span, Span] | None:
        """Returns the shot that is nearest to the anchor, and its part within the bounds."""
        options = [
            (max(part.start - self.anchor, self.anchor - part.end, Fraction(0)), -part.end, s, part)
            for s in possible_shots(seen, self.limit)
            if (part := s.overlap(self.bounds))
        ]
        return min(options)[2:] if options and min(options)[0] <= 1 else None

    def _trim_within(self, shot: Span, usable: Span, seen: FrameMeasurements | None) -> Trim | None:
        """Trims as if the frames that were not seen were flawless."""
        if seen is None:
            first, last = math.ceil(usable.start * self.rate), math.floor(usable.end * self.rate)
            return self._best_of(np.arange(first, last + 1) / float(self.rate), shot, "")
        frames = frames_within(seen, usable)
        if frames.stop <= frames.start:
            return None
        quality = FrameQuality.of(seen, frames, self.shake_tolerance, self.max_sharpness)
        run = find_usable_run(quality, float(self.anchor), float(self.target), self.match_seconds)
        if run is None:
            return None
        times = quality.seconds[run.first : run.end + 1]
        if frames.start + run.first == 0:
            times = np.r_[times[0] - self._steps(times[0] - float(usable.start))[::-1], times]
        if frames.start + run.end == len(seen.flags):
            times = np.r_[times, times[-1] + self._steps(float(usable.end) - times[-1])]
        return self._best_of(times, shot, run.flaw)

    def _steps(self, seconds: float) -> Floats:
        """Returns the lengths of one frame, of two, and so on, up to so many seconds."""
        return np.arange(1, math.floor(seconds * self.rate + 1e-3) + 1) / float(self.rate)

    def _best_of(self, times: Floats, shot: Span, flaw: str) -> Trim | None:
        """Returns the best range between two of these times."""
        if len(times) < 2:
            return None
        cut_cost = self.speech.cut_cost(times) if self.speech else np.zeros(len(times))
        best = best_in_and_out(
            times, cut_cost, float(self.anchor), float(self.target), self.max_seconds
        )
        if best is None:
            return None
        span = Span(*(Fraction(times[edge]).limit_denominator(10**6) for edge in best))
        return Trim(span, shot, flaw)


def _covering(spans: Sequence[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))
