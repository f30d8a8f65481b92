"""Shares a draft's time out among its sections, and has each filled with shots.

It first tries with no leniency, and accepts more only while the draft would be short.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.draft.filling import fill_section
from nextcut_engine.draft.picking import Leniency, ShotPicker, Slot
from nextcut_engine.draft.planned_shots import PlannedShot, total_length
from nextcut_engine.draft.scale_runs import break_runs
from nextcut_engine.draft.sections import Section, end_on_a_closing_scene
from nextcut_engine.draft.timing import Length, scale_to_total
from nextcut_engine.next_shot.scale_runs import spread_scales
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


def plan_shots(picker: ShotPicker, sections: Sequence[Section], wish: Fraction) -> list[Stretch]:
    """Returns the shots of a draft, in one stretch, or in one for each section that has an end."""
    if any(section.end is not None for section in sections):
        return _plan_to_ends(picker, sections)
    best: list[PlannedShot] = []
    for leniency in Leniency:
        shots = _plan_shares(replace(picker, leniency=leniency), sections, float(wish))
        # Stretching the shots is better than any leniency.
        if _longest(best := max(best, shots, key=_longest)) >= wish:
            break
    return [Stretch(break_runs(picker, best, float(wish)), wish)]


def _plan_shares(picker: ShotPicker, sections: Sequence[Section], wish: float) -> list[PlannedShot]:
    """Fills each section's share, and shares out again what some of them could not fill."""
    footage = picker.footage
    typical = float(np.mean([picker.typical_seconds(at) for at in np.linspace(0, wish)]))
    capacities = {
        s: s.shots * footage.usual_seconds(s.rows, typical) + s.pinned_seconds for s in sections
    }
    for _ in range(_ROUNDS):
        seconds = share_out(sections, np.array([*capacities.values()]), wish, typical).tolist()
        shares = {s: share for s, share in zip(sections, seconds, strict=True) if share}
        used = end_on_a_closing_scene(footage, list(shares))
        shots: list[PlannedShot] = []
        has_run_out, found = False, shots
        for position, section in enumerate(used):
            so_far, share, later = total_length(shots), shares[section], used[position + 1 :]
            # What earlier sections were over or under is spread over all that are left.
            wanted = (wish - so_far.preferred) * share / sum(shares[s] for s in used[position:])
            needed = so_far.shortest + sum(s.pinned_seconds or MIN_SHOT_SECONDS for s in later)
            slot = Slot(so_far.preferred, min(wanted, 2 * share), wish - needed, not later)
            shots += (found := fill_section(picker, section, slot, shots, is_last=not later))
            filled = total_length(found).preferred
            if filled < slot.seconds - typical / 2 or not found:
                has_run_out |= filled < capacities[section]
                capacities[section] = filled
        # If the last section gave nothing, the draft has no closing shot yet.
        if not has_run_out or (_fills(shots, wish) and found):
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
    wanted = sum(not sections[index].is_spare for index in order)
    count = max(
        # One scene alone is not left out to spare the others a shot.
        wanted if wanted <= min(with_time + 1, most) else with_time,
        1 + int(np.searchsorted(np.cumsum(capacities[order]), wish)),
        min(int(np.sum(ranks[order] == 0)), int(wish / MIN_SHOT_SECONDS)),
    )
    weights = np.zeros(len(sections))
    weights[order[:count]] = [sections[index].weight for index in order[:count]]
    pinned = np.array([section.pinned_seconds for section in sections])
    return scale_to_total(weights, pinned, np.maximum(capacities, pinned), wish)


def _plan_to_ends(picker: ShotPicker, sections: Sequence[Section]) -> list[Stretch]:
    """Fills each section up to its end: from its own takes, and then from any that are left."""
    scenes = np.concatenate(picker.footage.scenes)
    stretches: list[Stretch] = []
    earlier: list[PlannedShot] = []
    start = 0.0
    for index, section in enumerate(sections):
        shots: list[PlannedShot] = []
        end, is_last = section.end or Fraction(0), section is sections[-1]
        slot = Slot(start, float(end) - start, float(end) - start, must_fill=True)
        # The takes that later lines show are kept for them as long as possible.
        later = [row for s in sections[index + 1 :] for row in s.rows if s.scores.matches[row]]
        pools = section.rows, np.union1d(section.rows, np.setdiff1d(scenes, later)), scenes
        for rows, leniency in product(pools, Leniency):
            lenient, widened = replace(picker, leniency=leniency), replace(section, rows=rows)
            attempt = fill_section(lenient, widened, slot, earlier, is_last)
            if _longest(shots := max(shots, attempt, key=_longest)) >= slot.seconds:
                break
        if shots:
            stretches.append(Stretch(shots, end))
            earlier += shots
            start = min(float(end), start + _longest(shots))
            start = max(start, slot.start + section.pinned_seconds)
    spread = iter(spread_scales(earlier))
    return [Stretch(list(islice(spread, len(part.shots))), part.end) for part in stretches]


def _fills(shots: Sequence[PlannedShot], wish: float) -> bool:
    return _longest(shots) >= wish and total_length(shots).preferred >= _FULL_ENOUGH * wish


def _longest(shots: Sequence[PlannedShot]) -> float:
    return total_length(shots).longest
