"""Groups shots into scenes by time, place and look, and puts the scenes in order.

First, what one camera filmed without a break becomes a run. Then runs are clustered, which joins
those of other cameras and those of files without a date. The order is that of filming where that is
known. Elsewhere it keeps similar scenes together, so a place that is split in two is not left and
returned to.
"""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Floats, Ints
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
    distances = _run_distances(runs, looks, whereabouts)
    groups = split_line(line_up(distances), distances, _SAME_SCENE)
    scenes = [np.concatenate([runs[run] for run in group]) for group in groups]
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
    # By first appearance, because the clocks' numbers are arbitrary.
    for clock in dict.fromkeys(clocks.tolist()):
        rows = np.flatnonzero(clocks == clock)
        rows = rows[np.argsort(seconds[rows], kind="stable")]
        runs += np.split(rows, [at for at in range(1, len(rows)) if is_break(rows, at)])
    return runs


def _run_distances(runs: Sequence[Ints], looks: Floats, whereabouts: Whereabouts) -> Floats:
    """Returns how unlikely each pair of runs is to be one scene."""
    means = np.array([looks[run].mean(axis=0) for run in runs])
    firsts, lasts = ([run[end] for run in runs] for end in (0, -1))
    seconds, clocks = whereabouts.times.seconds, whereabouts.times.clocks()[firsts]
    gaps = seconds[firsts][:, None] - seconds[lasts]
    gaps = np.maximum(gaps, gaps.T)
    is_dated = whereabouts.is_dated[firsts]
    metres = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in whereabouts.locations[firsts].T))
    is_near = (metres < _NEAR_METRES) | ((gaps < _NEAR_SECONDS) & np.outer(is_dated, is_dated))
    # Another camera's clock may be wrong, so only a run's own clock can set it apart.
    is_same_clock = clocks[:, None] == clocks
    is_apart = (metres > _FAR_METRES) | (is_same_clock & (gaps > _NEAR_SECONDS))
    distances = look_distances(means, means) - _NEAR_BONUS * (is_near & ~is_same_clock)
    return np.asarray(distances + _APART * is_apart, np.float32)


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
