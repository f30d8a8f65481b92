"""Gives a shot to each mention and to each jump cut, as far as time and footage go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.cutaways.cuts import Cuts, blocks_of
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

# From the talk's own B-roll, whose edges may be known only roughly.
_CLEARANCE_SECONDS = Fraction(2)
# In a shorter one, a second cutaway would be pushed onto the next sentence.
_LONG_SENTENCE_SECONDS = 8
# Footage suits a jump cut if it shows something that is named within this many seconds.
_TOPIC_SECONDS = 30
# In log odds, for taking the shot that suits another mention best.
_WANTED_ELSEWHERE_PENALTY = 1.0
# It puts footage that shows nothing named nearby behind all that does.
_UNSUITED_PENALTY = 500


class Lack(Enum):
    """Why a mention got no cutaway."""

    SHOT = auto()
    # It is too close to a surer one, or to B-roll.
    ROOM = auto()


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
        cuts: Cuts,
        text: SpokenText,
        footage: Footage,
        task: Task,
    ) -> None:
        self._whole, self._rate = Span(Fraction(0), recording.duration), recording.rate
        self._speaker, self._text, self._footage, self._task = speaker, text, footage, task
        self._cuts = cuts
        self._placed: list[_Placed] = []

    def show(self, mentions: Sequence[Mention]) -> dict[Mention, Lack]:
        """Places a shot on each mention, the surest first. Tells why a sentence got none.

        Only a long sentence gets a second cutaway, once every sentence has had its turn.
        """
        batch, lacks, served = self._new_batch(), dict[Mention, Lack](), set[int]()
        waiting = sorted(mentions, key=lambda mention: -mention.sureness)
        while waiting:
            self._task.progress("Placing the cutaways", 1 - len(waiting) / len(mentions))
            unserved = [mention for mention in waiting if mention.sentence not in served]
            waiting.remove(mention := (unserved or waiting)[0])
            sentence = self._text.sentences[mention.sentence]
            if not unserved and sentence.end - sentence.start < _LONG_SENTENCE_SECONDS:
                continue
            scores = mention.matches
            others = (other for other in unserved if other.sentence != mention.sentence)
            scores[list({other.best for other in others})] -= _WANTED_ELSEWHERE_PENALTY
            # This spares timing the words.
            if not self._footage.has_any(scores):
                lacks[mention] = Lack.SHOT
            elif not (slot := batch.fit(Slot.on_words(*self._text.times_of(mention)))):
                lacks[mention] = Lack.ROOM
            elif not batch.fill(slot, scores, mention.words):
                lacks[mention] = Lack.SHOT
            else:
                served.add(mention.sentence)
        for number, slot in enumerate(batch.slots):
            self._task.progress("Looking for jump cuts", number / len(batch.slots))
            self._cuts.search(slot.reach)
        self._finish(batch)
        return {mention: lack for mention, lack in lacks.items() if mention.sentence not in served}

    def hide_jump_cuts(self, mentions: Sequence[Mention], with_anything: bool) -> None:
        """Places a shot on each jump cut that still shows, of something that is named nearby.

        `with_anything` falls back on the footage that is least unlike what is said.
        """
        batch = self._new_batch()
        for block in blocks_of(self._whole):
            self._task.progress("Hiding the jump cuts", float(block.start / self._whole.end))
            scores = self._suitability(mentions, block, with_anything)
            if not self._footage.has_any(scores):
                continue
            self._cuts.search(block)
            for cut in self._cuts.jumps:
                if cut in block and (slot := batch.fit(Slot.on_cut(float(cut)))):
                    batch.fill(slot, scores, "")
        self._finish(batch)

    def visible_jump_cuts(self) -> list[Fraction]:
        """Returns the jump cuts that no cutaway hides."""
        cuts = self._cuts.jumps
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
                any(map(placed.hides, self._cuts.jumps)),
            )
            for placed in sorted(self._placed, key=lambda placed: placed.at)
        ]

    def _suitability(self, mentions: Sequence[Mention], span: Span, with_anything: bool) -> Floats:
        """Returns how well each row of the footage suits the talk during a span, or -inf."""
        start, end = float(span.start), float(span.end)
        unsuited = _UNSUITED_PENALTY if with_anything else np.inf
        # What was never compared with any words comes last.
        scores = np.full(len(self._footage.pictures), -2.0 * unsuited)
        for mention in mentions:
            sentence = self._text.sentences[mention.sentence]
            distance = max(sentence.start - end, start - sentence.end, 0) / _TOPIC_SECONDS
            if distance <= 1:
                scores = np.maximum(scores, mention.matches - distance)
            scores = np.maximum(scores, mention.log_odds - distance - unsuited)
        return scores

    def _new_batch(self) -> "_Batch":
        taken = [span.padded(_CLEARANCE_SECONDS) for span in self._speaker.other_pictures]
        taken += [placed.position.padded(Fraction(MIN_RETURN_SECONDS)) for placed in self._placed]
        return _Batch(self._whole.without(taken), self._footage)

    def _finish(self, batch: "_Batch") -> None:
        self._placed += batch.placed(self._cuts.all, self._rate or DEFAULT_RATE)


class _Batch:
    """Cutaways that make room for each other, within the time that earlier ones left free."""

    def __init__(self, free: Sequence[Span], footage: Footage) -> None:
        self._free, self._schedule, self._footage = free, Schedule(), footage
        self._shots: dict[Slot, tuple[TrimmedShot, str]] = {}

    @property
    def slots(self) -> list[Slot]:
        """The slots that have a shot."""
        return self._schedule.slots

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

    def placed(self, cuts: Sequence[Fraction], rate: Fraction) -> list[_Placed]:
        """Returns the cutaways, timed around the talk's cuts, and each starting on a frame."""
        placed, times = [], self._schedule.times(list(map(float, cuts)))
        for slot, (start, end) in zip(self.slots, times, strict=True):
            shot, subject = self._shots[slot]
            first, last = (math.ceil(round(time * rate, 3)) for time in (start, end))
            span = shortened(shot, (last - first) / rate)
            placed.append(_Placed(shot, subject, first / rate, span))
        return placed
