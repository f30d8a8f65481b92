"""Picks a row of shots from some takes, with TCC and the terms of the sequence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial

import numpy as np

from nextcut_engine.arrays import Ints
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment, Wish
from nextcut_engine.draft.moments import MomentFinder
from nextcut_engine.draft.pins import Pins
from nextcut_engine.draft.planned_shots import PlannedShot, total_length
from nextcut_engine.draft.rhythm import (
    BRIEF_SECONDS,
    CLOSING_FACTOR,
    OPENING_FACTOR,
    TYPICAL_SECONDS,
)
from nextcut_engine.draft.sections import Section, count_views
from nextcut_engine.draft.terms import DraftTerms, Role
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.next_shot.scoring import CandidateScorer
from nextcut_engine.next_shot.selection import Pick
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS, SequenceBuilder
from nextcut_engine.next_shot.shot_features import ShotFeatures

# TCC chooses among this many takes for each shot, and at least among the second number.
_TAKES_PER_SHOT, _MIN_TAKES = 4, 24
# So many of the earlier shots count for the sequence's terms.
_REMEMBERED_SHOTS = 12
_LONGER_SHOTS = 1.6
# A shortlist takes one brief take for this many more of the others.
_BRIEF_DELAY = 3

# The usual length of a shot, at a time in the draft.
Pace = Callable[[float], float]


class Leniency(IntEnum):
    """What a draft accepts when it would otherwise be short. Each accepts the ones before too."""

    NONE = 0
    LONGER_SHOTS = 1
    FLAWS = 2


@dataclass(frozen=True)
class Slot:
    """The time that some shots are to fill."""

    start: float
    seconds: float
    # The most that they may need together, even when they are shortened.
    room: float
    # Whether nothing later can make up for it, if they fall short.
    must_fill: bool

    def without(self, moments: Sequence[Moment]) -> "Slot":
        """Returns what is left of it beside these moments."""
        return replace(
            self,
            seconds=self.seconds - sum(moment.length.preferred for moment in moments),
            room=self.room - sum(moment.length.shortest for moment in moments),
        )


@dataclass(frozen=True)
class ShotPicker:
    """Picks the shots of one request."""

    footage: Footage
    finder: MomentFinder
    # As in `CandidateScorer`.
    model: str
    pins: Pins
    # Whether someone who speaks in a shot will be heard.
    is_heard: bool
    pace: Pace = lambda _: TYPICAL_SECONDS
    # The seconds between the music's beats, or 0 if there are none to cut on.
    beat: float = 0
    leniency: Leniency = Leniency.NONE
    # By section and rows. Each remembers what TCC has said, for when its section is filled again.
    _scorers: dict[tuple[QueryScores, bytes], CandidateScorer] = field(default_factory=dict)

    def typical_seconds(self, at: float) -> float:
        """Returns the usual length of a shot at a time in the draft."""
        return self.pace(at) * (_LONGER_SHOTS if self.leniency >= Leniency.LONGER_SHOTS else 1)

    def pick(
        self,
        section: Section,
        rows: Ints,
        slot: Slot,
        earlier: Sequence[PlannedShot],
        role: Role,
        later: Sequence[Moment] = (),
    ) -> list[PlannedShot]:
        """Returns shots from these rows that last about as long as the slot, if there are enough.

        For the role of closing, it returns one. None repeats an `earlier` or a `later` one.
        """
        elsewhere = [*self.pins.moments, *later, *(shot.moment for shot in earlier)]
        count = slot.seconds / self.typical_seconds(slot.start)
        rows = np.setdiff1d(rows, [moment.row for moment in elsewhere], assume_unique=True)
        rows = self._shortlist(section, rows, max(_MIN_TAKES, round(_TAKES_PER_SHOT * count)))
        if not len(rows):
            return []
        scorer = self._scorer(section.scores, rows)
        rows = rows[scorer.shortlist]
        before = [shot.moment for shot in earlier[-_REMEMBERED_SHOTS:]]
        terms = DraftTerms(self.footage, rows, before, role, self.is_heard)
        neighbours = (_as_shown(moments) for moments in (before[-1:], later[:1]))
        builder = SequenceBuilder(scorer, terms, *neighbours)
        row_of = dict(zip(scorer.candidates, rows.tolist(), strict=True))
        views = 1 if Role.CLOSING in role else count_views(scorer.candidates)
        shots: list[PlannedShot] = []

        def is_unusable(index: int) -> bool:
            row, taken = int(rows[index]), [*elsewhere, *(shot.moment for shot in shots)]
            is_optional = self.leniency == Leniency.NONE and not scorer.candidates[index].match
            is_hopeless = is_optional and self.finder.failures.rule_out(row)
            return is_hopeless or self.finder.repeats(row, taken, self.is_heard)

        def trim(wish: Wish, take: ShotFeatures, _: Sequence[TrimmedShot]) -> Moment | None:
            taken = [*elsewhere, *(shot.moment for shot in shots)]
            moment = self.finder.find(row_of[take], take, wish, taken)
            moment = moment and moment.in_beats(self.beat)
            is_brief = moment is not None and moment.length.longest < min(BRIEF_SECONDS, wish.room)
            is_dropped = is_brief and self.leniency < Leniency.FLAWS and not take.match
            return None if is_dropped else moment

        while (left := slot.without([shot.moment for shot in shots])).room >= MIN_SHOT_SECONDS:
            typical = self.typical_seconds(slot.start + slot.seconds - left.seconds)
            steps = round(left.seconds / self.footage.usual_seconds(rows, typical))
            is_full = not slot.must_fill or total_length(shots).longest >= slot.seconds
            if shots and (Role.CLOSING in role or (steps < 1 and is_full)):
                break
            steps = max(1, min(steps, views - len(shots)))
            opening = OPENING_FACTOR if Role.OPENING in role and not shots else 1
            typical *= max(opening, CLOSING_FACTOR if steps == 1 and not later else 1)
            wish = Wish(typical, left.seconds, left.room, self.is_heard)
            pick = builder.add(steps, partial(trim, wish), is_unusable)
            if pick is None or not isinstance(pick.trimmed, Moment):
                break
            shot = PlannedShot(pick.trimmed, section, pick, scorer.query_scores.reasons[pick.index])
            # Sentences cannot be shortened, and would take the time of the sections to come.
            is_overlong = shot.moment.speaks and shot.moment.length.shortest > 2 * left.seconds
            if shots and is_overlong and not slot.must_fill:
                break
            if shots and (joined := shots[-1].moment.joined_to(shot.moment)):
                shots[-1] = replace(shots[-1], moment=joined)
            elif (Role.OPENING in role and not shots) or self._is_acceptable(shot.moment, pick):
                shots.append(shot)
            else:
                break
        return shots

    def _scorer(self, scores: QueryScores, rows: Ints) -> CandidateScorer:
        if (key := (scores, rows.tobytes())) not in self._scorers:
            scorer = CandidateScorer(self.footage.inputs, rows, scores.take(rows), self.model)
            self._scorers[key] = scorer
        return self._scorers[key]

    def _is_acceptable(self, moment: Moment, pick: Pick) -> bool:
        """Returns whether a shot is better than ending its section without it."""
        if pick.is_jump_cut:
            # Between two sentences, viewers are used to it.
            return bool(moment.sentences) and self.leniency >= Leniency.LONGER_SHOTS
        return not moment.flaw or bool(moment.candidate.match) or self.leniency >= Leniency.FLAWS

    def _shortlist(self, section: Section, rows: Ints, count: int) -> Ints:
        """Returns the rows, or `count` from all over them.

        Matches come first, and brief takes late. The scales get equal parts of the rest, so that
        they can alternate.
        """
        if len(rows) <= count:
            return rows
        is_brief = self.footage.seconds[rows] < TYPICAL_SECONDS
        kinds = np.array([self.footage.candidates[row].scale for row in rows]) * 2 + is_brief
        priority = np.zeros(len(rows))
        for kind in np.unique(kinds):
            # Multiples of the golden ratio put any number of the first ones evenly apart.
            spread = np.arange(np.sum(kinds == kind)) * (np.sqrt(5) - 1) / 2 % 1
            priority[kinds == kind] = np.argsort(np.argsort(spread))
        priority = (1 + priority) * (1 + _BRIEF_DELAY * is_brief)
        is_match = np.array([bool(section.scores.matches[row]) for row in rows])
        order = np.lexsort((priority, -section.scores.term[rows] * is_match, ~is_match))
        return rows[np.sort(order[:count])]


def _as_shown(moments: Sequence[Moment]) -> ShotFeatures | None:
    """Returns the features of the first moment, if there is one, with the range that it shows."""
    return next((replace(moment.candidate, span=moment.span) for moment in moments), None)
