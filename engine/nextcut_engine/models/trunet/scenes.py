"""Weighs the ways to cut a video into scenes, by the BAN, the scenes' cohesion and the FF-LSTM.

The BAN judges a cut by the few shots around it, so its scores move with the frames that happen to
be sampled. Cohesion and the FF-LSTM judge whole scenes, which averages much of that noise out.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Floats, Ints, prefix_sums
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores
from nextcut_engine.models.trunet.ff_lstm import FFLSTM, ProposalOutputs
from nextcut_engine.models.trunet.inputs import VideoStream
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.models.trunet.partitions import Partitions
from nextcut_engine.models.trunet.proposal_features import ProposalFeatures

# Where looks last less than this `_persistence`, scenes are shorter than the duration prior says.
_FULL_PERSISTENCE = 0.25
# Centring exaggerates the differences within a short video. With this many scenes, cohesion and
# persistence count half.
_HALF_COHESION_COUNT, _HALF_PERSISTENCE_COUNT = 3, 8
# The logit of the FF-LSTM's IoU output that counts neither for a scene nor against it.
_NEUTRAL_IOU_LOGIT = -0.4


@dataclass(frozen=True)
class EvidenceWeights:
    """What each kind of evidence counts. An ablation sets one to 0."""

    # These four count beside the prior on lengths. The last two are the FF-LSTM's outputs.
    boundary: float = 0.5
    cohesion: float = 12.0
    iou: float = 1.0
    classifier: float = 0.4
    # How steeply the log of the mean scene's length depends on the persistence.
    persistence: float = 2.0


@dataclass(frozen=True)
class SceneModel:
    """Finds the scenes of one video, all of which is story."""

    video: VideoStream
    breaks: tuple[int, ...]
    scores: BoundaryScores
    judge: FFLSTM
    proposal_features: ProposalFeatures
    weights: EvidenceWeights = field(default_factory=EvidenceWeights)

    def detect(self) -> ScoredIntervals:
        """Returns the scenes that tile the video with the best expected F1.

        The partitions are weighed again with the FF-LSTM's outputs, which may change the number of
        scenes. Each scene has the FF-LSTM's score.
        """
        logits = self.weights.iou * (self._outputs.iou_logit - _NEUTRAL_IOU_LOGIT)
        logits += self.weights.classifier * self._outputs.story_logit
        partitions = self._proposing.of_proposals().reweighted(logits.numpy())
        scenes, scored = partitions.best_stories(self.mean_seconds).spans, self.scored_proposals
        rows = {(start, end): row for row, (start, end) in enumerate(scored.spans.tolist())}
        return scored.take(np.array([rows[start, end] for start, end in scenes.tolist()]))

    @cached_property
    def scored_proposals(self) -> ScoredIntervals:
        """All the proposals that the FF-LSTM judged, with its scores."""
        return ScoredIntervals(self._proposing.proposals, self._outputs.iou_logit.sigmoid().numpy())

    @cached_property
    def mean_seconds(self) -> float:
        """The expected length of a scene: the duration prior's, or less if looks soon change."""
        typical_seconds = self.scores.typical_seconds
        count = self.scores.seconds / typical_seconds
        shortfall = max(_FULL_PERSISTENCE - self._persistence, 0)
        trust = count / (count + _HALF_PERSISTENCE_COUNT)
        return float(typical_seconds * np.exp(-trust * self.weights.persistence * shortfall))

    @cached_property
    def _proposing(self) -> Partitions:
        """The likely partitions into the expected number of scenes, by the BAN and cohesion."""
        count = max(self.scores.seconds / self.mean_seconds, len(self.breaks) + 1.1)
        partitions = Partitions.of(self.scores, count, self.breaks, self.weights.boundary)
        cohesion = self._cohesion(partitions.times, partitions.edges) / self.mean_seconds
        trust = count / (count + _HALF_COHESION_COUNT)
        return partitions.reweighted(trust * self.weights.cohesion * cohesion).with_count(count)

    @cached_property
    def _outputs(self) -> ProposalOutputs:
        return self.proposal_features.judged_by(self.judge, self._proposing.proposals)

    @cached_property
    def _shot_by_second(self) -> Ints:
        return self.video.shot_at(np.arange(self.scores.seconds) + 0.5)

    @property
    def _persistence(self) -> float:
        """The mean cosine between moments that lie about half a typical story apart."""
        embeddings = self.video.centred_embeddings[self._shot_by_second]
        nearest, farthest = (round(part * self.scores.typical_seconds) for part in (0.25, 0.75))
        if len(embeddings) <= farthest:
            return _FULL_PERSISTENCE
        sums = prefix_sums(embeddings)
        later = (sums[farthest:] - sums[nearest : nearest - farthest]) / (farthest - nearest)
        return float(np.mean(np.sum(embeddings[: len(later)] * later, axis=1)))

    def _cohesion(self, times: Ints, edges: Ints) -> Floats:
        """Returns how much of the looks' scatter each scene's own mean explains, in seconds."""
        looks = np.hstack([self.video.centred_embeddings, self.video.centred_hue])
        sums = prefix_sums(looks[self._shot_by_second])[times]
        products, (firsts, ends) = sums @ sums.T, edges.T
        squared_sums = products[firsts, firsts] + products[ends, ends] - 2 * products[firsts, ends]
        return np.asarray(squared_sums / (times[ends] - times[firsts]))
