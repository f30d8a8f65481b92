"""Weighs all the ways to cut a recording into consecutive stories, and picks the best one.

This is a semi-Markov model. A partition's weight is the product of the odds of its boundaries and
of the prior probabilities of its stories' lengths.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet.boundary_scores import MAX_LOG_ODDS, BoundaryScores
from nextcut_engine.models.trunet.intervals import ScoredIntervals, crosses, expected_overlap_scores

# Story lengths are log-normal, with this standard deviation of the log.
_LOG_LENGTH_STD = 0.6
# An intro or an outro is often this short, whatever the other stories' length.
_INTRO_SECONDS = 60
_SLIVER_SECONDS = 20
_MAX_LENGTH_RATIO = 6
_CANDIDATE_SPACING_SECONDS, _MIN_CANDIDATES_PER_STORY, _MAX_CANDIDATES = 30, 5, 3000
_MAX_PROBABILITY = 0.9
# How much the boundaries' log odds count beside the prior on lengths.
_BOUNDARY_WEIGHT = 1.3
_MIN_PROPOSAL_PROBABILITY = 2e-3
_MAX_TILT_STEPS, _COUNT_TOLERANCE = 16, 0.01
_CHUNK_SIZE = 512


@dataclass(frozen=True)
class Partitions:
    """A probability distribution over the partitions of one recording."""

    # The whole seconds at which a story may start or end, from 0 to the recording's length.
    times: Ints
    # Each possible story as two indices into `times`, ordered by its end: (stories, 2).
    edges: Ints
    log_weights: Floats

    @classmethod
    def of(
        cls,
        scores: BoundaryScores,
        count: float,
        breaks: tuple[int, ...],
        boundary_weight: float = _BOUNDARY_WEIGHT,
    ) -> "Partitions":
        """Returns the distribution in which about `count` stories are expected.

        No story crosses one of the `breaks`.
        """
        times, probabilities = _candidate_boundaries(scores, count, breaks)
        mean_seconds = times[-1] / count
        longest = np.searchsorted(times, times - _MAX_LENGTH_RATIO * mean_seconds)
        edges = np.array(
            [
                (first, end)
                for end in range(1, len(times))
                for first in range(min(longest[end], end - 1), end)
            ]
        )
        edges = edges[~crosses(times[edges], np.array(breaks, int))]
        seconds = np.diff(times[edges])[:, 0]
        z_scores = np.log(seconds / mean_seconds) / _LOG_LENGTH_STD + _LOG_LENGTH_STD / 2
        prior = -(z_scores**2) / 2 - np.log(2.5 * _LOG_LENGTH_STD * seconds / mean_seconds)
        is_outer = (edges[:, 0] == 0) | (edges[:, 1] == len(times) - 1)
        prior[is_outer] = np.logaddexp(prior, -seconds / _INTRO_SECONDS)[is_outer]
        clipped = probabilities.clip(1e-6, _MAX_PROBABILITY)
        log_odds = np.append(np.log(clipped / (1 - clipped))[:-1], 0)
        partitions = cls(times, edges, prior + boundary_weight * log_odds[edges[:, 1]])
        # A constant that is added to each story's weight tilts the distribution towards the count.
        for _ in range(3):
            partitions = partitions.reweighted(1.5 * np.log(count / partitions.marginals.sum()))
        return partitions

    def reweighted(self, log_factors: Floats | float) -> "Partitions":
        """Returns the distribution with these numbers added to the stories' log weights."""
        return Partitions(self.times, self.edges, self.log_weights + log_factors)

    def with_count(self, count: float) -> "Partitions":
        """Tilts the distribution until `count` stories are expected, if the times allow that."""
        low, high, tilt = -np.inf, np.inf, 0.0
        for step in range(_MAX_TILT_STEPS):
            tilted = self.reweighted(tilt)
            shortfall = np.log(count / tilted.marginals.sum())
            if abs(shortfall) < _COUNT_TOLERANCE:
                break
            low, high = (tilt, high) if shortfall > 0 else (low, tilt)
            is_bracketed = np.isfinite(high - low)
            tilt = (low + high) / 2 if is_bracketed else tilt + np.sign(shortfall) * 2**step
        return tilted

    def of_proposals(self) -> "Partitions":
        """Returns the distribution in which only the `proposals` are possible, in their order."""
        rows = self._is_proposed
        return Partitions(self.times, self.edges[rows], self.log_weights[rows])

    @cached_property
    def marginals(self) -> Floats:
        """The probability of each possible story, by the forward-backward algorithm."""
        last = len(self.times) - 1
        before = _log_path_weights(self.edges, self.log_weights)
        order = np.argsort(-self.edges[:, 0], kind="stable")
        after = _log_path_weights(last - self.edges[order, ::-1], self.log_weights[order])[::-1]
        log_totals = before[self.edges[:, 0]] + self.log_weights + after[self.edges[:, 1]]
        return np.asarray(np.exp(log_totals - before[-1]))

    @cached_property
    def proposals(self) -> Ints:
        """The likely stories, as starts and ends in seconds, ordered by their ends.

        Those between neighbouring times are always among them, so they can tile the recording.
        """
        return np.asarray(self.times[self.edges[self._is_proposed]])

    def expected_matches(self, spans: Ints) -> Floats:
        """Returns the `_match_score` that each span can expect against the true stories."""
        stories, probabilities = self.proposals, self.marginals[self._is_proposed]
        expected = expected_overlap_scores(spans, stories, probabilities, _match_score, _CHUNK_SIZE)
        return expected.clip(0, 1)

    def best_stories(self, mean_seconds: float) -> ScoredIntervals:
        """Returns the proposals that tile the recording with the best expected F1."""
        scored = ScoredIntervals(self.proposals, self.expected_matches(self.proposals))
        gains = scored.scores - sliver_penalties(scored.spans, mean_seconds)
        true_count, f1 = self.marginals.sum(), 0.4
        # Dinkelbach's iteration: a story is worth having if it scores over half the F1.
        for _ in range(3):
            stories = scored.take(best_tiling(scored.spans, gains - f1 / 2))
            f1 = 2 * stories.scores.sum() / (len(stories.spans) + true_count)
        return stories

    @cached_property
    def _is_proposed(self) -> np.ndarray:
        is_likely = self.marginals > _MIN_PROPOSAL_PROBABILITY
        return np.asarray(is_likely | (np.diff(self.edges)[:, 0] == 1))


