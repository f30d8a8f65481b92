"""Runs the FF-LSTM on the likely proposals. Its outputs correct what the BAN alone says."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.models.trunet.ff_lstm import ProposalOutputs
from nextcut_engine.models.trunet.shorts.ban import BEST, GOOD
from nextcut_engine.models.trunet.shorts.proposals import LengthRange, Proposals
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores

# The other proposals are too unlikely for a second look to save them.
_MIN_MATCHES = 0.04
_CHUNK_SIZE = 1024


class ProposalInputs(NamedTuple):
    """The FF-LSTM's input for some proposals."""

    steps: Tensor
    # What it corrects, in the columns of `ProposalOutputs`.
    priors: Tensor

    @classmethod
    def of(
        cls, sentences: SentenceScores, proposals: Proposals, lengths: LengthRange
    ) -> "ProposalInputs":
        steps, priors = sentences.steps(proposals, lengths), prior_outputs(sentences, proposals)
        return cls(torch.from_numpy(steps), torch.from_numpy(priors))

    def run(self, judge: nn.Module, weight: float = 1) -> Tensor:
        """Returns the corrected outputs. `weight` is how much of the correction is applied."""
        outputs: ProposalOutputs = judge(self.steps)
        return self.priors + weight * torch.column_stack(outputs)


def is_likely(proposals: Proposals) -> Flags:
    """Flags the proposals that the FF-LSTM reads."""
    return proposals.matches > _MIN_MATCHES


def prior_outputs(sentences: SentenceScores, proposals: Proposals) -> Floats:
    """Returns what the BAN alone says of each proposal, in the columns of `ProposalOutputs`."""
    matches, exact = proposals.matches, np.exp(proposals.log_probabilities)
    interest = sentences.mean_probabilities(proposals.edges)[:, [GOOD, BEST]].mean(1)
    zeros = np.zeros(len(matches))
    columns = [
        _logit(matches),
        zeros,
        zeros,
        _logit(0.6 * matches + exact),
        np.log(interest / (1 - interest)),
    ]
    return np.stack(columns, 1, dtype=np.float32)


def score_proposals(
    judge: nn.Module | None, sentences: SentenceScores, proposals: Proposals, lengths: LengthRange
) -> Floats:
    """Returns the outputs for all proposals. Without a `judge`, they are the BAN's alone."""
    outputs, likely = prior_outputs(sentences, proposals), np.flatnonzero(is_likely(proposals))
    # It has learnt from shorts, and knows the less of a passage the longer that is.
    weight = 1 - lengths.story_share
    if judge is not None and weight and len(likely):
        with torch.inference_mode():
            for rows in np.array_split(likely, len(likely) // _CHUNK_SIZE + 1):
                inputs = ProposalInputs.of(sentences, proposals.take(rows), lengths)
                outputs[rows] = inputs.run(judge.eval(), weight).numpy()
    return outputs


def _logit(rates: Floats) -> Floats:
    """Returns the logit of the chance of at least one event, given how many are expected."""
    return np.asarray(np.log(np.expm1(rates.clip(1e-9, 5))))
