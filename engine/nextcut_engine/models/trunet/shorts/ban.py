"""The BAN for shorts, which says of each sentence whether one begins, ends or goes on there."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from nextcut_engine.models.trunet.sentence_network import SentenceBAN, SentenceBatch
from nextcut_engine.models.trunet.shorts.wording import ROLES, WORDING_DIM

# The BAN's logits for a sentence: it is a short's first, its last, or any of its sentences and so
# no background; the short around it is good, or worth posting; a producer would put it in a teaser.
START, END, INSIDE, GOOD, BEST, HIGHLIGHT = range(6)
_INITIAL_LOGITS = (-3.7, -3.7, -1.0, 0.7, -1.5, -4.0)
NUM_WORDING_FEATURES = WORDING_DIM + len(ROLES)


class ShortsBAN(nn.Module):
    """Joins a BAN for chapters, which sees minutes of context, with the context encoder's head.

    Training starts from the chapters' weights.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sentences = SentenceBAN(width)
        self.wording = nn.Linear(NUM_WORDING_FEATURES, 2 * width, bias=False)
        self.hidden = nn.Linear(4 * width, width)
        self.heads = nn.Linear(width, len(_INITIAL_LOGITS))
        self.shortcut = nn.Linear(NUM_WORDING_FEATURES, len(_INITIAL_LOGITS), bias=False)
        self.heads.bias.data = torch.tensor(_INITIAL_LOGITS)
        nn.init.zeros_(self.wording.weight)
        nn.init.zeros_(self.shortcut.weight)
        self.dropout = nn.Dropout(0.25)

    def forward(self, batch: SentenceBatch, wording: Tensor) -> Tensor:
        """Returns the logits, with shape (windows, sentences, 6).

        `wording` is from `WordingHead.features`, or zero where the context encoder was not run.
        """
        states = torch.cat(self.sentences.encode(batch, self.wording(wording)), -1)
        logits: Tensor = self.heads(gelu(self.hidden(self.dropout(states)))) + self.shortcut(
            wording
        )
        return logits
