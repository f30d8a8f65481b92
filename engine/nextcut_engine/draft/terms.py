"""The terms that a section of a draft has beyond those of any sequence."""

from collections.abc import Sequence
from enum import Flag, auto

import numpy as np

from nextcut_engine.arrays import Flags, Ints
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.rhythm import TYPICAL_SECONDS
from nextcut_engine.next_shot.scoring import Terms
from nextcut_engine.next_shot.sequence_terms import (
    SequenceTerms,
)
from nextcut_proto.values import Scale

# These are rules of thumb, on the scale of the model's log probabilities.
# For a long shot, against a medium one. It shows where a scene is, and steps back at the end.
_ESTABLISHING, _CLOSING = 2.0, 5.0
# For a take that was filmed last rather than first.
_CLOSING_LATE = 3.0
# Times the log of how much shorter a take is than a usual shot.
_BRIEF_WEIGHT = 5.0
_SAME_FILE = -1.5
# For an upright take among wide ones, or the reverse. It fills only a third of the frame.
_OTHER_SHAPE = -4.0
# For a section's first piece to the camera, if it is the first thing filmed.
_SPEAKING = 6.0
# For someone who is seen to speak, but cannot be heard.
_UNHEARD = -15.0


class Role(Flag):
    """What the first of some shots does."""

    MIDDLE = 0
    # It opens its section.
    OPENING = auto()
    # It ends the draft.
    CLOSING = auto()


class DraftTerms(SequenceTerms):
    """Adds terms for the first and the last shot, for the kind of take, and for speech."""

    def __init__(
        self, footage: Footage, rows: Ints, before: Sequence[Moment], role: Role, is_heard: bool
    ) -> None:
        """`rows` are the candidates, and `before` the draft's latest shots."""
        takes = [footage.candidates[row] for row in rows]
        scenes = footage.scene_numbers[[*rows, *(moment.row for moment in before)]]
        times = footage.times.take(rows)
        super().__init__(takes, [moment.candidate for moment in before], scenes, times)
        self._role, self._is_heard = role, is_heard
        self._speaks, self._files = footage.speaks[rows], footage.inputs.index.file_indices[rows]
        self._lateness = times.is_earlier().sum(axis=0) / max(1, len(rows) - 1)
        scales = np.array([take.scale_probabilities for take in takes])
        self._wideness = scales @ np.linspace(-1, 1, len(Scale))
        brevity = np.log(np.clip(footage.seconds[rows] / TYPICAL_SECONDS, 0.1, 1))
        self._own: Terms = {
            "brief": _BRIEF_WEIGHT * brevity * ~self._speaks,
            "shape": _OTHER_SHAPE * footage.has_other_shape[rows],
        }

    def terms(self, path: Sequence[int], steps: int, available: Flags) -> Terms:
        """Returns every candidate's terms as the shot after the path."""
        terms = super().terms(path, steps, available) | self._own
        terms["same file"] = _SAME_FILE * np.isin(self._files, self._files[list(path)])
        if Role.CLOSING in self._role:
            terms["closing"] = _CLOSING * self._wideness + _CLOSING_LATE * self._lateness
        elif Role.OPENING in self._role and not path:
            terms["establishing"] = _ESTABLISHING * self._wideness
        if self._role and not path:
            # It must be wide even so, and `scale_runs` breaks the run elsewhere.
            terms.pop("scale run", None)
        if not self._is_heard:
            terms["speech"] = _UNHEARD * self._speaks
        elif not self._speaks[list(path)].any():
            terms["speech"] = _SPEAKING * self._speaks * (1 - self._lateness)
        return terms
