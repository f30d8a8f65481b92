"""Scores what a candidate does to a whole sequence, which TCC does not see.

TCC favours the likeliest next shot, and a row of likeliest shots is far more alike than an edit is.
`benchmarks/editing_habits.py` measures the values here that come from real edits.
"""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints, l2_normalize
from nextcut_engine.next_shot.capture_order import BACKWARD_LOG_ODDS, CaptureTimes
from nextcut_engine.next_shot.scoring import Terms
from nextcut_engine.next_shot.shot_features import ShotFeatures

# The probability that a cut keeps the scale, from extreme close to long.
_KEEPS_SCALE = np.array([0.52, 0.29, 0.28, 0.30, 0.58])
# With this weight against likeness to earlier shots, TCC's sequences vary as much as real scenes.
_VARIETY_WEIGHT = 3.0
MAX_SCALE_RUN = 3
# So many shots of a scene may be left out to end a run. A scene with more of one scale keeps it.
MAX_DROPPED_SHOTS = 2
# These are limits and no probabilities, so each is more than the model's terms can make up for.
SCALE_RUN_PENALTY = 10.0
# For each shot of a scene that is left behind, although the sequence has room for it.
_LEAVING_PENALTY = 12.0
_RETURN_PENALTY = 15.0


def scale_run(scales: Sequence[int]) -> int:
    """Returns how many shots at the end of a sequence have the same scale."""
    return len(list(takewhile(lambda scale: scale == scales[-1], reversed(scales))))


def likeness_of(embeddings: Floats) -> Floats:
    """Returns how alike each two shots are, from 0 to 1, apart from what all of them share."""
    centred = l2_normalize(embeddings - embeddings.mean(axis=0))
    return np.maximum(centred @ centred.T, 0)


class SequenceTerms:
    """Computes the terms of each candidate as the next shot of a sequence.

    A path is the sequence so far, as indices of candidates. `steps` is how many shots are still to
    come, with the next one. `available` flags the candidates that could follow without a penalty.
    """

    def __init__(
        self,
        candidates: Sequence[ShotFeatures],
        before: Sequence[ShotFeatures],
        scenes: Ints,
        times: CaptureTimes | None = None,
    ) -> None:
        """`before` are the shots that play first. `scenes` numbers the candidates' scenes and then
        theirs. With the candidates' `times`, the sequence tends to follow the order of filming.
        """
        shots = [*candidates, *before]
        self._count, self._scenes = len(candidates), scenes
        self._before = list(range(len(candidates), len(shots)))
        self._scales = np.array([shot.scale for shot in shots])
        self._likeness = likeness_of(np.array([s.embedding for s in shots]))[:, : self._count]
        self._is_earlier = times.is_earlier() if times else None

    def terms(self, path: Sequence[int], steps: int, available: Flags) -> Terms:
        """Returns every candidate's terms as the shot after the path."""
        played = [*self._before, *path]
        if not played:
            return {}
        terms = {
            "variety": -_VARIETY_WEIGHT * self._likeness[played].max(axis=0),
            "scale run": self._scale_term(played),
            "place": self._place_term(played, steps, available),
        }
        if (spare := self._spare_shots(played, available)).any():
            ends_run = self._scales[: self._count] != self._scales[played[-1]]
            without_spare = self._place_term(played, steps, available & ~spare)
            terms["place"] = np.where(ends_run, without_spare, terms["place"])
        if self._is_earlier is not None and path:
            terms["order"] = BACKWARD_LOG_ODDS * self._is_earlier[:, list(path)].any(axis=1)
        return terms

    def future_penalty(self, path: Sequence[int], steps: int, available: Flags) -> float:
        """Returns the penalty for long runs of one scale that the path leaves no way to avoid."""
        played = [*self._before, *path]
        in_scene = available & (self._scenes[: self._count] == self._scenes[played[-1]])
        scales = self._scales[: self._count][in_scene]
        if not len(scales):
            return 0
        commonest = np.bincount(scales).argmax()
        others = int(np.sum(scales != commonest))
        run = scale_run(self._scales[played].tolist()) * (self._scales[played[-1]] == commonest)
        room = max(0, MAX_SCALE_RUN - run) + others * (1 + MAX_SCALE_RUN)
        return SCALE_RUN_PENALTY * max(0, min(steps, len(scales)) - room)

    def _spare_shots(self, played: Sequence[int], available: Flags) -> Flags:
        """Flags the last few shots of the scene, if each of them would make a run too long."""
        scales = self._scales[played].tolist()
        left = available & (self._scenes[: self._count] == self._scenes[played[-1]])
        go_on = (self._scales[: self._count][left] == scales[-1]).all()
        are_spare = scale_run(scales) == MAX_SCALE_RUN and go_on and left.sum() <= MAX_DROPPED_SHOTS
        return np.asarray(left & are_spare)

    def _scale_term(self, played: Sequence[int]) -> Floats:
        """Returns the log probability that a run of one scale is as long as it would become."""
        scales = self._scales[played].tolist()
        run = scale_run(scales)
        term = min(run, MAX_SCALE_RUN) * np.log(_KEEPS_SCALE[scales[-1] - 1])
        term -= SCALE_RUN_PENALTY * (run >= MAX_SCALE_RUN)
        return np.where(self._scales[: self._count] == scales[-1], term, 0)

    def _place_term(self, played: Sequence[int], steps: int, available: Flags) -> Floats:
        """Returns the penalties for leaving a scene early, and for going back to one."""
        scenes, current = self._scenes[: self._count], self._scenes[played[-1]]
        # Scenes are numbered in order, so a cut also leaves behind those that it jumps over.
        left = np.sort(scenes[available])
        before, through = left.searchsorted, partial(left.searchsorted, side="right")
        forward, back = before(scenes) - before(current), through(current) - through(scenes)
        left_behind = np.minimum(steps, np.where(scenes > current, forward, back))
        returns = np.isin(scenes, self._scenes[played])
        penalty = _LEAVING_PENALTY * left_behind + _RETURN_PENALTY * returns
        return np.where(scenes == current, 0, -penalty)
