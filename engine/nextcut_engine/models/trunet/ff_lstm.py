"""The fast-forward LSTM (FF-LSTM), which reads a proposal from its start to its end."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

_LAYERS = 5


class ProposalOutputs(NamedTuple):
    """The FF-LSTM's predictions, with one row for each proposal."""

    # The paper's story/background classifier.
    story_logit: Tensor
    # How far to move the start and the end, in tenths of the proposal's length: (proposals, 2).
    boundary_offsets: Tensor
    # The logit of the fraction of IoU thresholds, from 0.5 to 0.95, that the proposal would pass.
    iou_logit: Tensor
    # For shorts, the logit of how interesting it is: (proposals, 1). For films it has no column.
    interest_logit: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> "ProposalOutputs":
        """Names the columns of a network's output."""
        return cls(outputs[:, 0], outputs[:, 1:3], outputs[:, 3], outputs[:, 4:])


class FFLSTM(nn.Module):
    """Scores proposals and refines their boundaries, with five LSTM layers and max pooling.

    As in the paper, a layer is a linear hidden block followed by a recurrent block. The
    fast-forward connection lets each hidden block read the one below it directly, as well as
    through that layer's recurrent block.
    """

    def __init__(
        self, features: int, width: int, fast_forward: bool = True, outputs: int = 4
    ) -> None:
        super().__init__()
        self.fast_forward = fast_forward
        later = width + 4 * width * fast_forward
        sizes = [features] + [later] * (_LAYERS - 1)
        self.hidden = nn.ModuleList(nn.Linear(size, 4 * width) for size in sizes)
        self.recurrent = nn.ModuleList(_recurrent_block(width) for _ in sizes)
        self.heads = nn.Linear(width, outputs)

    def forward(self, steps: Tensor) -> ProposalOutputs:
        """Takes the features of each step, with shape (proposals, steps, features)."""
        for hidden, recurrent in zip(self.hidden, self.recurrent, strict=True):
            fast = hidden(steps)
            state = recurrent(fast)[0]
            steps = torch.cat([state, fast], -1) if self.fast_forward else state
        return ProposalOutputs.of(3 * self.heads(state.amax(1)))


def _recurrent_block(width: int) -> nn.LSTM:
    """Returns an LSTM without input weights, since the hidden block has already applied them.

    PyTorch's LSTM always has such weights, so they are frozen at the identity.
    """
    lstm = nn.LSTM(4 * width, width, bias=False, batch_first=True)
    nn.init.eye_(lstm.get_parameter("weight_ih_l0")).requires_grad_(False)
    return lstm
