"""The data and the losses of the FF-LSTM for shorts, and of the paper's two rivals to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, relu, smooth_l1_loss

from nextcut_engine.models.trunet.ff_lstm import ProposalOutputs
from nextcut_engine.models.trunet.intervals import iou
from nextcut_engine.models.trunet.shorts.proposals import MATCHING_IOU, LengthRange, propose
from nextcut_engine.models.trunet.shorts.scoring import ProposalInputs, is_likely
from nextcut_engine.models.trunet.shorts.sentences import NUM_SHORTS_FEATURES, SentenceScores
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.stories.dataset import IOU_THRESHOLDS
from nextcut_training.stories.fit import random_batches
from nextcut_training.stories.shorts.labels import SAME_PLACE_IOU, ShortsLabels

_BATCH_SIZE, _PROPOSALS_PER_HOUR = 256, 600
_OFFSET_WEIGHT = 0.2


class LabelledProposals(NamedTuple):
    """Proposals with their targets, a row for each."""

    steps: Tensor
    priors: Tensor
    # The IoU with the nearest labelled short, and how to move the edges onto that short's.
    ious: Tensor
    offsets: Tensor
    # From 0 to 1, below 0 if the user dropped it, or NaN if it matches no passage that was graded.
    interest: Tensor

    @classmethod
    def of(
        cls, sentences: SentenceScores, labels: ShortsLabels, lengths: LengthRange, rng: Generator
    ) -> "LabelledProposals":
        """Labels a sample of one recording's proposals, which favours the likely ones."""
        points = sentences.cut_points(lengths)
        proposals = propose(points, lengths)
        truth = labels.on_sentences(sentences.text.starts, sentences.text.ends)
        overlaps = iou(points.times(proposals.edges), truth)
        is_known = labels.is_complete | (overlaps.max(1) > 0.3)
        keys = rng.random(len(overlaps)) / np.sqrt(proposals.matches + 1e-9)
        rows = np.flatnonzero(is_known & is_likely(proposals))
        count = 50 + _PROPOSALS_PER_HOUR * sentences.streams.seconds // 3600
        rows = rows[np.argsort(keys[rows])[:count]]
        proposals, nearest, ious = (
            proposals.take(rows),
            overlaps[rows].argmax(1),
            overlaps[rows].max(1),
        )
        spans, grades = points.times(proposals.edges), labels.grades[nearest]
        targets = (
            ious,
            10 * (truth[nearest] - spans) / np.diff(spans),
            np.where(ious >= SAME_PLACE_IOU, (grades - 1) / 2, np.nan),
        )
        steps, priors = ProposalInputs.of(sentences, proposals, lengths)
        return cls(steps.half(), priors, *(torch.from_numpy(t).float() for t in targets))


class VsLSTM(nn.Module):
    """Zhang et al.'s summariser: a bidirectional LSTM, and an MLP on its states and its input."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(NUM_SHORTS_FEATURES, width, batch_first=True, bidirectional=True)
        self.hidden = nn.Linear(2 * width + NUM_SHORTS_FEATURES, width)
        self.heads = nn.Linear(width, outputs)
        # Like the FF-LSTM, it corrects nothing at first.
        nn.init.zeros_(self.heads.weight)
        nn.init.zeros_(self.heads.bias)

    def forward(self, steps: Tensor) -> ProposalOutputs:
        hidden = self.hidden(torch.cat([self.lstm(steps)[0], steps], -1)).sigmoid()
        return ProposalOutputs.of(3 * self.heads(hidden.amax(1)))


def fit_judge(
    judge: nn.Module,
    recordings: Sequence[LabelledProposals],
    config: TrainConfig,
    task: Task,
    checkpoint: Path | None = None,
    by_ranking: bool = False,
) -> None:
    """Trains a network that scores proposals. `by_ranking` uses HD-VS's loss on pairs of them."""
    columns = [torch.cat(column) for column in zip(*recordings, strict=True)]
    if not len(columns[0]):
        raise BadRequestError(
            "There is too little to learn from: none of these shorts is near one that the model "
            "would propose. Review the shorts of more recordings."
        )

    def sample(rng: Generator) -> LabelledProposals:
        rows = torch.from_numpy(rng.integers(len(columns[0]), size=_BATCH_SIZE))
        return LabelledProposals(
            *(column[rows].float().to(training_device()) for column in columns)
        )

    def loss(batch: LabelledProposals) -> Tensor:
        outputs = ProposalOutputs.of(ProposalInputs(batch.steps, batch.priors).run(judge))
        # A dropped short is no story, but the drop says nothing against its edges.
        is_match = (batch.ious >= MATCHING_IOU) & ~(batch.interest < 0)
        passed = (batch.ious[:, None] >= batch.ious.new_tensor(IOU_THRESHOLDS)).float().mean(1)
        classify = _ranking_loss if by_ranking else binary_cross_entropy_with_logits
        offsets = smooth_l1_loss(outputs.boundary_offsets, batch.offsets, reduction="none").sum(1)
        interest = binary_cross_entropy_with_logits(
            outputs.interest_logit[:, 0],
            batch.interest.nan_to_num().clamp(min=0),
            1.0 * ~batch.interest.isnan(),
        )
        return (
            classify(outputs.story_logit, is_match.float())
            + classify(outputs.iou_logit, passed)
            + _OFFSET_WEIGHT * (offsets * (batch.ious >= SAME_PLACE_IOU)).mean()
            + interest
        )

    train_loop(judge, random_batches(sample, config), loss, config, task, checkpoint=checkpoint)


def _ranking_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Returns the hinge loss of Yao et al.: a better proposal should lead a worse one by 1."""
    is_better = targets[:, None] > targets + 0.45
    return (relu(1 - scores[:, None] + scores) * is_better).sum() / is_better.sum().clamp(min=1)
