"""The head of the context encoder, which says from the wording alone what a sentence does."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

# What the head gives a logit for. A sentence may start a chapter, a short or a speaker's turn, end
# a short, or lie in a short: any, one that is good, or one that is worth posting.
ROLES = ("chapter", "start", "end", "inside", "good", "best", "turn")
_INITIAL_LOGITS = (-4.0, -3.7, -3.7, -1.0, -1.5, -3.0, -1.5)
_EMBEDDING_DIM, WORDING_DIM = 384, 64


class WordingHead(nn.Module):
    """Reads each sentence's contextual embedding together with its two neighbours'."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Conv1d(_EMBEDDING_DIM, WORDING_DIM, 3, padding=1)
        self.roles = nn.Linear(WORDING_DIM, len(ROLES))
        self.roles.bias.data = self.roles.bias.new_tensor(_INITIAL_LOGITS)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Maps (windows, sentences, 384) to each sentence's hidden state and its `ROLES`."""
        hidden = gelu(self.hidden(2 * embeddings.mT).mT)
        return hidden, self.roles(hidden)

    def features(self, embeddings: Tensor) -> Tensor:
        """Returns the hidden states and the centred logits side by side, for another network."""
        hidden, logits = self(embeddings)
        return torch.cat(
            [hidden, (logits - logits.new_tensor(_INITIAL_LOGITS)).clamp(-5, 5) / 2], -1
        )
