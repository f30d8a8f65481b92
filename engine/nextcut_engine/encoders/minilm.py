"""A multilingual MiniLM: what a sentence means, in one space for all languages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats, Ints, unit
from nextcut_engine.encoders.converted import converted, thread_count
from nextcut_engine.encoders.hub import MINILM
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.task import Task

TEXT_FEATURES = 384
_MOST_TOKENS = 128
_BATCH_LETTERS = 1500


class TextEncoder:
    def __init__(self) -> None:
        self._model = LazyModel(MINILM, _load)

    def encode(self, texts: Sequence[str], task: Task) -> Floats:
        """A row of length 1 for each text."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        vectors = np.zeros((len(distinct), TEXT_FEATURES), np.float32)
        letters = np.cumsum([len(text) + 8 for text in distinct])
        for batch in _batches(letters):
            task.progress("Reading the words", letters[batch.start] / letters[-1])
            with self._model.in_use(task) as (model, tokenizer):
                vectors[batch] = _summed_states(model, tokenizer, distinct[batch])
        rows = {text: row for row, text in enumerate(distinct)}
        return unit(vectors)[[rows[text] for text in texts]]


def _batches(letters: Ints) -> Iterator[slice]:
    _, firsts, counts = np.unique(letters // _BATCH_LETTERS, return_index=True, return_counts=True)
    return (slice(first, first + count) for first, count in zip(firsts, counts, strict=True))


def _summed_states(model: Any, tokenizer: Any, texts: list[str]) -> Floats:
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    states = np.asarray(model.forward_batch(tokens).last_hidden_state)
    return np.stack([states[row, : len(ids)].sum(axis=0) for row, ids in enumerate(tokens)])


def _load(folder: Path) -> tuple[Any, Any]:
    """Always on the CPU: an hour's words take seconds there."""
    from ctranslate2 import Encoder
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return Encoder(str(converted(folder)), intra_threads=thread_count()), tokenizer
