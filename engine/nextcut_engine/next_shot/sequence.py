"""Picks several shots in a row, by beam search over the model's terms and the sequence's.

It plans from the coarse analysis, and plans again whenever trimming finds a problem.
"""

import heapq
from collections.abc import Callable, Sequence

import numpy as np

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.next_shot.scoring import CandidateScorer, Terms
from nextcut_engine.next_shot.selection import (
    FLAW_PENALTY,
    FLAWS_PER_SUGGESTION,
    JUMP_CUT_PENALTY,
    LOOK_ALIKE_PENALTY,
    Pick,
    has_clean_part,
    terms_of,
    total_score,
)
from nextcut_engine.next_shot.sequence_terms import SequenceTerms
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trimming import BLURRED_BELOW

# A shorter shot in a sequence is a flash, and cannot be read.
MIN_SHOT_SECONDS = 1
_BEAM_WIDTH = 6
# The model looks four shots back, so planning much further ahead gains nothing.
_BEAM_DEPTH = 6

# Trims a candidate to a range apart from the shots already taken, or returns None if it has none.
Trim = Callable[[ShotFeatures, Sequence[TrimmedShot]], TrimmedShot | None]


class SequenceBuilder:
    """Builds a sequence of the scorer's candidates to play between `before` and `after`."""

    def __init__(
        self,
        scorer: CandidateScorer,
        sequence_terms: SequenceTerms,
        before: ShotFeatures | None,
        after: ShotFeatures | None = None,
    ) -> None:
        self.picks: list[Pick] = []
        self._scorer, self._sequence_terms, self._before = scorer, sequence_terms, before
        candidates = scorer.candidates
        self._alike = np.array([[a is b or a.repeats(b) for b in candidates] for a in candidates])
        self._like_before, self._like_after = (
            np.array([shot is not None and c.is_same_setup(shot) for c in candidates])
            for shot in (before, after)
        )
        self._has_after = after is not None
        # Infinite for a candidate that has turned out to be unusable.
        self._penalties = FLAW_PENALTY * np.array([c.sharpness < BLURRED_BELOW for c in candidates])
        # Pairs that trimming found to be one take: the previous candidate, if any, and the next.
        self._known_jumps: set[tuple[tuple[int, ...], int]] = set()
        # The length that the sequence is planned to have, and the candidates that are to come next.
        self._count = 0
        self._plan: list[int] = []
        self._flaws = 0

    def add(
        self, steps: int, trim: Trim, is_unusable: Callable[[int], bool] = lambda _: False
    ) -> Pick | None:
        """Adds the first of `steps` shots that are still to come. Returns None if none is left.

        `is_unusable` is a quick test of a candidate's index, which spares planning and trimming it.
        """
        drafted = [pick.index for pick in self.picks]
        if self._count != len(drafted) + steps:
            self._count, self._plan = len(drafted) + steps, []
        while plan := self._planned(drafted, is_unusable):
            index, self._plan = plan[0], []
            trimmed = trim(self._scorer.candidates[index], [pick.trimmed for pick in self.picks])
            is_jump = bool(self._jumps(drafted)[index])
            if trimmed is None or (trimmed.flaw and has_clean_part(trimmed, self.picks)):
                self._penalties[index] = np.inf
            elif not is_jump and self._continues(trimmed):
                self._known_jumps.add((tuple(drafted[-1:]), index))
            elif (
                trimmed.flaw
                and not self._penalties[index]
                and self._flaws < FLAWS_PER_SUGGESTION * self._count
            ):
                self._penalties[index] = FLAW_PENALTY
                self._flaws += 1
            else:
                terms = self._terms(drafted) | self._terms_of_sequence(drafted)
                terms["match"] = self._scorer.match_term
                self._plan = plan[1:]
                self.picks.append(Pick(index, trimmed, terms_of(terms, index), is_jump))
                return self.picks[-1]
        return None

    def _planned(self, drafted: Sequence[int], is_unusable: Callable[[int], bool]) -> list[int]:
        """Returns the candidates to come next: those of the last plan, if all are still usable."""
        left = np.flatnonzero(np.isfinite(self._penalties)).tolist()
        self._penalties[list(filter(is_unusable, left))] = np.inf
        is_kept = self._plan and np.isfinite(self._penalties[self._plan]).all()
        return self._plan if is_kept else self._best_continuation(drafted)

    def _continues(self, trimmed: TrimmedShot) -> bool:
        """Returns whether a shot is more of the same take as the one that plays before it."""
        if not self.picks:
            return self._before is not None and trimmed.continues(self._before)
        previous = self.picks[-1].trimmed
        is_same_file = trimmed.candidate.media.sha256 == previous.candidate.media.sha256
        return is_same_file and trimmed.uncut_shot.overlap(previous.uncut_shot) is not None

    def _terms(self, path: Sequence[int]) -> Terms:
        return self._scorer.terms(path, self._has_after and len(path) == self._count - 1)

    def _terms_of_sequence(self, path: list[int]) -> Terms:
        return self._sequence_terms.terms(path, self._count - len(path), self._available(path))

    def _available(self, path: list[int]) -> Flags:
        """Flags the candidates that have no known flaw, and repeat no shot of the path."""
        repeats = self._alike[path].any(axis=0) | self._like_before
        return np.asarray((self._penalties == 0) & ~repeats)

    def _jumps(self, path: Sequence[int]) -> Flags:
        """Flags the candidates that would make a jump cut as the shot after a path."""
        jumps: Flags = (self._alike[path[-1]] if path else self._like_before).copy()
        jumps[[index for last, index in self._known_jumps if last == tuple(path[-1:])]] = True
        if len(path) == self._count - 1:
            jumps |= self._like_after
        return jumps

    def _best_continuation(self, drafted: Sequence[int]) -> list[int]:
        """Returns the best few candidates to follow the drafted ones, in playing order."""
        beams = [(0.0, list(drafted))]
        while len(beams[0][1]) < min(self._count, len(drafted) + _BEAM_DEPTH):
            longer = []
            self._scorer.prepare([path for _, path in beams])
            for value, path in beams:
                gains = self._gains(path)
                # Also try the best candidate that looks like a shot already in the path.
                repeats = np.where(self._alike[path].any(axis=0), gains, -np.inf)
                best = {*np.argsort(-gains)[:_BEAM_WIDTH].tolist(), int(repeats.argmax())}
                longer += [(value + gains[i], [*path, i]) for i in best if gains[i] > -np.inf]
            if not longer:
                break
            beams = heapq.nlargest(_BEAM_WIDTH, longer, lambda b: b[0] - self._future_penalty(b[1]))
        return beams[0][1][len(drafted) :]

    def _gains(self, path: list[int]) -> Floats:
        """Returns what each candidate would add to a path's value, or -inf if it cannot be next.

        Scores become log probabilities, so that steps after different shots can be compared.
        """
        unused = np.ones(len(self._penalties), bool)
        unused[path] = False
        if not unused.any():
            return np.full(len(unused), -np.inf)
        scores = total_score(self._terms(path))
        gains = scores - np.logaddexp.reduce(scores[unused]) - self._penalties
        gains += sum(self._terms_of_sequence(path).values())
        jumps, matches = self._jumps(path), self._scorer.match_term
        gains -= LOOK_ALIKE_PENALTY * self._alike[path].any(axis=0) + JUMP_CUT_PENALTY * jumps
        # It opens on a match whatever its flaws. Later ones wait until they make no jump cut.
        gains += matches * ~jumps if path else matches
        if not path:
            unused &= matches == matches[np.isfinite(self._penalties)].max(initial=0)
        return np.asarray(np.where(unused, gains, -np.inf), np.float64)

    def _future_penalty(self, path: list[int]) -> float:
        """Returns the penalty for what cannot be avoided later in this path.

        Jump cuts are unavoidable when most of the remaining candidates look alike.
        """
        remaining = np.isfinite(self._penalties)
        remaining[path] = False
        commonest = self._alike[(self._alike[:, remaining].sum(axis=1) * remaining).argmax()]
        others = int(np.sum(remaining & ~commonest))
        steps = min(self._count - len(path), int(remaining.sum()))
        jumps = max(0, steps - 2 * others - (not commonest[path[-1]]))
        scale_runs = self._sequence_terms.future_penalty(path, steps, self._available(path))
        return JUMP_CUT_PENALTY * jumps + scale_runs
