"""Runs TruNet on a recording: proposes intervals, scores them, and selects the stories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.models.trunet import proposals
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores, score_boundaries
from nextcut_engine.models.trunet.inputs import STREAMS, Streams
from nextcut_engine.models.trunet.intervals import (
    ScoredIntervals,
    crosses,
    max_weight_non_overlapping,
)
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.partitions import Partitions, best_tiling, sliver_penalties
from nextcut_engine.models.trunet.proposal_features import ProposalFeatures
from nextcut_engine.models.trunet.scenes import SceneModel

# Selection subtracts a penalty for each story, and adds a bonus for each typical story length that
# it covers, up to a limit. Both are multiplied by the expected F1, so that a recording with weak
# evidence is not merged into one story.
_STORY_PENALTY, _COVERAGE_BONUS, _MAX_COVERAGE = 0.7, 0.25, 2
# Story lengths are skewed, so their mean is this multiple of the typical length.
_MEAN_TO_TYPICAL = 1.25
# Gaps between stories are closed if they are shorter than this fraction of the typical length.
_MAX_GAP_FRACTION = 0.3
# With fewer shots than this, as in raw takes, the expected number of scenes would cut them up.
_MIN_SHOTS_PER_SCENE = 2


@dataclass(frozen=True)
class StoryDetector:
    """Finds the stories in one recording with one model, and caches the BAN's output."""

    model: TruNet
    streams: Streams

    @cached_property
    def boundary_scores(self) -> BoundaryScores:
        """The BAN's scores for every second."""
        return score_boundaries(self.model, self.streams)

    @cached_property
    def proposal_features(self) -> ProposalFeatures:
        """The builder of the FF-LSTM's input for this recording."""
        return ProposalFeatures(self.streams, self.boundary_scores, self.model.config.inputs)

    def score(self, spans: Ints) -> ScoredIntervals:
        """Scores each proposal with the FF-LSTM, and refines its boundaries."""
        if not len(spans):
            return ScoredIntervals(spans, np.zeros(0))
        outputs = self.proposal_features.judged_by(self.model.judge, spans)
        regressed = spans + outputs.boundary_offsets.numpy() * np.diff(spans) / 10
        return ScoredIntervals(
            self._refine_boundaries(spans, regressed), outputs.iou_logit.sigmoid().numpy()
        )

    @cached_property
    def scene_model(self) -> SceneModel | None:
        """The model of the video's scenes, or None unless it is an edited video, all story."""
        scores, video = self.boundary_scores, self.streams.picture
        is_used = scores.stream_weights[STREAMS.index("picture")] > 0
        if video is None or not is_used or scores.background.max() >= 0.5:
            return None
        if len(video.starts) < _MIN_SHOTS_PER_SCENE * scores.seconds / scores.typical_seconds:
            return None
        return SceneModel(
            video, self.streams.breaks, scores, self.model.judge, self.proposal_features
        )

    @cached_property
    def scored_proposals(self) -> ScoredIntervals:
        """The proposals that `detect` selects from, with their scores."""
        if self.scene_model is None:
            return self.score(self.propose())
        return self.scene_model.scored_proposals

    def detect(self) -> ScoredIntervals:
        """Proposes, scores and selects. Returns the stories in time order, without overlap."""
        if self.scene_model is None:
            return self.select(self.scored_proposals)
        return self.scene_model.detect()

    def divide(self, count: int) -> ScoredIntervals:
        """Cuts all of the recording into `count` stories, or as many as it has room for.

        With fewer stories than there are sections between breaks, a story may cross a break.
        """
        breaks = self.streams.breaks if len(self.streams.breaks) < count else ()
        partitions = Partitions.of(self.boundary_scores, count, breaks)
        spans = partitions.proposals
        scored = ScoredIntervals(spans, partitions.expected_matches(spans))
        gains = scored.scores - sliver_penalties(spans, self.streams.seconds / count)
        return scored.take(best_tiling(spans, gains, count))

    def propose(self) -> Ints:
        """Returns proposals that need not tile the recording, with shape (proposals, 2)."""
        return proposals.with_sections(self.boundary_scores, self.streams.breaks)

    def select(self, scored: ScoredIntervals) -> ScoredIntervals:
        """Selects the best set of proposals that do not overlap, and returns them in time order."""
        scored = scored.take(~self._crosses_break(scored.spans))
        story_seconds_before = np.append(0, np.cumsum(1 - self.boundary_scores.background))
        coverage = np.diff(story_seconds_before[scored.spans])[:, 0] / min(
            self.boundary_scores.typical_seconds, self.boundary_scores.seconds
        )
        penalties = _STORY_PENALTY - _COVERAGE_BONUS * np.minimum(coverage, _MAX_COVERAGE)
        gains = scored.scores - self._expected_f1(scored) * penalties
        # Each section between two breaks gets at least one story, however low its score.
        sections = np.searchsorted(self.streams.breaks, scored.spans[:, 0], "right")
        for section in np.unique(sections):
            gains[sections == section] += max(0, 1e-6 - gains[sections == section].max())
        return self._close_gaps(scored.take(max_weight_non_overlapping(scored.spans, gains)))

    def _expected_f1(self, scored: ScoredIntervals) -> float:
        """Estimates the F1 of the best selection, by Dinkelbach's iteration."""
        true_count, f1 = (
            max(
                1,
                self.boundary_scores.seconds
                / self.boundary_scores.typical_seconds
                / _MEAN_TO_TYPICAL,
            ),
            0.0,
        )
        for _ in range(4):
            rows = max_weight_non_overlapping(scored.spans, scored.scores - f1 / 2)
            f1 = 2 * float(scored.scores[rows].sum()) / (len(rows) + true_count)
        return f1

    def _close_gaps(self, stories: ScoredIntervals) -> ScoredIntervals:
        """Extends the stories over each short gap beside them, unless the gap is background."""
        scores = self.boundary_scores
        gaps = np.concatenate([[0], stories.spans.ravel(), [scores.seconds]]).reshape(-1, 2)
        for gap in gaps:
            first, end = gap
            if (
                0 < end - first < _MAX_GAP_FRACTION * scores.typical_seconds
                and scores.background[first:end].mean() < 0.5
            ):
                breaks = [second for second in self.streams.breaks if first <= second <= end]
                if breaks:
                    gap[:] = breaks[0], breaks[-1]
                elif first == 0 or end == scores.seconds:
                    gap[:] = end if first else 0
                else:
                    gap[:] = first + scores.boundary[first : end + 1].argmax()
        return ScoredIntervals(gaps.ravel()[1:-1].reshape(-1, 2), stories.scores)

    def _refine_boundaries(self, spans: Ints, regressed: Floats) -> Ints:
        """Rounds each regressed boundary to the nearest boundary of any proposal.

        A proposal stays as it was if that would make it empty, or make it cross a break.
        """
        edges = np.unique(spans)
        rounded = edges[np.searchsorted((edges[1:] + edges[:-1]) / 2, regressed)]
        is_valid = (rounded[:, 1] > rounded[:, 0]) & ~self._crosses_break(rounded)
        return np.where(is_valid[:, None], rounded, spans)

    def _crosses_break(self, spans: Ints) -> Flags:
        return crosses(spans, np.array(self.streams.breaks, int))
