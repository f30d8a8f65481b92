"""Picks the shots of a fill, which play one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Flags
from nextcut_engine.next_shot.inputs import RankingInputs
from nextcut_engine.next_shot.refine import TrimmedShot, Trimmer
from nextcut_engine.next_shot.scale_runs import spread_scales
from nextcut_engine.next_shot.scenes import find_scenes
from nextcut_engine.next_shot.scoring import CandidateScorer
from nextcut_engine.next_shot.selection import Pick
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS, SequenceBuilder
from nextcut_engine.next_shot.sequence_terms import SequenceTerms
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.whereabouts import Whereabouts

_SHORTEST_OF_WANTED = 0.8


@dataclass(frozen=True)
class _FillShot:
    """A `ShotInRow`. Those of the edit before the fill have no pick and no section."""

    trimmed: TrimmedShot
    pick: Pick | None
    section: int | None
    is_fixed: bool

    @property
    def keeps_opening(self) -> bool:
        return self.is_fixed


def select_fill(
    scorer: CandidateScorer, trimmer: Trimmer, inputs: RankingInputs, jumps: Flags
) -> list[Pick]:
    """Picks shots to play one after another. `jumps` is as in `select_alternatives`."""
    request, shots = trimmer.request, [*scorer.candidates, *inputs.context]
    scenes = np.zeros(len(shots), int)
    # Words that name footage lead from one place to another.
    if scorer.query_scores.term_by_shot is None:
        whereabouts = Whereabouts.of(trimmer.store, shots, trimmer.task)
        for number, rows in enumerate(find_scenes(shots, whereabouts)):
            scenes[rows] = number
    terms = SequenceTerms(scorer.candidates, inputs.context, scenes)
    before = inputs.context[-1] if inputs.context else None
    builder = SequenceBuilder(scorer, terms, before, inputs.following)
    # An edit that is cut this fast may go on so.
    wanted = min(request.shot_seconds, request.longest_seconds or request.shot_seconds)
    shortest = min(MIN_SHOT_SECONDS, wanted * _SHORTEST_OF_WANTED)

    def trim(candidate: ShotFeatures, taken: Sequence[TrimmedShot]) -> TrimmedShot | None:
        trimmed = trimmer.trim(candidate, taken)
        is_long_enough = trimmed and (trimmed.span.duration >= shortest or candidate.match)
        return trimmed if is_long_enough else None

    for steps in range(request.top, 0, -1):
        if builder.add(steps, trim) is None:
            break
    picks = [replace(p, is_jump_cut=p.is_jump_cut or jumps[p.index]) for p in builder.picks]
    # The shots for spoken words keep the order of the words.
    if scorer.query_scores.term_by_shot is not None or any(pick.is_jump_cut for pick in picks):
        return picks
    row = [_FillShot(TrimmedShot(s, s.span, s.span), None, None, True) for s in inputs.context]
    for pick in picks:
        is_fixed = not row or pick.trimmed.candidate.match is not None
        row.append(_FillShot(pick.trimmed, pick, int(scenes[pick.index]), is_fixed))
    return [shot.pick for shot in spread_scales(row) if shot.pick]
