"""Proposes shorts: gives every passage of an allowed length a probability, and keeps the likely."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, Ints, prefix_sums
from nextcut_engine.models.trunet.intervals import crosses, expected_overlap_scores

# A passage matches a true one from this IoU on.
MATCHING_IOU = 0.7
# Up to the first length a passage is judged as a short, and from the second on as a whole story.
_SHORT_SECONDS, _STORY_SECONDS = 75, 240
# These were chosen on shows that the BAN had not seen.
_EDGE_WEIGHT, _LOG_LENGTH_STD = 0.9, 0.7
MAX_BOUNDARY_PROBABILITY = 0.9
# How much of a recording lies in passages that would be taken for whole stories.
STORY_COVERAGE = 0.7
_BEST_PER_EDGE = 4
_CHUNK_SIZE = 256


@dataclass(frozen=True)
class LengthRange:
    """The shortest and the longest passage that was asked for, in seconds."""

    shortest: float
    longest: float
    # The most that each passage can have, if as many are to fit as were asked for.
    room: float = np.inf

    @property
    def usual(self) -> float:
        """The length to prefer. A longer passage has more room for its payoff."""
        shortest = max(self.shortest, self.longest / 5)
        usual = min(1.45 * np.sqrt(shortest * self.longest), self.longest)
        return float(min(usual, max(self.room, self.shortest, 1)))

    @property
    def story_share(self) -> float:
        """How much such passages are like whole stories rather than shorts, from 0 to 1."""
        share = np.log(self.usual / _SHORT_SECONDS) / np.log(_STORY_SECONDS / _SHORT_SECONDS)
        return float(np.clip(share, 0, 1))


@dataclass(frozen=True)
class CutPoints:
    """The points at which one passage may end and another start, in time order."""

    # When what comes before each point ends, and when what follows it starts.
    closes_at: Floats
    opens_at: Floats
    # The log of the expected number of shorts that start at each point, and that end there.
    log_start_rates: Floats
    log_end_rates: Floats
    # The probability that two whole stories meet there.
    boundaries: Floats
    # How many seconds of the recording are expected to lie in shorts.
    short_seconds: float
    # No passage crosses one of these times.
    breaks: Ints

    def times(self, edges: Ints) -> Floats:
        """Converts pairs of points to the start and the end of what lies between them."""
        return np.stack([self.opens_at[edges[:, 0]], self.closes_at[edges[:, 1]]], 1)


@dataclass(frozen=True)
class Proposals:
    """Passages of one recording, ordered by their starts."""

    # The points at which each starts and ends: (proposals, 2).
    edges: Ints
    # The log probability that it is a true short, to the very sentence.
    log_probabilities: Floats
    # The expected number of true shorts that it matches.
    matches: Floats

    def take(self, rows: np.ndarray) -> "Proposals":
        """Returns the proposals that these indices or this mask select."""
        return Proposals(self.edges[rows], self.log_probabilities[rows], self.matches[rows])


def propose(points: CutPoints, lengths: LengthRange) -> Proposals:
    """Returns the likeliest few passages from each point and up to each point, and the shortest."""
    edges = _allowed_edges(points, lengths)
    if not len(edges):
        return Proposals(edges, np.zeros(0), np.zeros(0))
    spans = points.times(edges)
    log_weights = _log_weights(points, edges, lengths)
    # Together, the passages cover as much time as the shorts are expected to.
    log_seconds = np.logaddexp.reduce(log_weights + np.log(np.diff(spans)[:, 0] + 1))
    log_probabilities = log_weights - log_seconds + np.log(points.short_seconds + 1)
    is_kept = np.diff(edges[:, 0], prepend=-1) > 0
    for point in edges.T:
        order = np.lexsort([-log_weights, point])
        ranks = np.arange(len(order)) - np.searchsorted(point[order], point[order])
        is_kept[order[ranks < _BEST_PER_EDGE]] = True
    log_probabilities = log_probabilities[is_kept]
    matches = _expected_matches(spans[is_kept], np.exp(log_probabilities))
    return Proposals(edges[is_kept], log_probabilities, matches)


def _allowed_edges(points: CutPoints, lengths: LengthRange) -> Ints:
    """Returns every pair of points that is an allowed length apart, with no break between."""
    rows = np.arange(len(points.opens_at))
    # Subtitles may overlap, so that the times do not quite rise.
    closes_at = np.maximum.accumulate(points.closes_at)
    firsts = np.maximum(closes_at.searchsorted(points.opens_at + lengths.shortest), rows + 1)
    counts = (closes_at.searchsorted(points.opens_at + lengths.longest, "right") - firsts).clip(0)
    ends = np.arange(counts.sum()) + np.repeat(firsts - np.cumsum(counts) + counts, counts)
    edges = np.stack([np.repeat(rows, counts), ends], 1)
    return edges[~crosses(points.times(edges), points.breaks)]


def _log_weights(points: CutPoints, edges: Ints, lengths: LengthRange) -> Floats:
    """Weighs each passage by its two edges, its length, and the stories' boundaries inside it."""
    first, end = edges.T
    seconds = np.diff(points.times(edges))[:, 0].clip(0.1)
    length_prior = -((np.log(seconds / lengths.usual) / _LOG_LENGTH_STD) ** 2) / 2
    unbroken = prefix_sums(np.log1p(-points.boundaries))
    return np.asarray(
        _EDGE_WEIGHT * (points.log_start_rates[first] + points.log_end_rates[end])
        + (unbroken[end] - unbroken[first + 1])
        + length_prior
    )


def _expected_matches(spans: Floats, probabilities: Floats) -> Floats:
    """Sums, for each span, the probabilities of the spans that it matches."""
    spans = spans.astype(np.float32)
    return expected_overlap_scores(
        spans, spans, probabilities, lambda ious: ious >= MATCHING_IOU, _CHUNK_SIZE
    )
