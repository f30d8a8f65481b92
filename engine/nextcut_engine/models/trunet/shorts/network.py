"""Holds the networks for shorts. Checkpoints store the names of their submodules."""

from torch import nn

from nextcut_engine.models.trunet.ff_lstm import FFLSTM
from nextcut_engine.models.trunet.shorts.ban import ShortsBAN
from nextcut_engine.models.trunet.shorts.sentences import NUM_SHORTS_FEATURES
from nextcut_engine.models.trunet.shorts.wording import WordingHead

JUDGE_WIDTH, JUDGE_OUTPUTS = 12, 5


class ShortsNet(nn.Module):
    """The context encoder's head, an ensemble of BANs, and the FF-LSTM."""

    def __init__(self, width: int, members: int) -> None:
        super().__init__()
        self.wording = WordingHead()
        self.bans = nn.ModuleList(ShortsBAN(width) for _ in range(members))
        self.judge: nn.Module = shorts_ff_lstm()


def shorts_ff_lstm(fast_forward: bool = True) -> FFLSTM:
    """Returns an untrained FF-LSTM, which corrects nothing yet."""
    judge = FFLSTM(NUM_SHORTS_FEATURES, JUDGE_WIDTH, fast_forward, JUDGE_OUTPUTS)
    nn.init.zeros_(judge.heads.weight)
    nn.init.zeros_(judge.heads.bias)
    return judge
