"""Picks the alternatives for one shot.

Trimming decodes video, so only the candidates that the coarse analysis would pick are trimmed, all
at once. If that reveals a flaw or a jump cut, the candidate gets a penalty and must compete again.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.next_shot.refine import TrimmedShot, Trimmer
from nextcut_engine.next_shot.scoring import CandidateScorer, Terms
from nextcut_engine.next_shot.trimming import BLURRED_BELOW

# Each is more than the cues can make up for, so these are offered only when little else is left.
LOOK_ALIKE_PENALTY = 20.0
FLAW_PENALTY = 40.0
JUMP_CUT_PENALTY = 80.0
# If the whole bin is shaky, do not decode all of it in search of a steady part.
FLAWS_PER_SUGGESTION = 4


@dataclass(frozen=True)
class Pick:
    """A candidate that has been picked and trimmed, with the terms of its score."""

    # Its index among the scorer's candidates.
    index: int
    trimmed: TrimmedShot
    terms: dict[str, float]
    is_jump_cut: bool

    @property
    def score(self) -> float:
        """The sum of the terms."""
        return sum(self.terms.values())

    @property
    def is_last_resort(self) -> bool:
        """Whether it is a jump cut that does not match the user's query."""
        return self.is_jump_cut and not self.trimmed.candidate.match


def select_alternatives(
    scorer: CandidateScorer, trimmer: Trimmer, known_jumps: Flags
) -> list[Pick]:
    """Picks as many alternatives for one shot as the trimmer's request asks for, best first.

    `known_jumps` flags the scorer's candidates that are already known to make a jump cut.
    """
    terms = scorer.terms() | {"match": scorer.match_term}
    if not trimmer.request.coarse_only:
        guesser = replace(trimmer, request=replace(trimmer.request, coarse_only=True))
        likely = _select(scorer, terms, guesser, known_jumps)
        trimmer.prepare([pick.trimmed.candidate for pick in likely])
    return _select(scorer, terms, trimmer, known_jumps)


def _select(
    scorer: CandidateScorer, terms: Terms, trimmer: Trimmer, known_jumps: Flags
) -> list[Pick]:
    scores, count = total_score(terms), trimmer.request.top
    queue = [(-score, index) for index, score in enumerate(scores.tolist())]
    heapq.heapify(queue)
    picks: list[Pick] = []
    flawed: set[int] = set()
    jump_cuts = set(np.flatnonzero(known_jumps).tolist())
    while queue and len(picks) < count:
        priority, index = heapq.heappop(queue)
        candidate = scorer.candidates[index]
        penalty = LOOK_ALIKE_PENALTY * any(candidate.repeats(p.trimmed.candidate) for p in picks)
        penalty += FLAW_PENALTY * (index in flawed or candidate.sharpness < BLURRED_BELOW)
        penalty += JUMP_CUT_PENALTY * (index in jump_cuts)
        if penalty - scores[index] > priority + 1e-6:
            heapq.heappush(queue, (penalty - scores[index], index))
            continue
        if index in jump_cuts and not candidate.match and not all(p.is_last_resort for p in picks):
            break
        trimmed = trimmer.trim(candidate, [pick.trimmed for pick in picks])
        if trimmed is None or (trimmed.flaw and has_clean_part(trimmed, picks)):
            continue
        if index not in jump_cuts and any(map(trimmed.continues, trimmer.neighbours)):
            jump_cuts.add(index)
        elif trimmed.flaw and index not in flawed and len(flawed) < FLAWS_PER_SUGGESTION * count:
            flawed.add(index)
        else:
            pick_terms = terms_of(terms, index) | {"last resort": -penalty}
            picks.append(Pick(index, trimmed, pick_terms, index in jump_cuts))
            continue
        heapq.heappush(queue, (priority, index))
    return picks


def has_clean_part(trimmed: TrimmedShot, picks: Sequence[Pick]) -> bool:
    """Returns whether a flawless part of the same file has been picked already.

    If the flawed shot matches the query, only a matching part with the same view replaces it.
    """
    flawed = trimmed.candidate
    return any(
        clean.media.sha256 == flawed.media.sha256
        and (not flawed.match or (clean.match and clean.repeats(flawed)))
        for clean in (pick.trimmed.candidate for pick in picks if not pick.trimmed.flaw)
    )


def total_score(terms: Terms) -> Floats:
    """Returns each candidate's sum of the terms."""
    total: Floats = np.sum(list(terms.values()), axis=0)
    return total


def terms_of(terms: Terms, index: int) -> dict[str, float]:
    """Returns the terms of one candidate."""
    return {cue: float(values[index]) for cue, values in terms.items()}
