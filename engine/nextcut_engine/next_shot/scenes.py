"""Groups shots into scenes by time, place and look, and puts the scenes in order.

First, what one camera filmed without a break becomes a run. Then runs are clustered, which joins
those of other cameras and those of files without a date. The order is that of filming where that is
known. Elsewhere it keeps similar scenes together, so a place that is split in two is not left and
returned to.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.next_shot.seriation import line_up, split_line
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.whereabouts import Whereabouts

# By `look_distances`, two shots of a film's scene are typically 0.6 apart, and others 0.85.
_SAME_SCENE = 0.75
_COLOUR_WEIGHT = 0.4
# A camera that rests for this many seconds is in a new scene, whatever it then sees.
_BREAK_SECONDS = 30 * 60
_NEAR_SECONDS = 5 * 60
_NEAR_METRES, _FAR_METRES = 100, 1000
# How much closer two shots count if they were filmed near each other, in time or in place.
_NEAR_BONUS = 0.15
# Added to the distance of what must be separate scenes.
_APART = 1.0
# A file that is no longer than this shows one place.
_ONE_PLACE_SECONDS = 45
# A break in look is judged by this many shots on each side.
_LOOK_SHOTS = 3
# Clustering compares every pair. Of more runs than this, the rest join the one that is nearest.
_MAX_CLUSTERED = 2000


def looks_of(shots: Sequence[ShotFeatures]) -> Floats:
    """Returns a vector for each shot's content, hues and colours. A group's is their mean."""
    histograms = [np.append(shot.coarse_hue, _colour_histogram(shot.layout)) for shot in shots]
    parts = [shot.embedding for shot in shots], np.sqrt(_COLOUR_WEIGHT * np.array(histograms))
    return np.hstack(parts, dtype=np.float32)


def look_distances(first: Floats, second: Floats) -> Floats:
    """Returns how unlike each of some looks is to each of some others. Equal shots are at 0."""
    return 1 + 2 * _COLOUR_WEIGHT - first @ second.T


def _colour_histogram(layout: Floats) -> Floats:
    """Returns a histogram of a layout's colours, with four levels a channel."""
    bins = (layout.reshape(-1, 3) // 64).astype(int) @ [16, 4, 1]
    return np.bincount(bins, minlength=64) / len(bins)


def find_scenes(shots: Sequence[ShotFeatures], whereabouts: Whereabouts) -> list[Ints]:
    """Returns the scenes in order, each as the indices of its shots."""
    looks = looks_of(shots)
    runs = _find_runs(shots, looks, whereabouts)
    described = _Runs.of(runs, looks, whereabouts)
    leaders = np.rint(np.linspace(0, len(runs) - 1, min(len(runs), _MAX_CLUSTERED))).astype(int)
    distances = described.distances(leaders, leaders)
    groups = split_line(line_up(distances), distances, _SAME_SCENE)
    followers = described.nearest_among(leaders)
    scenes = [
        np.concatenate([runs[run] for leader in group for run in followers[leader]])
        for group in groups
    ]
    # Either direction would do, so go from light to dark, as a day does.
    first, last = (np.mean([shots[row].layout for row in scenes[end]]) for end in (0, -1))
    return _in_filming_order(scenes if first >= last else scenes[::-1], whereabouts)


def _find_runs(
    shots: Sequence[ShotFeatures], looks: Floats, whereabouts: Whereabouts
) -> list[Ints]:
    """Splits each clock's shots, in the order of filming, wherever a new scene starts."""
    seconds, clocks = whereabouts.times.seconds, whereabouts.times.clocks()

    def is_break(rows: Ints, position: int) -> bool:
        before, after = rows[position - 1], rows[position]
        media = shots[after].media
        if shots[before].media.sha256 == media.sha256 and media.info.duration <= _ONE_PLACE_SECONDS:
            return False
        gap = seconds[after] - seconds[before]
        metres = np.linalg.norm(whereabouts.locations[after] - whereabouts.locations[before])
        if gap > _BREAK_SECONDS or metres > _FAR_METRES:
            return True
        sides = rows[max(0, position - _LOOK_SHOTS) : position], rows[position:][:_LOOK_SHOTS]
        nearest = look_distances(looks[sides[0]], looks[sides[1]]).min()
        return bool(nearest - _NEAR_BONUS * (metres < _NEAR_METRES) > _SAME_SCENE)

    runs: list[Ints] = []
    order = np.lexsort((seconds, clocks))
    by_clock = np.split(order, 1 + np.flatnonzero(np.diff(clocks[order])))
    # By first appearance, because the clocks' numbers are arbitrary.
    for rows in sorted(by_clock, key=np.min):
        runs += np.split(rows, [at for at in range(1, len(rows)) if is_break(rows, at)])
    return runs


@dataclass(frozen=True)
class _Runs:
    """What is compared of some runs. Every field has one entry for each."""

    looks: Floats
    starts: Floats
    ends: Floats
    clocks: Ints
    is_dated: Flags
    locations: Floats

    @classmethod
    def of(cls, runs: Sequence[Ints], looks: Floats, whereabouts: Whereabouts) -> "_Runs":
        firsts, lasts = ([run[end] for run in runs] for end in (0, -1))
        return cls(
            np.array([looks[run].mean(axis=0) for run in runs]),
            whereabouts.times.seconds[firsts],
            whereabouts.times.seconds[lasts],
            whereabouts.times.clocks()[firsts],
            whereabouts.is_dated[firsts],
            whereabouts.locations[firsts],
        )

    def distances(self, rows: Ints, columns: Ints) -> Floats:
        """Returns how unlikely each of some runs is to be one scene with each of some others."""
        gaps = np.maximum(
            self.starts[rows, None] - self.ends[columns],
            self.starts[columns] - self.ends[rows, None],
        )
        metres = np.sqrt(sum((axis[rows, None] - axis[columns]) ** 2 for axis in self.locations.T))
        are_dated = np.outer(self.is_dated[rows], self.is_dated[columns])
        is_near = (metres < _NEAR_METRES) | ((gaps < _NEAR_SECONDS) & are_dated)
        # Another camera's clock may be wrong, so only a run's own clock can set it apart.
        is_same_clock = self.clocks[rows, None] == self.clocks[columns]
        is_apart = (metres > _FAR_METRES) | (is_same_clock & (gaps > _NEAR_SECONDS))
        distances = look_distances(self.looks[rows], self.looks[columns])
        distances -= _NEAR_BONUS * (is_near & ~is_same_clock)
        return np.asarray(distances + _APART * is_apart, np.float32)

    def nearest_among(self, leaders: Ints) -> list[list[int]]:
        """Returns each of the leaders, followed by the other runs that are nearest to it."""
        followers = [[leader] for leader in leaders.tolist()]
        others = np.setdiff1d(np.arange(len(self.looks)), leaders)
        for start in range(0, len(others), _MAX_CLUSTERED):
            rows = others[start : start + _MAX_CLUSTERED]
            for run, nearest in zip(
                rows, self.distances(rows, leaders).argmin(axis=1), strict=True
            ):
                followers[nearest].append(int(run))
        return followers


def _in_filming_order(scenes: Sequence[Ints], whereabouts: Whereabouts) -> list[Ints]:
    """Sorts the scenes whose time is known. Each of the others stays beside its neighbour."""
    seconds, clocks = whereabouts.times.seconds, whereabouts.times.clocks()
    # A scene takes its time from the camera that has filmed the most.
    trust = np.bincount(clocks)[clocks] + len(clocks) * whereabouts.is_dated
    timed = [scene[clocks[scene] == clocks[scene[trust[scene].argmax()]]] for scene in scenes]
    scene_clocks = [int(clocks[rows[0]]) for rows in timed]
    keys = {}
    for position, (rows, clock) in enumerate(zip(timed, scene_clocks, strict=True)):
        if whereabouts.is_dated[rows[0]]:
            keys[position] = 0, float(np.median(seconds[rows]))
        elif scene_clocks.count(clock) > 1:
            # The scenes of a long file without a date are in order only among themselves.
            keys[position] = 1 + scene_clocks.index(clock), float(np.median(seconds[rows]))
    if not keys:
        return list(scenes)

    def key_of(position: int) -> tuple[int, float]:
        return keys[min(keys, key=lambda known: abs(known - position))]

    return [scenes[position] for position in sorted(range(len(scenes)), key=key_of)]
