"""Keeps a draft from decoding one doubtful take after another in a scene that has no good ones."""

from collections import defaultdict

from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.rhythm import BRIEF_SECONDS

_MAX_FAILURES = 4


class Failures:
    """The doubtful takes that were tried: those of which the index has only one sample."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._tried: set[int] = set()
        # The rows of each scene's takes that had no good moment.
        self._failed: dict[int, set[int]] = defaultdict(set)

    def record(self, row: int, moment: Moment | None) -> None:
        """Notes what was found in a take that was decoded."""
        self._tried.add(row)
        is_good = moment and not moment.flaw and moment.length.longest >= BRIEF_SECONDS
        if not is_good and self._is_doubtful(row):
            self._failed[self._footage.scene_numbers[row]].add(row)

    def rule_out(self, row: int) -> bool:
        """Returns whether a take is doubtful and untried, in a scene where too many have failed."""
        is_poor_scene = len(self._failed[self._footage.scene_numbers[row]]) >= _MAX_FAILURES
        return is_poor_scene and row not in self._tried and self._is_doubtful(row)

    def _is_doubtful(self, row: int) -> bool:
        take = self._footage.candidates[row]
        return len(take.rows) == 1 and not take.media.info.is_photo
