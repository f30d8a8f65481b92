"""Breaks up the long runs of one scale in a row of shots, by moving shots within their sections."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise, product
from typing import Protocol, TypeVar

from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.next_shot.sequence_terms import MAX_SCALE_RUN
from nextcut_proto.values import Scale

# Only so many shots, the nearest, are tried for a run.
_MAX_SOURCES = 6


class ShotInRow(Protocol):
    """A shot of a draft or of a fill."""

    @property
    def trimmed(self) -> TrimmedShot:
        """What it shows."""

    @property
    def section(self) -> object:
        """What it shares with the shots among which it may move."""

    @property
    def is_fixed(self) -> bool:
        """Whether it is never moved."""

    @property
    def keeps_opening(self) -> bool:
        """Whether it stays the first of its section, if it is."""


Shot = TypeVar("Shot", bound=ShotInRow)
Cost = Callable[[list[Shot]], tuple[int, int]]


def spread_scales(shots: list[Shot]) -> list[Shot]:
    """Moves shots within their sections, so that as few as possible are in too long a run.

    Fixed shots and the closing shot keep their order, and no jump cut is made.
    """
    return move_shots(shots, lambda tried: cost_of(tried)[::-1])


def move_shots(shots: list[Shot], cost: Cost[Shot]) -> list[Shot]:
    """Moves shots into the long runs for as long as that lowers the cost."""
    while True:
        moves = (
            tried
            for run in long_runs(shots)
            for tried in sorted((_moved(shots, *move) for move in _moves(shots, run)), key=cost)
        )
        if (better := next((m for m in moves if is_better(m, shots, cost)), None)) is None:
            return shots
        shots = better


def long_runs(shots: list[Shot]) -> list[range]:
    """Returns the indices of each run of one scale that is too long."""
    runs, start = [], 0
    for _, run in groupby(shot.trimmed.candidate.scale for shot in shots):
        runs.append(range(start, start := start + len(list(run))))
    return [run for run in runs if len(run) > MAX_SCALE_RUN]


def _moves(shots: list[Shot], run: range) -> Iterator[tuple[int, int]]:
    """Yields where a shot of another scale could be taken from and put, to break up a run."""
    scale = shots[run.start].trimmed.candidate.scale
    for section, places in groupby(run, lambda index: shots[index].section):
        first, *_, last = [*places] * 2
        wanted = run.start + MAX_SCALE_RUN, run.stop - MAX_SCALE_RUN, (run.start + run.stop) // 2
        # Each is the index of the shot that it would play before.
        targets = sorted({min(max(target, first), last + 1) for target in wanted})
        sources = [
            index
            for index, shot in enumerate(shots)
            if shot.section == section and shot.trimmed.candidate.scale != scale
            if is_movable(shots, index)
        ]
        sources.sort(key=lambda index: abs(2 * index - first - last))
        for source, target in product(sources[:_MAX_SOURCES], targets):
            is_taken = target == first and _must_open(shots, first)
            yield source, min(target + is_taken, len(shots) - 1)


def _moved(shots: list[Shot], source: int, target: int) -> list[Shot]:
    moved = [*shots[:source], *shots[source + 1 :]]
    moved.insert(target - (source < target), shots[source])
    return moved


def is_movable(shots: list[Shot], index: int) -> bool:
    """Returns whether a shot may be taken from its place."""
    return not (shots[index].is_fixed or index == len(shots) - 1 or _must_open(shots, index))


def _must_open(shots: list[Shot], index: int) -> bool:
    """Returns whether a shot opens its section, and must go on doing so."""
    shot = shots[index]
    is_first = index == 0 or shots[index - 1].section != shot.section
    return is_first and shot.keeps_opening


def is_better(tried: list[Shot], shots: list[Shot], cost: Cost[Shot]) -> bool:
    """Returns whether a change lowers the cost, and adds no jump cut."""
    return cost(tried) < cost(shots) and _jump_cuts(tried) <= _jump_cuts(shots)


def cost_of(shots: list[Shot]) -> tuple[int, int]:
    """Returns how many sections open close, and the sum of the squares of the runs' excess."""
    openings = (next(section) for _, section in groupby(shots, lambda shot: shot.section))
    close = sum(shot.trimmed.candidate.scale < Scale.FULL for shot in openings)
    return close, sum((len(run) - MAX_SCALE_RUN) ** 2 for run in long_runs(shots))


def _jump_cuts(shots: list[Shot]) -> int:
    return sum(first.trimmed.is_same_take(second.trimmed) for first, second in pairwise(shots))
