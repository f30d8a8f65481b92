"""Breaks up the long runs of one scale that picking one section after another has left."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise, product

from nextcut_engine.draft.picking import ShotPicker, Slot
from nextcut_engine.draft.planned_shots import PlannedShot, total_length
from nextcut_engine.draft.sections import Section
from nextcut_engine.draft.terms import Role
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.sequence_terms import MAX_SCALE_RUN
from nextcut_proto.values import Scale

# Only so many shots, the nearest, are tried for a run.
_MAX_SOURCES = 6
# A shot is dropped only from a run this short, and from a section with more shots than this.
_MAX_RUN_TO_SHORTEN, _MIN_SECTION_SHOTS = MAX_SCALE_RUN + 2, 2
# For a shot that is dropped or added, the others are stretched or shortened by no more than this.
_MAX_STRETCH = 1.25

Shots = list[PlannedShot]
Cost = Callable[[Shots], tuple[int, int]]


def break_runs(picker: ShotPicker, shots: Shots, wish: float) -> Shots:
    """Returns a draft's shots after moving, adding and dropping some.

    Only where none of that helps does a section open on a close shot.
    """
    shots = _add_other_scales(picker, _spread(shots, _cost), wish)
    return spread_scales(_shorten_runs(shots, wish))


def spread_scales(shots: Shots) -> Shots:
    """Moves shots within their sections, so that as few as possible are in too long a run.

    Speech, pinned shots and the closing shot keep their order, and no jump cut is made.
    """
    return _spread(shots, lambda tried: _cost(tried)[::-1])


def _spread(shots: Shots, cost: Cost) -> Shots:
    while True:
        moves = (
            tried
            for run in _long_runs(shots)
            for tried in sorted((_moved(shots, *move) for move in _moves(shots, run)), key=cost)
        )
        if (better := next((m for m in moves if _is_better(m, shots, cost)), None)) is None:
            return shots
        shots = better


def _add_other_scales(picker: ShotPicker, shots: Shots, wish: float) -> Shots:
    """Breaks up runs with unused takes from their sections, as far as there is time for them."""
    has_none: set[tuple[Section, Scale]] = set()
    while True:
        places = (
            (index, shots[index].section, shots[index].moment.candidate.scale)
            for run in _long_runs(shots)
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
        more = _spread([*shots[:at], *found, *shots[at:]], _cost)
        if found and _is_better(more, shots, _cost):
            shots = more
        else:
            has_none.add((section, scale))


def _shorten_runs(shots: Shots, wish: float) -> Shots:
    """Drops a shot or two from runs that are just too long, if the others can take their time."""
    for run in reversed(_long_runs(shots)):
        fewer = shots
        for index in sorted(run, key=lambda index: shots[index].moment.length.longest):
            shot = shots[index]
            size = sum(other.section is shot.section for other in fewer)
            is_spare = _is_movable(shots, index) and shots[index - 1].section is shot.section
            if is_spare and size > _MIN_SECTION_SHOTS and not shot.moment.candidate.match:
                fewer = [other for other in fewer if other is not shot]
            if len(shots) - len(fewer) == len(run) - MAX_SCALE_RUN:
                length = total_length(fewer)
                fills = min(length.longest, _MAX_STRETCH * length.preferred) >= wish
                if fills and len(run) <= _MAX_RUN_TO_SHORTEN and _is_better(fewer, shots, _cost):
                    shots = fewer
                break
    return shots


def _long_runs(shots: Shots) -> list[range]:
    runs, start = [], 0
    for _, run in groupby(shot.moment.candidate.scale for shot in shots):
        runs.append(range(start, start := start + len(list(run))))
    return [run for run in runs if len(run) > MAX_SCALE_RUN]


def _moves(shots: Shots, run: range) -> Iterator[tuple[int, int]]:
    """Yields where a shot of another scale could be taken from and put, to break up a run."""
    scale = shots[run.start].moment.candidate.scale
    for section, places in groupby(run, lambda index: shots[index].section):
        first, *_, last = [*places] * 2
        wanted = run.start + MAX_SCALE_RUN, run.stop - MAX_SCALE_RUN, (run.start + run.stop) // 2
        # Each is the index of the shot that it would play before.
        targets = sorted({min(max(target, first), last + 1) for target in wanted})
        sources = [
            index
            for index, shot in enumerate(shots)
            if shot.section is section and shot.moment.candidate.scale != scale
            if _is_movable(shots, index)
        ]
        sources.sort(key=lambda index: abs(2 * index - first - last))
        for source, target in product(sources[:_MAX_SOURCES], targets):
            is_taken = target == first and _must_open(shots, first)
            yield source, min(target + is_taken, len(shots) - 1)


def _moved(shots: Shots, source: int, target: int) -> Shots:
    moved = [*shots[:source], *shots[source + 1 :]]
    moved.insert(target - (source < target), shots[source])
    return moved


def _is_movable(shots: Shots, index: int) -> bool:
    moment = shots[index].moment
    return not (moment.speaks or moment.pin or index == len(shots) - 1 or _must_open(shots, index))


def _must_open(shots: Shots, index: int) -> bool:
    """Returns whether a shot opens its section because it is pinned or is the best match."""
    shot = shots[index]
    is_first = index == 0 or shots[index - 1].section is not shot.section
    return is_first and bool(shot.moment.pin or shot.moment.candidate.match)


def _is_better(tried: Shots, shots: Shots, cost: Cost) -> bool:
    return cost(tried) < cost(shots) and _jump_cuts(tried) <= _jump_cuts(shots)


def _cost(shots: Shots) -> tuple[int, int]:
    """Returns how many sections open close, and the sum of the squares of the runs' excess."""
    openings = (next(section) for _, section in groupby(shots, lambda shot: shot.section))
    close = sum(shot.moment.candidate.scale < Scale.FULL for shot in openings)
    return close, sum((len(run) - MAX_SCALE_RUN) ** 2 for run in _long_runs(shots))


def _jump_cuts(shots: Shots) -> int:
    return sum(first.moment.is_same_take(second.moment) for first, second in pairwise(shots))
