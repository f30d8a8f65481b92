"""Breaks up the long runs of one scale that picking one section after another has left."""

from nextcut_engine.draft.picking import ShotPicker, Slot
from nextcut_engine.draft.planned_shots import PlannedShot, total_length
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.terms import Role
from nextcut_engine.next_shot.scale_runs import (
    cost_of,
    is_better,
    is_movable,
    long_runs,
    move_shots,
    spread_scales,
)
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.sequence_terms import MAX_DROPPED_SHOTS, MAX_SCALE_RUN
from nextcut_proto.values import Scale

# A shot is dropped only from a run this short, and from a section with more shots than this.
_MAX_RUN_TO_SHORTEN, _MIN_SECTION_SHOTS = MAX_SCALE_RUN + MAX_DROPPED_SHOTS, 2
# For a shot that is dropped or added, the others are stretched or shortened by no more than this.
_MAX_STRETCH = 1.25

Shots = list[PlannedShot]


def break_runs(picker: ShotPicker, shots: Shots, wish: float) -> Shots:
    """Returns a draft's shots after moving, adding and dropping some.

    Only where none of that helps does a section open on a close shot.
    """
    shots = _add_other_scales(picker, move_shots(shots, cost_of), wish)
    return spread_scales(_shorten_runs(shots, wish))


def _add_other_scales(picker: ShotPicker, shots: Shots, wish: float) -> Shots:
    """Breaks up runs with unused takes from their sections, as far as there is time for them."""
    has_none: set[tuple[Section, Scale]] = set()
    while True:
        places = (
            (index, shots[index].section, shots[index].moment.candidate.scale)
            for run in long_runs(shots)
            for index in sorted(run, key=lambda index: abs(2 * index - run.start - run.stop))
        )
        if (place := next((p for p in places if p[1:] not in has_none), None)) is None:
            return shots
        index, section, scale = place
        at, length = min(index + 1, len(shots) - 1), total_length(shots)
        start = total_length(shots[:at]).preferred
        slot = Slot(start, MIN_SHOT_SECONDS, wish - length.shortest, must_fill=False)
        rows = section.rows[
            ((picker.footage.scales != scale) & ~picker.footage.speaks)[section.rows]
        ]
        later = [shot.moment for shot in shots[at:]]
        has_time = length.preferred < _MAX_STRETCH * wish
        found = picker.pick(section, rows, slot, shots[:at], Role.MIDDLE, later) if has_time else []
        more = move_shots([*shots[:at], *found, *shots[at:]], cost_of)
        if found and is_better(more, shots, cost_of):
            shots = more
        else:
            has_none.add((section, scale))


def _shorten_runs(shots: Shots, wish: float) -> Shots:
    """Drops a shot or two from runs that are just too long, if the others can take their time."""
    for run in reversed(long_runs(shots)):
        fewer = shots
        for index in sorted(run, key=lambda index: shots[index].moment.length.longest):
            shot = shots[index]
            size = sum(other.section is shot.section for other in fewer)
            is_spare = is_movable(shots, index) and shots[index - 1].section is shot.section
            if is_spare and size > _MIN_SECTION_SHOTS and not shot.moment.candidate.match:
                fewer = [other for other in fewer if other is not shot]
            if len(shots) - len(fewer) == len(run) - MAX_SCALE_RUN:
                length = total_length(fewer)
                fills = min(length.longest, _MAX_STRETCH * length.preferred) >= wish
                if fills and len(run) <= _MAX_RUN_TO_SHORTEN and is_better(fewer, shots, cost_of):
                    shots = fewer
                break
    return shots