def _candidate_boundaries(
    scores: BoundaryScores, count: float, breaks: tuple[int, ...]
) -> tuple[Ints, Floats]:
    """Returns the times of the BAN's best peaks, and the probability of a boundary at each.

    The first and the last time are the recording's ends.
    """
    spacing = min(_CANDIDATE_SPACING_SECONDS, scores.seconds / count / _MIN_CANDIDATES_PER_STORY)
    peaks = scores.find_peaks(max(1, spacing / 4))
    if len(peaks) < count:
        peaks = np.flatnonzero(scores.boundary > -MAX_LOG_ODDS)
    peaks = peaks[np.argsort(-scores.boundary[peaks], kind="stable")]
    peaks = peaks[: min(int(scores.seconds / spacing) + 2, _MAX_CANDIDATES)]
    times = np.unique([0, *peaks, *breaks, scores.seconds])
    seconds, odds = np.arange(scores.seconds + 1), np.exp(scores.boundary.astype(float))
    # A break is certain, and would leave no probability for the rest.
    odds[scores.boundary >= MAX_LOG_ODDS] = 0
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, seconds)
    near_odds = odds * (np.abs(times[nearest] - seconds) < spacing / 2)
    probabilities = np.bincount(nearest, near_odds) * max(count - 1, 0.5) / odds.sum()
    return times, np.where(scores.boundary[times] >= MAX_LOG_ODDS, 1, probabilities)


def _match_score(ious: Floats) -> Floats:
    """Returns what a match is worth: 0 below an IoU of 0.5, and from there 0.37 rising to 1."""
    return np.asarray((ious >= 0.5) * (0.3 + 0.7 * np.minimum(2 * ious - 0.9, 1)))


def sliver_penalties(spans: Ints, mean_seconds: float) -> Floats:
    """Returns 1 for each span that is too short to be of use, and 0 for the others.

    Without this, the cheapest way to one more story would be to cut a sliver off another.
    """
    return np.asarray(np.diff(spans)[:, 0] < min(mean_seconds / 3, _SLIVER_SECONDS), float)


def best_tiling(spans: Ints, gains: Floats, count: int | None = None) -> Ints:
    """Returns the rows of the spans that tile the recording with the greatest total gain.

    The spans must be ordered by their ends. With a `count`, there are that many, or as near to
    that as the spans allow.
    """
    times, edges = np.unique(spans, return_inverse=True)
    edges = edges.reshape(-1, 2)
    bounds = np.searchsorted(edges[:, 1], np.arange(len(times) + 1))
    # With a count there is a column for each number of stories so far, and else just one.
    columns = 1 if count is None else len(times)
    totals = np.full((len(times), columns), -np.inf, np.float32)
    totals[0, 0], last_rows = 0, np.zeros(totals.shape, np.int32)
    for end in range(1, len(times)):
        rows = slice(bounds[end], bounds[end + 1])
        options = np.roll(totals[edges[rows, 0]], 1, axis=1) + gains[rows, None]
        totals[end], last_rows[end] = options.max(0), rows.start + options.argmax(0)
    possible = np.flatnonzero(np.isfinite(totals[-1]))
    column, end, chosen = possible[np.abs(possible - (count or 0)).argmin()], len(times) - 1, []
    while end:
        chosen.append(last_rows[end, column])
        end, column = edges[chosen[-1], 0], (column - 1) % columns
    return np.array(chosen[::-1])


def _log_path_weights(edges: Ints, log_weights: Floats) -> Floats:
    """Returns the log of the total weight of the paths from the first time to each time."""
    totals = np.zeros(edges[-1, 1] + 1)
    bounds = np.searchsorted(edges[:, 1], np.arange(len(totals) + 1))
    for end in range(1, len(totals)):
        rows = slice(bounds[end], bounds[end + 1])
        totals[end] = np.logaddexp.reduce(totals[edges[rows, 0]] + log_weights[rows])
    return totals
