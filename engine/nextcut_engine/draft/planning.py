"""Shares a draft's time out among its sections, and has each filled with shots.

It first tries with no leniency, and accepts more only while the draft would be short.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.draft.filling import Leniency, PlannedShot, SectionFiller, Slot
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.timing import Length, scale_to_total
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS

# A scene should have time for this many shots, unless that leaves fewer than a few scenes.
_SHOTS_PER_SCENE, _FEW_SCENES = 2.5, 4
# In usual shots: the least that a section gets.
_LEAST_SHARE = 0.7
# How often the time that some sections cannot fill is offered to the others.
_ROUNDS = 3
# A draft whose shots need less stretching than this has enough of them.
_FULL_ENOUGH = 0.9


@dataclass(frozen=True)
class Stretch:
    """Shots in a row that must together end at a given time."""

    shots: list[PlannedShot]
    end: Fraction

    @property
    def lengths(self) -> list[Length]:
        """The length of each shot."""
        return [shot.moment.length for shot in self.shots]


def plan_shots(filler: SectionFiller, sections: Sequence[Section], wish: Fraction) -> list[Stretch]:
    """Returns the shots of a draft, in one stretch, or in one for each section that has an end."""
    if any(section.end is not None for section in sections):
        return _plan_to_ends(filler, sections)
    best: list[PlannedShot] = []
    for leniency in Leniency:
        shots = _plan_shares(filler, sections, float(wish), leniency)
        # Stretching the shots is better than any leniency but the first.
        if _fills(shots, float(wish)) or (leniency and _longest(shots) >= wish):
            return [Stretch(shots, wish)]
        best = max(best, shots, key=_longest)
    return [Stretch(best, wish)]


def _plan_shares(
    filler: SectionFiller, sections: Sequence[Section], wish: float, leniency: Leniency
) -> list[PlannedShot]:
    """Fills each section's share, and shares out again what some of them could not fill."""
    typical = float(np.mean([filler.typical_seconds(at, leniency) for at in np.linspace(0, wish)]))
    capacities = np.array(
        [
            s.shots * filler.footage.usual_seconds(s.rows, typical) + s.pinned_seconds
            for s in sections
        ]
    )
    for _ in range(_ROUNDS):
        shares = share_out(sections, capacities, wish, typical)
        used = np.flatnonzero(shares).tolist()
        shots: list[PlannedShot] = []
        has_run_out = False
        for position, index in enumerate(used):
            start, later = _preferred(shots), used[position + 1 :]
            # What earlier sections were over or under is spread over all that are left.
            seconds = (wish - start) * shares[index] / shares[used[position:]].sum()
            needed = sum(shot.moment.length.shortest for shot in shots)
            needed += sum(sections[i].pinned_seconds or MIN_SHOT_SECONDS for i in later)
            room = max(wish - needed, 0)
            slot = Slot(start, min(seconds, 2 * shares[index]), room, is_last=not later)
            shots += (found := filler.fill(sections[index], slot, shots, leniency))
            if _preferred(found) < slot.seconds - typical / 2 or not found:
                has_run_out |= _preferred(found) < capacities[index]
                capacities[index] = _preferred(found)
        if not has_run_out or _fills(shots, wish):
            break
    return shots


def share_out(
    sections: Sequence[Section], capacities: Floats, wish: float, typical: float
) -> Floats:
    """Returns each section's seconds: in proportion to its weight, and within its capacity.

    Sections of a high rank get none, if the others are enough and there is no time for all.
    """
    ranks = np.array([section.rank for section in sections])
    order = np.argsort(ranks, kind="stable")
    order = order[capacities[order] > 0]
    most = max(1, int(wish / max(MIN_SHOT_SECONDS, _LEAST_SHARE * typical)))
    with_time = max(int(wish / (_SHOTS_PER_SCENE * typical)), min(_FEW_SCENES, most))
    count = max(
        min(with_time, sum(not sections[index].is_spare for index in order)),
        1 + int(np.searchsorted(np.cumsum(capacities[order]), wish)),
        min(int(np.sum(ranks[order] == 0)), int(wish / MIN_SHOT_SECONDS)),
    )
    weights = np.zeros(len(sections))
    weights[order[:count]] = [sections[index].weight for index in order[:count]]
    pinned = np.array([section.pinned_seconds for section in sections])
    return scale_to_total(weights, pinned, np.maximum(capacities, pinned), wish)


def _plan_to_ends(filler: SectionFiller, sections: Sequence[Section]) -> list[Stretch]:
    """Fills each section up to its end: from its own takes, and then from any that are left."""
    scenes = np.concatenate(filler.footage.scenes)
    stretches: list[Stretch] = []
    earlier: list[PlannedShot] = []
    start = 0.0
    for index, section in enumerate(sections):
        shots: list[PlannedShot] = []
        end = section.end or Fraction(0)
        seconds = float(end) - start
        slot = Slot(start, seconds, seconds, is_last=section is sections[-1])
        # The takes that later lines show are kept for them as long as possible.
        later = [row for s in sections[index + 1 :] for row in s.rows if s.scores.matches[row]]
        pools = section.rows, np.union1d(section.rows, np.setdiff1d(scenes, later)), scenes
        for rows in pools:
            for leniency in (Leniency.SCALE_RUNS, Leniency.LONGER_SHOTS, Leniency.FLAWS):
                if _longest(shots) < seconds or len(shots) < len(section.pins):
                    attempt = filler.fill(replace(section, rows=rows), slot, earlier, leniency)
                    shots = max(shots, attempt, key=_longest)
        if shots:
            stretches.append(Stretch(shots, end))
            earlier += shots
            start = min(float(end), start + _longest(shots))
    return stretches


def _fills(shots: Sequence[PlannedShot], wish: float) -> bool:
    return _longest(shots) >= wish and _preferred(shots) >= _FULL_ENOUGH * wish


def _preferred(shots: Sequence[PlannedShot]) -> float:
    return sum(shot.moment.length.preferred for shot in shots)


def _longest(shots: Sequence[PlannedShot]) -> float:
    return sum(shot.moment.length.longest for shot in shots)
