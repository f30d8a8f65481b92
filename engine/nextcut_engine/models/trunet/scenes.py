"""Weighs the ways to cut a video into scenes, by the BAN, fades, cohesion and the FF-LSTM.

The BAN judges a cut by the few shots around it, so its scores move with the frames that happen to
be sampled. Cohesion and the FF-LSTM judge whole scenes, which averages much of that noise out.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Floats, Ints, prefix_sums
from nextcut_engine.models.trunet.boundary_scores import MAX_LOG_ODDS, BoundaryScores
from nextcut_engine.models.trunet.ff_lstm import FFLSTM, ProposalOutputs
from nextcut_engine.models.trunet.inputs import VideoStream
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.models.trunet.partitions import Partitions
from nextcut_engine.models.trunet.proposal_features import ProposalFeatures

# The `_persistence` at which scenes are as long as the duration prior says.
_USUAL_PERSISTENCE = 0.25
# More than this shows only that the scenes are distinct, as in a vlog, and not that they are long.
_MAX_PERSISTENCE = 0.35
# Centring exaggerates the differences within a short video. With this many scenes, cohesion and a
# low persistence count half.
_HALF_COHESION_COUNT, _HALF_PERSISTENCE_COUNT = 3, 8
# The logit of the FF-LSTM's IoU output that counts neither for a scene nor against it.
_NEUTRAL_IOU_LOGIT = -0.4
_FADE_SECONDS = 8


@dataclass(frozen=True)
class EvidenceWeights:
    """What each kind of evidence counts. An ablation sets one to 0."""

    # These five count beside the prior on lengths. The last two are the FF-LSTM's outputs.
    boundary: float = 0.5
    fade: float = 2.0
    cohesion: float = 12.0
    iou: float = 1.0
    classifier: float = 0.4
    # How steeply the log of the mean scene's length falls with a low persistence. With a high one,
    # it rises twice as steeply.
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
        """The expected length of a scene: the duration prior's, scaled by how long looks last."""
        typical_seconds = self.scores.typical_seconds
        count = self.scores.seconds / typical_seconds
        excess = min(self._persistence, _MAX_PERSISTENCE) - _USUAL_PERSISTENCE
        steepness = 2 if excess > 0 else count / (count + _HALF_PERSISTENCE_COUNT)
        return float(typical_seconds * np.exp(steepness * self.weights.persistence * excess))

    @cached_property
    def _proposing(self) -> Partitions:
        """The likely partitions into the expected number of scenes, before the FF-LSTM."""
        count = max(self.scores.seconds / self.mean_seconds, len(self.breaks) + 1.1)
        boundary = self.scores.boundary.copy()
        boundary[self._fades] = MAX_LOG_ODDS
        scores = replace(self.scores, boundary=boundary)
        partitions = Partitions.of(scores, count, self.breaks, self.weights.boundary)
        ends_in_fade = np.isin(partitions.times[partitions.edges[:, 1]], self._fades)
        partitions = partitions.reweighted(self.weights.fade * ends_in_fade)
        cohesion = self._cohesion(partitions.times, partitions.edges) / self.mean_seconds
        trust = count / (count + _HALF_COHESION_COUNT)
        return partitions.reweighted(trust * self.weights.cohesion * cohesion).with_count(count)

    @cached_property
    def _fades(self) -> Ints:
        """The whole seconds of the fades that may end a scene.

        One under a sentence may not, and one beside a break or an end only leads up to that.
        """
        seconds = np.rint(self.video.fades if self.weights.fade else ()).astype(int)
        distances = np.abs(seconds[:, None] - [0, *self.breaks, self.scores.seconds]).min(1)
        is_allowed = self.scores.boundary[seconds] > -MAX_LOG_ODDS
        return np.asarray(seconds[is_allowed & (distances > _FADE_SECONDS)])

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
            return _USUAL_PERSISTENCE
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
