"""Fills one section of a draft with shots, which TCC picks under the terms of the sequence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np

from nextcut_engine.arrays import Ints
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment, Wish
from nextcut_engine.draft.moments import MomentFinder
from nextcut_engine.draft.pins import pin_positions
from nextcut_engine.draft.rhythm import CLOSING_FACTOR, OPENING_FACTOR, TYPICAL_SECONDS
from nextcut_engine.draft.scale_runs import spread_scales
from nextcut_engine.draft.sections import Section, count_views
from nextcut_engine.draft.terms import DraftTerms
from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.next_shot.scoring import CandidateScorer
from nextcut_engine.next_shot.selection import Pick
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS, SequenceBuilder
from nextcut_engine.next_shot.sequence_terms import MAX_SCALE_RUN, scale_run
from nextcut_engine.next_shot.shot_features import ShotFeatures

# TCC chooses among this many takes for each shot, and at least among the second number.
_TAKES_PER_SHOT, _MIN_TAKES = 4, 24
# So many of the earlier shots count for the sequence's terms.
_REMEMBERED_SHOTS = 12
_LONGER_SHOTS = 1.6
# A shot with less than this to show for itself is left out while there is other footage.
_BRIEF_SECONDS = 1.4

# The usual length of a shot, at a time in the draft.
Pace = Callable[[float], float]


class Leniency(IntEnum):
    """What a draft accepts when it would otherwise be short. Each accepts the ones before too."""

    NONE = 0
    SCALE_RUNS = 1
    LONGER_SHOTS = 2
    FLAWS = 3


@dataclass(frozen=True)
class PlannedShot:
    """A moment, with the pick that chose it and the section that it is in."""

    moment: Moment
    pick: Pick
    section: Section
    # Its phrase from `QueryScores`.
    query_reason: str

    @property
    def is_closing(self) -> bool:
        """Whether it was picked to end the draft."""
        return "closing" in self.pick.terms


@dataclass(frozen=True)
class Slot:
    """The time that a section is to fill."""

    start: float
    seconds: float
    # The most that its shots may need together, even when they are shortened.
    room: float
    # Whether it ends the draft.
    is_last: bool


@dataclass(frozen=True)
class SectionFiller:
    """Picks the shots of sections."""

    footage: Footage
    finder: MomentFinder
    # As in `CandidateScorer`.
    model: str
    # The pinned moments of all sections.
    pins: Sequence[Moment]
    # The wanted length of the draft.
    seconds: float
    # Whether someone who speaks in a shot will be heard.
    is_heard: bool
    pace: Pace = lambda _: TYPICAL_SECONDS
    # The seconds between the music's beats, or 0 if there are none to cut on.
    beat: float = 0

    def typical_seconds(self, at: float, leniency: Leniency) -> float:
        """Returns the usual length of a shot at a time in the draft."""
        return self.pace(at) * (_LONGER_SHOTS if leniency >= Leniency.LONGER_SHOTS else 1)

    def fill(
        self, section: Section, slot: Slot, earlier: Sequence[PlannedShot], leniency: Leniency
    ) -> list[PlannedShot]:
        """Returns shots that last about as long as the slot, or fewer if the section runs out."""
        pinned = section.pinned_seconds
        rest = replace(slot, seconds=slot.seconds - pinned, room=slot.room - pinned)
        is_full = section.pins and rest.seconds < MIN_SHOT_SECONDS
        shots = [] if is_full else self._pick(section, rest, earlier, leniency)
        others = [shot.moment for shot in shots]
        positions = pin_positions(section.pins, others, slot.start, self.seconds)
        for pin, position in reversed(list(zip(section.pins, positions, strict=True))):
            shots.insert(position, PlannedShot(pin, Pick(-1, pin, {}, False), section, ""))
        moments, before = ([shot.moment for shot in part] for part in (shots, earlier))
        return [shots[index] for index in spread_scales(moments, before, slot.is_last)]

    def _pick(
        self, section: Section, slot: Slot, earlier: Sequence[PlannedShot], leniency: Leniency
    ) -> list[PlannedShot]:
        count = slot.seconds / self.typical_seconds(slot.start, leniency)
        rows = self._shortlist(section, earlier, max(_MIN_TAKES, round(_TAKES_PER_SHOT * count)))
        if not len(rows):
            return []
        scorer = CandidateScorer(self.footage.inputs, rows, section.scores.take(rows), self.model)
        rows = rows[scorer.shortlist]
        builder = self._builder(scorer, rows, earlier, slot.is_last)
        row_of = dict(zip(scorer.candidates, rows.tolist(), strict=True))
        views = count_views(scorer.candidates)
        shots: list[PlannedShot] = []

        def trim(wish: Wish, take: ShotFeatures, _: Sequence[TrimmedShot]) -> Moment | None:
            taken = [*self.pins, *(shot.moment for shot in (*earlier, *shots))]
            moment = self.finder.find(row_of[take], take, wish, taken)
            moment = moment and moment.in_beats(self.beat)
            is_brief = moment is not None and moment.length.longest < min(_BRIEF_SECONDS, wish.room)
            return None if is_brief and leniency < Leniency.FLAWS and not take.match else moment

        while (room := slot.room - _shortest(shots)) >= MIN_SHOT_SECONDS:
            left = slot.seconds - sum(shot.moment.length.preferred for shot in shots)
            typical = self.typical_seconds(slot.start + slot.seconds - left, leniency)
            steps = round(left / self.footage.usual_seconds(rows, typical))
            if steps < 1 and shots and _is_full(shots, slot, section.end is not None):
                break
            steps = max(1, min(steps, views - len(shots)))
            typical *= max(OPENING_FACTOR if not shots else 1, CLOSING_FACTOR if steps == 1 else 1)
            wish = Wish(typical, left, room, self.is_heard)
            pick = builder.add(steps, partial(trim, wish))
            if pick is None or not isinstance(pick.trimmed, Moment):
                break
            shot = PlannedShot(pick.trimmed, pick, section, scorer.query_scores.reasons[pick.index])
            if shots and not _is_acceptable(shot, [*earlier, *shots], leniency):
                break
            shots.append(shot)
        return shots

    def _shortlist(self, section: Section, earlier: Sequence[PlannedShot], count: int) -> Ints:
        """Returns the unused takes of a section, or `count` of them from all over it.

        Matches come first. The scales get equal parts of the rest, so that they can alternate.
        """
        used = {*self.footage.pinned_rows, *(shot.moment.row for shot in earlier)}
        rows = np.setdiff1d(section.rows, list(used), assume_unique=True)
        if len(rows) <= count:
            return rows
        kinds = np.array([self.footage.candidates[row].scale for row in rows])
        priority = np.zeros(len(rows))
        for kind in np.unique(kinds):
            # Multiples of the golden ratio put any number of the first ones evenly apart.
            spread = np.arange(np.sum(kinds == kind)) * (np.sqrt(5) - 1) / 2 % 1
            priority[kinds == kind] = np.argsort(np.argsort(spread))
        is_match = np.array([bool(section.scores.matches[row]) for row in rows])
        order = np.lexsort((priority, -section.scores.term[rows] * is_match, ~is_match))
        return rows[np.sort(order[:count])]

    def _builder(
        self, scorer: CandidateScorer, rows: Ints, earlier: Sequence[PlannedShot], is_last: bool
    ) -> SequenceBuilder:
        moments = [shot.moment for shot in earlier[-_REMEMBERED_SHOTS:]]
        before = [replace(moment.candidate, span=moment.span) for moment in moments]
        terms = DraftTerms(self.footage, rows, moments, is_last, self.is_heard)
        return SequenceBuilder(scorer, terms, before[-1] if before else None)


def _shortest(shots: Sequence[PlannedShot]) -> float:
    return sum(shot.moment.length.shortest for shot in shots)


def _is_full(shots: Sequence[PlannedShot], slot: Slot, must_end_in_time: bool) -> bool:
    """Returns whether a slot that has no time for another usual shot can do without one."""
    can_stretch = sum(shot.moment.length.longest for shot in shots) >= slot.seconds
    if slot.is_last:
        return can_stretch and shots[-1].is_closing
    return can_stretch or not must_end_in_time


def _is_acceptable(shot: PlannedShot, before: Sequence[PlannedShot], leniency: Leniency) -> bool:
    """Returns whether a shot is better than ending its section without it."""
    moment = shot.moment
    if shot.pick.is_jump_cut:
        # Between two sentences, viewers are used to it.
        return bool(moment.sentences) and leniency >= Leniency.SCALE_RUNS
    if moment.flaw and not moment.candidate.match and leniency < Leniency.FLAWS:
        return False
    scales = [planned.moment.candidate.scale for planned in (*before, shot)]
    return scale_run(scales) <= MAX_SCALE_RUN or leniency >= Leniency.SCALE_RUNS
