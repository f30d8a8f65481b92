"""The BAN for continuous talk, which reads a transcript sentence by sentence.

Checkpoints store the names of its submodules and parameters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from nextcut_engine.models.trunet.sentence_features import (
    NUM_SENTENCE_FEATURES,
    SPEAKER_COLUMNS,
    SentenceFeatures,
)

_EMBEDDING_DIM = 384
# Only the most widespread tokens get an embedding. With rarer ones it learns episodes by heart.
VOCABULARY_SIZE = 1000
TOKEN_BUCKETS, _TOKEN_DIM = 2**14, 16
# These tokens are also read by their position: a topic often opens on set words.
_POSITIONAL_TOKENS = [0, 1, 2, 3, 4, 5, -2, -1]
_NGRAM, _NGRAM_FILTERS = 3, 48
REFERENCE_SECONDS = 300
# About one sentence in fifty starts a chapter, and hardly any is background.
_INITIAL_LOGITS = (-4.0, -6.0)


class SentenceBatch(NamedTuple):
    """Windows of consecutive sentences: `SentenceFeatures` with a first axis for the window."""

    embeddings: Tensor
    tokens: Tensor
    relations: Tensor
    cues: Tensor

    @classmethod
    def of(cls, windows: Sequence[SentenceFeatures]) -> "SentenceBatch":
        """Stacks windows of the same length."""
        embeddings, tokens, relations, cues = (
            torch.from_numpy(np.stack(arrays)) for arrays in zip(*windows, strict=True)
        )
        return cls(embeddings.float(), tokens.long(), relations.float(), cues.float())


class SentenceOutputs(NamedTuple):
    """The sentence BAN's predictions, each with shape (windows, sentences)."""

    # The log of the expected number of boundaries at the sentence's start, in a recording whose
    # stories last `REFERENCE_SECONDS`.
    log_boundary_rate: Tensor
    # The logit that the sentence lies in no story.
    background_logit: Tensor
    # Only for training: a guess at the features of the speakers, with one more axis for those.
    speaker_features: Tensor


class SentenceBAN(nn.Module):
    """Finds where topics start, from each sentence's meaning, wording and relation to the rest.

    The wording goes through a small convolution over hashed tokens. A bidirectional LSTM then reads
    minutes of context on both sides.
    """

    # The row of `tokens` for each token's hash, or 0 for one that has none.
    vocabulary: Tensor

    def __init__(self, width: int, dropout: float = 0.25) -> None:
        super().__init__()
        self.register_buffer("vocabulary", torch.zeros(TOKEN_BUCKETS, dtype=torch.int16))
        self.tokens = nn.Embedding(VOCABULARY_SIZE + 1, _TOKEN_DIM, padding_idx=0)
        nn.init.normal_(self.tokens.weight[1:], std=0.02)
        self.ngrams = nn.Linear(_NGRAM * _TOKEN_DIM, _NGRAM_FILTERS)
        wording = len(_POSITIONAL_TOKENS) * _TOKEN_DIM + _NGRAM_FILTERS
        self.content = nn.Linear(_EMBEDDING_DIM + wording, width)
        self.relations = nn.Linear(NUM_SENTENCE_FEATURES, width)
        self.lstm = nn.LSTM(
            2 * width, width, 2, batch_first=True, bidirectional=True, dropout=dropout
        )
        self.hidden = nn.Linear(4 * width, width)
        self.heads = nn.Linear(width, len(_INITIAL_LOGITS))
        self.speaker_head = nn.Linear(2 * width, SPEAKER_COLUMNS.stop - SPEAKER_COLUMNS.start)
        self.heads.bias.data = torch.tensor(_INITIAL_LOGITS)
        # The podcasts have neither pauses nor video, so these weights are set, and not learnt.
        self.cue_weights = nn.Parameter(torch.tensor([0.5, 1.0]))
        self.dropout = nn.Dropout(dropout)

    def encode(self, batch: SentenceBatch, extra: Tensor | float = 0) -> tuple[Tensor, Tensor]:
        """Returns each sentence's own encoding, to which `extra` is added, and the LSTM's state."""
        tokens = 4 * self.tokens(self.vocabulary[batch.tokens].long())
        length = tokens.shape[2] - _NGRAM + 1
        ngrams = torch.cat([tokens[:, :, shift : shift + length] for shift in range(_NGRAM)], -1)
        wording = [tokens[:, :, _POSITIONAL_TOKENS].flatten(2), self.ngrams(ngrams).max(2).values]
        content = self.content(self.dropout(torch.cat([6 * batch.embeddings, *wording], -1)))
        encoded = gelu(torch.cat([content, self.relations(batch.relations)], -1) + extra)
        return encoded, self.lstm(encoded)[0]

    def forward(self, batch: SentenceBatch) -> SentenceOutputs:
        encoded, context = self.encode(batch)
        outputs = self.heads(gelu(self.hidden(self.dropout(torch.cat([encoded, context], -1)))))
        return SentenceOutputs(
            outputs[..., 0] + batch.cues @ self.cue_weights,
            outputs[..., 1],
            self.speaker_head(context),
        )
