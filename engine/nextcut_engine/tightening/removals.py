"""Turns pauses, fillers and retakes into removals whose edges lie on frames, in quiet moments."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.arrays import Flags, true_runs
from nextcut_engine.tightening.sound import Sound
from nextcut_proto.tightening import Removal, RemovalKind
from nextcut_proto.time import Span

# What is left of a pause: after the word before it, and before the next.
_TAIL_SECONDS, _LEAD_SECONDS = 0.2, 0.25
_LONG_PAUSE_SECONDS = 0.7
# Less is not worth a jump in the picture.
_MIN_PAUSE_REMOVAL, _MIN_REMOVAL = Fraction(1, 4), Fraction(2, 25)
MIN_KEPT_SECONDS = Fraction(2, 5)
_MAX_NEGLIGIBLE_STEPS, _MAX_NEGLIGIBLE_VOICED_STEPS = 10, 2
# An edge moves this far into a pause to find quiet, which keeps a breath whole.
_SEARCH_SECONDS = 0.6
# It moves by a second to lose this many decibels.
_DB_PER_SECOND = 20
# Where a filler touches a word, the edge may lie this far inside the filler.
_LEFTOVER_SECONDS = 0.04


@dataclass(frozen=True)
class Unwanted:
    """A filler or an earlier take, from step `first` of a `Sound` up to step `end`."""

    first: int
    end: int
    kind: RemovalKind
    text: str = ""


@dataclass(frozen=True)
class Cutter:
    """Chooses the removals within one span."""

    sound: Sound
    span: Span
    rate: Fraction

    def removals(self, is_idle: Flags, unwanted: Sequence[Unwanted]) -> Iterator[Removal]:
        """Yields at most one removal for each run of idle steps, which include the unwanted."""
        first, end = (self.sound.step_at(float(time)) for time in (self.span.start, self.span.end))
        ordered = sorted(unwanted, key=lambda part: part.first)
        starts = np.array([part.first for part in ordered])
        for run in true_runs(is_idle[first:end]):
            start, stop = (first + step for step in run)
            parts = ordered[slice(*starts.searchsorted([start, stop]))]
            if (span := self._cut(start, stop, parts)) and span != self.span:
                kind = max((part.kind for part in parts), default=RemovalKind.PAUSE)
                if span.duration >= (_MIN_REMOVAL if parts else _MIN_PAUSE_REMOVAL):
                    texts = (part.text for part in parts if part.kind == kind and part.text)
                    yield Removal(span, kind, " ".join(texts))

    def _cut(self, first: int, end: int, parts: Sequence[Unwanted]) -> Span | None:
        """Returns what to remove of a stretch: its unwanted parts, and what is too much pause."""
        start, stop = self.sound.seconds_at(first), self.sound.seconds_at(end)
        # How far in from either end of the stretch an edge may lie.
        if parts:
            before = self.sound.seconds_at(parts[0].first) - start
            after = stop - self.sound.seconds_at(max(part.end for part in parts))
        elif stop - start >= _LONG_PAUSE_SECONDS:
            before, after = stop - start - _LEAD_SECONDS, stop - start - _TAIL_SECONDS
        else:
            return None
        # What one side lacks of the pause that is left, the other side makes up for.
        tail = min(before, _TAIL_SECONDS + max(0, _LEAD_SECONDS - after))
        lead = min(after, _LEAD_SECONDS + max(0, _TAIL_SECONDS - before))
        cut_in, cut_out = self.span.start, self.span.end
        if not self._is_negligible(self.sound.step_at(float(cut_in)), first):
            cut_in = self._edge(start, 1, tail, before)
        if not self._is_negligible(end, self.sound.step_at(float(cut_out))):
            cut_out = self._edge(stop, -1, lead, after)
        return Span(cut_in, cut_out) if cut_in < cut_out else None

    def _is_negligible(self, first: int, end: int) -> bool:
        """Whether some steps at an end of the span hold no word, and so go with the removal."""
        voiced = int(np.count_nonzero(self.sound.pitch_hertz[first:end]))
        return end - first <= _MAX_NEGLIGIBLE_STEPS and voiced <= _MAX_NEGLIGIBLE_VOICED_STEPS

    def _edge(self, origin: float, direction: int, ideal: float, limit: float) -> Fraction:
        """Returns a quiet frame that lies about `ideal` seconds from `origin`, up to `limit`.

        It lies after `origin` if `direction` is 1, and before it if that is -1.
        """
        farthest = min(limit + _LEFTOVER_SECONDS, ideal + _SEARCH_SECONDS)
        nearest, last = (
            (direction * origin + seconds) * float(self.rate) for seconds in (ideal * 0.7, farthest)
        )
        first = math.ceil(nearest - 1e-6)
        frames = direction * np.arange(first, max(first, math.floor(last + 1e-6)) + 1)
        times = frames / float(self.rate)
        steps = np.rint(times * STEPS_PER_SECOND).astype(int) - self.sound.origin
        excess_db = self.sound.excess_db.take([steps - 1, steps], mode="clip").max(0)
        distances = np.abs(times - origin - direction * ideal)
        costs = np.maximum(excess_db, 0) + _DB_PER_SECOND * distances
        return int(frames[costs.argmin()]) / self.rate


def without_slivers(removals: Sequence[Removal], span: Span) -> list[Removal]:
    """Leaves out the shorter of two removals that would keep only a sliver between them.

    A removal that would keep only a sliver at an end of the span is left out too.
    """
    kept: list[Removal] = []
    for removal in removals:
        ends = removal.span.start - span.start, span.end - removal.span.end
        if any(0 < seconds < MIN_KEPT_SECONDS for seconds in ends):
            continue
        if not kept or removal.span.start - kept[-1].span.end >= MIN_KEPT_SECONDS:
            kept.append(removal)
        elif removal.span.duration > kept[-1].span.duration:
            kept[-1] = removal
    return kept
