"""Puts each edge on a frame within its room: on a picture cut, if there is one."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from nextcut_engine.analysis.library import Library
from nextcut_engine.jobs.stories.rooms import Room
from nextcut_engine.recording.material import exact
from nextcut_engine.recording.pieces import Piece, Pieces, within
from nextcut_engine.task import Task
from nextcut_proto.time import DEFAULT_RATE, Span, first_frame_from

# A dissolve is recognised only if enough of it is seen.
_DISSOLVE_MARGIN = 1


@dataclass(frozen=True)
class Settler:
    library: Library
    recording: Pieces
    duration: Fraction
    shortest: Fraction
    longest: Fraction

    def settled(self, opening: Room, closing: Room, free: Span, task: Task) -> Span | None:
        """Within `free`, and of the wanted length. None if the rooms do not allow that."""
        ends = _part(self._span(closing), free.start, free.end)
        if ends is None:
            return None
        earliest, latest = ends.start - self.longest, ends.end - self.shortest
        starts = _part(self._span(opening), max(free.start, earliest), latest)
        if starts is None:
            return None
        start = self._edge(starts, exact(opening.wanted), True, task)
        ends = _part(ends, start + self.shortest, start + self.longest)
        if ends is None:
            return None
        end = self._edge(ends, exact(closing.wanted), False, task)
        return Span(start, end) if start < end else None

    def _span(self, room: Room) -> Span:
        """Its first and last frame edge, or the nearest one if it is narrower than a frame."""
        rate = self._rate
        first, last = math.ceil(room.earliest * rate - 1e-6), math.floor(room.latest * rate + 1e-6)
        if room.latest >= float(self.duration) - 1e-3:
            return Span(min(first / rate, self.duration), self.duration)
        if first > last:
            first = last = round(room.wanted * rate)
        return Span(first / rate, last / rate)

    @property
    def _rate(self) -> Fraction:
        is_subtitles = self.recording.source.is_subtitles
        return Fraction(1000) if is_subtitles else self.recording.rate or DEFAULT_RATE

    def _edge(self, room: Span, wanted: Fraction, opens: bool, task: Task) -> Fraction:
        """Both ends of the room are allowed."""
        if opens and wanted == room.start == 0:
            return room.start
        if not opens and wanted >= self.duration - Fraction(1, 500) and room.end == self.duration:
            return room.end
        joins = [j for j in self._joins(room, task) if j.start <= room.end and j.end >= room.start]
        own = [j for j in joins if room.start <= (j.end if opens else j.start) <= room.end]
        if own:
            # An editor's dissolve or fade says more than a cut does.
            join = min(own, key=lambda join: (not join.duration, abs(join.middle - wanted)))
            return join.end if opens else join.start
        first, last = math.ceil(room.start * self._rate), math.floor(room.end * self._rate)
        return min(
            max(round(wanted * self._rate), first) / self._rate, max(last / self._rate, room.start)
        )

    def _joins(self, room: Span, task: Task) -> list[Span]:
        """What lies between two shots: nothing at a cut, or a dissolve or a fade."""
        around = Span(room.start - _DISSOLVE_MARGIN, room.end + _DISSOLVE_MARGIN)
        shots = [
            s for piece in within(self.recording.pictures, around) for s in self._shots(piece, task)
        ]
        return [Span(a.end, b.start) for a, b in pairwise(shots) if a.end <= b.start]

    def _shots(self, piece: Piece, task: Task) -> list[Span]:
        if piece.media.info.is_photo or not 0 < piece.speed <= 4:
            return [piece.position]
        found = self.library.exact(piece.media, piece.span, task, with_looks=False).shots
        parts = (part for shot in found if (part := shot.overlap(piece.span)))
        return [
            Span(*(self._on_frame(piece.position_of(time)) for time in (part.start, part.end)))
            for part in parts
        ]

    def _on_frame(self, time: Fraction) -> Fraction:
        return first_frame_from(time, self._rate) / self._rate


def _part(room: Span, earliest: Fraction, latest: Fraction) -> Span | None:
    start, end = max(room.start, earliest), min(room.end, latest)
    return Span(start, end) if start <= end else None
