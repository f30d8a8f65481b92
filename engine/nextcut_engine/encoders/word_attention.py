"""Finds where in a clip Whisper listens while it reads each token of a known text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.batching import run_inference
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.encoders.smallest_whisper import SmallestWhisper
from nextcut_engine.runtime.task import Task

if TYPE_CHECKING:
    from torch import Tensor

# Each is a layer, a head and a delay. The first two heads listen to the token that is about to be
# written, and the third to the one that has just been written.
_HEADS = ((2, 5, 0), (3, 1, 0), (2, 0, 1))
# The language's token goes after the first of these. Together they take 4 of 448 positions.
_PROMPT = "<|startoftranscript|><|transcribe|><|notimestamps|>"
_MAX_TOKENS = 444


class WordAttention:
    """The cross-attention of the smallest Whisper, which follows speech in all its languages."""

    def __init__(self, model: LazyModel[SmallestWhisper]) -> None:
        self._model = model

    def attend(self, samples: Floats, words: Sequence[str], task: Task) -> list[Floats]:
        """Returns the attention of each word, with a row a token and a column every 20 ms.

        `samples` are up to 30 seconds of mono audio at 16 kHz. No word may be empty.
        """
        return self._model.run(task, word_attention, samples, words)


def word_attention(
    model: SmallestWhisper, device: str, samples: Floats, words: Sequence[str]
) -> list[Floats]:
    """Returns the result of `WordAttention.attend`."""
    spelt = [model.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    tokens = [token for word in spelt for token in word]
    attention = run_inference(lambda: _attend(model, samples, tokens), device)
    return np.split(attention, np.cumsum([len(word) for word in spelt[:-1]], dtype=int))


def _attend(model: SmallestWhisper, samples: Floats, tokens: list[int]) -> "Tensor":
    import torch

    start, *mode = model.tokenizer.encode(_PROMPT, add_special_tokens=False).ids
    audio = model.network.encode(samples)
    language = model.network.language_tokens[int(model.network.language_logits(audio).argmax())]
    prompt = [start, language, *mode]
    rows = []
    for first in range(0, len(tokens), _MAX_TOKENS):
        part = tokens[first : first + _MAX_TOKENS]
        attention = model.network.decode(prompt + part, audio)[1][:, :, len(prompt) - 1 :]
        heads = [attention[layer, head, delay:][: len(part)] for layer, head, delay in _HEADS]
        rows.append(torch.stack(heads).mean(0))
    return torch.cat(rows)
