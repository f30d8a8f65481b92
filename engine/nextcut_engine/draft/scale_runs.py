"""Breaks up long runs of one scale that picking one shot after another has left."""

from collections.abc import Sequence
from itertools import groupby, pairwise, permutations

from nextcut_engine.draft.moment import Moment
from nextcut_engine.next_shot.sequence_terms import MAX_SCALE_RUN
from nextcut_proto.values import Scale


def spread_scales(moments: Sequence[Moment], before: Sequence[Moment], is_last: bool) -> list[int]:
    """Returns an order for a section's moments, with as few as possible in too long a run.

    The opening shot, the draft's closing one and all speech stay in their order, and no jump cut is
    made. `before` are the draft's earlier moments.
    """
    order = list(range(len(moments)))
    movable = range(1, len(order) - is_last)

    def faults(tried: Sequence[int]) -> tuple[int, int]:
        shots = [moments[index] for index in tried]
        scales = [moment.candidate.scale for moment in (*before, *shots)]
        # The next scene is established by a long shot.
        scales += [Scale.LONG] * (not is_last)
        runs = (len(list(run)) for _, run in groupby(scales))
        jumps = sum(first.is_same_take(second) for first, second in pairwise(shots))
        return jumps, sum(max(0, run - MAX_SCALE_RUN) ** 2 for run in runs)

    while faults(order)[1]:
        moves = []
        for source, target in permutations(movable, 2):
            index = order[source]
            # Only a shot that differs from where it goes can break a run there.
            differs = moments[index].candidate.scale != moments[order[target]].candidate.scale
            if differs and not moments[index].speaks and not moments[index].pin:
                moved = [*order[:source], *order[source + 1 :]]
                moved.insert(target, index)
                moves.append((faults(moved), abs(source - target), moved))
        if not moves or min(moves)[0] >= faults(order):
            break
        order = min(moves)[2]
    return order
