"""Moves a draft's cuts onto beats, as far as the lengths of its shots allow.

It finds the best cuts for the whole draft at once, since one that moves changes two shots.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.music.metre import Stress
from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.planning import Stretch

# A `Stress`, or `OWN_ENDING`, by frame of the draft.
Beats = Mapping[int, int]
OWN_ENDING = max(Stress) + 1

# By stress: what a cut there costs, and what it costs to end the draft there.
_CUT_COSTS, _OFF_BEAT_COST = (1.2, 0.8, 0.4, 0, 0), 10
_END_COSTS, _OFF_BEAT_END_COST = (5, 4.5, 4, 1, -10), 6
# For a shot that becomes e times as long or as short as it was planned.
_LENGTH_COST = 5
# For each second between the draft's end and the wish, and for an end that is out of its reach.
_MISS_COST, _SHORT_COST = 1, 3 * _OFF_BEAT_COST
# In seconds: how far any cut may move, and how far the draft's end may be from the wish.
_REACH, _END_REACH = 4, 0.95
# A new line's picture may come early, but hardly later than its words.
_LINE_REACH = -0.6, 0.25
# Off the beats, cuts are tried about this many times a second.
_TRIES_PER_SECOND = 25


def cut_on_beats(
    stretches: Sequence[Stretch],
    cuts: Sequence[Fraction],
    beats: Beats,
    rate: Fraction,
    may_end_early: bool,
) -> list[Fraction]:
    """Returns the time at which each shot ends, given those at which it would without music."""
    moments = [shot.moment for stretch in stretches for shot in stretch.shots]
    planned = [0, *(round(cut * rate) for cut in cuts)]
    windows = _windows(stretches, cuts, may_end_early)
    on_beats = np.array(sorted(beats))
    options: list[Ints] = [np.zeros(1, int)]
    origins, totals = [], np.zeros(1)
    for index, (moment, window) in enumerate(zip(moments, windows, strict=True)):
        frames = _frames_to_try(planned[index + 1], window, on_beats, rate)
        is_last = index == len(moments) - 1
        table, off_beat = (
            (_END_COSTS, _OFF_BEAT_END_COST) if is_last else (_CUT_COSTS, _OFF_BEAT_COST)
        )
        lengths = frames - options[-1][:, None]
        costs = _length_costs(moment, lengths, planned[index + 1] - planned[index], rate)
        costs += totals[:, None] + [table[beats[f]] if f in beats else off_beat for f in frames]
        options.append(frames)
        origins.append(costs.argmin(axis=0))
        totals = costs.min(axis=0)
    misses = np.abs(options[-1] / float(rate) - float(stretches[-1].end))
    totals += _MISS_COST * misses + _SHORT_COST * (misses > _END_REACH)
    chosen, choice = [], totals.argmin()
    for frames, origin in zip(options[:0:-1], origins[::-1], strict=True):
        chosen.append(int(frames[choice]) / rate)
        choice = origin[choice]
    return chosen[::-1]


def _windows(
    stretches: Sequence[Stretch], cuts: Sequence[Fraction], may_end_early: bool
) -> list[tuple[float, float]]:
    """Returns the earliest and the latest time of each cut."""
    windows = [(float(cut) - _REACH, float(cut) + _REACH) for cut in cuts]
    for last in np.cumsum([len(stretch.shots) for stretch in stretches]) - 1:
        windows[last] = float(cuts[last]) + _LINE_REACH[0], float(cuts[last]) + _LINE_REACH[1]
    end, wish = float(cuts[-1]), float(stretches[-1].end)
    # A draft that is short anyway can as well go back to the end of a phrase.
    early = end - _REACH if end < wish - _END_REACH else wish - _END_REACH
    windows[-1] = early if may_end_early else end, wish + _END_REACH
    return windows


def _frames_to_try(planned: int, window: tuple[float, float], beats: Ints, rate: Fraction) -> Ints:
    """Returns the beats and some other frames in a window. The planned one is always possible."""
    first, last = (time * float(rate) for time in window)
    reach, step = round(_REACH * rate), max(1, round(rate / _TRIES_PER_SECOND))
    frames = np.union1d(
        np.arange(planned - reach, planned + reach, step),
        beats[np.abs(beats - planned) <= reach],
    )
    return np.union1d(frames[(first <= frames) & (frames <= last)], [planned])


def _length_costs(moment: Moment, lengths: Ints, planned: int, rate: Fraction) -> Floats:
    # Planning counted only the whole beats in the moment, which frames do not divide evenly.
    fewest, most = replace(moment.length, longest=float(moment.span.duration)).frames(rate)
    costs = _LENGTH_COST * np.log(np.maximum(lengths, 1) / planned) ** 2
    return np.where((min(fewest, planned) <= lengths) & (lengths <= most), costs, np.inf)
