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


def total_length(shots: Sequence[PlannedShot]) -> Length:
    """Returns the length of some shots in a row."""
    lengths = [shot.moment.length for shot in shots]
    return Length(
        sum(length.shortest for length in lengths),
        sum(length.preferred for length in lengths),
        sum(length.longest for length in lengths),
    )
