"""Scores every proposal of one recording, whether it is talk or has no speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet.boundary_constraints import allowed_seconds
from nextcut_engine.models.trunet.ff_lstm import ProposalOutputs
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.sentence_network import SentenceBatch
from nextcut_engine.models.trunet.shorts.ban import HIGHLIGHT
from nextcut_engine.models.trunet.shorts.network import ShortsNet
from nextcut_engine.models.trunet.shorts.proposals import (
    MAX_BOUNDARY_PROBABILITY,
    STORY_COVERAGE,
    CutPoints,
    LengthRange,
    propose,
)
from nextcut_engine.models.trunet.shorts.scoring import score_proposals
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.talk import TalkDetector

# The silence that snapping adds around a passage of speech.
_PADDING_SECONDS = 0.4
_MAX_REACTION_SECONDS = 10
# With more weight on the second look, good first words win over a good passage.
_OPENING_WEIGHT = 0.25
# Without speech, a passage has about this many points to choose its edges from.
_POINTS_PER_PASSAGE = 60
_SCENE_EDGE_PROBABILITY = 0.7


@dataclass(frozen=True)
class RankedShorts:
    """The proposals of one recording, which overlap, with their scores from 0 to 1."""

    points: CutPoints
    edges: Ints
    # What to choose them by.
    scores: Floats
    # The chance that each matches one of the passages that a producer would list.
    match_probabilities: Floats
    # How interesting each is if it does. None without speech.
    interest: Floats | None = None

    def spans(self, lengths: LengthRange) -> Ints:
        """Returns each proposal's start and end in whole seconds.

        It takes in a short pause after its last word, which may hold laughter or applause.
        """
        (starts, ends), following = (
            self.points.times(self.edges).T,
            self.points.opens_at[self.edges[:, 1]],
        )
        breaks = np.append(self.points.breaks, np.inf)
        following = np.minimum(following, breaks[breaks.searchsorted(ends)])
        fits = following <= np.minimum(ends + _MAX_REACTION_SECONDS, starts + lengths.longest - 1)
        spans = np.rint([starts, np.where(fits, following, ends)]).T.astype(int)
        spans[:, 0] = np.minimum(spans[:, 0], spans[:, 1] - 1).clip(0)
        return spans


def score_sentences(
    networks: ShortsNet, chapters: TalkDetector, context: Floats, members: Sequence[int] = ()
) -> SentenceScores:
    """Runs the BANs, or only some `members`. `context` has the contextual embeddings."""
    batch = SentenceBatch.of([chapters.features])
    with torch.inference_mode():
        wording = networks.wording.features(torch.from_numpy(context)[None].float())
        bans = [networks.bans[member] for member in members] or networks.bans
        logits = torch.cat([ban.eval()(batch, wording) for ban in bans]).mean(0)
    return SentenceScores(chapters.streams, logits.numpy(), chapters.sentence_outputs[0])


def rank_spoken(
    judge: nn.Module | None, sentences: SentenceScores, lengths: LengthRange
) -> RankedShorts:
    """Ranks passages by how exactly they are likely to match a short, and by their interest."""
    points = sentences.cut_points(lengths)
    proposals = propose(
        points, replace(lengths, longest=max(lengths.longest - _PADDING_SECONDS, 0.1))
    )
    scored = score_proposals(judge, sentences, proposals, lengths)
    outputs = ProposalOutputs.of(torch.from_numpy(scored))
    # Graders and producers differ in taste, and both count.
    highlights = sentences.mean_probabilities(proposals.edges)[:, HIGHLIGHT]
    lift = torch.from_numpy(np.log(highlights / sentences.probabilities[:, HIGHLIGHT].mean()))
    interest = (outputs.interest_logit[:, 0] + lift).sigmoid().numpy()
    openings = sentences.openings(proposals.edges) ** _OPENING_WEIGHT
    scores = np.sqrt(outputs.iou_logit.sigmoid().numpy() * openings * interest)
    matches = outputs.story_logit.sigmoid().numpy() * openings
    return RankedShorts(points, proposals.edges, scores, matches, interest)


def rank_unspoken(detector: StoryDetector, lengths: LengthRange) -> RankedShorts:
    """Ranks passages by how likely each is to be one whole scene."""
    points = _scene_points(detector, lengths)
    proposals = propose(points, lengths)
    chances = 1 - np.exp(-proposals.matches)
    scores = 1 - np.exp(-(0.3 * proposals.matches + np.exp(proposals.log_probabilities)))
    return RankedShorts(points, proposals.edges, scores, chances)


def _scene_points(detector: StoryDetector, lengths: LengthRange) -> CutPoints:
    """Returns the edges of the scenes that were found, and the other likely places for one."""
    streams, scores = detector.streams, detector.boundary_scores
    edges = np.unique([0, *detector.detect().spans.ravel(), *streams.breaks, streams.seconds])
    # Long passages do not need as fine a choice of edges as short ones do.
    spacing = min(lengths.usual / _POINTS_PER_PASSAGE, (lengths.longest - lengths.shortest) / 4)
    allowed = np.flatnonzero(allowed_seconds(streams))
    by_block = allowed[np.lexsort([-scores.boundary[allowed], allowed // max(1, int(spacing))])]
    is_best = np.diff(by_block // max(1, int(spacing)), prepend=-1) > 0
    seconds = np.union1d(by_block[is_best], edges)
    is_edge = np.isin(seconds, edges)
    odds = np.exp(scores.boundary[seconds].astype(float)) * ~is_edge + 1e-6
    # Besides the scenes' edges, there is about one weaker boundary in every few passages.
    rates = odds / odds.sum() * streams.seconds / lengths.usual * (1 - _SCENE_EDGE_PROBABILITY)
    boundaries = np.where(
        is_edge, _SCENE_EDGE_PROBABILITY, rates.clip(0, _SCENE_EDGE_PROBABILITY / 2)
    )
    log_rates = np.log(boundaries)
    return CutPoints(
        closes_at=seconds.astype(float),
        opens_at=seconds.astype(float),
        log_start_rates=log_rates,
        log_end_rates=log_rates,
        boundaries=np.where(is_edge, MAX_BOUNDARY_PROBABILITY, boundaries),
        short_seconds=STORY_COVERAGE * streams.seconds,
        breaks=np.array(streams.breaks, int),
    )
