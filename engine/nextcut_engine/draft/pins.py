"""Keeps the shots that the user has pinned: unchanged, in their order, and in their own scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

import numpy as np

from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.timing import Length
from nextcut_proto.drafts import PinnedShot

# A shot that ended this near the wanted length closed the draft.
_END_SECONDS = 1


@dataclass(frozen=True)
class Pins:
    """A request's pinned shots, as moments."""

    moments: list[Moment]
    # Whether the first one must open the draft, and whether the last one must close it.
    opens: bool
    closes: bool

    @classmethod
    def of(
        cls, pinned: Sequence[PinnedShot], footage: Footage, speech: SpeechFinder, wish: Fraction
    ) -> "Pins":
        """Takes the footage that `load_footage` found for the same request."""
        moments = [
            _moment(pin, row, footage, speech)
            for pin, row in zip(pinned, footage.pinned_rows, strict=True)
        ]
        ends = [pin.at + pin.span.duration for pin in pinned[-1:] if pin.at is not None]
        opens = any(pin.at == 0 for pin in pinned[:1])
        return cls(moments, opens, any(abs(end - wish) <= _END_SECONDS for end in ends))

    def in_scenes(self, sections: Sequence[Section]) -> list[Section]:
        """Gives each scene's section its pins, and puts those sections in the pins' order.

        Where the pins return to a scene, they get a section that holds nothing else.
        """

        def home(moment: Moment) -> Section:
            return next(section for section in sections if moment.row in section.rows)

        # Each entry starts with a scene that has pins, and goes on with those that return.
        visits: dict[Section, list[Section]] = {}
        for section, group in groupby(self.moments, home):
            visit = replace(section, pins=tuple(group), rank=0, is_spare=False)
            if section in visits:
                rows = np.array([moment.row for moment in visit.pins])
                [*visits.values()][-1].append(replace(visit, rows=rows, shots=0))
            else:
                visits[section] = [visit]
        turns = iter(visits.values())
        parts = [next(turns) if section in visits else [section] for section in sections]
        with_pins = [index for index, part in enumerate(parts) if part[0].pins]
        if self.closes:
            parts.append(parts.pop(with_pins[-1]))
        if self.opens and not (self.closes and len(self.moments) == 1):
            first = next(index for index, part in enumerate(parts) if part[0].pins)
            parts.insert(0, parts.pop(first))
        return [section for part in parts for section in part]

    def in_lines(self, sections: Sequence[Section]) -> list[Section]:
        """Gives each pin to the line that it played under, or else to the next that it suits."""
        lines, index = list(sections), 0
        for moment in self.moments:
            at = moment.pin.at if moment.pin else None
            fits = [
                (
                    at is not None and section.end is not None and at + _END_SECONDS < section.end,
                    at is None or section.end is None,
                    section.end is None and bool(section.scores.matches[moment.row]),
                    section.end is None and moment.row in section.rows,
                )
                for section in sections[index:]
            ]
            if not (self.opens and moment is self.moments[0]):
                is_last = self.closes and moment is self.moments[-1]
                index = len(lines) - 1 if is_last else index + fits.index(max(fits))
            lines[index] = replace(lines[index], pins=(*lines[index].pins, moment))
        return lines

    def positions(
        self, pins: Sequence[Moment], others: Sequence[Moment], start: float
    ) -> list[int]:
        """Returns how many of a section's other moments play before each of its pins.

        Each is as near as it can be to where it was. The section begins at `start`.
        """
        starts = start + np.cumsum([0.0, *(moment.length.preferred for moment in others)])
        positions = [0]
        for number, moment in enumerate(pins, 1):
            at = moment.pin.at if moment.pin else None
            if at is None:
                position = round(len(others) * number / (len(pins) + 1))
            elif at and self.closes and moment is self.moments[-1]:
                position = len(others)
            else:
                position = int(np.abs(starts - float(at)).argmin())
            # What a file says stays in its order.
            said_later = (
                index
                for index, other in enumerate(others)
                if other.speaks and other.candidate.media == moment.candidate.media
            )
            positions.append(max(positions[-1], min([position, *said_later])))
            starts += moment.length.preferred
        return positions[1:]


def _moment(pin: PinnedShot, row: int, footage: Footage, speech: SpeechFinder) -> Moment:
    candidate, take, span = footage.candidates[row], footage.takes[row], pin.span
    speaks = take.speaks_to_camera and not pin.is_muted
    sentences = speech.sentences_around(candidate.media, span) if speaks else None
    return Moment(
        candidate,
        span,
        span,
        row=row,
        length=Length.fixed(span.duration),
        sentences=tuple(
            s.text for s in sentences or () if span.start < (s.start + s.end) / 2 < span.end
        ),
        speaks=speaks,
        has_speech=take.has_speech,
        pin=pin,
    )
