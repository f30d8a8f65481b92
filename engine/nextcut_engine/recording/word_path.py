"""Turns Whisper's attention into word times, by the Viterbi algorithm.

The states are the words' tokens in order, with an optional gap between two words. A gap takes the
pauses, and the sounds that no token attends to, such as a filler that the text leaves out. Scores
are natural logarithms for each step of 20 ms.
"""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints

# The attention comes one step after the sound.
_LAG_STEPS = 1
_MIN_ATTENTION = 1e-3
_STEPS_PER_TOKEN = 2
_GAP_SCORE, _PAUSE_SCORE, _GAP_OPENING_COST = -6, -3, 6
# A word is likelier to start where the sound dips below that around it.
_SCORE_PER_DIP_DB, _MAX_DIP_DB, _DIP_STEPS = 0.4, 10, 7
_COST_PER_STEP_OUTSIDE = 0.4
_MAX_TAIL_STEPS = 12
_GAP = -1


def best_path(
    attention: Sequence[Floats], bounds: Floats, loudness_db: Floats, is_pause: Flags
) -> Ints | None:
    """Returns each word's first step and the step after its last, or None if they cannot all fit.

    `attention` has a (tokens, steps) array for each word. `bounds` has the steps between which each
    word is expected. It may lie outside them, at a cost.
    """
    steps = np.arange(len(loudness_db))
    if _STEPS_PER_TOKEN * sum(map(len, attention)) > len(steps):
        return None
    gap = np.where(is_pause, _PAUSE_SCORE, _GAP_SCORE)
    scores, owners = [gap], [_GAP]
    for index, (tokens, (earliest, latest)) in enumerate(zip(attention, bounds, strict=True)):
        outside = np.maximum(0, np.maximum(earliest - steps, steps - latest))
        heard = np.log(tokens.take(steps + _LAG_STEPS, axis=1, mode="clip") + _MIN_ATTENTION)
        scores += [*np.repeat(heard - _COST_PER_STEP_OUTSIDE * outside, _STEPS_PER_TOKEN, 0), gap]
        owners += [*[index] * _STEPS_PER_TOKEN * len(tokens), _GAP]
    is_gap = np.equal(owners, _GAP)
    path = np.take(owners, _viterbi(np.array(scores).T, is_gap, _dip_scores(loudness_db)))
    spoken = steps[path != _GAP]
    words = np.arange(len(attention))
    firsts = spoken[np.searchsorted(path[spoken], words)]
    lasts = spoken[np.searchsorted(path[spoken], words, "right") - 1]
    return np.column_stack([firsts, lasts + 1])


def _dip_scores(loudness_db: Floats) -> Floats:
    padded = np.pad(loudness_db, _DIP_STEPS // 2, "edge")
    around = np.convolve(padded, np.ones(_DIP_STEPS) / _DIP_STEPS, "valid")
    return np.asarray(_SCORE_PER_DIP_DB * np.clip(around - loudness_db, -_MAX_DIP_DB, _MAX_DIP_DB))


def _viterbi(scores: Floats, is_gap: Flags, start_scores: Floats) -> list[int]:
    """Returns the best state at each step. `scores` has the shape (steps, states).

    A path stays, moves on by one state, or jumps over a gap. It gains `start_scores` at the steps
    where it enters a word.
    """
    starts_word = np.roll(is_gap, 1) & ~is_gap
    jump_scores = np.where(starts_word[2:], 0, -np.inf)
    best = np.where(np.arange(len(is_gap)) < 2, scores[0], -np.inf)
    moves, options = np.zeros(scores.shape, np.int8), np.full((3, len(is_gap)), -np.inf)
    for step in range(1, len(scores)):
        options[0], options[1, 1:], options[2, 2:] = best, best[:-1], best[:-2] + jump_scores
        options[1:] += start_scores[step] * starts_word - _GAP_OPENING_COST * is_gap
        moves[step], best = options.argmax(0), options.max(0) + scores[step]
    states = [len(best) - 2 + int(best[-2:].argmax())]
    for step_moves in moves[:0:-1]:
        states.append(states[-1] - int(step_moves[states[-1]]))
    return states[::-1]


def with_tails(steps: Ints, loudness_db: Floats, pause_db: float) -> Ints:
    """Lets each word run on into the gap after it, until its sound dies away or dips.

    Attention leaves a word as soon as the word is certain, which can be before its end.
    """
    ends = []
    for end, following in zip(steps[:, 1], [*steps[1:, 0], len(loudness_db)], strict=True):
        tail = loudness_db[end : min(end + _MAX_TAIL_STEPS, following)]
        if (is_quiet := tail < pause_db).any():
            ends.append(end + is_quiet.argmax())
        else:
            ends.append(following if len(tail) < _MAX_TAIL_STEPS else end + tail.argmin())
    return np.column_stack([steps[:, 0], ends])


def attention_within(attention: Sequence[Floats], steps: Ints) -> Floats:
    """Returns the share of each word's attention that falls within its own steps."""
    shares = [
        tokens[:, first : end + _LAG_STEPS].sum(1).mean()
        for tokens, (first, end) in zip(attention, steps, strict=True)
    ]
    return np.array(shares)
