"""Holds the footage that a talk's cutaways come from, and hands out each shot once."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats
from nextcut_engine.cutaways.schedule import MAX_SECONDS, MIN_SECONDS
from nextcut_engine.next_shot.inputs import load_ranking_inputs
from nextcut_engine.next_shot.mentions import pictures_of
from nextcut_engine.next_shot.refine import TrimmedShot, Trimmer
from nextcut_engine.next_shot.shot_features import SAME_SPEAKER, ShotFeatures
from nextcut_engine.runtime.task import Task
from nextcut_proto.cutaways import CutawaysRequest
from nextcut_proto.time import Span
from nextcut_proto.values import NextRequest, Skipped

# The penalties are in the matcher's log odds.
_FLAW_PENALTY = 1.0
_LOOK_ALIKE_PENALTY = 1.0
# Each try decodes some seconds of video.
_MAX_TRIES = 8


class Footage:
    """The bin's unused samples that do not show the speaker. Each is identified by its row."""

    def __init__(
        self, store: AnalysisStore, request: CutawaysRequest, speaker: Floats, task: Task
    ) -> None:
        """`speaker` holds ResNet-50's embeddings of the speaker's set-ups."""
        # Candidates of one second have one sample each, so what that shows is in their shot.
        asked = NextRequest((), request.used, request.bin, 1, Fraction(1))
        inputs = load_ranking_inputs(store, asked, task)
        is_other = inputs.index.cosines(speaker).max(axis=1, initial=0) <= SAME_SPEAKER
        self._candidates = [inputs.index.candidates[row] for row in np.flatnonzero(is_other)]
        # SigLIP's embedding of each row.
        self.pictures = pictures_of(store, self._candidates, task)
        longest = Fraction(MAX_SECONDS)
        asked = replace(asked, shot_seconds=longest, longest_seconds=longest)
        self._trimmer = Trimmer(store, asked, True, 0, task.silent())
        self._unusable = inputs.skipped
        self._taken: list[TrimmedShot] = []
        # It turns false for a row that is taken, or turns out to be too short.
        self._is_left = np.ones(len(self._candidates), bool)

    @property
    def skipped(self) -> list[Skipped]:
        """The files that could not be used."""
        return list(dict.fromkeys(self._unusable + self._trimmer.skipped))

    def has_any(self, scores: Floats) -> bool:
        """Whether `take` may find a shot for these scores. It decodes nothing."""
        return bool((scores[self._is_left] > -np.inf).any())

    def take(self, scores: Floats) -> TrimmedShot | None:
        """Takes the best shot that is left and lasts long enough, or returns None if there is none.

        `scores` has one for each row, which is -inf for those that will not do.
        """
        best, best_score = None, -np.inf
        scores = np.where(self._is_left, scores, -np.inf)
        for row in np.argsort(-scores, kind="stable")[:_MAX_TRIES]:
            if scores[row] <= best_score:
                break
            shot = self._trim(candidate := self._candidates[row])
            self._is_left[row] = shot is not None
            if shot:
                looks_alike = any(candidate.is_same_setup(t.candidate) for t in self._taken)
                penalty = _FLAW_PENALTY * bool(shot.flaw) + _LOOK_ALIKE_PENALTY * looks_alike
                if scores[row] - penalty > best_score:
                    best, best_score = shot, scores[row] - penalty
        if best:
            self._taken.append(best)
            self._is_left &= [not _repeats(candidate, best) for candidate in self._candidates]
        return best

    def _trim(self, candidate: ShotFeatures) -> TrimmedShot | None:
        shot = self._trimmer.trim(candidate, self._taken)
        if shot is None or shot.span.duration < MIN_SECONDS:
            return None
        # The trimmer may move on to the next shot, which nobody has looked at.
        return shot if candidate.anchor in shot.uncut_shot.padded(Fraction(1, 100)) else None


def _repeats(candidate: ShotFeatures, shown: TrimmedShot) -> bool:
    """Whether a viewer would take a candidate for a cutaway that was shown already."""
    return candidate.media is shown.candidate.media and (
        candidate.anchor in shown.uncut_shot or candidate.is_same_setup(shown.candidate)
    )


def shortened(shot: TrimmedShot, seconds: Fraction) -> Span:
    """Returns at most so many seconds of a shot, in whole frames around the sample that matched."""
    rate, whole = shot.candidate.media.info.rate, shot.span
    if rate is None:
        return Span(Fraction(0), min(seconds, whole.duration))
    length = min(whole.duration, int(seconds * rate) / rate)
    centred = shot.candidate.anchor - length / 2 - whole.start
    offset = min(max(centred, Fraction(0)), whole.duration - length)
    start = whole.start + int(offset * rate) / rate
    return Span(start, start + length)
