"""Fills one section of a draft: with its pins, the draft's closing shot, and then the rest."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.picking import ShotPicker, Slot
from nextcut_engine.draft.planned_shots import PlannedShot, total_length
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.terms import Role
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS

# A long scene is filled this many shots at a time, so that it moves through its takes evenly.
_SHOTS_PER_PART = 12
# In usual shots: the least time in which a section can both open and close.
_ROOM_TO_CLOSE = 1.5


def fill_section(
    picker: ShotPicker, section: Section, slot: Slot, earlier: Sequence[PlannedShot], is_last: bool
) -> list[PlannedShot]:
    """Returns shots that last about as long as the slot, or fewer if the section runs out."""
    free, shots, closing = slot.without(section.pins), [], []
    must_close = is_last and not picker.pins.closes
    if must_close and not _is_full(free, section.pins):
        closing = _pick_closing(picker, section, free, earlier)
    later = [shot.moment for shot in closing]
    if not _is_full(free.without(later), [*section.pins, *later]):
        shots = _pick_in_parts(picker, section, free.without(later), earlier, later)
    positions = picker.pins.positions(section.pins, [shot.moment for shot in shots], slot.start)
    for pin, position in reversed(list(zip(section.pins, positions, strict=True))):
        shots.insert(position, PlannedShot(pin, section))
    return shots + closing


def _is_full(left: Slot, moments: Sequence[Moment]) -> bool:
    """Returns whether the moments leave no time for another."""
    return bool(moments) and left.seconds < MIN_SHOT_SECONDS


def _pick_closing(
    picker: ShotPicker, section: Section, slot: Slot, earlier: Sequence[PlannedShot]
) -> list[PlannedShot]:
    """Returns the shot that ends the draft, if one can be set aside.

    It is picked before the others of its section, which would otherwise use it up.
    """
    rows = section.rows[~picker.footage.speaks[section.rows]]
    is_single = slot.seconds < _ROOM_TO_CLOSE * picker.typical_seconds(slot.start)
    if (is_single or section.shots < 2) and not section.pins:
        if len(rows) < len(section.rows):
            return []
        return picker.pick(section, rows, slot, earlier, Role.OPENING | Role.CLOSING)
    if any(section.scores.matches[row] for row in rows):
        # The best match opens the section.
        rows = np.delete(rows, section.scores.term[rows].argmax())
    after_opening = replace(slot, room=slot.room - MIN_SHOT_SECONDS * (not section.pins))
    return picker.pick(section, rows, after_opening, earlier, Role.CLOSING)


def _pick_in_parts(
    picker: ShotPicker,
    section: Section,
    slot: Slot,
    earlier: Sequence[PlannedShot],
    later: Sequence[Moment],
) -> list[PlannedShot]:
    """Fills a part of the slot from each part of the takes, and what is then left from all."""
    typical, rows = picker.typical_seconds(slot.start), section.rows
    count = math.ceil(min(slot.seconds / typical, len(rows)) / _SHOTS_PER_PART)
    has_matches = any(section.scores.matches[row] for row in rows)
    parts = [rows] * count if has_matches else np.array_split(rows, max(1, count))
    shots: list[PlannedShot] = []
    for index, part in enumerate([*parts, rows] if count > 1 else [rows]):
        left, to_come = slot.without([shot.moment for shot in shots]), max(1, count - index)
        if shots and left.seconds < typical / 2:
            break
        start = slot.start + total_length(shots).preferred
        share = Slot(start, left.seconds / to_come, left.room, slot.must_fill and to_come == 1)
        role = Role.MIDDLE if shots else Role.OPENING
        shots += picker.pick(section, part, share, [*earlier, *shots], role, later)
    return shots
