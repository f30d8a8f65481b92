"""Generates temporal proposals, the intervals that may be stories, from the BAN's scores.

Each function returns starts and exclusive ends in whole seconds, with shape (proposals, 2).
"""

from itertools import pairwise

import numpy as np

from nextcut_engine.arrays import Flags, Ints, true_runs
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores

_MERGE_SECONDS = 5
# A peak counts as a boundary above these log odds, which assume one in every seven seconds.
_MIN_BOUNDARY_LOG_ODDS = 0.0
# TAG's watershed levels, given as the number of boundaries for each typical story length.
_TAG_LEVELS = (0.35, 0.6, 1, 1.5, 2.2, 3.2)
_TAG_FRAGMENTS = 3
# At least this fraction of a proposal must lie within a story.
_TAG_TOLERANCE = 0.7


def from_ban(scores: BoundaryScores) -> Ints:
    """Returns the paper's proposals: the dilated merge of the seconds that lie within a story."""
    peaks = scores.find_peaks(scores.typical_seconds / 4)
    return dilated_merge(
        scores.background < 0.5, peaks[scores.boundary[peaks] > _MIN_BOUNDARY_LOG_ODDS]
    )


def dilated_merge(in_story: Flags, boundaries: Ints) -> Ints:
    """Finds the runs of `in_story`, and merges them over short gaps but never over a boundary."""
    spans: list[list[int]] = []
    for first, last in pairwise([0, *np.sort(boundaries).tolist(), len(in_story)]):
        joinable = False
        for start, end in true_runs(in_story[first:last]):
            if joinable and first + start - spans[-1][1] <= _MERGE_SECONDS:
                spans[-1][1] = first + end
            else:
                spans.append([first + start, first + end])
            joinable = True
    return np.array(spans, int).reshape(-1, 2)


def from_tag(scores: BoundaryScores) -> Ints:
    """Returns proposals by temporal actionness grouping (TAG).

    At each level, the recording is split into fragments at its strongest boundaries. Each fragment
    is proposed alone and together with the next one or two, unless too much of that is background.
    A short recording is also proposed whole.
    """
    peaks = scores.find_peaks(scores.tolerance_seconds)
    spans = {(0, scores.seconds)} if scores.seconds < 4 * scores.typical_seconds else set()
    for threshold in (0.5, 0.9):
        in_story = scores.background < threshold
        story_seconds_before = np.concatenate([[0], np.cumsum(in_story)])
        for level in _TAG_LEVELS:
            count = round(level * (scores.seconds / scores.typical_seconds + 1))
            fragments = dilated_merge(in_story, peaks[:count]).tolist()
            for index, (start, _) in enumerate(fragments):
                for _, end in fragments[index : index + _TAG_FRAGMENTS]:
                    if story_seconds_before[end] - story_seconds_before[start] >= _TAG_TOLERANCE * (
                        end - start
                    ):
                        spans.add((start, end))
    return np.array(sorted(spans), int).reshape(-1, 2)


def from_both(scores: BoundaryScores) -> Ints:
    """Returns the union of the BAN's and TAG's proposals, sorted."""
    return np.unique(np.vstack([from_ban(scores), from_tag(scores)]), axis=0)


def with_sections(scores: BoundaryScores, breaks: tuple[int, ...]) -> Ints:
    """Returns `from_both` and each section between two breaks, so that none lacks a proposal.

    A section that is mostly background is not proposed.
    """
    sections = [
        section
        for section in pairwise([0, *breaks, scores.seconds])
        if scores.background[slice(*section)].mean() < 0.5
    ]
    return np.unique(np.vstack([from_both(scores), *sections]), axis=0)
