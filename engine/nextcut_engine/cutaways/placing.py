"""Gives a shot to each mention and to each jump cut, as far as time and footage go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.cutaways.footage import Footage, shortened
from nextcut_engine.cutaways.schedule import MIN_RETURN_SECONDS, Schedule, Slot
from nextcut_engine.cutaways.speaker import Speaker
from nextcut_engine.cutaways.spoken import SpokenText
from nextcut_engine.next_shot.mentions import Mention
from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.recording.composition import Composition
from nextcut_engine.runtime.task import Task
from nextcut_proto.cutaways import Cutaway
from nextcut_proto.time import DEFAULT_RATE, Span

# Footage suits a jump cut if it shows something that is named within this many seconds.
_TOPIC_SECONDS = 30
# In log odds, for taking the shot that suits another mention best.
_WANTED_ELSEWHERE_PENALTY = 1.0
# It puts footage that shows nothing named nearby behind all that does.
_UNSUITED_PENALTY = 500


@dataclass(frozen=True)
class _Placed:
    shot: TrimmedShot
    subject: str
    at: Fraction
    span: Span

    @property
    def position(self) -> Span:
        return Span(self.at, self.at + self.span.duration)

    def hides(self, cut: Fraction) -> bool:
        return self.at < cut < self.position.end


class Placer:
    """Collects the cutaways of one talk. Call `show` first, since words matter more than cuts."""

    def __init__(
        self,
        recording: Composition,
        speaker: Speaker,
        text: SpokenText,
        footage: Footage,
        task: Task,
    ) -> None:
        self._whole, self._rate = Span(Fraction(0), recording.duration), recording.rate
        self._speaker, self._text, self._footage, self._task = speaker, text, footage, task
        self._placed: list[_Placed] = []

    def show(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Places a shot on each mention, the surest first. Returns those that no shot was left for.

        One that is too close to a surer one, or to B-roll, is passed over.
        """
        batch, unplaced, served = self._new_batch(), [], set()
        waiting = sorted(mentions, key=lambda mention: -mention.matches.max())
        favourites = [int(mention.matches.argmax()) for mention in waiting]
        for number, mention in enumerate(waiting):
            self._task.progress("Placing the cutaways", number / len(waiting))
            scores = mention.matches
            wanted = list(set(favourites[number + 1 :]))
            scores[wanted] -= _WANTED_ELSEWHERE_PENALTY
            slot = batch.fit(Slot.on_words(*self._text.times_of(mention)))
            if slot and batch.fill(slot, scores, mention.words):
                served.add(mention.sentence)
            elif slot:
                unplaced.append(mention)
        self._placed += batch.placed(self._rate or DEFAULT_RATE)
        return [mention for mention in unplaced if mention.sentence not in served]

    def hide_jump_cuts(self, mentions: Sequence[Mention], with_anything: bool) -> None:
        """Places a shot on each jump cut that still shows, of something that is named nearby.

        `with_anything` falls back on the footage that is least unlike what is said.
        """
        batch, cuts = self._new_batch(), self.visible_jump_cuts()
        for number, cut in enumerate(cuts):
            self._task.progress("Hiding the jump cuts", number / len(cuts))
            if slot := batch.fit(Slot.on_cut(float(cut))):
                batch.fill(slot, self._suitability(mentions, float(cut), with_anything), "")
        self._placed += batch.placed(self._rate or DEFAULT_RATE)

    def visible_jump_cuts(self) -> list[Fraction]:
        """Returns the jump cuts that no cutaway hides."""
        cuts = self._speaker.jump_cuts
        return [cut for cut in cuts if not any(placed.hides(cut) for placed in self._placed)]

    def cutaways(self) -> list[Cutaway]:
        """Returns what has been placed, in playing order."""
        return [
            Cutaway(
                placed.shot.candidate.media.info,
                placed.span,
                placed.at,
                self._text.said_in(placed.position),
                placed.subject,
                any(map(placed.hides, self._speaker.jump_cuts)),
            )
            for placed in sorted(self._placed, key=lambda placed: placed.at)
        ]

    def _suitability(self, mentions: Sequence[Mention], at: float, with_anything: bool) -> Floats:
        """Returns how well each row of the footage suits the talk at a time, or -inf."""
        unsuited = _UNSUITED_PENALTY if with_anything else np.inf
        # What was never compared with any words comes last.
        scores = np.full(len(self._footage.pictures), -2.0 * unsuited)
        for mention in mentions:
            sentence = self._text.sentences[mention.sentence]
            distance = max(sentence.start - at, at - sentence.end, 0) / _TOPIC_SECONDS
            if distance <= 1:
                scores = np.maximum(scores, mention.matches - distance)
            scores = np.maximum(scores, mention.log_odds - distance - unsuited)
        return scores

    def _new_batch(self) -> "_Batch":
        taken = [*self._speaker.other_pictures, *(placed.position for placed in self._placed)]
        free = self._whole.without(span.padded(Fraction(MIN_RETURN_SECONDS)) for span in taken)
        return _Batch(free, Schedule([float(cut) for cut in self._speaker.cuts]), self._footage)


class _Batch:
    """Cutaways that make room for each other, within the time that earlier ones left free."""

    def __init__(self, free: Sequence[Span], schedule: Schedule, footage: Footage) -> None:
        self._free, self._schedule, self._footage = free, schedule, footage
        self._shots: dict[Slot, tuple[TrimmedShot, str]] = {}

    def fit(self, slot: Slot) -> Slot | None:
        """Returns the slot within the free time, or None if there is no room for it."""
        fitted = slot.within(self._free)
        return fitted if fitted and self._schedule.has_room(fitted) else None

    def fill(self, slot: Slot, scores: Floats, subject: str) -> bool:
        """Gives a fitted slot the best shot that is left, and returns whether there was one."""
        if shot := self._footage.take(scores):
            slot = replace(slot, longest=float(shot.span.duration))
            self._schedule.add(slot)
            self._shots[slot] = shot, subject
        return shot is not None

    def placed(self, rate: Fraction) -> list[_Placed]:
        """Returns the cutaways, each starting on a frame of this rate."""
        placed = []
        for slot, (start, end) in zip(self._schedule.slots, self._schedule.times(), strict=True):
            shot, subject = self._shots[slot]
            first, last = (math.ceil(round(time * rate, 3)) for time in (start, end))
            span = shortened(shot, (last - first) / rate)
            placed.append(_Placed(shot, subject, first / rate, span))
        return placed
