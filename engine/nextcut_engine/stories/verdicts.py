"""Puts what the networks found in a short into two numbers and plain words."""

import numpy as np

from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts_ranking import RankedShorts
from nextcut_proto.values import ShortsVerdict

# On other shows, 9 in 10 openings above the first value could be followed, and 4 in 10 below the
# second.
_CLEAR_START, _DOUBTFUL_START = 0.7, 0.35
# The chance that a short ends on that very sentence. For a random one it is about 0.03.
_CLEAR_END, _DOUBTFUL_END = 0.2, 0.07
# The log of that chance gives the logit that the ending sounds finished. See docs/models.md.
_ENDING_SLOPE, _ENDING_BIAS = 0.74, 2.09
_NEW_TOPIC = 0.1
# The share of the recording's proposals that a short must be more interesting than.
_STRIKING_QUANTILE = 0.85
_APPLAUSE_SECONDS = 3


def verdict_on(ranked: RankedShorts, sentences: SentenceScores, row: int) -> ShortsVerdict:
    """Judges one proposal. The reasons say what speaks for it, and then what to check in it."""
    assert ranked.interest is not None
    points, (first, end) = ranked.points, ranked.edges[row]
    opening, closing = sentences.openings(ranked.edges[[row]])[0], np.exp(points.log_end_rates[end])
    asks = sentences.text.is_question[slice(*sentences.gaps.next_sentence[[first, end]])][:2].any()
    applause, last_second = sentences.streams.applause, int(points.closes_at[end])
    reasons = {
        "Opens with a question": opening >= _DOUBTFUL_START and asks,
        "Starts clearly": opening >= _CLEAR_START and not asks,
        "Takes up a new topic": first > 0 and points.boundaries[first] >= _NEW_TOPIC,
        "Finishes its point": closing >= _CLEAR_END,
        "Ends before the topic changes": points.boundaries[end] >= _NEW_TOPIC
        and end + 1 < len(points.boundaries),
        "Ends on applause": applause is not None
        and applause[last_second : last_second + _APPLAUSE_SECONDS].any(),
        "Among the most interesting parts": ranked.interest[row]
        > np.quantile(ranked.interest, _STRIKING_QUANTILE),
        "Check the start: it may need what came before": opening < _DOUBTFUL_START,
        "Check the end: the thought may go on": closing < _DOUBTFUL_END,
    }
    ending = 1 / (1 + np.exp(-_ENDING_SLOPE * points.log_end_rates[end] - _ENDING_BIAS))
    return ShortsVerdict(
        stands_alone=float(opening * ending),
        interest=float(ranked.interest[row]),
        reasons=tuple(reason for reason, holds in reasons.items() if holds),
    )
