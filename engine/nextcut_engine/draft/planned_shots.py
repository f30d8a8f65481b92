"""A shot of a draft whose cuts are not yet fixed."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.timing import Length
from nextcut_engine.next_shot.selection import Pick


@dataclass(frozen=True)
class PlannedShot:
    """A moment, with the section that it is in."""

    moment: Moment
    section: Section
    # What chose it, unless it is pinned.
    pick: Pick | None = None
    # Its phrase from `QueryScores`.
    query_reason: str = ""

    @property
    def trimmed(self) -> Moment:
        """The moment, by the name that a `ShotInRow` has for it."""
        return self.moment

    @property
    def is_fixed(self) -> bool:
        """Whether it keeps its place, as speech and pinned shots do."""
        return self.moment.speaks or self.moment.pin is not None

    @property
    def keeps_opening(self) -> bool:
        """Whether it is pinned or a match, so that nothing goes before it in its section."""
        return bool(self.moment.pin or self.moment.candidate.match)


def total_length(shots: Sequence[PlannedShot]) -> Length:
    """Returns the length of some shots in a row."""
    lengths = [shot.moment.length for shot in shots]
    return Length(
        sum(length.shortest for length in lengths),
        sum(length.preferred for length in lengths),
        sum(length.longest for length in lengths),
    )
